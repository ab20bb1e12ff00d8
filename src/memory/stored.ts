// Reads of a space's memories. They are objects of a hidden type, so they sync, and `any@v1` cannot touch them.

import { type SelectQueryBuilder, sql } from "kysely";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { fieldNumber } from "../spaces/derive.ts";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import { slices } from "../spaces/search/collection.ts";
import type { Db, Tables } from "../store/schema.ts";
import { SEARCH_PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import { EDGE_TYPES, edgeKey, edgesOf, type Stored, sourcesOf, storedSchema } from "./fields.ts";
import type { Reader } from "./reader.ts";
import type { Memory } from "./types.ts";

const MAX_FOUND = 1000;
const MEMORIES_PER_READ = 25;

/** A memory as the writer and the sweeps need it. */
export interface MemoryRecord {
  memory: Memory;
  stored: Stored;
  /** Its place in the change feed. */
  seq: number;
  salienceAt: number;
  /** Of its stored properties. */
  chars: number;
}

type Objects = SelectQueryBuilder<Tables, "objects", object>;
type Matches = SelectQueryBuilder<
  Tables & { found: Tables["object_values"] },
  "found",
  { object_id: string }
>;
type Values = SelectQueryBuilder<Tables, "object_values", { object_id: string }>;

/** Beside ids, a condition on `type` would make SQLite scan all memories in place of looking each up. */
function objectsIn(db: Db, spaceId: string): Objects {
  return db.selectFrom("objects").where("objects.space_id", "=", spaceId).where("deleted", "=", 0);
}

export function valuesOf(db: Db, spaceId: string, property: string): Values {
  return db
    .selectFrom("object_values")
    .select("object_id")
    .where("field", "=", fieldNumber(spaceId, MEMORY_TYPE, property));
}

async function recordsOf(query: Objects): Promise<MemoryRecord[]> {
  const rows = await query
    .leftJoin("memory_uses", (join) =>
      join.onRef("memory_uses.space_id", "=", "objects.space_id").onRef("memory_id", "=", "id"),
    )
    .select(["id", "type", "seq", "properties", "created_at", "uses", "used_at", "salience", "salience_at"])
    .execute();
  return rows
    .filter(({ type }) => type === MEMORY_TYPE)
    .map((row) => {
      const stored = storedSchema.parse(JSON.parse(row.properties));
      const { fingerprint: _fingerprint, swept: _swept, ...shared } = stored;
      const memory = {
        id: row.id,
        ...shared,
        edges: edgesOf(stored.edges),
        sources: sourcesOf(stored.sources),
        statedAt: new Date(stored.statedAt).toISOString(),
        createdAt: new Date(row.created_at).toISOString(),
        salience: row.salience ?? 1,
        uses: row.uses ?? 0,
        ...(row.used_at !== null && { usedAt: new Date(row.used_at).toISOString() }),
      };
      return {
        memory,
        stored,
        seq: row.seq,
        salienceAt: row.salience_at ?? row.created_at,
        chars: row.properties.length,
      };
    });
}

/** In the order of `ids`. What is missing or forgotten is left out. It takes one stretch, so it is for a few. */
export async function findMemories(db: Db, spaceId: string, ids: string[]): Promise<MemoryRecord[]> {
  if (ids.length === 0) return [];
  const records = await recordsOf(objectsIn(db, spaceId).where("id", "in", ids));
  const byId = new Map(records.map((record) => [record.memory.id, record]));
  return [...new Set(ids)].flatMap((id) => byId.get(id) ?? []);
}

/** Like `findMemories`, for any number, outside a transaction. */
export async function readMemories(
  { db, work, keep }: Reader,
  spaceId: string,
  ids: string[],
): Promise<MemoryRecord[]> {
  const records: MemoryRecord[] = [];
  for (const some of slices([...new Set(ids)], MEMORIES_PER_READ)) {
    await work.pause();
    for (const record of await findMemories(db, spaceId, some)) {
      payFor(record, work);
      keep(record.chars);
      records.push(record);
    }
  }
  return records;
}

export function payFor({ chars }: MemoryRecord, meter: Meter): void {
  meter.charge(SEARCH_PRICES.memory + chars * SEARCH_PRICES.memoryCharacter);
}

export async function getMemory(db: Db, spaceId: string, id: string): Promise<MemoryRecord> {
  const [record] = await findMemories(db, spaceId, [id]);
  if (record) return record;
  const message = `No memory ${shown(id)} in this space. It may be forgotten. A search or a list gives the ids.`;
  throw new AnyrtError("memory_not_found", message);
}

/** The memories that are not forgotten, and whose property has one of `values`. */
function matching(db: Db, spaceId: string, property: keyof Stored, values: string[]): Matches {
  const live = objectsIn(db, spaceId).select("id").where("id", "=", sql.ref<string>("found.object_id"));
  return db
    .selectFrom("object_values as found")
    .select("found.object_id")
    .where("found.field", "=", fieldNumber(spaceId, MEMORY_TYPE, property))
    .where("found.text", "in", values)
    .where(live.limit(1), "is not", null);
}

/** Inside a query of `matching`, the values that the match has for another property. */
function valuesOfMatch(db: Db, spaceId: string, property: keyof Stored): Values {
  return valuesOf(db, spaceId, property).where("object_id", "=", sql.ref<string>("found.object_id"));
}

/** Of memories whose property has one of these values. */
export async function idsWith(
  db: Db,
  spaceId: string,
  property: keyof Stored,
  values: string[],
  { origin, limit = MAX_FOUND }: { origin?: Memory["origin"]; limit?: number } = {},
): Promise<string[]> {
  let matches = matching(db, spaceId, property, values);
  if (origin)
    matches = matches.where(({ exists }) =>
      exists(valuesOfMatch(db, spaceId, "origin").where("text", "=", origin)),
    );
  const rows = await matches.limit(limit).execute();
  return rows.map(({ object_id }) => object_id).sort();
}

/** Those that are objects of the space, and not deleted. */
export async function liveAmong(db: Db, spaceId: string, ids: string[], type?: string): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const objects = objectsIn(db, spaceId).select(["id", "type"]);
  const rows = await objects.where("id", "in", ids).execute();
  return new Set(rows.filter((row) => row.type === (type ?? row.type)).map(({ id }) => id));
}

export function isDrawnFrom(id: string, { stored }: MemoryRecord): boolean {
  return stored.origin === "reflection" && stored.edges.includes(edgeKey({ type: "derived_from", to: id }));
}

export function idsLinkingTo(db: Db, spaceId: string, to: string, limit?: number): Promise<string[]> {
  const keys = EDGE_TYPES.map((type) => edgeKey({ type, to }));
  return idsWith(db, spaceId, "edges", keys, { limit });
}

/** A memory with this text: the current one, or with `sources` any that has all of those. */
export async function findTwin(
  db: Db,
  spaceId: string,
  fingerprint: string,
  sources?: string[],
): Promise<MemoryRecord | undefined> {
  let twins = matching(db, spaceId, "fingerprint", [fingerprint]);
  if (!sources)
    twins = twins.where(({ not, exists }) => not(exists(valuesOfMatch(db, spaceId, "supersededBy"))));
  else if (sources.length > 0) {
    const shared = valuesOfMatch(db, spaceId, "sources")
      .where("text", "in", sources)
      .clearSelect()
      .select(sql<number>`count(distinct text)`.as("count"));
    twins = twins.where(shared, "=", sources.length);
  }
  const rows = await twins.orderBy("found.object_id").limit(1).execute();
  return (
    await findMemories(
      db,
      spaceId,
      rows.map(({ object_id }) => object_id),
    )
  )[0];
}

/** Follows a memory's corrections to the last, which a circle lacks. It is one statement, since the line may be long. */
export async function lastCorrection(
  db: Db,
  spaceId: string,
  id: string,
): Promise<{ id?: string; passed: number }> {
  const field = fieldNumber(spaceId, MEMORY_TYPE, "supersededBy");
  const { rows } = await sql<{ id: string | null; passed: number }>`with recursive line (id) as (
      select text from object_values where object_id = ${id} and field = ${field}
      union select text from line join object_values on object_id = line.id and field = ${field})
    select count(*) as passed,
      max(case when not exists (select 1 from object_values where object_id = line.id and field = ${field}) then id end) as id
    from line`.execute(db);
  return { id: rows[0]?.id ?? undefined, passed: rows[0]?.passed ?? 0 };
}
