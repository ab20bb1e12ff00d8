// What the adapter needs of one conversation's kernel, wherever that is kept.

import type { StoredFile } from "../base/file-reference.ts";
import type { Interrupt, RunResult } from "../runs/results/result.ts";
import type { Request } from "./requests.ts";

export interface WaitingCell {
  runId: string;
  code: string;
  /** Of the model's call that began it. */
  toolCallId: string;
  interrupts: Interrupt[];
}

/** By the ids of their interrupts. */
export type Answers = Map<string, { approved: boolean; reason?: string }>;

export interface Cells {
  /** Unless an earlier cell that is still suspended is to give way, it rejects with `kernel_busy`. */
  run(request: Request, cell: { code: string; cancelsSuspended: boolean }): Promise<RunResult>;
  /** The ids have been through a client, so only what this kernel's run still waits for is answered. */
  answer(request: Request, runId: string, answers: Answers): Promise<RunResult>;
  waiting(): Promise<WaitingCell | undefined>;
  /** The content of a file that a cell has shown. */
  base64Of(file: StoredFile): Promise<string>;
}
