import { AnyrtError } from "../../base/errors.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import type { Db } from "../../store/schema.ts";
import { History } from "../checkpoints/history.ts";
import { type Recordings, Replay } from "../executing/replay.ts";
import { resultOf } from "../results/digest.ts";
import type { RunResult } from "../results/result.ts";
import { readRecords } from "../stored/records.ts";
import { storedConclusion, suspensionIfAny } from "../stored/results.ts";
import { childrenOf, getRun, type RunRow, withPlan } from "../table.ts";
import type { EditedPrograms } from "./edited-programs.ts";

export async function replayStored(
  db: Db,
  kernels: Kernels,
  runId: string,
  terms: { edits?: EditedPrograms; signal?: AbortSignal },
): Promise<RunResult & { notes: string[] }> {
  const row = await getRun(db, runId);
  if (row.status === "running") {
    const fix = 'Wait for it, or let it go on with "anyrt resume".';
    throw new AnyrtError("run_unfinished", `Run ${runId} has not ended. ${fix}`);
  }
  const replay = new Replay(kernels, recordingsIn(db, new History(db, kernels)), terms);
  const conclusion = await replay.again(row);
  if (terms.edits?.wasUsed === false) replay.notes.add("This run loads none of the edited programs.");
  return { ...resultOf(runId, conclusion, await suspensionIfAny(db, row)), notes: [...replay.notes] };
}

function recordingsIn(db: Db, history: History): Recordings<RunRow> {
  return {
    async traceOf(row) {
      const { plan } = await withPlan(db, row);
      return { runId: row.id, space: row.space, plan, records: await readRecords(db, row.id) };
    },
    conclusionOf: (row) => storedConclusion(db, row),
    childrenOf: (row) => childrenOf(db, row.id),
    async kernelBefore(row, signal) {
      try {
        return (await history.before(row, { signal })).state;
      } catch (error) {
        if (!(error instanceof AnyrtError && error.code === "pruned")) throw error;
        const message = `Run ${row.id} was made by an engine that this home lacks, and its kernel cannot be rebuilt.`;
        throw new AnyrtError("pruned", `${message} ${error.message}`);
      }
    },
    async lineageOf(row) {
      const { base, runs } = await history.lineage(row, "boot");
      // On this release's prelude, a kernel of an earlier one would skip the upgrades that its libraries need.
      return { empty: (await history.from(base)).state, runs };
    },
  };
}
