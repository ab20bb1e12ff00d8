// Waits for the results of runs in the background. One that is driven from this process wakes those who wait for it,
// and the store is asked about any other.

import { untilAny } from "../base/until-any.ts";
import { isRefusal } from "../runs/results/failures.ts";
import type { RunResult } from "../runs/results/result.ts";
import { flushResult, settledResult } from "../runs/stored/results.ts";
import { isDiskFull } from "../store/disk-space.ts";
import type { Store } from "../store/store.ts";

const POLL_MS = 200;

type OnFault = (error: unknown, runId: string) => void;

export class RunWatch {
  /** Ends every wait. */
  readonly stopping: AbortSignal;
  private readonly store: Store;
  private readonly onFault: OnFault;
  /** What to wake when a run that is driven from here has its result, or could not go on. */
  private readonly driven = new Map<string, Set<(fault?: unknown) => void>>();

  constructor(store: Store, stopping: AbortSignal, onFault: OnFault) {
    this.store = store;
    this.stopping = stopping;
    this.onFault = onFault;
  }

  /** Notes that a run is driven from here, and returns when `result` has settled. */
  async add(runId: string, result: Promise<unknown>): Promise<void> {
    const sleepers = this.driven.get(runId) ?? new Set();
    this.driven.set(runId, sleepers);
    let fault: unknown;
    await result.catch((error: unknown) => {
      fault = error;
      if (!this.stopping.aborted && !isRefusal(error)) this.onFault(error, runId);
    });
    if (this.driven.get(runId) === sleepers) this.driven.delete(runId);
    for (const wake of sleepers) wake(fault);
  }

  /** `undefined`: the wait ended before the run had a result. */
  result(runId: string, signal: AbortSignal, waitMs?: number): Promise<RunResult | undefined> {
    const { store } = this;
    const sleepers = this.driven.get(runId);
    let fault: unknown;
    const noteFault = (error: unknown): void => {
      fault = error;
    };
    sleepers?.add(noteFault);
    return untilAny([signal, this.stopping], waitMs, async ({ signal: over }) => {
      for (;;) {
        const result = await settledResult(store.db, runId);
        if (result) await flushResult(store, runId);
        if (result || over.aborted) return result;
        // Any other fault passes by itself, and a full disk only when someone acts.
        if (isDiskFull(fault)) throw fault;
        if (!this.driven.has(runId)) await store.diskSpace.require();
        await this.pause(runId, over);
      }
    }).finally(() => sleepers?.delete(noteFault));
  }

  private pause(runId: string, signal: AbortSignal): Promise<void> {
    const sleepers = this.driven.get(runId);
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        sleepers?.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const timer = sleepers ? undefined : setTimeout(wake, POLL_MS);
      sleepers?.add(wake);
      signal.addEventListener("abort", wake);
    });
  }
}
