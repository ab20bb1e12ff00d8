// Erases runs and kernels on request, whatever their age. They must have ended.

import { sql } from "kysely";
import { slices } from "../../spaces/search/collection.ts";
import { releaseBlobs } from "../../store/erase.ts";
import { type Eraser, eraseWhere, isAmong, releaseFiles, tablesOwnedBy } from "../../store/eraser.ts";
import { deleteRuns, hasNoRuns, type RunLinks } from "../table.ts";

const PER_STEP = { runs: 20, kernels: 50 };

/** Call it before `eraseRuns`, so that nothing is rebuilt from a history that has begun to lose runs. */
export async function emptyKernels(eraser: Eraser, space: string, ids: string[]): Promise<void> {
  for (const some of slices(ids, PER_STEP.kernels)) {
    for (const column of ["kernel_id", "parent_id"]) await eraseWhere(eraser, "forks", isAmong(column, some));
    await eraseWhere(eraser, "checkpoints", isAmong("kernel_id", some));
    await releaseFiles(eraser, space, isAmong("holder", some));
  }
}

/** In the order given. A kernel goes with its last run, since only its runs may lead to it. */
export async function eraseRuns(eraser: Eraser, runs: RunLinks[], keptKernels: string[] = []): Promise<void> {
  for (const some of slices(runs, PER_STEP.runs)) {
    const ids = some.map(({ id }) => id);
    for (const table of tablesOwnedBy("run_id")) await eraseWhere(eraser, table, isAmong("run_id", ids));
    const kernels = [...new Set(some.map((run) => run.kernel_id))].filter((id) => !keptKernels.includes(id));
    await eraser.step(async (tx) => {
      await releaseBlobs(tx, ids);
      await tx.deleteFrom("token_usage").where("root_id", "in", ids).execute();
      await tx
        .updateTable("firings")
        .set({ error: sql`case when error is not null then 'Its trace was erased.' end`, event: null })
        .where("id", "in", ids)
        .execute();
      await deleteRuns(tx, ids);
      if (kernels.length > 0)
        await tx.deleteFrom("kernels").where("id", "in", kernels).where(isBare).execute();
    });
  }
}

/** One that has had a run since it was emptied stays. */
export async function eraseKernels(eraser: Eraser, ids: string[]): Promise<void> {
  for (const some of slices(ids, PER_STEP.kernels))
    await eraser.step((tx) => tx.deleteFrom("kernels").where("id", "in", some).where(isBare).execute());
}

const isBare = sql<boolean>`${hasNoRuns}
  and not exists (select 1 from checkpoints where kernel_id = kernels.id)
  and not exists (select 1 from file_holders where holder = kernels.id)`;
