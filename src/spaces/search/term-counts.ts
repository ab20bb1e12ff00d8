// Keeps `search_terms` level with the passages. Counting a few passages at a time would touch most of that table again
// and again. So their terms wait in `search_uncounted`, and many are counted together, in the order of the table.

import { sql } from "kysely";
import { isPostgres } from "../../store/dialect.ts";
import type { Tables, Tx } from "../../store/schema.ts";
import { packedTerms } from "./passages.ts";
import { sortedSlices } from "./sorting.ts";
import type { Steps } from "./steps.ts";

const TERMS_PER_STEP = 1000;
const ROWS_PER_READ = 8;

/** The `terms` of passages, joined. */
type Uncounted = Pick<Tables["search_uncounted"], "added" | "removed">;

/** For each term, how many more passages have it. */
type Growth = Map<string, number>;

function tally(growth: Growth, { added, removed }: Uncounted): Growth {
  for (const term of packedTerms(added)) growth.set(term, (growth.get(term) ?? 0) + 1);
  for (const term of packedTerms(removed)) growth.set(term, (growth.get(term) ?? 0) - 1);
  return growth;
}

/** For a few terms, while none wait. */
export function countNow(tx: Tx, collection: number, terms: Uncounted): Promise<void> {
  const growth = tally(new Map(), terms);
  return grow(tx, collection, [...growth.keys()], growth);
}

/** Goes on after `counted`. No passage may change until it has ended, or that mark would skip the wrong terms. */
export async function countWaiting(steps: Steps): Promise<void> {
  const { store, work } = steps;
  const { id, counted } = steps.row;
  const growth: Growth = new Map();
  const waiting = store.db
    .selectFrom("search_uncounted")
    .selectAll()
    .where("collection", "=", id)
    .orderBy("step");
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: Tables["search_uncounted"][] = await waiting
      .where("step", ">", after)
      .limit(ROWS_PER_READ)
      .execute();
    for (const row of rows) {
      await work.pause();
      tally(growth, row);
    }
    after = rows[ROWS_PER_READ - 1]?.step;
  }
  for await (const piece of sortedSlices([...growth.keys()], inOrder, TERMS_PER_STEP, work)) {
    const terms = piece.filter((term) => term > counted);
    if (terms.length > 0) await steps.take({ counted: terms.at(-1) }, (tx) => grow(tx, id, terms, growth));
  }
  await steps.take({ uncounted: 0, counted: "" }, (tx) =>
    tx.deleteFrom("search_uncounted").where("collection", "=", id).execute(),
  );
}

function inOrder(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

async function grow(tx: Tx, collection: number, terms: string[], growth: Growth): Promise<void> {
  const changed = terms.filter((term) => growth.get(term) !== 0);
  if (changed.length === 0) return;
  // One parameter is bound several times faster than one for each value.
  const json = `{${changed.map((term) => `${JSON.stringify(term)}:${growth.get(term)}`).join(",")}}`;
  const given = isPostgres(tx) ? sql`json_each_text(${json}::json)` : sql`json_each(${json})`;
  await sql`insert into search_terms (collection, term, passages)
    select ${collection}, key, cast(value as bigint) from ${given} where true
    on conflict (collection, term) do update set passages = search_terms.passages + excluded.passages`.execute(
    tx,
  );
  if (changed.every((term) => (growth.get(term) as number) > 0)) return;
  await sql`delete from search_terms
    where collection = ${collection} and term in (select key from ${given}) and passages = 0`.execute(tx);
}
