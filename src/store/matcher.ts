import { type RawBuilder, sql } from "kysely";
import { SEARCH_PRICES } from "../work/prices.ts";
import type { Work } from "../work/work.ts";
import type { Db, Tx } from "./schema.ts";

const VECTORS_PER_SCAN = 5000;

interface NearQuery {
  collection: number;
  model: string;
  kinds?: readonly string[];
  signs: Uint8Array;
  /** The nearest clusters are scanned, until they hold this many vectors. */
  scan: number;
  /** Pays for the scan, and slices it. */
  work?: Work;
}

/**
 * The part of search that each database does in its own way. It only finds passages: terms, scores and the
 * fence between collections are the same everywhere. A token has no ASCII but digits and lower-case letters.
 */
export interface Matcher {
  add(tx: Tx, passages: { id: number; tokens: string[] }[]): Promise<void>;
  remove(tx: Tx, ids: number[]): Promise<void>;
  /** What a database that does not do it by itself needs after `add` and `remove`. */
  tidying?: {
    /** One step makes up for adding or removing so many tokens. */
    tokensPerStep: number;
    /** A few milliseconds of it. Returns whether there was anything to do. */
    step(tx: Tx): Promise<boolean>;
    /** Has the next steps write all lists anew, which drops the last trace of removed passages. */
    startOver(tx: Tx): Promise<void>;
  };
  /** The lowest ids past `after` among the passages that have a token from each of `groups`. */
  match(db: Db, groups: string[][], limit: number, after?: number): Promise<number[]>;
  /** The passages in `search_vectors` whose `signs` differ from the query's in the fewest bits. */
  near(db: Db, query: NearQuery, limit: number): Promise<number[]>;
}

/** `Matcher.near`, given how far a row of `search_clusters` or `search_vectors` is from the query. */
export async function nearest(
  db: Db,
  { collection, model, kinds, scan, work }: NearQuery,
  distance: RawBuilder<number>,
  limit: number,
): Promise<number[]> {
  const clusters = db
    .selectFrom("search_clusters")
    .select(["id", "size", sql<number>`sum(size) over (order by ${distance}, id) - size`.as("nearer")])
    .where("collection", "=", collection)
    .where("model", "=", model)
    .$if(kinds !== undefined, (query) => query.where("kind", "in", kinds ?? []));
  const near = await db
    .selectFrom(clusters.as("clusters"))
    .select(["id", "size"])
    .where("nearer", "<", scan)
    .orderBy("nearer")
    .execute();

  const byDistance: number[][] = [];
  for (const { ids, size } of groupsOf(near)) {
    await work?.pause();
    work?.charge(size * SEARCH_PRICES.comparedSigns);
    const farthest = farthestAmong(byDistance, limit);
    const rows = await db
      .selectFrom("search_vectors")
      .select(["passage", distance.as("bits")])
      .where("cluster", "in", ids)
      .$if(farthest !== undefined, (query) => query.where(distance, "<", farthest as number))
      .orderBy(sql`2`)
      .limit(limit)
      .execute();
    for (const { passage, bits } of rows) {
      byDistance[bits] ??= [];
      byDistance[bits].push(passage);
    }
  }
  return byDistance.flat().slice(0, limit);
}

/** As many clusters at a time as one short statement scans. */
function* groupsOf(clusters: { id: number; size: number }[]): Generator<{ ids: number[]; size: number }> {
  let group = { ids: [] as number[], size: 0 };
  for (const { id, size } of clusters) {
    group.ids.push(id);
    group.size += size;
    if (group.size < VECTORS_PER_SCAN) continue;
    yield group;
    group = { ids: [], size: 0 };
  }
  if (group.ids.length > 0) yield group;
}

/** How far the last of the nearest `count` is, if there are so many. */
function farthestAmong(byDistance: number[][], count: number): number | undefined {
  let seen = 0;
  for (let bits = 0; bits < byDistance.length; bits++) {
    seen += byDistance[bits]?.length ?? 0;
    if (seen >= count) return bits;
  }
  return undefined;
}
