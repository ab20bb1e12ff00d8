import { unpack } from "../../store/packed.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { type Conclusion, resultOf, type Suspension } from "../results/digest.ts";
import type { RunResult } from "../results/result.ts";
import { childrenOf, getRun, hasEnded, mustLast, type RunRow, withPlan } from "../table.ts";
import { conclude, newRunState } from "../trace/run-state.ts";
import { readyRoots, suspensionOf } from "../waiting/waits.ts";

export async function storedConclusion(db: Db, row: RunRow): Promise<Conclusion> {
  return row.result ? unpack(db, row.result) : conclude((await withPlan(db, row)).plan, newRunState());
}

/** Whether a run that has ended began any write. A turn's are those of its cells. */
export async function hasWritten(db: Db, row: RunRow): Promise<boolean> {
  if (row.kind !== "turn") return (await storedConclusion(db, row)).writes.first.length > 0;
  for (const cell of await childrenOf(db, row.id, "cell")) if (await hasWritten(db, cell)) return true;
  return false;
}

/** For whoever hands out a result that it read from the store: the run's own flush may be under way, or cut off. */
export async function flushResult(store: Store, id: string): Promise<void> {
  if (store.cluster) return;
  const row = await getRun(store.db, id);
  if (!hasEnded(row) || mustLast(row, await storedConclusion(store.db, row))) await store.flushToDisk();
}

export async function suspensionIfAny(db: Db, row: RunRow): Promise<Suspension | undefined> {
  return hasEnded(row) ? undefined : suspensionOf(db, row.root_id);
}

/** How a run ended, or how it stood when it was last suspended. */
export async function storedResult(db: Db, row: RunRow): Promise<RunResult> {
  const suspension = await suspensionIfAny(db, row);
  return resultOf(row.id, await storedConclusion(db, row), suspension);
}

/** The result of a run that has ended or can do nothing more by itself, and else `undefined`. */
export async function settledResult(db: Db, id: string): Promise<RunResult | undefined> {
  const row = await getRun(db, id);
  const isStuck = row.status === "suspended" && (await readyRoots(db, row.root_id)).length === 0;
  // An answer may have been taken up between the two reads.
  const isSettled = hasEnded(row) || (isStuck && (await getRun(db, id)).status === "suspended");
  return isSettled ? storedResult(db, row) : undefined;
}
