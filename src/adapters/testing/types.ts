import type { RunOptions } from "../../api/portable/link.ts";
import type { Runtime } from "../../api/runtime.ts";
import type { RunResult } from "../../runs/results/result.ts";
import type { RuntimeOptions } from "../../runtime.ts";

/** A string is an answer. A cell is run, and its result is in the next request. */
export type ModelReply = string | { cell: string };

export interface ModelRequest {
  system: string;
  /** The text of a call is its cell's code, and that of a "tool" message is the cell's digest. */
  messages: { role: "user" | "assistant" | "tool"; text: string }[];
}

export interface TestKitOptions extends Pick<RuntimeOptions, "tools" | "config"> {
  /** A folder to deploy. */
  source?: string | URL;
  /** Where `source` is deployed. Absent: the overlay "test". */
  target?: string;
  /** Answers guest code's `fetch`. A request that it returns nothing for is refused. */
  fetch?: (request: Request) => Response | undefined | Promise<Response | undefined>;
  /** The replies in order, for turns and `llm.chat` alike, or one function for all of them. */
  model?: ModelReply[] | ((request: ModelRequest) => ModelReply | Promise<ModelReply>);
  /** Replaces effects, by the names that a trace shows. */
  // biome-ignore lint/suspicious/noExplicitAny: each effect has an input of its own
  effects?: Record<string, (input: any) => unknown>;
  /** Where the clock starts. Absent: 2030-01-01T00:00:00Z. */
  now?: Date | string | number;
  /** Decides `Math.random()` and `crypto`'s random values. */
  seed?: string;
}

export interface TestKit {
  runtime: Runtime;
  /** Runs a cell. All of a kit's cells share one kernel. */
  cell(code: string, options?: RunOptions): Promise<RunResult>;
  /** Runs a cell and gives its value. Rejects with the cell's digest and error code unless it ended well. */
  value<Value = unknown>(code: string, options?: RunOptions): Promise<Value>;
  clock: { now(): number; advance(ms: number): void };
  /** What the model has been asked so far. */
  modelRequests: readonly ModelRequest[];
  close(): Promise<void>;
}
