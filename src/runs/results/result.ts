import type { Json } from "../../base/codec.ts";
import type { StoredFile } from "../../base/file-reference.ts";

export const RUN_ERROR_CODES = [
  "syntax_error",
  "exception",
  "out_of_fuel",
  "out_of_memory",
  "timeout",
  "cancelled",
  "stalled",
  "too_large",
  "not_started",
] as const;

export type RunErrorCode = (typeof RUN_ERROR_CODES)[number];

export interface RunError {
  code: RunErrorCode;
  name: string;
  message: string;
  /** For an "exception": the `code` of what was thrown, such as "missing_key", if it has one. For "not_started": why. */
  thrownCode?: string;
  /** From 1, in the cell's text as given. Absent when the error has no place there. */
  line?: number;
  column?: number;
}

/** Something that a run waits for a person to answer. */
export interface Interrupt {
  id: string;
  kind: string;
  tool: string;
  input: Json;
  /** For a form: the JSON Schema that the answer's `value` must fit. */
  schema?: object;
  /** For an approval: whether staff must answer, or the person in the chat may. */
  audience?: "staff" | "user";
  /** The approval is of this host, which no person has named. `input.requests` is what waits to be sent there. */
  host?: string;
  /** The run that waits. */
  runId: string;
  /** When it counts as refused, as ISO text. */
  expiresAt: string;
}

interface ResultFields {
  /** Names the trace. */
  runId: string;
  /** One string per `console` call. */
  output: string[];
  /** Whether the kernel went back to its state before the run. */
  rolledBack: boolean;
  /** Units burnt, by this run and its children. */
  fuel: number;
  /** The text that a model is shown. */
  digest: string;
  /** What the run passed to `show`, if anything. Those of a turn are in its value. */
  files?: StoredFile[];
  /** Those of the files that a model can look at, if any. */
  images?: StoredFile[];
}

export type RunResult = ResultFields &
  (
    | { status: "ok"; value?: Json }
    | { status: "error"; error: RunError }
    | {
        status: "suspended";
        interrupts: Interrupt[];
        /** When its earliest long sleep ends, as ISO text. */
        wakesAt?: string;
      }
  );
