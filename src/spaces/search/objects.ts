// The objects of a space, as a collection.

import type { Json } from "../../base/codec.ts";
import type { Db } from "../../store/schema.ts";
import type { Work } from "../../work/work.ts";
import { OBJECT_ID } from "../link-targets.ts";
import { HIDDEN_TYPES } from "../objects.ts";
import type { ObjectRow } from "../read.ts";
import type { Space } from "../spaces.ts";
import { getType } from "../types.ts";
import type { Change, Collection, SearchDocument } from "./collection.ts";
import { nextRows } from "./feed.ts";
import type { SearchIndex } from "./search-index.ts";

const DEFAULT_HITS = 10;
const VALUES_PER_PAUSE = 1000;
const TEXTS = ["name", "markdown", "properties", "files"] as const;

interface ObjectHit {
  id: string;
  type: string;
  name: string;
  score: number;
  snippet: string;
}

interface Search {
  query: string;
  type?: string;
  limit?: number;
  work?: Work;
  /** Hears that the default limit left out a hit with a word of the query. By meaning, there is always one more. */
  onCut?(count: number): void;
}

export function objectsOf(space: Space): Collection {
  return {
    name: `objects:${space.id}`,
    space: space.name,
    // A space that is removed and made again has the same id.
    version: String(space.created_at),
    changesAfter: (db, seq, work) => changedObjects(db, work, space.id, seq),
  };
}

export async function searchObjects(
  { db, index }: { db: Db; index: SearchIndex },
  space: Space,
  { query, type, limit, work, onCut }: Search,
): Promise<{ hits: ObjectHit[]; notice?: string }> {
  const kinds = type === undefined ? undefined : [(await getType(db, space.id, type)).xKey];
  const result = await index.search(objectsOf(space), query, {
    kinds,
    limit: limit ?? DEFAULT_HITS + 1,
    work,
  });
  if (limit === undefined && result.hits[DEFAULT_HITS]?.bm25) onCut?.(DEFAULT_HITS);
  const hits = result.hits.slice(0, limit ?? DEFAULT_HITS).map(({ id, kind, title, score, snippet }) => ({
    id,
    type: kind,
    name: title,
    score: Number(score.toPrecision(3)),
    snippet,
  }));
  return { ...result, hits };
}

async function changedObjects(db: Db, work: Work, spaceId: string, after: number): Promise<Change[]> {
  const objects = db
    .selectFrom("objects")
    .select(["seq", "id", "type", "deleted", ...TEXTS])
    .where("space_id", "=", spaceId);
  const changes: Change[] = [];
  for (const row of await nextRows(objects, TEXTS, after)) {
    await work.pause();
    const isHidden = row.deleted || HIDDEN_TYPES.includes(row.type);
    changes.push({ seq: row.seq, id: row.id, document: isHidden ? undefined : await documentOf(row, work) });
  }
  return changes;
}

/** Properties come last, so that a change to one leaves the body's other passages as they are. */
async function documentOf(
  { type, name, markdown, properties, files }: Pick<ObjectRow, "type" | (typeof TEXTS)[number]>,
  work: Work,
): Promise<SearchDocument> {
  const fileNames = (JSON.parse(files) as { name: string }[]).map((file) => file.name);
  const values = (await valuesIn(JSON.parse(properties) as Json, work)).concat(fileNames);
  return { kind: type, title: name, text: `${markdown}\n\n${values.join(" · ")}` };
}

/** Not recursive: a replica may send any depth, and one object must not stop its space's index. */
async function valuesIn(json: Json, work: Work): Promise<string[]> {
  const queue = [json];
  const values: string[] = [];
  for (const [index, value] of queue.entries()) {
    if (index % VALUES_PER_PAUSE === 0) await work.pause();
    if (typeof value === "object") for (const inner of Object.values(value ?? {})) queue.push(inner);
    else if (typeof value !== "boolean" && !OBJECT_ID.test(String(value))) values.push(String(value));
  }
  return values;
}
