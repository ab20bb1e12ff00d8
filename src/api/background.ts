// Drives runs that are a call's only until they are stored. From then on they outlive its connection and its process.

import { AnyrtError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import type { RunResult } from "../runs/results/result.ts";
import { checkSameRequest, findRun, getRun } from "../runs/table.ts";
import type { System } from "../runtime.ts";
import type { Background, Begin } from "./driver.ts";
import type { Outcome, Running } from "./portable/link.ts";
import type { RunWatch } from "./run-watch.ts";

/** What makes a request that starts a run safe to send again. */
export interface RequestKey {
  /** Of the run. */
  id: string;
  requestHash?: string;
  /** The sender takes the request back, and may not know whether it ever arrived. */
  isCancel?: boolean;
}

/** Throws if there is no place, and else returns the function that gives it back. */
type TakePlace = () => () => void;

interface Terms {
  /** Ends the call's wait, and leaves its run alone. */
  signal: AbortSignal;
  key?: RequestKey;
  /** A place is held for as long as a run is under way. */
  takeRunPlace?: TakePlace;
  /** A place is held for as long as the call waits for a run that it did not start. */
  takeWaitPlace?: TakePlace;
}

const unlimited: TakePlace = () => () => {};

export function inBackground(system: System, watch: RunWatch, terms: Terms): Background {
  const { store, events, runs } = system;
  const { signal, key, takeRunPlace = unlimited, takeWaitPlace = unlimited } = terms;

  async function start(begin: Begin, waitMs?: number): Promise<Outcome> {
    const { isCancel, ...fixed } = key ?? { id: randomId("run") };
    const known = key && (await findRun(store.db, key.id));
    if (known) checkSameRequest(known, fixed.requestHash);
    if (isCancel) {
      // It is stored as cancelled, so the request that it takes back starts nothing if that comes later.
      if (!known) await untilStored(begin, { ...fixed, signal: AbortSignal.abort() });
      return runs.cancel(fixed.id);
    }
    if (known) return report(fixed.id, waitMs);

    const after = await events.head();
    await launch(() => untilStored(begin, fixed));
    const outcome = await settle({ status: "running", runId: fixed.id, after }, waitMs);
    if (outcome.status !== "error" || outcome.error.code !== "not_started") return outcome;
    throw new AnyrtError(outcome.error.thrownCode ?? outcome.error.code, outcome.error.message);
  }

  /** The runs take one place together. */
  async function resume(prepare: () => Promise<string[]>, waitMs?: number): Promise<Outcome[]> {
    const release = takeRunPlace();
    let endings: Promise<void>[] = [];
    try {
      const after = await events.head();
      const roots = await prepare();
      endings = roots.map((runId) => watch.add(runId, runs.resume(runId, { isBackground: true })));
      return Promise.all(roots.map((runId) => settle({ status: "running", runId, after }, waitMs)));
    } finally {
      void Promise.all(endings).then(release);
    }
  }

  async function report(runId: string, waitMs?: number): Promise<Outcome> {
    const release = takeWaitPlace();
    try {
      const { space, started_at } = await getRun(store.db, runId);
      const result = await watch.result(runId, signal, waitMs);
      return result ?? { status: "running", runId, after: await events.lastBefore({ space }, started_at) };
    } finally {
      release();
    }
  }

  const launch: Background["launch"] = async (storeRun) => {
    const release = takeRunPlace();
    const launched = await storeRun().catch((error: unknown) => {
      release();
      throw error;
    });
    void watch.add(launched.runId, launched.result).then(release);
    return launched;
  };

  async function settle(running: Running, waitMs: number | undefined): Promise<Outcome> {
    const result = waitMs === 0 ? undefined : await watch.result(running.runId, signal, waitMs);
    // A caller that is told of the run will not send it again.
    if (!result) await store.flushToDisk();
    return result ?? running;
  }

  function untilStored(
    begin: Begin,
    fixed: Parameters<Begin>[0] & { id: string },
  ): Promise<{ runId: string; result: Promise<RunResult> }> {
    return new Promise((resolve, reject) => {
      watch.stopping.throwIfAborted();
      const onStored = (): void => resolve({ runId: fixed.id, result });
      const result = begin({ ...fixed, isBackground: true, onStored });
      result.then(onStored, reject);
    });
  }

  return { start, resume, report, launch, result: (runId, until) => watch.result(runId, until) };
}
