/**
 * Hand a self-contained task to a fresh agent, and get only its report.
 */
export const __any_tool__ = true;

import type { Usage } from "./llm@v1.ts";

export interface Options {
  /** The most model calls, the report included. It cannot pass your own limit. */
  maxTurns?: number;
  /** "classify" is the cheap model. */
  tier?: "codegen" | "classify" | "vision";
  /** A JSON Schema for `data`. */
  schema?: object;
}

export interface Report {
  report: string;
  /** With `schema`: the validated data, if `stop` is "end". */
  data?: unknown;
  /** What it passed to show(), if anything. Show them to pass them on. */
  files?: File[];
  /** Anything but "end" means that the task may be unfinished. */
  stop:
    | "end"
    | "step_limit"
    | "token_limit"
    | "fuel_limit"
    | "time_limit"
    | "no_output"
    | "length"
    | "refused";
  steps: number;
  usage: Usage;
}

/**
 * It sees only `task`, so say everything. Options: { maxTurns, tier, schema }.
 *
 * It has your tools and a kernel of its own, and says nothing in the chat. Its tokens, fuel and time count as yours.
 * ```ts
 * const { report, stop } = await use("subagent@v1").delegate(space, "Count the pages tagged urgent.", { maxTurns: 8 });
 * ```
 * @span mutator
 */
export async function delegate(space: string, task: string, options: Options = {}): Promise<Report> {
  return effect("subagent.delegate", { space, task, options });
}

/** For a sub-agent that was given a schema: gives its data, and ends its turn. */
export async function _finish(result: unknown): Promise<void> {
  await effect("subagent.finish", { result });
}
