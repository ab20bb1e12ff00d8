import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../base/config.ts";
import { AnyrtError, closedError } from "../base/errors.ts";
import { orderedId } from "../base/ids.ts";
import { Turnstile } from "../base/turnstile.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Db } from "../store/schema.ts";
import { type Cluster, isCutOff, type Store } from "../store/store.ts";
import type { Broker } from "./broker.ts";
import type { Chance } from "./chance.ts";
import { claimNew, claimStored, type Newcomer, planOf } from "./claims.ts";
import { resultOf } from "./conclusion.ts";
import type { EventLog } from "./event-log.ts";
import { type Claimed, Execution } from "./execution.ts";
import {
  handOver,
  isWorthAJob,
  nextAnnouncement,
  queueIfReady,
  resultElsewhere,
  topicOf,
} from "./handover.ts";
import { History } from "./history.ts";
import { Keeper } from "./keeper.ts";
import type { Monitor } from "./monitor.ts";
import { noProgress } from "./progress.ts";
import type { Quotas } from "./quotas.ts";
import { scopeOf } from "./records.ts";
import type { KernelChoice, RunEvent, RunRequest } from "./request.ts";
import type { RunResult } from "./result.ts";
import { flushResult, storedResult } from "./stored-result.ts";
import { findRun, getRun, hasEnded, type RunRow, withPlan } from "./stored-run.ts";
import { type Answer, answerInterrupts, readyRoots, suspensionOf } from "./waits.ts";

const LEASE_POLL_MS = 20;
/** Where a kernel's release is announced. */
const CLUSTER_POLL_MS = 500;
/** Of a run outside a chat, only these events are logged. */
const ALWAYS_LOGGED = ["progress", "status", "interrupt", "interrupt_end"];

interface RunsParts {
  store: Store;
  kernels: Kernels;
  broker: Broker;
  config: Config;
  chance: Chance;
  events: EventLog;
  quotas: Quotas;
  monitor: Monitor;
  /** The names of the host's tools. */
  tools: string[];
  /** This process takes jobs, so a run that it queues is sure to be taken. */
  takesJobs: boolean;
}

export interface Listeners extends Pick<RunRequest, "signal" | "onEvent"> {
  /** Nobody waits for the result, so closing the runtime parks the run and does not cancel it. */
  isBackground?: boolean;
}

interface Launched {
  runId: string;
  result: Promise<RunResult>;
}

/** Starts runs, and goes on with stored ones. A tree is always driven from its root down. */
export class Runs {
  readonly history: History;
  readonly keeper: Keeper;
  private readonly parts: RunsParts;
  private readonly turnstile = new Turnstile();
  private readonly live = new Map<string, { execution: Execution; stop(): void }>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(parts: RunsParts) {
    this.parts = parts;
    setMaxListeners(0, this.closing.signal);
    this.history = new History(parts.store.db, parts.kernels);
    this.keeper = new Keeper(parts.store, parts.kernels);
  }

  /** Rejects with `kernel_busy` if an earlier run of the kernel is suspended. */
  start(request: RunRequest & Listeners): Promise<RunResult> {
    return this.track(() => this.startAs(request.id ?? orderedId("run"), request, undefined));
  }

  /** Like `start`, and returns as soon as the run is stored and on the disk. */
  async launch(request: RunRequest & Listeners): Promise<Launched> {
    const launched = await new Promise<Launched>((resolve, reject) => {
      const onEvent = (event: RunEvent): void => {
        if (event.type === "run_start") resolve({ runId: event.runId, result });
        request.onEvent?.(event);
      };
      const result = this.start({ ...request, onEvent });
      result.then(({ runId }) => resolve({ runId, result }), reject);
    });
    await this.parts.store.flushToDisk();
    return launched;
  }

  /** Goes on with a run's tree if anything in it can, and returns the latest result of its root. */
  resume(runId: string, listeners: Listeners = {}): Promise<RunResult> {
    return this.track(async () => {
      const rootId = await this.wake(runId);
      const { cluster } = this.parts.store;
      if (cluster && this.mayQueue(listeners)) {
        const queued = await queueIfReady(this.db, cluster, rootId);
        if (queued) return this.awaitJob(cluster, queued, listeners);
      }
      return this.goOn(rootId, listeners);
    });
  }

  /** Like `resume` in the background, and always in this process. */
  take(runId: string): Promise<RunResult> {
    return this.track(async () => this.goOn(await this.wake(runId), { isBackground: true }));
  }

  async resolve(id: string, answer: Answer, listeners: Listeners = {}): Promise<RunResult> {
    return (await this.resolveAll([{ id, ...answer }], listeners))[0] as RunResult;
  }

  /** Stores all the answers or none. Returns the next result of each tree that they belong to. */
  resolveAll(answers: ({ id: string } & Answer)[], listeners: Listeners = {}): Promise<RunResult[]> {
    return this.track(async () => {
      const roots = await answerInterrupts(this.parts.store, answers);
      return Promise.all(roots.map((root) => this.resume(root, listeners)));
    });
  }

  /** Ends a run and its children, in whichever process they are, and returns its result. */
  cancel(runId: string): Promise<RunResult> {
    return this.track(() => this.cancelNow(runId));
  }

  /** Whether this process has tools of the one that began the run. Without them, its calls would only fail. */
  async canGoOn(row: RunRow): Promise<boolean> {
    const { plan } = await withPlan(this.db, row);
    return plan.tools === "" || plan.tools.split("\n").some((name) => this.parts.tools.includes(name));
  }

  /** A kernel with no name cannot be opened again, so from now on retention may remove it. */
  closeKernel({ id, name }: KernelChoice): void {
    this.history.forget(id);
    if (name === undefined && !this.isClosing) this.keeper.drop(id);
  }

  /** Cancels what is running here for a caller, and parks what is running in the background. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const { stop } of this.live.values()) stop();
    while (this.underWay.size > 0) await Promise.allSettled(this.underWay);
    await this.keeper.flush();
  }

  get isClosing(): boolean {
    return this.closing.signal.aborted;
  }

  private get db(): Db {
    return this.parts.store.db;
  }

  private async track<Result>(work: () => Promise<Result>): Promise<Result> {
    this.refuseIfClosing();
    const promise = work();
    this.underWay.add(promise);
    return promise.finally(() => this.underWay.delete(promise));
  }

  private refuseIfClosing(): void {
    if (this.isClosing) throw closedError();
  }

  /** Has what is running here of a run's tree look at its waits again. Returns the root's id. */
  private async wake(runId: string): Promise<string> {
    const { root_id } = await getRun(this.db, runId);
    for (const { execution } of this.live.values())
      if (execution.run.row.root_id === root_id) execution.retryWaits();
    return root_id;
  }

  private async startAs(
    id: string,
    request: RunRequest & Listeners,
    parent: RunRow | undefined,
  ): Promise<RunResult> {
    const { config, chance, tools, quotas } = this.parts;
    const asked = { ...config.limits, ...request.limits };
    const isTurn = request.kind === "turn";
    const ownKernel = (): KernelChoice => ({ id: orderedId("kernel"), fresh: true });
    const admitted = async (kernel: KernelChoice): Promise<Newcomer> => {
      // Any other child has its parent's agent, and draws on its parent's fuel.
      const limits = !parent || isTurn ? await quotas.admit(request, asked, isTurn) : asked;
      const { fresh = false } = kernel;
      const { timezone = config.timezone } = request;
      const plan = planOf(request, { fresh, limits, seed: chance.seed(), timezone, tools });
      return { id, parent, request, kernel, plan };
    };
    const { kernel = ownKernel(), signal } = request;
    // It queues before anything is awaited, to keep its place, and is admitted to what earlier runs have left.
    const result = await this.turnstile.pass(kernel.id, signal, async () =>
      this.enter(await admitted(kernel), signal),
    );
    if (!result && parent && isCutOff(request.signal?.reason)) throw request.signal?.reason;
    // It was cancelled before its turn came. It still gets a result and a trace, in a kernel of its own.
    return result ?? ((await this.enter(await admitted(ownKernel()), undefined)) as RunResult);
  }

  private async enter(newcomer: Newcomer, signal: AbortSignal | undefined): Promise<RunResult | undefined> {
    const { store, kernels } = this.parts;
    while (!signal?.aborted) {
      const claim = await claimNew(store, kernels.engine, newcomer);
      if (claim.type === "claimed") {
        if (
          store.cluster &&
          this.mayQueue(newcomer.request) &&
          !newcomer.parent &&
          isWorthAJob(newcomer.plan)
        ) {
          await handOver(store, store.cluster, claim.row.id, claim.lease);
          return this.awaitJob(store.cluster, claim.row, newcomer.request);
        }
        return this.drive(
          { ...claim, plan: newcomer.plan, isNew: true, progress: noProgress() },
          newcomer.request,
        );
      }
      this.refuseIfClosing();
      if (claim.type === "held") await this.pause(newcomer.kernel.id);
      else if (claim.row.id === newcomer.id) return this.goOn(newcomer.id, newcomer.request);
      else await this.clear(claim.row, newcomer);
    }
    return undefined;
  }

  private mayQueue({ isBackground }: Listeners): boolean {
    return this.parts.takesJobs && isBackground === true;
  }

  /** Of the run's events, `onEvent` hears only the start and the end. */
  private async awaitJob(cluster: Cluster, row: RunRow, { signal, onEvent }: Listeners): Promise<RunResult> {
    const { store } = this.parts;
    onEvent?.({ type: "run_start", runId: row.id });
    const signals = { signal, closing: this.closing.signal };
    const result = (await resultElsewhere(store, cluster, row, signals)) ?? (await this.cancelNow(row.id));
    onEvent?.({ type: "run_end", runId: row.id, result });
    return result;
  }

  /** Between tries for a kernel that another holds. */
  private pause(kernelId: string): Promise<void> {
    const { cluster } = this.parts.store;
    return cluster
      ? nextAnnouncement(cluster, topicOf(kernelId), CLUSTER_POLL_MS).heard
      : sleep(LEASE_POLL_MS);
  }

  /** Lets the unfinished run that holds a kernel go on, and throws if it still holds it afterwards. */
  private async clear(blocker: RunRow, { parent, kernel }: Newcomer): Promise<void> {
    if (blocker.root_id !== parent?.root_id) await this.goOn(blocker.root_id, { isBackground: true });
    if (hasEnded(await getRun(this.db, blocker.id))) return;
    const remedy = `Answer what it waits for ("anyrt interrupts ls"), or end it ("anyrt cancel ${blocker.root_id}").`;
    throw new AnyrtError(
      "kernel_busy",
      `Run ${blocker.id} is suspended in kernel "${kernel.name ?? kernel.id}". ${remedy}`,
    );
  }

  private async goOn(id: string, listeners: Listeners): Promise<RunResult> {
    const stored = await getRun(this.db, id);
    const canGoOn = await this.canGoOn(stored);
    const isWanted = async (tx: Db, row: RunRow): Promise<boolean> => {
      if (row.cancel_requested || listeners.signal?.aborted) return true;
      return canGoOn && (row.status === "running" || (await readyRoots(tx, row.root_id)).length > 0);
    };
    for (;;) {
      const claim = await claimStored(this.parts.store, stored, isWanted);
      if (claim.type === "blocked") {
        await flushResult(this.parts.store, id);
        return storedResult(this.db, claim.row);
      }
      if (claim.type === "claimed") {
        const run = await withPlan(this.db, claim.row);
        return this.drive({ ...claim, ...run, ...(await this.history.resume(run)), isNew: false }, listeners);
      }
      if (!this.live.has(id)) this.refuseIfClosing();
      await this.pause(stored.kernel_id);
    }
  }

  private async cancelNow(id: string): Promise<RunResult> {
    await this.parts.store.write(
      (tx) =>
        tx
          .updateTable("runs")
          .set({ cancel_requested: 1 })
          .where("id", "=", id)
          .where("ended_at", "is", null)
          .execute(),
      [],
    );
    this.live.get(id)?.execution.cancel();
    return this.goOn(id, {});
  }

  private async drive(run: Claimed, { signal, onEvent, isBackground }: Listeners): Promise<RunResult> {
    const { row, plan } = run;
    const isRoot = row.parent_id === null;
    const { chat } = isRoot ? scopeOf(plan) : {};
    const { events, store } = this.parts;
    const channel = { space: row.space, ...(typeof chat === "string" && { chat }) };
    let hasLogged = false;
    const emit = (event: RunEvent): void => {
      if (isRoot && ("chat" in channel || ALWAYS_LOGGED.includes(event.type))) {
        events.add(channel, event);
        hasLogged = true;
      }
      onEvent?.(event);
    };
    const flushEvents = async (): Promise<void> => (hasLogged ? events.flush() : undefined);
    const execution = new Execution(
      {
        ...this.parts,
        history: this.history,
        keeper: this.keeper,
        emit,
        flushEvents,
        child: async (id, request, childSignal, reserve) => {
          const relay = (event: RunEvent): void => {
            if (request.relays?.includes(event.type) ?? true) emit(event);
          };
          const listeners = { signal: childSignal, onEvent: relay, isBackground };
          if (await findRun(this.db, id)) return this.goOn(id, listeners);
          const limits = {
            ...request.limits,
            fuel: reserve(request.limits?.fuel ?? this.parts.config.limits.fuel),
          };
          const { scope = scopeOf(plan), timezone = plan.timezone } = request;
          return this.startAs(
            id,
            { ...request, ...listeners, limits, space: row.space, scope, timezone },
            row,
          );
        },
        cancelChildren: async () => {
          const query = this.db.selectFrom("runs").select("id").where("parent_id", "=", row.id);
          for (const child of await query.where("ended_at", "is", null).execute())
            await this.cancelNow(child.id);
        },
      },
      run,
    );
    const cancel = (): void => execution.cancel(signal?.reason);
    const stop = isBackground ? (): void => execution.leave() : cancel;
    if (signal?.aborted) cancel();
    if (this.isClosing) stop();
    signal?.addEventListener("abort", cancel);
    this.live.set(row.id, { execution, stop });
    const startedAt = performance.now();
    try {
      if (isRoot) emit({ type: "run_start", runId: row.id });
      const { conclusion, isParked } = await execution.drive();
      const result = resultOf(
        row.id,
        conclusion,
        isParked ? await suspensionOf(this.db, row.root_id) : undefined,
      );
      this.parts.monitor.emit("run", {
        row,
        result,
        fuel: execution.burnt,
        ms: performance.now() - startedAt,
      });
      if (isRoot) emit({ type: "run_end", runId: row.id, result });
      return result;
    } finally {
      if (this.live.get(row.id)?.execution === execution) this.live.delete(row.id);
      signal?.removeEventListener("abort", cancel);
      if (store.cluster) void flushEvents().then(() => store.cluster?.announce(topicOf(row.kernel_id)));
    }
  }
}
