// The store as one job sees it: each statement is charged by what it gave or changed, and throws once the job is
// stopped.

import type { KyselyPlugin, QueryResult, UnknownRow } from "kysely";
import { PRICES } from "../work/prices.ts";
import type { Work } from "../work/work.ts";
import type { Tx } from "./schema.ts";
import type { Store, Write } from "./store.ts";

/** About a slice's worth. A job that reads less never waits for another's slice. */
const FUEL_BETWEEN_PAUSES = 500_000;

export function priceOf({ rows, numAffectedRows = 0n }: QueryResult<UnknownRow>): number {
  let characters = 0;
  for (const row of rows) {
    for (const value of Object.values(row))
      if (typeof value === "string" || value instanceof Uint8Array) characters += value.length;
  }
  const count = Math.max(rows.length, Number(numAffectedRows));
  return PRICES.statement + count * PRICES.row + characters * PRICES.character;
}

function meter(work: Work, mayPause: boolean): KyselyPlugin {
  let sincePause = 0;
  return {
    transformQuery: ({ node }) => node,
    async transformResult({ result }) {
      const price = priceOf(result);
      work.charge(price);
      sincePause += price;
      if (mayPause && sincePause > FUEL_BETWEEN_PAUSES) {
        sincePause = 0;
        await work.pause();
      }
      return result;
    },
  };
}

export function meteredTx(tx: Tx, work: Work): Tx {
  return tx.withPlugin(meter(work, false));
}

/** The store for a job that takes its turns as its space, and is not charged for statements. */
export function unmeteredStore(store: Store, work: Work): Store {
  return {
    ...store,
    work,
    write: (change, lanes) => store.write(change, lanes, work.space),
    writeUnflushed: (change, lanes) => store.writeUnflushed(change, lanes, work.space),
  };
}

/** `store` must be the home's own, or each statement is charged twice. */
export function meteredStore(store: Store, work: Work): Store {
  const metered =
    (write: Write): Write =>
    (change, lanes) =>
      write((tx) => change(meteredTx(tx, work)), lanes, work.space);
  return {
    ...store,
    work,
    db: store.db.withPlugin(meter(work, true)),
    write: metered(store.write),
    writeUnflushed: metered(store.writeUnflushed),
  };
}
