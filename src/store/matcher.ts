import { type RawBuilder, sql } from "kysely";
import type { Db, Tx } from "./schema.ts";

export interface NearQuery {
  collection: number;
  model: string;
  kinds?: readonly string[];
  signs: Uint8Array;
  /** The nearest clusters are scanned, until they hold this many vectors. */
  scan: number;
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
  };
  /** The lowest ids among the passages that have a token from each of `groups`. */
  match(db: Db, groups: string[][], limit: number): Promise<number[]>;
  /** The passages in `search_vectors` whose `signs` differ from the query's in the fewest bits. */
  near(db: Db, query: NearQuery, limit: number): Promise<number[]>;
}

/** `Matcher.near`, given how far a row of `search_clusters` or `search_vectors` is from the query. */
export async function nearest(
  db: Db,
  { collection, model, kinds, scan }: NearQuery,
  distance: RawBuilder<number>,
  limit: number,
): Promise<number[]> {
  const clusters = db
    .selectFrom("search_clusters")
    .select(["id", sql<number>`sum(size) over (order by ${distance}, id) - size`.as("nearer")])
    .where("collection", "=", collection)
    .where("model", "=", model)
    .$if(kinds !== undefined, (query) => query.where("kind", "in", kinds ?? []));
  const rows = await db
    .selectFrom("search_vectors")
    .select("passage")
    .where("cluster", "in", db.selectFrom(clusters.as("clusters")).select("id").where("nearer", "<", scan))
    .orderBy(distance)
    .limit(limit)
    .execute();
  return rows.map(({ passage }) => passage);
}
