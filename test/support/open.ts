import { expect, onTestFinished } from "vitest";
import { cellsIn } from "../../src/adapters/testing/cells.ts";
import type { RunOptions, RunResult, RuntimeOptions } from "../../src/index.ts";
import type { Seams } from "../../src/runtime.ts";
import { type Files, tempFolder } from "./folders.ts";
import { onSuiteStore } from "./postgres.ts";
import { openShared } from "./shared.ts";

/** A runtime that is in memory unless given a home, sees no environment, and closes when the test ends. */
export async function open(options: RuntimeOptions = {}, seams: Seams = {}) {
  const { system, runtime } = await openShared(
    onSuiteStore({ home: ":memory:", env: {}, ...options }),
    seams,
  );
  onTestFinished(() => runtime.close());
  const { cell, value } = await cellsIn(runtime);
  return {
    system,
    runtime,
    /** Runs a cell in the kernel "test". */
    cell: cell as (code: string, limits?: RunOptions) => Promise<any>,
    /** The same, for a cell that must succeed. */
    value: value<any>,
    deploy: (files: Files, target = "team") => runtime.deploy({ source: tempFolder(files), target }),
  };
}

export function okValue(result: RunResult): any {
  expect(result.status, result.digest).toBe("ok");
  return result.status === "ok" ? result.value : undefined;
}
