import { z } from "zod";
import { AnyrtError, messageOf } from "../base/errors.ts";
import type { RunResult } from "../runs/results/result.ts";
import { storedResult } from "../runs/results/stored.ts";
import { getRun } from "../runs/table.ts";
import { EditedPrograms } from "../runs/trace/edited-programs.ts";
import { notAnExport, openExport } from "../runs/trace/export.ts";
import { Replay } from "../runs/trace/replay.ts";
import type { System } from "../runtime.ts";
import type { Db } from "../store/schema.ts";
import { parseArgument } from "./arguments.ts";
import type { ReplayOptions, ReplayResult } from "./types.ts";

const runSchema = z.union(
  [z.string(), z.strictObject({ exported: z.union([z.string(), z.instanceof(Uint8Array)]) })],
  "expected a run's id, or { exported: contentOfTheFile }",
);
const optionsSchema = z.strictObject({
  with: z.string().min(1).optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

export async function replay(
  system: System,
  given: unknown,
  options: ReplayOptions = {},
): Promise<ReplayResult> {
  const run = parseArgument("run", runSchema, given);
  const { with: folder, signal } = parseArgument("options", optionsSchema, options);
  const edits = folder === undefined ? undefined : await EditedPrograms.from(folder, system.broker);

  async function from(db: Db, runId: string): Promise<ReplayResult> {
    const result = await new Replay(db, system.kernels, { edits, signal })
      .result(runId)
      .catch((error: unknown) => {
        throw signal?.aborted ? new AnyrtError("cancelled", "The replay was cancelled.") : error;
      });
    const recorded = await storedResult(db, await getRun(db, runId));
    return { ...result, recorded, same: gistOf(result) === gistOf(recorded) };
  }

  if (typeof run === "string") return from(system.store.db, run);
  const { store, runId } = await openExport(run.exported);
  try {
    return await from(store.db, runId);
  } catch (error) {
    throw error instanceof AnyrtError ? error : notAnExport(`its records are damaged (${messageOf(error)})`);
  } finally {
    await store.close();
  }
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
