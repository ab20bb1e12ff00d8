import { raiseCounter } from "./counters.ts";
import type { Tx } from "./schema.ts";
import { table } from "./tables.ts";

/** Above 0 in a home that was made when only `gc` removed anything. As a row, it goes with every copy of the home. */
export const KEEPS_ALL_COUNTER = "keeps_all";

export async function createSweeps(tx: Tx, formatAtOpening: number): Promise<void> {
  await table(tx, "loose_blobs", ["hash"], { hash: "text" }).execute();
  await table(tx, "sweeps", ["id"], {
    id: "integer",
    stage: "text?",
    after_key: "text",
    swept_at: "bigint",
  }).execute();
  if (formatAtOpening > 0) await raiseCounter(tx, KEEPS_ALL_COUNTER);
}
