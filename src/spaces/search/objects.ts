// The objects of a space, as a collection.

import { sql } from "kysely";
import type { Json } from "../../base/codec.ts";
import { MiB } from "../../base/limits.ts";
import type { Db } from "../../store/schema.ts";
import { OBJECT_ID } from "../link-targets.ts";
import { HIDDEN_TYPES } from "../objects.ts";
import type { ObjectRow } from "../read.ts";
import type { Space } from "../spaces.ts";
import { getType } from "../types.ts";
import type { Change, Collection, SearchDocument } from "./collection.ts";
import type { SearchIndex } from "./search-index.ts";

const DEFAULT_HITS = 10;
const BATCH = { objects: 1000, bytes: MiB / 2 };

export interface ObjectHit {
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
  signal?: AbortSignal;
  /** Hears that the default limit left out a hit with a word of the query. By meaning, there is always one more. */
  onCut?(count: number): void;
}

export function objectsOf(space: Space): Collection {
  return {
    name: `objects:${space.id}`,
    space: space.name,
    // A space that is removed and made again has the same id.
    version: String(space.created_at),
    changesAfter: (db, seq) => changedObjects(db, space.id, seq),
  };
}

export async function searchObjects(
  { db, index }: { db: Db; index: SearchIndex },
  space: Space,
  { query, type, limit, signal, onCut }: Search,
): Promise<{ hits: ObjectHit[]; notice?: string }> {
  const kinds = type === undefined ? undefined : [(await getType(db, space.id, type)).xKey];
  const result = await index.search(objectsOf(space), query, {
    kinds,
    limit: limit ?? DEFAULT_HITS + 1,
    signal,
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

async function changedObjects(db: Db, spaceId: string, after: number): Promise<Change[]> {
  const changed = db
    .selectFrom("objects")
    .where("space_id", "=", spaceId)
    .where("seq", ">", after)
    .orderBy("seq");
  const sizes = await changed
    .select(sql<number>`octet_length(markdown) + octet_length(properties)`.as("bytes"))
    .limit(BATCH.objects)
    .execute();
  if (sizes.length === 0) return [];
  let count = 0;
  for (let bytes = 0; count < sizes.length && bytes < BATCH.bytes; count++) bytes += sizes[count]?.bytes ?? 0;
  const rows = await changed.selectAll().limit(count).execute();
  return rows.map((row) => ({ seq: row.seq, id: row.id, document: documentOf(row) }));
}

/** Properties come last, so that a change to one leaves the body's other passages as they are. */
function documentOf({
  type,
  name,
  deleted,
  markdown,
  properties,
  files,
}: ObjectRow): SearchDocument | undefined {
  if (deleted || HIDDEN_TYPES.includes(type)) return undefined;
  const fileNames = (JSON.parse(files) as { name: string }[]).map((file) => file.name);
  const values = [...valuesIn(JSON.parse(properties) as Json), ...fileNames];
  return { kind: type, title: name, text: `${markdown}\n\n${values.join(" · ")}` };
}

/** Not recursive: a replica may send any depth, and one object must not stop its space's index. */
function* valuesIn(json: Json): Generator<string> {
  const queue = [json];
  for (const value of queue) {
    if (typeof value === "object") for (const inner of Object.values(value ?? {})) queue.push(inner);
    else if (typeof value !== "boolean" && !OBJECT_ID.test(String(value))) yield String(value);
  }
}
