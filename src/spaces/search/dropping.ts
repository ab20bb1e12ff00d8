// Removes all that is stored for a collection.

import type { Matcher } from "../../store/matcher.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import { removeVectors } from "./clusters.ts";
import { type CollectionRow, findCollection } from "./collection.ts";
import { lengthOf } from "./passages.ts";
import { Overtaken, Steps } from "./steps.ts";

const PER_STEP = { passages: 50, terms: 1000 };
/** No collection has this version, so what is left of the index is never searched or added to. */
const BEING_DROPPED = "";

/** One collection, or each that goes with a space. */
export type Which = { name: string } | { space: string };

export function findCollections(db: Db, which: Which): Promise<CollectionRow[]> {
  return db
    .selectFrom("search_collections")
    .selectAll()
    .where((where) => where.and(which))
    .execute();
}

export async function dropInSteps(store: Store, work: Work, row: CollectionRow): Promise<void> {
  const steps = new Steps(store, work, row);
  for (;;) {
    try {
      const tokens = await steps.take({ version: BEING_DROPPED }, (tx) => dropSome(tx, store.matcher, row));
      if (tokens === undefined) return;
      await steps.tidy(tokens);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      const now = await findCollection(store.db, row.name);
      if (now?.id !== row.id) return;
      steps.row = now;
    }
  }
}

export async function dropAtOnce(tx: Tx, matcher: Matcher, row: CollectionRow): Promise<void> {
  while ((await dropSome(tx, matcher, row)) !== undefined);
}

/** Returns about how many tokens the passages had that it removed, or `undefined` if the collection is now gone. */
async function dropSome(tx: Tx, matcher: Matcher, { id, name }: CollectionRow): Promise<number | undefined> {
  const passages = tx.selectFrom("search_passages").select("id").where("collection", "=", id);
  const ids = (await passages.limit(PER_STEP.passages).execute()).map((passage) => passage.id);
  if (ids.length > 0) {
    await removePassages(tx, matcher, ids);
    return ids.reduce((sum, passage) => sum + 2 * lengthOf(passage), 0);
  }
  const terms = tx.selectFrom("search_terms").select("term").where("collection", "=", id);
  const { numDeletedRows } = await tx
    .deleteFrom("search_terms")
    .where("collection", "=", id)
    .where("term", "in", terms.limit(PER_STEP.terms))
    .executeTakeFirstOrThrow();
  if (numDeletedRows > 0n) return 0;
  await tx.deleteFrom("search_uncounted").where("collection", "=", id).execute();
  await tx.deleteFrom("search_collections").where("name", "=", name).execute();
  return undefined;
}

/** Returns their `terms`, joined. */
export async function removePassages(tx: Tx, matcher: Matcher, ids: number[]): Promise<string> {
  if (ids.length === 0) return "";
  const gone = await tx.deleteFrom("search_passages").where("id", "in", ids).returning("terms").execute();
  await removeVectors(tx, ids);
  await matcher.remove(tx, ids);
  return gone.map(({ terms }) => terms).join("");
}
