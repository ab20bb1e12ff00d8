// How the public methods reach operations: in this process for a runtime, and over HTTP for a client.
// Both load this folder, so it imports nothing but types from outside.

import type { TurnEvent } from "../../agents/turn-events.ts";
import type { StoredFile } from "../../base/file-reference.ts";
import type { Limits } from "../../base/limits.ts";
import type { RunResult } from "../../runs/results/result.ts";

/** All that a caller must know of an operation. The build derives it from the declaration. */
export interface Route<Input = never, Output = unknown> {
  name: string;
  /** Under `operations/`. */
  file: string;
  http: `${"GET" | "POST" | "PUT" | "DELETE"} /${string}`;
  /** The fields that its method takes one by one. Absent: it has no method. */
  args?: string[];
  /** How many objects follow those. */
  objects?: number;
  query?: string[];
  local?: string[];
  takes?: string;
  gives?: "text" | "blob" | "events";
  envelope?: string;
  waits?: "start" | "resume" | "report";
  hasValues?: boolean;
  /** The input has `tools`: the names of the client tools that the caller will answer. */
  takesTools?: boolean;
  /** Never set: this member only carries the operation's types. */
  types?(input: Input): Output;
}

/** A run that is stored, and has no result yet. */
export interface Running {
  status: "running";
  runId: string;
  /** The events that follow from the request come after this `seq`. */
  after: number;
}

export type Outcome = RunResult | Running;

/** `seq` rises, and a stream goes on after the one that it is given. `chat` is absent outside a chat. */
export type ServerEvent = { seq: number; chat?: string } & (
  | TurnEvent
  /** Both come again each time that a suspended run goes on. */
  | { type: "run_start"; runId: string }
  | { type: "run_end"; runId: string; result: RunResult }
);

/** Every stream begins with "open", and that of one run ends with "result". */
export type StreamMessage = ServerEvent | { type: "open" } | { type: "result"; result: RunResult };

/** The output of an operation that gives events. */
export interface Feed {
  /** The `seq` after which they begin. */
  after: number;
  messages(signal: AbortSignal): AsyncIterable<StreamMessage>;
}

export interface ResumeOptions {
  /** Cancels the run. */
  signal?: AbortSignal;
  /** Hears its effects, interrupts, progress and status, and all that a turn does. */
  onEvent?: (event: TurnEvent) => void;
}

/** Limits for one run, in place of the configured ones. */
export interface RunOptions extends Partial<Limits>, ResumeOptions {
  /** An IANA name, for this run alone. Absent: the configured one. */
  timezone?: string;
}

export interface Listening extends ResumeOptions {
  /** Their calls are answered, so the result is "suspended" only if the run waits for something else. */
  tools?: ClientTool[];
}

export interface ToolCall {
  /** The same if the call is delivered again, as that of a read-only tool may be. */
  id: string;
  /** Aborts when nothing waits for the result any more. */
  signal: AbortSignal;
}

export interface ClientTool {
  name: string;
  run(input: never, call: ToolCall): unknown;
  /** Its entry under an agent's `tools`, so the tool itself can stand in a definition. */
  toJSON(): object;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** The call is safe to repeat. A server that is away or busy is waited out, until this aborts. */
  retryUntil?: AbortSignal;
}

/** The cells of one kernel, in the order in which they are given. */
export interface Cells {
  run(code: string, options: RunOptions): Promise<RunResult>;
  /** Of a kernel that has had no cell, it makes nothing. */
  fork(name: string, options: { after?: string }): Promise<void>;
  close(): Promise<void>;
}

export interface Link {
  /** Whether operations run in this process, and so can read the caller's folders. */
  isLocal: boolean;
  call<Input extends object, Output>(
    route: Route<Input, Output>,
    input: NoInfer<Input>,
    options?: CallOptions,
  ): Promise<Output>;
  /** Calls an operation that waits for a run, and gives its reply to `finish`, which follows what is still running. */
  wait<Result>(
    route: Route,
    input: object,
    listening: Listening,
    finish: (reply: unknown, listening: Listening) => Promise<Result>,
  ): Promise<Result>;
  /** Gives each message once and in order, until the signal aborts. */
  follow<Input extends object>(
    route: Route<Input, Feed>,
    input: NoInfer<Input>,
    signal?: AbortSignal,
  ): AsyncIterable<StreamMessage>;
  cells(kernel: string | undefined): Promise<Cells>;
  /** What stands for a stored file among the values of an input. */
  reference(file: StoredFile): object;
  /** An `AnyrtError` in the library, and an `ApiError` in the client. */
  error(code: string, message: string): Error;
}
