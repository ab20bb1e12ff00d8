// Goes through a space's memories, by when they changed or by when they were made.

import { type Expression, type ExpressionBuilder, type SqlBool, sql } from "kysely";
import { AnyrtError } from "../base/errors.ts";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import type { Db, Tables } from "../store/schema.ts";
import { SEARCH_PRICES } from "../work/prices.ts";
import { memoryRows } from "./collections.ts";
import type { Reader } from "./reader.ts";
import { type MemoryRecord, readMemories, valuesOf } from "./stored.ts";
import type { MemoryPage } from "./types.ts";

const ROWS_PER_SCAN = 1000;

export interface Listing {
  superseded?: boolean;
  /** Of when it was stated. `to` is left out. */
  period?: { from: number; to: number };
  minImportance?: number;
  oldestFirst?: boolean;
  limit: number;
  cursor?: string;
}

export async function changedMemories(
  reader: Reader,
  spaceId: string,
  after: number,
  limit: number,
): Promise<MemoryRecord[]> {
  const { db, work } = reader;
  const feed = memoryRows(db, spaceId).select(["id", "seq", "deleted"]);
  const places = new Map<string, number>();
  // Any number of forgotten ones may come first.
  for (let [last, size] = [after, limit]; places.size < limit; size = ROWS_PER_SCAN) {
    await work.pause();
    const rows = await feed.where("seq", ">", last).orderBy("seq").limit(size).execute();
    for (const { id, seq, deleted } of rows) {
      if (!deleted && places.size < limit) places.set(id, seq);
      last = seq;
    }
    if (rows.length < size) break;
  }
  // One may have changed since. A cursor that went by its new place would skip those in between.
  const records = await readMemories(reader, spaceId, [...places.keys()]);
  return records
    .map((record) => ({ ...record, seq: places.get(record.memory.id) as number }))
    .sort((a, b) => a.seq - b.seq);
}

type Place = { created_at: number; id: string };
type Where = ExpressionBuilder<Tables, "objects">;

export async function listMemories(
  reader: Reader,
  spaceId: string,
  listing: Listing,
): Promise<Omit<MemoryPage, "memories"> & { records: MemoryRecord[] }> {
  const { limit } = listing;
  const places = await listedPlaces(reader, spaceId, listing, limit + 1);
  const records = await readMemories(
    reader,
    spaceId,
    places.slice(0, limit).map(({ id }) => id),
  );
  if (places.length <= limit) return { records };
  const { created_at, id } = places[limit - 1] as Place;
  return { records, cursor: `${created_at}.${id}` };
}

async function listedPlaces(
  { db, work }: Reader,
  spaceId: string,
  listing: Listing,
  count: number,
): Promise<Place[]> {
  const { conditions, among } = await filterOf(db, spaceId, listing);
  const isWanted = (where: Where): Expression<SqlBool> => where.and(conditions.map((each) => each(where)));
  const [way, beyond, within] = listing.oldestFirst
    ? (["asc", ">", "<="] as const)
    : (["desc", "<", ">="] as const);
  // With the bare column, SQLite would walk its whole index for the sake of the order, even given a few ids.
  const time = among ? sql`created_at + 0` : sql`created_at`;
  const is = (side: string, { created_at, id }: Place): Expression<SqlBool> =>
    sql`(${time}, id) ${sql.raw(side)} (${created_at}, ${id})`;
  const objects = db
    .selectFrom("objects")
    .select(["created_at", "id"])
    .where("space_id", "=", spaceId)
    .orderBy(time, way)
    .orderBy("id", way);
  const after = (place?: Place): typeof objects => (place ? objects.where(is(beyond, place)) : objects);
  let from = listing.cursor === undefined ? undefined : placeOf(listing.cursor);
  if (among)
    return among.length === 0
      ? []
      : after(from).where("id", "in", among).where(isWanted).limit(count).execute();

  // Few of many memories may be wanted, so each statement looks at one range of them.
  const places: Place[] = [];
  do {
    await work.pause();
    const rest: typeof objects = after(from).where("type", "=", MEMORY_TYPE);
    const end: Place | undefined = await rest
      .limit(1)
      .offset(ROWS_PER_SCAN - 1)
      .executeTakeFirst();
    if (end) work.charge(ROWS_PER_SCAN * SEARCH_PRICES.passedRow);
    const range = end ? rest.where(is(within, end)) : rest;
    places.push(
      ...(await range
        .where(isWanted)
        .limit(count - places.length)
        .execute()),
    );
    from = end;
  } while (from && places.length < count);
  return places;
}

interface Filter {
  conditions: ((where: Where) => Expression<SqlBool>)[];
  /** Set if one of the conditions leaves only a few memories. */
  among?: string[];
}

async function filterOf(db: Db, spaceId: string, listing: Listing): Promise<Filter> {
  // Given the bounds as well, SQLite would scan their whole range for each memory.
  const numberOf = (property: string) =>
    valuesOf(db, spaceId, property)
      .where("object_id", "=", sql.ref<string>("objects.id"))
      .clearSelect()
      .select("number")
      .limit(1);
  const filter: Filter = { conditions: [(where) => where("deleted", "=", 0)] };
  if (!listing.superseded) filter.conditions.push(({ not, exists }) => not(exists(numberOf("supersededBy"))));
  for (const [property, least, below] of rangesOf(listing)) {
    filter.conditions.push((where) =>
      where(numberOf(property), ">=", least).and(numberOf(property), "<", below),
    );
    const values = valuesOf(db, spaceId, property).where("number", ">=", least).where("number", "<", below);
    const rows = await values.limit(ROWS_PER_SCAN).execute();
    if (rows.length < ROWS_PER_SCAN) filter.among = rows.map(({ object_id }) => object_id);
  }
  return filter;
}

function* rangesOf({
  period,
  minImportance,
}: Listing): Generator<[property: string, least: number, below: number]> {
  if (period) yield ["statedAt", period.from, period.to];
  if (minImportance !== undefined) yield ["importance", minImportance, Number.MAX_SAFE_INTEGER];
}

function placeOf(cursor: string): Place {
  const [, time, id = ""] = /^(\d{1,16})\.(\w{1,40})$/.exec(cursor) ?? [];
  if (!time) throw new AnyrtError("invalid_cursor", "That is no cursor. Pass the one of the page before.");
  return { created_at: Number(time), id };
}
