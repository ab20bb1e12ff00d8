// Processes on one home need not share their settings: an app may pass `retention` in code, and the command line then
// sees none. So the home remembers the last that was set, and a process that sets none removes nothing sooner.

import type { Config } from "../../base/config.ts";
import { retentionDays } from "../../base/retention-config.ts";
import { readCounter, setCounter } from "../../store/counters.ts";
import { KEEPS_ALL_COUNTER } from "../../store/migrations.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";

export type Retention = Config["retention"];

/** By how many days the last setting passed the default. */
const EXTRA_DAYS_COUNTER = "retention_extra_days";
const MAX_EXTRA_DAYS = 1_000_000;

export async function rememberRetention(store: Store, { days }: Retention): Promise<void> {
  if (days === undefined) return;
  const extra = Math.min(Math.max(0, Math.ceil(days - retentionDays({}))), MAX_EXTRA_DAYS);
  if (extra !== (await readCounter(store.db, EXTRA_DAYS_COUNTER)))
    await store.write((tx) => setCounter(tx, EXTRA_DAYS_COUNTER, extra));
}

export async function daysKept(db: Db, { days }: Retention): Promise<number> {
  return days ?? retentionDays({}) + (await readCounter(db, EXTRA_DAYS_COUNTER));
}

/** A home from before retention applied by itself was promised that nothing is removed. */
export async function isSwept(db: Db, { days }: Retention): Promise<boolean> {
  return days !== undefined || (await readCounter(db, KEEPS_ALL_COUNTER)) === 0;
}
