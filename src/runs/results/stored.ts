import { unpack } from "../../store/packed.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { noProgress } from "../executing/run-state.ts";
import { getRun, hasEnded, type RunRow, withPlan } from "../table.ts";
import { readyRoots, suspensionOf } from "../waiting/waits.ts";
import { conclude, resultOf } from "./conclusion.ts";
import type { Conclusion } from "./digest.ts";
import type { RunResult } from "./result.ts";

export async function storedConclusion(db: Db, row: RunRow): Promise<Conclusion> {
  return row.result ? unpack(db, row.result) : conclude((await withPlan(db, row)).plan, noProgress());
}

/** Whether a run that has ended began any write. A turn's are those of its cells. */
export async function hasWritten(db: Db, row: RunRow): Promise<boolean> {
  if (row.kind !== "turn") return (await storedConclusion(db, row)).writes.first.length > 0;
  const cells = db.selectFrom("runs").selectAll().where("parent_id", "=", row.id).where("kind", "=", "cell");
  for (const cell of await cells.execute()) if (await hasWritten(db, cell)) return true;
  return false;
}

/**
 * Whether a run's end must be on the disk before anyone is told of it. A turn writes its chat, which its conclusion does
 * not list. A cancelled run that came back would make writes that nobody wants.
 */
export function mustLast({ kind }: RunRow, { writes, error }: Conclusion): boolean {
  return kind === "turn" || writes.first.length > 0 || error?.code === "cancelled";
}

/** For whoever hands out a result that it read from the store: the run's own flush may be under way, or cut off. */
export async function flushResult(store: Store, id: string): Promise<void> {
  if (store.cluster) return;
  const row = await getRun(store.db, id);
  if (!hasEnded(row) || mustLast(row, await storedConclusion(store.db, row))) await store.flushToDisk();
}

/** How a run ended, or how it stood when it was last parked. */
export async function storedResult(db: Db, row: RunRow): Promise<RunResult> {
  const suspension = hasEnded(row) ? undefined : await suspensionOf(db, row.root_id);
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
