import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../base/config.ts";
import { closedError } from "../base/errors.ts";
import { orderedId } from "../base/ids.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Db } from "../store/schema.ts";
import type { Cluster, Store } from "../store/store.ts";
import type { HostWork } from "../work/host-work.ts";
import { History } from "./checkpoints/history.ts";
import { Keeper } from "./checkpoints/writer.ts";
import { SpaceGates } from "./effects/back-pressure.ts";
import type { Broker } from "./effects/broker.ts";
import type { Attend } from "./executing/attendant.ts";
import type { Chance } from "./executing/chance.ts";
import { type Claimed, Execution } from "./executing/execution.ts";
import { noProgress } from "./executing/run-state.ts";
import type { Monitor } from "./monitor.ts";
import type { KernelChoice, Listeners, RunEvent, RunRequest } from "./request.ts";
import { resultOf } from "./results/conclusion.ts";
import type { RunResult } from "./results/result.ts";
import { flushResult, storedResult } from "./results/stored.ts";
import { type Admitted, Entrance, ownKernel } from "./scheduling/admission.ts";
import { outlineOf } from "./scheduling/crashes.ts";
import {
  handOver,
  isWorthAJob,
  nextAnnouncement,
  queueIfReady,
  resultElsewhere,
  topicOf,
} from "./scheduling/jobs.ts";
import { claimStored, type Newcomer, newcomerOf, planOf } from "./scheduling/leases.ts";
import { Probation } from "./scheduling/probation.ts";
import { isQueued } from "./scheduling/queue.ts";
import type { Quotas } from "./scheduling/quotas.ts";
import { findRun, getRun, type RunRow, withPlan } from "./table.ts";
import type { EventLog } from "./trace/event-log.ts";
import { type Plan, scopeOf } from "./trace/records.ts";
import { type Answer, answerInterrupts, readyRoots, suspensionOf } from "./waiting/waits.ts";

const LEASE_POLL_MS = 20;
/** Where a kernel's release is announced. */
const CLUSTER_POLL_MS = 500;
/** Of a run outside a chat, only these events are logged. */
const ALWAYS_LOGGED = ["progress", "status", "interrupt", "interrupt_end"];

interface RunsParts {
  store: Store;
  work: HostWork;
  kernels: Kernels;
  broker: Broker;
  config: Config;
  chance: Chance;
  events: EventLog;
  quotas: Quotas;
  monitor: Monitor;
  attend: Attend;
  /** The names of the host's tools. */
  tools: string[];
  /** This process takes jobs, so a run that it queues is sure to be taken. */
  takesJobs: boolean;
}

export type { Listeners };

interface Launched {
  runId: string;
  result: Promise<RunResult>;
}

/** Starts runs, and goes on with stored ones. A tree is always driven from its root down. */
export class Runs {
  readonly history: History;
  readonly keeper: Keeper;
  private readonly parts: RunsParts;
  private readonly entrance: Entrance;
  private readonly probation: Probation;
  private readonly live = new Map<string, { execution: Execution; stop(): void }>();
  private readonly gates = new SpaceGates();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(parts: RunsParts) {
    this.parts = parts;
    setMaxListeners(0, this.closing.signal);
    this.history = new History(parts.store.db, parts.kernels);
    this.keeper = new Keeper(parts.store, parts.kernels, parts.work);
    this.probation = new Probation(parts.store.db, (id) => this.live.get(id)?.execution);
    this.entrance = new Entrance({
      ...parts,
      closing: this.closing.signal,
      begin: (run, listeners) => this.begin(run, listeners),
      goOn: (id, listeners) => this.track(() => this.goOn(id, listeners), { evenIfClosing: true }),
      canGoOn: (row) => this.canGoOn(row),
      pause: (kernelId) => this.pause(kernelId),
      tellQueued: (newcomer, listeners) => this.tellQueued(newcomer, listeners),
    });
  }

  /** Rejects with `kernel_busy` if an earlier run of the kernel is suspended. */
  start(request: RunRequest & Listeners): Promise<RunResult> {
    return this.track(() => this.startAs(request.id ?? orderedId("run"), request, undefined));
  }

  /** Like `start`, and returns as soon as the run is stored and on the disk. */
  async launch(request: RunRequest & Listeners): Promise<Launched> {
    const launched = await new Promise<Launched>((resolve, reject) => {
      const { id = orderedId("run") } = request;
      const result = this.start({ ...request, id, onStored: () => resolve({ runId: id, result }) });
      result.catch(reject);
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
    this.history.forgetAll();
  }

  get isClosing(): boolean {
    return this.closing.signal.aborted;
  }

  private get db(): Db {
    return this.parts.store.db;
  }

  private async track<Result>(work: () => Promise<Result>, { evenIfClosing = false } = {}): Promise<Result> {
    if (!evenIfClosing) this.refuseIfClosing();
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
    const { config, chance, tools } = this.parts;
    const { kernel = ownKernel(), timezone = config.timezone } = request;
    const { fresh = false } = kernel;
    this.parts.work.slices.noteRunOf(request.space);
    const limits = { ...config.limits, ...request.limits };
    const plan = planOf(request, { fresh, limits, seed: chance.seed(), timezone, tools });
    return this.entrance.start(newcomerOf(id, { ...request, kernel }, plan, parent), request);
  }

  private tellQueued({ row, plan }: Newcomer, { onEvent, onStored }: Listeners): void {
    const event = { type: "queued", runId: row.id };
    this.parts.events.add(channelOf(row, plan), event);
    onStored?.();
    onEvent?.(event);
  }

  private async begin(run: Admitted, listeners: Listeners): Promise<RunResult> {
    const { store } = this.parts;
    const { row, plan, lease, failure } = run;
    listeners.onStored?.();
    if (
      store.cluster &&
      this.mayQueue(listeners) &&
      row.parent_id === null &&
      isWorthAJob(plan) &&
      !failure
    ) {
      await handOver(store, store.cluster, row.id, lease);
      return this.awaitJob(store.cluster, row, listeners);
    }
    return this.drive({ ...run, isNew: true, progress: noProgress() }, listeners);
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

  private async goOn(id: string, listeners: Listeners, { mayBeLast = false } = {}): Promise<RunResult> {
    let stored = await getRun(this.db, id);
    if (isQueued(stored)) {
      const result = await this.entrance.follow(stored, listeners);
      if (result) return result;
      stored = await getRun(this.db, id);
    }
    const canGoOn = await this.canGoOn(stored);
    const isWanted = async (tx: Db, row: RunRow): Promise<boolean> => {
      if (row.cancel_requested || listeners.signal?.aborted) return true;
      return canGoOn && (row.status === "running" || (await readyRoots(tx, row.root_id)).length > 0);
    };
    for (;;) {
      const claim = await claimStored(this.parts.store, stored, isWanted, mayBeLast);
      if (claim.type === "suspect") return this.goOnAlone(id, listeners);
      if (claim.type === "blocked") {
        await flushResult(this.parts.store, id);
        return storedResult(this.db, claim.row);
      }
      if (claim.type === "claimed") {
        const run = await withPlan(this.db, claim.row);
        const progress = await (claim.failure
          ? outlineOf(this.db, id, this.parts.store.work.free())
          : this.history.progressOf(run));
        return this.drive({ ...claim, ...run, progress, isNew: false }, listeners);
      }
      if (!this.live.has(id)) this.refuseIfClosing();
      await this.pause(stored.kernel_id);
    }
  }

  private goOnAlone(id: string, listeners: Listeners): Promise<RunResult> {
    const signals = [this.closing.signal, listeners.signal].filter((signal) => signal !== undefined);
    return this.probation.serve(id, AbortSignal.any(signals), () =>
      this.goOn(id, listeners, { mayBeLast: true }),
    );
  }

  private async cancelNow(id: string): Promise<RunResult> {
    const row = await getRun(this.db, id);
    const withdrawn = isQueued(row) && (await this.entrance.cancel(row));
    if (withdrawn) return withdrawn;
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
    const { events, store } = this.parts;
    const channel = channelOf(row, plan);
    const attendant = this.parts.attend(run);
    let hasLogged = false;
    const emit = (event: RunEvent): void => {
      if (isRoot && ("chat" in channel || ALWAYS_LOGGED.includes(event.type))) {
        events.add(channel, event);
        hasLogged = true;
      }
      attendant?.hear(event);
      onEvent?.(event);
    };
    const flushEvents = async (): Promise<void> => (hasLogged ? events.flush() : undefined);
    const execution = new Execution(
      {
        ...this.parts,
        history: this.history,
        keeper: this.keeper,
        gates: this.gates,
        emit,
        flushEvents,
        attendant,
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
      if (isRoot && !(run.isNew && run.failure)) emit({ type: "run_start", runId: row.id });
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

/** Where a root's events are logged. */
function channelOf({ space }: Pick<RunRow, "space">, plan: Plan): { space: string; chat?: string } {
  const { chat } = scopeOf(plan);
  return typeof chat === "string" ? { space, chat } : { space };
}
