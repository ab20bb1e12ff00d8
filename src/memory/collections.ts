// A space's memories and its turns, as collections of the search index.

import { type SelectQueryBuilder, sql } from "kysely";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import type { Change, Collection, SearchDocument } from "../spaces/search/collection.ts";
import { nextRows } from "../spaces/search/feed.ts";
import type { Space } from "../spaces/spaces.ts";
import type { Db, Tables } from "../store/schema.ts";
import { storedSchema } from "./fields.ts";

/** Forgotten ones too. The type is a literal, since only that lets a database use the index of memories by `seq`. */
export function memoryRows(db: Db, spaceId: string): SelectQueryBuilder<Tables, "objects", object> {
  return db.selectFrom("objects").where("space_id", "=", spaceId).where("type", "=", sql.lit(MEMORY_TYPE));
}

export function memoriesOf(space: Space): Collection {
  return {
    name: `memories:${space.id}`,
    space: space.name,
    version: String(space.created_at),
    async changesAfter(db, after, work) {
      const changes: Change[] = [];
      const memories = memoryRows(db, space.id).select(["id", "seq", "deleted", "properties"]);
      for (const { id, seq, deleted, properties } of await nextRows(memories, ["properties"], after)) {
        await work.pause();
        changes.push({ id, seq, document: deleted ? undefined : memoryDocument(properties) });
      }
      return changes;
    },
  };
}

function memoryDocument(properties: string): SearchDocument | undefined {
  const { text, tags, keywords, context = "", supersededBy } = storedSchema.parse(JSON.parse(properties));
  if (supersededBy) return undefined;
  return { kind: "", title: "", text: [text, context, [...tags, ...keywords].join(", ")].join("\n") };
}

/** The turn that a document of `turnsOf` stands for. */
export function placeOf(id: string): { chat: string; number: number } {
  return { number: Number.parseInt(id, 10), chat: id.slice(id.indexOf(" ") + 1) };
}

/** A document's kind is its month in UTC, as in "2030-03". */
export function turnsOf(space: Space): Collection {
  return {
    name: `turns:${space.id}`,
    space: space.name,
    changesAfter: (db, after) => changedTurns(db, space.name, after),
  };
}

async function changedTurns(db: Db, space: string, after: number): Promise<Change[]> {
  const turns = db.selectFrom("turns").selectAll().where("space", "=", space);
  const rows = await nextRows(turns, ["text", "answer"], after);
  return rows.map(({ seq, chat, number, at, text, answer }) => ({
    seq,
    id: `${number} ${chat}`,
    document: { kind: new Date(at).toISOString().slice(0, 7), title: "", text: `${text}\n\n${answer}` },
  }));
}
