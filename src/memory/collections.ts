// A space's memories and its turns, as collections of the search index.

import { type RawBuilder, type SqlBool, sql } from "kysely";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import type { Change, Collection, SearchDocument } from "../spaces/search/collection.ts";
import { nextRows } from "../spaces/search/feed.ts";
import type { Space } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";
import { storedSchema } from "./fields.ts";

/** A literal, since only that lets a database use the index of memories by `seq`. */
export const IS_MEMORY: RawBuilder<SqlBool> = sql`type = ${sql.lit(MEMORY_TYPE)}`;

export function memoriesOf(space: Space): Collection {
  return {
    name: `memories:${space.id}`,
    space: space.name,
    version: String(space.created_at),
    async changesAfter(db, after, work) {
      const changes: Change[] = [];
      const memories = db
        .selectFrom("objects")
        .select(["id", "seq", "deleted", "properties"])
        .where("space_id", "=", space.id)
        .where(IS_MEMORY);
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
