import type { PlanStep } from "../agents/notes.ts";
import type { StoredFile } from "../base/file-reference.ts";
import type { Usage } from "../effects/llm/messages.ts";
import type { Interrupt } from "../runs/results/result.ts";
import type { RunSummary } from "../runs/trace/types.ts";

interface Failure {
  code: string;
  message: string;
  line?: number;
}

export interface CellReport extends RunSummary {
  /** The `id` of the "tool_call" that asked for it. */
  callId: string;
  /** Long output is cut in the middle. The trace has all of it. */
  output: string;
  /** The value, as the model was shown it. */
  preview?: string;
  error?: Failure;
  rolledBack: boolean;
  /** The first of `writeCount`. */
  writes: { label: string; state: "done" | "failed" | "unknown" }[];
  writeCount: number;
}

export interface TurnReport extends RunSummary {
  /** So far. A sub-agent's tokens count for the turn at the top. */
  usage: Usage;
  /** As in the value of a turn. */
  stop?: string;
  error?: Failure;
  /** What it waits for now, and when its earliest long sleep ends. */
  interrupts: Interrupt[];
  wakesAt?: string;
  /** In order. */
  cells: CellReport[];
}

export interface ChatDetails {
  /** Absent: the default agent. */
  agent?: string;
  /** The last that a turn named. */
  timezone?: string;
  plan: PlanStep[];
  /** Those that the user has sent. */
  files: StoredFile[];
}
