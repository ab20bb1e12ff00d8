import { decodeAsJson } from "../../base/codec.ts";
import { noProgress, type Progress } from "../executing/run-state.ts";
import type { Plan } from "../trace/records.ts";
import { type Conclusion, composeDigest, type Suspension } from "./digest.ts";
import type { RunError, RunResult } from "./result.ts";

const FAILURE_NAMES: Partial<Record<RunError["code"], string>> = {
  syntax_error: "SyntaxError",
  exception: "Error",
};

function errorOf({ failure, end }: Progress): RunError | undefined {
  if (failure) {
    const { rolledBack: _, ...error } = failure;
    return { name: FAILURE_NAMES[failure.code] ?? "LimitError", ...error };
  }
  if (end?.ending.thrown) {
    const { frames: _, ...thrown } = end.ending.thrown;
    return { code: end.ending.refused ? "syntax_error" : "exception", ...thrown };
  }
  if (!end?.ending.stalled) return undefined;
  const message =
    "The code awaits a promise that nothing can settle. Make sure that it is resolved or rejected.";
  return { code: "stalled", name: "Error", message };
}

export function conclude({ task, limits, grants }: Plan, progress: Progress): Conclusion {
  const error = errorOf(progress);
  const undelivered = Object.values(progress.pending).reduce((sum, { childFuel = 0 }) => sum + childFuel, 0);
  const lines = task.kind === "cell" && error?.line ? task.source.split(/\r\n?|\n/, error.line) : [];
  return {
    error,
    value: error ? undefined : progress.end?.value,
    output: progress.output,
    rolledBack: progress.failure?.rolledBack ?? false,
    fuel: progress.fuel + (progress.effectFuel ?? 0) + undelivered,
    // A turn itself writes only its own chat. Each of its cells lists what that one wrote.
    writes: (grants.includes("loop") ? noProgress() : progress).writes,
    notes: [...new Set([...progress.notes, ...Object.values(progress.keyedNotes ?? {})])],
    ending: progress.end?.ending,
    sourceLine: lines.at(-1),
    digestChars: limits.digestChars,
  };
}

export function resultOf(runId: string, conclusion: Conclusion, suspension?: Suspension): RunResult {
  const { error, value, output, rolledBack, fuel } = conclusion;
  const images = conclusion.ending?.images;
  const digest = composeDigest(conclusion, suspension);
  const fields = { output, rolledBack, fuel, runId, digest, ...(images && { images }) };
  if (suspension) return { status: "suspended", ...suspension, ...fields };
  if (error) return { status: "error", error, ...fields };
  return { status: "ok", ...(value === undefined ? {} : { value: decodeAsJson(value) }), ...fields };
}
