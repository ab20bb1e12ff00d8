// The public types of the small package.

import type { HostTool } from "../effects/tools/host-tool.ts";
import type { Interrupt, RunResult } from "../runs/results/result.ts";

/** Each is for one cell. */
export interface KernelLimits {
  /** Absent: 2,000,000,000, which is a few seconds of work. */
  fuel?: number;
  /** Of the kernel's heap. A cell can only lower it. Absent: 256, and 32 on workerd. */
  memoryMiB?: number;
  /** Time spent suspended does not count. Absent: 600,000. */
  timeoutMs?: number;
  /** Calls of tools, and timers. Absent: 10,000. */
  effects?: number;
  sourceBytes?: number;
  outputBytes?: number;
  /** Of the cell's value, and of each call's input and result. */
  valueBytes?: number;
  /** Of all that its calls send and receive. */
  traceBytes?: number;
  digestChars?: number;
}

export interface KernelOptions {
  /** Cells call these as `use("tools@v1").name(input)`. They reach nothing else. */
  tools?: Record<string, HostTool>;
  /** What `save` gave. Absent or null: a new kernel. */
  state?: Uint8Array | ArrayBuffer | null;
  /**
   * A secret of 32 characters or more. `save` then encrypts and signs the state, and only a state that was saved with it
   * opens. Without one, whoever holds the bytes can read and change them.
   */
  key?: string;
  limits?: KernelLimits;
  /** An IANA name. Absent: the state's, or else the machine's. */
  timezone?: string;
}

export interface ResumeOptions {
  /** Cancels the cell, and the kernel goes back to before it. */
  signal?: AbortSignal;
}

export interface CellOptions extends KernelLimits, ResumeOptions {
  timezone?: string;
}

export interface Approval {
  approved: boolean;
  /** Told to the cell with a refusal. */
  reason?: string;
}

/** Calls that run a cell take turns, in the order in which they were made. */
export interface Kernel {
  /** For a model's system prompt: how cells work, and the listing of the tools. */
  prompt(): string;
  /** What goes wrong in the code is in the result. It rejects with `kernel_busy` while an earlier cell is suspended. */
  runCell(code: string, options?: CellOptions): Promise<RunResult>;
  /** What the suspended cell waits for. */
  interrupts(): Interrupt[];
  /** Answers one interrupt, and gives the cell's next result. */
  resolve(id: string, approval: Approval, options?: ResumeOptions): Promise<RunResult>;
  /** Goes on with a cell that was saved at work, or whose long sleep is over. `undefined`: there is no such cell. */
  resume(options?: ResumeOptions): Promise<RunResult | undefined>;
  /** Ends the cell that is suspended or at work, and the kernel goes back to before it. `undefined`: there is none. */
  cancel(): Promise<RunResult | undefined>;
  /** The kernel as it is at this moment, with a cell that is suspended or at work. */
  save(): Promise<Uint8Array>;
  /** Cancels a cell that is at work. What was saved stays valid. */
  close(): Promise<void>;
}
