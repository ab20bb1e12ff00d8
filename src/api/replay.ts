import { AnyrtError, messageOf } from "../base/errors.ts";
import { EditedPrograms } from "../runs/replaying/edited-programs.ts";
import { notAnExport, openExport } from "../runs/replaying/export.ts";
import { replayStored } from "../runs/replaying/stored-runs.ts";
import type { RunResult } from "../runs/results/result.ts";
import { storedResult } from "../runs/stored/results.ts";
import { getRun } from "../runs/table.ts";
import type { System } from "../runtime.ts";
import type { Db } from "../store/schema.ts";

type Replayed = RunResult & { recorded: RunResult; same: boolean; notes: string[]; unjudged: string[] };

interface Terms {
  /** Its programs take the place of the recorded ones. */
  folder?: string;
  signal: AbortSignal;
}

export async function replayRun(system: System, runId: string, terms: Terms): Promise<Replayed> {
  return (await replayerOf(system, terms))(system.store.db, runId);
}

export async function replayExport(system: System, exported: Uint8Array, terms: Terms): Promise<Replayed> {
  const replay = await replayerOf(system, terms);
  const { store, runId } = await openExport(exported);
  try {
    return await replay(store.db, runId);
  } catch (error) {
    throw error instanceof AnyrtError ? error : notAnExport(`its records are damaged (${messageOf(error)})`);
  } finally {
    await store.close();
  }
}

async function replayerOf(
  system: System,
  { folder, signal }: Terms,
): Promise<(db: Db, runId: string) => Promise<Replayed>> {
  const { broker, kernels } = system;
  const edits = folder === undefined ? undefined : await EditedPrograms.from(folder, broker);
  return async (db, runId) => {
    const result = await replayStored(db, kernels, runId, { edits, signal }).catch((error: unknown) => {
      throw signal.aborted ? new AnyrtError("cancelled", "The replay was cancelled.") : error;
    });
    const recorded = await storedResult(db, await getRun(db, runId));
    const unjudged = folder === undefined ? [] : await unjudgedIn(folder, system, { db, runId });
    const same = unjudged.length === 0 && gistOf(result) === gistOf(recorded);
    return { ...result, recorded, same, unjudged };
  };
}

async function unjudgedIn(folder: string, system: System, run: { db: Db; runId: string }): Promise<string[]> {
  const [{ unjudgedChanges }, { versionIn }] = await Promise.all([
    import("../evals/unjudged.ts"),
    import("./eval-version.ts"),
  ]);
  return unjudgedChanges(system, run, () => versionIn(system, { source: folder }));
}

function gistOf(result: RunResult): string {
  const { code, message } = result.status === "error" ? result.error : { code: "", message: "" };
  return JSON.stringify([
    result.status,
    result.output,
    "value" in result ? [result.value] : [],
    code,
    message,
  ]);
}
