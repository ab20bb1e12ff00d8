// Runs that requests start. A run is the request's only until it is stored: from then on it outlives the
// connection and the server, and whoever wants its result reads that from the store.

import type { Context } from "hono";
import type { Logger } from "pino";
import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import type { Running } from "../client/types.ts";
import { isRefusal } from "../runs/results/failures.ts";
import type { RunResult } from "../runs/results/result.ts";
import { flushResult, settledResult } from "../runs/results/stored.ts";
import type { Listeners } from "../runs/runs.ts";
import { checkSameRequest, findRun, getRun } from "../runs/table.ts";
import type { System } from "../runtime.ts";
import { isDiskFull } from "../store/disk-space.ts";
import { stoppingError } from "./failures.ts";
import type { Quota } from "./quotas.ts";
import { readKey } from "./request-key.ts";
import { untilAny } from "./signals.ts";

/** How often the store is asked about a run that no request to this process drives. */
const POLL_MS = 200;
export const MAX_WAIT_MS = 3_600_000;

export const waitMs = z
  .int()
  .min(0)
  .max(MAX_WAIT_MS)
  .optional()
  .describe("Answer 202 if there is no result after this long. Absent: wait for it.");

type Fixed = Listeners & { id: string; requestHash?: string };
type Begin = (fixed: Fixed) => Promise<RunResult>;

export interface LaunchParts {
  system: System;
  log: Logger;
  /** Take a place here, under the token's name, for as long as a run that a request started is under way. */
  runQuota: Quota;
  /** The same, for as long as a response is held open. */
  streamQuota: Quota;
  /** Aborts when the server stops. Whatever holds a response open must end it then. */
  stopping: AbortSignal;
}

/** The part of a route's call that counts here. */
interface Requester {
  token: { name: string };
  space: string;
  context: Context;
  signal: AbortSignal;
}

export class Launches {
  private readonly parts: LaunchParts;
  /** What to wake when a run that is driven from here has its result, or could not go on. */
  private readonly driven = new Map<string, Set<(fault?: unknown) => void>>();

  constructor(parts: LaunchParts) {
    this.parts = parts;
  }

  /** Starts a run, unless the request's `Idempotency-Key` has started one before. */
  async start(request: Requester, waitMs: number | undefined, begin: Begin): Promise<Response> {
    const { context, space } = request;
    const { store, events, runs } = this.parts.system;
    const { isCancel, ...fixed } = await readKey(context, space);
    const { id, requestHash } = fixed;
    const known = requestHash === undefined ? undefined : await findRun(store.db, id);
    if (known) checkSameRequest(known, requestHash);
    if (isCancel) {
      // It is stored as cancelled, so the request that it takes back starts nothing if that comes later.
      if (!known) await this.untilStored({ ...fixed, signal: AbortSignal.abort() }, begin);
      return context.json(await runs.cancel(id));
    }
    if (known) return this.report(request, id, waitMs);

    const after = await events.head();
    await this.drive(request, () => this.untilStored(fixed, begin));
    const result = waitMs === 0 ? undefined : await this.result(id, request.signal, waitMs);
    if (result?.status === "error" && result.error.code === "not_started")
      throw new AnyrtError(result.error.thrownCode ?? result.error.code, result.error.message);
    return result ? context.json(result) : this.answer(request, { status: "running", runId: id, after }, 0);
  }

  /** `prepare` stores what lets runs go on, and returns the roots of their trees. They take one place together. */
  async resume({ token }: Requester, prepare: () => Promise<string[]>): Promise<Running[]> {
    const { system, runQuota } = this.parts;
    const release = runQuota.take(token.name);
    let endings: Promise<void>[] = [];
    try {
      const after = await system.events.head();
      const roots = await prepare();
      endings = roots.map((runId) => this.watch(runId, system.runs.resume(runId, { isBackground: true })));
      return roots.map((runId) => ({ status: "running", runId, after }));
    } finally {
      void Promise.all(endings).then(release);
    }
  }

  /** Answers for a run that this request did not start. */
  async report(request: Requester, runId: string, waitMs: number | undefined): Promise<Response> {
    const { system, streamQuota } = this.parts;
    const release = streamQuota.take(request.token.name);
    try {
      const row = await getRun(system.store.db, runId);
      const result = await this.result(runId, request.signal, waitMs);
      if (result) return request.context.json(result);
      const after = await system.events.lastBefore({ space: row.space }, row.started_at);
      return request.context.json({ status: "running", runId, after } satisfies Running, 202);
    } finally {
      release();
    }
  }

  /** Holds one of the token's places until the run that `launch` stores has a result. */
  async drive<Launched extends { runId: string; result: Promise<unknown> }>(
    { token }: Requester,
    launch: () => Promise<Launched>,
  ): Promise<Launched> {
    const release = this.parts.runQuota.take(token.name);
    const launched = await launch().catch((error: unknown) => {
      release();
      throw error;
    });
    void this.watch(launched.runId, launched.result).then(release);
    return launched;
  }

  /** Waits until a run has ended or can do nothing more by itself. `undefined`: the wait ended first. */
  result(runId: string, signal: AbortSignal, waitMs?: number): Promise<RunResult | undefined> {
    const { system, stopping } = this.parts;
    const { store } = system;
    const sleepers = this.driven.get(runId);
    let fault: unknown;
    const noteFault = (error: unknown): void => {
      fault = error;
    };
    sleepers?.add(noteFault);
    return untilAny([signal, stopping], waitMs, async ({ signal: over }) => {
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

  /** With the result, or with 202 if there is none after `waitMs`. */
  async answer(
    { context, signal }: Requester,
    running: Running,
    waitMs: number | undefined,
  ): Promise<Response> {
    const result = waitMs === 0 ? undefined : await this.result(running.runId, signal, waitMs);
    if (result) return context.json(result);
    // The client will not send it again.
    await this.parts.system.store.flushToDisk();
    return context.json(running, 202);
  }

  private async watch(runId: string, result: Promise<unknown>): Promise<void> {
    const { log, stopping } = this.parts;
    const sleepers = this.driven.get(runId) ?? new Set();
    this.driven.set(runId, sleepers);
    let fault: unknown;
    await result.catch((error: unknown) => {
      fault = error;
      if (!stopping.aborted && !isRefusal(error)) log.error({ err: error, runId }, "run could not go on");
    });
    if (this.driven.get(runId) === sleepers) this.driven.delete(runId);
    for (const wake of sleepers) wake(fault);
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

  private untilStored(fixed: Fixed, begin: Begin): Promise<{ runId: string; result: Promise<RunResult> }> {
    return new Promise((resolve, reject) => {
      if (this.parts.stopping.aborted) throw stoppingError();
      const onStored = (): void => resolve({ runId: fixed.id, result });
      const result = begin({ ...fixed, isBackground: true, onStored });
      result.then(onStored, reject);
    });
  }
}
