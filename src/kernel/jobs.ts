// The messages between the pool and a worker.
import type { MessagePort } from "node:worker_threads";
import type { CompiledCell } from "../language/script.ts";
import type { Allowance, Step, StepReport, StepRequest } from "./protocol.ts";
import type { Engine } from "./state.ts";

/** Slots of the Int32Array that the pool shares with a worker. */
export const FLAG = { interrupt: 0, wake: 1 } as const;

export interface WorkerSetup {
  bootImage: Uint8Array;
  flags: Int32Array;
  /** Brings the answers to synchronous effects, which the worker reads without its event loop, and takes batches back. */
  answers: MessagePort;
}

/** Which state a job starts from, and how to make it if the worker does not hold it. */
export interface Origin {
  stateId: number;
  /** No image means the boot image. One that `isMoved` is a copy for the worker, which frees it. */
  recipe?: { engine: Engine; image?: Uint8Array; isMoved?: boolean; steps: Step[] | "sent ahead" };
}

export interface StepAhead {
  type: "step ahead";
  step: Step;
  isFirst: boolean;
}

export interface StepJob {
  type: "step";
  origin: Origin;
  nextStateId: number;
  request: StepRequest;
  allowance: Allowance;
  /** What it costs to reach the origin from its image. */
  replayCost: number;
}

export type Job = { type: "compile"; source: string } | { type: "capture"; origin: Origin } | StepJob;

export interface JobResults {
  compile: CompiledCell;
  capture: { image: Uint8Array };
  /** Has an image when replaying the steps since the last one has become dearer than taking it. */
  step: { report: StepReport; image?: Uint8Array };
}

export type WorkerMessage =
  | { type: "ready" }
  | { type: "ask"; header: string; payload?: string }
  /** It waits until the budget has this much more memory for it. */
  | { type: "grow"; bytes: number }
  | { type: "failed"; message: string }
  | { type: "done"; result: JobResults[Job["type"]]; stateIds: number[]; memoryBytes: number };
