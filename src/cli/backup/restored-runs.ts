import { dueRoots } from "../../runs/scheduling/scheduler.ts";
import { unfinishedRoots } from "../../runs/table.ts";
import type { System } from "../../runtime.ts";

export interface RestoredRuns {
  cancelled: string[];
  /** They wait for a person, or for a time that has not come. */
  waiting: string[];
}

/** A run that would go on by itself has probably done so since the backup, and must not repeat its writes. */
export async function settleRuns({ store, runs }: System, resume: boolean): Promise<RestoredRuns> {
  // The processes that held these may be alive, and at work in the home that was backed up.
  const queued = await store.write(async (tx) => {
    await tx.updateTable("kernels").set({ lease_holder: null, keeper: null }).execute();
    return tx.updateTable("queued_runs").set({ lease_holder: null }).returning("run_id").execute();
  });
  const due = new Set([...queued.map(({ run_id }) => run_id), ...(await dueRoots(store.db))]);
  const cancelled = resume ? [] : [...due];
  for (const id of cancelled) await runs.cancel(id);
  return { cancelled, waiting: await unfinishedRoots(store.db) };
}
