// The public form of a trace. Times are ISO text.

import type { Json } from "../../base/codec.ts";
import type { RunError, RunResult } from "../results/result.ts";
import type { AnswerRecord } from "./records.ts";

export interface RunSummary {
  runId: string;
  parentId?: string;
  kind: "cell" | "program" | "turn";
  /** The start of the cell or of the user's message, or the program's spec. */
  title: string;
  space: string;
  status: "running" | "suspended" | "ok" | "error";
  /** Its error is that it was cancelled. */
  isStopped?: boolean;
  /** It is a turn that went on after one of its cells had failed. */
  hasFailedCell?: boolean;
  fuel: number;
  startedAt: string;
  endedAt?: string;
}

/** One call of a program's method. */
export interface SpanEntry {
  type: "span";
  id: number;
  /** The span in which it was called. */
  parent?: number;
  name: string;
  kind: "getter" | "mutator" | "setup";
  status: "open" | "ok" | "error";
  startedAt: string;
  endedAt?: string;
}

/** What a person answered when an effect asked. */
export interface AnswerEntry extends Pick<AnswerRecord, "question" | "approved" | "by" | "isStanding"> {
  at: string;
}

export interface EffectEntry {
  type: "effect";
  /** Its number in the run. A synchronous effect has none. */
  n?: number;
  span?: number;
  name: string;
  class?: "read" | "mutate";
  input?: Json;
  /** "open": no outcome is recorded. */
  status: "open" | "ok" | "error";
  output?: Json;
  error?: { message: string; code?: string };
  startedAt: string;
  endedAt?: string;
  /** What the run had burnt, with its children, by the end of the step that asked for it. */
  fuel: number;
  /** The fuel that the host charged for it. A synchronous effect has none: it is part of its step. */
  charge?: number;
  answers?: AnswerEntry[];
  /** The run that this effect started. */
  childRunId?: string;
  /** What that run ended with. The effect may still be "ok". */
  childError?: RunError;
}

export type TraceEntry = SpanEntry | EffectEntry | { type: "output"; text: string };

export interface Trace extends RunSummary {
  /** Of a cell. */
  source?: string;
  /** Of a program or a turn. */
  spec?: string;
  args?: Json;
  /** The zone that its code ran in. */
  timezone: string;
  /** Those that were live when it loaded programs, or that it tried. Absent: there were none. */
  releases?: { target: string; number: number; isStaged?: boolean }[];
  /** In the order in which they began. */
  entries: TraceEntry[];
  /** Absent while it is running. */
  result?: RunResult;
}
