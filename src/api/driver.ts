// The two ways in which an operation's run can be driven. In the foreground it belongs to the call, which hears its
// events and cancels it. In the background it outlives the call, and whoever wants its result reads that from the store.

import type { Listeners } from "../runs/request.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { Runs } from "../runs/runs.ts";
import type { Outcome } from "./portable/link.ts";

/** Starts a run, with what the driver has fixed for it. */
export type Begin = (fixed: Listeners & { id?: string; requestHash?: string }) => Promise<RunResult>;

/** Only a driver in the background heeds `waitMs`. Absent: it waits for the result. */
export interface Driver {
  start(begin: Begin, waitMs?: number): Promise<Outcome>;
  /** `prepare` stores what lets runs go on, and returns the roots of their trees. */
  resume(prepare: () => Promise<string[]>, waitMs?: number): Promise<Outcome[]>;
}

export interface Background extends Driver {
  /** For a run that `launch` stores by itself. */
  launch<Launched extends { runId: string; result: Promise<unknown> }>(
    launch: () => Promise<Launched>,
  ): Promise<Launched>;
  /** Of a run that this call did not start. */
  report(runId: string, waitMs?: number): Promise<Outcome>;
  /** Waits until a run has ended or can do nothing more by itself. `undefined`: the signal came first. */
  result(runId: string, signal: AbortSignal): Promise<RunResult | undefined>;
}

export function inForeground(runs: Runs, listeners: Listeners): Driver {
  return {
    start: (begin) => begin(listeners),
    resume: async (prepare) => Promise.all((await prepare()).map((root) => runs.resume(root, listeners))),
  };
}
