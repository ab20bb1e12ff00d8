import { decode } from "../../base/codec.ts";
import type { Config } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { isDiskFull } from "../../store/disk-space.ts";
import { fence } from "../../store/leases.ts";
import { unmeteredStore } from "../../store/metered.ts";
import { putPacked } from "../../store/packed.ts";
import { prepared } from "../../store/prepared.ts";
import type { Tx } from "../../store/schema.ts";
import { isCutOff, type Lane, type Store } from "../../store/store.ts";
import type { HostWork } from "../../work/host-work.ts";
import type { History } from "../checkpoints/history.ts";
import type { Keeper } from "../checkpoints/writer.ts";
import type { SpaceGates } from "../effects/back-pressure.ts";
import type { Broker } from "../effects/broker.ts";
import { Flights, type FlightsHost } from "../effects/in-flight.ts";
import type { Monitor } from "../monitor.ts";
import type { RunEvent } from "../request.ts";
import { conclude } from "../results/conclusion.ts";
import type { Conclusion } from "../results/digest.ts";
import { cancelled, sourceTooLarge, timedOut, waitsForRoom } from "../results/failures.ts";
import { mustLast } from "../results/stored.ts";
import { forgetDeaths } from "../scheduling/crashes.ts";
import type { Quotas } from "../scheduling/quotas.ts";
import { getRun, type RunRow, type StoredRun } from "../table.ts";
import { type CommitPoint, Journal, type Tenure } from "../trace/journal.ts";
import { type Failure, scopeOf } from "../trace/records.ts";
import { closeWaitsOf, nudge, readyRoots } from "../waiting/waits.ts";
import type { Attendant } from "./attendant.ts";
import type { Chance } from "./chance.ts";
import { parseCall } from "./guest-events.ts";
import { Seat } from "./run-kernel.ts";
import { isOver, type PendingEffect } from "./run-state.ts";
import { type StepCue, takeStep } from "./step.ts";

/** How often a live run stores its records, sees to its lease, and looks for a cancel or an answer from elsewhere. */
const HEARTBEAT_MS = 1000;
/** How long a run that is told to leave may take to finish its step and its writes. */
const LEAVE_GRACE_MS = 10_000;
/** Past either, the next step waits until the records are stored. */
const MAX_BACKLOG = { records: 500, bytes: 2 * MiB };
const FEW_RUNS = 8;
/** How long a record that should be stored soon waits for a transaction that is needed anyway. */
const SOON_MS = 2;
/** One for all runs, since making it is a large part of a small run's cost. */
const OVER = new DOMException("The run is over.", "AbortError");

type Ending = Pick<RunRow, "id" | "status" | "ended_at" | "fuel" | "rolled_back" | "result">;

const updateRun = prepared((tx, { id, ...columns }: Ending) =>
  tx.updateTable("runs").set(columns).where("id", "=", id),
);

interface ExecutionHost {
  store: Store;
  work: HostWork;
  gates: SpaceGates;
  kernels: Kernels;
  history: History;
  keeper: Keeper;
  broker: Broker;
  config: Config;
  chance: Chance;
  quotas: Quotas;
  monitor: Monitor;
  emit(event: RunEvent): void;
  /** Returns once what was emitted can be read by any process. */
  flushEvents(): Promise<void>;
  attendant: Attendant | undefined;
  child: FlightsHost["child"];
  /** Ends the run's children that are parked, or were left running by a crash. */
  cancelChildren(): Promise<void>;
}

export interface Claimed extends StoredRun, Tenure {
  isNew: boolean;
  /** It ends with this, and nothing of it is executed. */
  failure?: Failure;
}

/** Drives one run in this process, from when it has its kernel until it ends or is parked. */
export class Execution {
  readonly run: Claimed;
  private stepFuel = 0;
  private readonly effectFuelAtStart: number;
  /** How much of what it has burnt the quotas have been told. */
  private charged = 0;
  /** The run's bytes when it last waited for its records to be stored. */
  private storedBytes: number;
  private readonly host: ExecutionHost;
  private readonly journal: Journal;
  private readonly seat: Seat;
  private readonly flights: Flights;
  private readonly controller = new AbortController();
  private readonly startedAt: number;
  /** Why the run was stopped from outside: a limit or a cancel, or else a fault of the host's. */
  private stop: { failure: Failure } | { fault: unknown } | undefined;
  /** Set once the run is leaving. */
  private grace: NodeJS.Timeout | undefined;
  private soon: NodeJS.Timeout | undefined;
  private beating: Promise<void> | undefined;
  private shouldRetryWaits = false;
  private isAtRest = false;
  private wake: () => void = () => {};

  constructor(host: ExecutionHost, run: Claimed) {
    const { store, kernels, history, broker, config, emit, child } = host;
    const { signal } = this.controller;
    this.host = host;
    this.run = run;
    this.startedAt = performance.now() - run.progress.elapsedMs;
    // Records are stored even when the run has stopped, so this work has the runtime's signal.
    const ofSpace = unmeteredStore(store, host.work.begin(run.row.space));
    this.journal = new Journal(ofSpace, run.row.id, run, (point) =>
      host.monitor.emit("commit", { runId: run.row.id, point }),
    );
    this.seat = new Seat({ kernels, history, store, work: host.work }, run, this.journal, signal);
    this.effectFuelAtStart = run.progress.effectFuel ?? 0;
    this.storedBytes = run.progress.bytes;
    const changed = (fault?: unknown): void => (fault ? this.halt({ fault }) : this.wake());
    const { journal } = this;
    this.flights = new Flights({
      db: store.db,
      store,
      work: host.work,
      gates: host.gates,
      waits: config.waits,
      now: host.chance.now,
      timezone: config.timezone,
      broker,
      monitor: host.monitor,
      run,
      journal,
      signal,
      emit,
      child,
      changed,
      fail: (failure) => this.halt({ failure }),
      flushSoon: () => this.flushSoon(),
    });
  }

  /** By its own steps and effects, in this process. */
  get burnt(): number {
    return this.stepFuel + this.flights.fuel - this.effectFuelAtStart;
  }

  /** How many effects it waits for that do more than wait. `undefined`: it is at work itself. */
  get busyEffects(): number | undefined {
    if (!this.isAtRest) return undefined;
    const isBusy = ([n, { name }]: [string, PendingEffect]): boolean =>
      !this.flights.waiting.has(Number(n)) && !this.host.broker.onlyWaits(name);
    return Object.entries(this.run.progress.pending).filter(isBusy).length;
  }

  /** The deaths so far were not this run's doing. */
  acquit(): Promise<void> {
    return this.journal.commit((tx) => forgetDeaths(tx, this.run.row.id).then(() => []));
  }

  /** A child whose parent was cut off from the store is cut off with it, and they go on together. */
  cancel(reason?: unknown): void {
    const isOrphan = this.run.row.parent_id !== null && isCutOff(reason);
    this.halt(isOrphan ? { fault: reason } : { failure: cancelled() });
  }

  /** Parks the run as soon as its writes have outcomes, ready to go on in any process. */
  leave(): void {
    if (this.grace) return;
    this.flights.ground();
    const fault = new AnyrtError("closed", "The runtime closed. The run goes on when the home is next open.");
    const hasNothingToFinish = this.seat.isWaitingForRoom && !this.flights.isBusy;
    this.grace = setTimeout(() => this.halt({ fault }), hasNothingToFinish ? 0 : LEAVE_GRACE_MS);
    this.wake();
  }

  /** A wait somewhere in this run's tree is ready. */
  retryWaits(): void {
    this.shouldRetryWaits = true;
    this.wake();
  }

  /** Returns once the run's end or its suspension is stored. */
  async drive(): Promise<{ conclusion: Conclusion; isParked: boolean }> {
    const { row, plan, progress, failure } = this.run;
    if (failure) this.halt({ failure });
    if (row.cancel_requested) this.cancel();
    const timeLeftMs = plan.limits.timeoutMs - progress.elapsedMs;
    const deadline = setTimeout(() => this.halt({ failure: timedOut(plan.limits) }), timeLeftMs);
    const heartbeat = setInterval(() => {
      // Beats that queued up behind a slow store would slow it further.
      this.beating ??= this.beat()
        .catch((fault: unknown) => this.halt({ fault }))
        .then(() => {
          this.beating = undefined;
        });
    }, HEARTBEAT_MS);
    if (!this.journal.isStored) this.flushSoon();
    try {
      await this.proceed().catch((fault: unknown) => this.halt({ fault }));
      await this.seat.hold();
      const parking = this.stop || isOver(progress) ? undefined : await this.prepareToPark();
      if (this.stop && "fault" in this.stop) throw this.stop.fault;
      if (this.stop && !isOver(progress)) this.journal.add({ type: "failure", failure: this.stop.failure });
      const isParked = !isOver(progress);
      return { conclusion: await (isParked ? this.park(parking) : this.end()), isParked };
    } catch (fault) {
      this.halt({ fault });
      throw await this.abandon(fault);
    } finally {
      // A run that left may have reads under way.
      this.controller.abort(OVER);
      this.flights.close();
      this.seat.close();
      clearTimeout(this.grace);
      clearTimeout(this.soon);
      clearTimeout(deadline);
      clearInterval(heartbeat);
    }
  }

  /** The run stays stored as it was, like one whose process died. Returns the error for its caller. */
  private async abandon(fault: unknown): Promise<unknown> {
    const { row, lease } = this.run;
    const { store } = this.host;
    const release = (): Promise<void> =>
      store.writeUnflushed((tx) => fence(tx, lease, "release"), [`kernel ${lease.kernelId}`]);
    const goesOn = isDiskFull(fault) && this.journal.isStored;
    if (goesOn) store.diskSpace.whenFree(() => this.journal.salvage().catch(release));
    await release().catch(() => {});
    return goesOn && row.parent_id === null ? waitsForRoom(fault, row.id) : fault;
  }

  private halt(stop: NonNullable<Execution["stop"]>): void {
    this.stop ??= stop;
    this.controller.abort("fault" in stop && isCutOff(stop.fault) ? stop.fault : OVER);
    this.wake();
  }

  private flushSoon(): void {
    this.soon ??= setTimeout(() => {
      this.soon = undefined;
      this.journal.flush().catch((fault: unknown) => this.halt({ fault }));
    }, SOON_MS);
  }

  private async beat(): Promise<void> {
    const { row } = this.run;
    const { db } = this.host.store;
    if (this.journal.isDue || this.burnt > this.charged) await this.commitWithFuel(async () => {});
    if ((await getRun(db, row.id)).cancel_requested) this.cancel();
    if (this.flights.waiting.size > 0 && (await readyRoots(db, row.root_id)).length > 0) this.retryWaits();
  }

  /** Returns when the run is over, is stopped, or has nothing left but to wait. */
  private async proceed(): Promise<void> {
    const { progress, isNew } = this.run;
    if (isOver(progress) || this.stop) return;
    const { gates, work } = this.host;
    const { space } = this.run.row;
    // A server accepts one connection in each turn of the event loop, so a burst of starts must keep those short.
    if (gates.runsOf(space) > FEW_RUNS && work.slices.hasRival(space)) await work.slices.next(space);
    await this.seat.take(isNew);
    if (progress.steps === 0) await this.begin();
    else if (!isOver(progress)) {
      this.seat.rest();
      await this.relaunch(Object.keys(progress.pending).map(Number));
    }

    while (!isOver(progress) && !this.stop) {
      if (this.shouldRetryWaits && !this.grace) await this.relaunch([...this.flights.waiting]);
      else if (progress.arrived.length > 0 && !this.grace) await this.settle(progress.arrived[0] as number);
      else if (!this.flights.isBusy) return;
      else await this.rest();
    }
  }

  private async rest(): Promise<void> {
    this.isAtRest = true;
    await new Promise<void>((resolve) => Object.assign(this, { wake: resolve }));
    this.isAtRest = false;
  }

  private async relaunch(effects: number[]): Promise<void> {
    this.shouldRetryWaits = false;
    await this.journal.commit((tx) => closeWaitsOf(tx, this.run.row, "nudge").then(() => []));
    for (const n of effects) this.flights.launch(n);
  }

  private async begin(): Promise<void> {
    const { task, limits } = this.run.plan;
    if (task.kind === "cell" && !this.run.progress.script) {
      if (task.isTooLarge) return this.journal.add({ type: "failure", failure: sourceTooLarge(limits) });
      const compiled = await this.host.kernels.compile(task.source, {
        space: this.run.row.space,
        signal: this.controller.signal,
      });
      if ("fault" in compiled) {
        return this.journal.add({
          type: "failure",
          failure: { code: "syntax_error", ...compiled.fault, rolledBack: false },
        });
      }
      this.journal.add({ type: "compiled", script: compiled.script });
    }
    await this.step(undefined);
  }

  /** A kernel that has run before may hold programs that have changed since, and a prelude of an earlier release. */
  private async startCue(): Promise<Pick<StepCue, "catalog" | "upgrades">> {
    const { kernels } = this.host;
    if (this.seat.state === kernels.boot) return {};
    const version = await this.flights.answer("catalog.version", undefined);
    return {
      // No version is like this one, so each held program is looked up, and meets the same error.
      catalog: "error" in version ? "unknown" : (decode(version.value) as string),
      upgrades: await kernels.upgradesFor(this.seat.state),
    };
  }

  private async settle(n: number): Promise<void> {
    await this.seat.take(false);
    if (isOver(this.run.progress)) return;
    await this.step(n);
  }

  private async step(settles: number | undefined): Promise<void> {
    const { row, plan, progress } = this.run;
    const { chance } = this.host;
    const cue: StepCue = {
      ...(settles === undefined ? await this.startCue() : { settles }),
      // The guest's clock never goes back, even when the machine's does.
      at: Math.max(chance.now(), progress.lastStepAt),
      ticks: chance.isClockReal ? "live" : undefined,
      elapsedMs: 0,
      effectFuel: this.flights.fuel || undefined,
    };
    const { record, state } = await takeStep(
      this.host.kernels,
      this.seat.state,
      { space: row.space, plan, progress },
      cue,
      {
        signal: this.controller.signal,
        answer: async (header, payload) => this.flights.answer(parseCall(header).name, payload),
      },
    );
    if (record.failure?.code === "cancelled" && this.stop) {
      if ("fault" in this.stop) return;
      record.failure = this.stop.failure;
    }
    record.elapsedMs = Math.round(performance.now() - this.startedAt);
    this.journal.add(record);
    this.stepFuel += record.fuel;
    if (settles !== undefined) this.flights.settled(settles);
    if (record.failure) return;
    this.seat.moveTo(state, record.fuel);
    if (!isOver(progress)) this.seat.rest();
    if (!this.journal.isStored && record.events.some(({ type }) => type === "effect"))
      await this.journal.flush();
    for (const event of record.events) {
      if (event.type === "effect") this.flights.launch(event.n, { isNew: true });
      if (event.type === "abort") this.flights.abort(event.n);
    }
    if (this.journal.backlog > MAX_BACKLOG.records || progress.bytes - this.storedBytes > MAX_BACKLOG.bytes) {
      this.storedBytes = progress.bytes;
      await this.journal.flush();
    }
  }

  /** Storing a large kernel takes a while, and a cancel or the deadline in that time ends the run instead. */
  private prepareToPark(): ReturnType<Seat["park"]> {
    this.flights.recordCharges();
    return this.seat.park().catch((fault: unknown) => void this.halt({ fault }));
  }

  private park(write: Awaited<ReturnType<Seat["park"]>>): Promise<Conclusion> {
    const { row } = this.run;
    return this.store("suspended", async (tx) => {
      await write?.(tx);
      if (this.grace) await nudge(tx, row.id, row.root_id);
    });
  }

  private async end(): Promise<Conclusion> {
    const { row, progress, isNew } = this.run;
    const hadEffects = Object.keys(progress.pending).length > 0;
    this.controller.abort(OVER);
    await this.flights.childrenEnded();
    if (hadEffects) await this.host.cancelChildren();
    // A write to our own store may be about to commit, and then belongs in the result.
    await this.journal.idle();
    this.flights.recordCharges();
    const { write, remember } = this.seat.leave(progress.failure?.rolledBack ?? false, this.host.keeper);
    const conclusion = await this.store("ended", async (tx) => {
      await write?.(tx);
      if (hadEffects || !isNew) await closeWaitsOf(tx, row);
      if (row.parent_id !== null && !isNew && (await getRun(tx, row.id)).cancel_requested)
        await nudge(tx, row.parent_id, row.root_id);
    });
    remember();
    return conclusion;
  }

  private async store(
    state: "suspended" | "ended",
    write: (tx: Tx) => Promise<unknown>,
  ): Promise<Conclusion> {
    const { row, plan, progress } = this.run;
    // A stream in another process ends as soon as it sees the result.
    await this.host.flushEvents();
    const conclusion = conclude(plan, progress);
    const packed = await this.journal.pack(conclusion);
    const isEnded = state === "ended";
    const status = conclusion.error ? "error" : "ok";
    const attendant = isEnded ? this.host.attendant : undefined;
    const store = async (tx: Tx): Promise<void> => {
      await write(tx);
      await attendant?.ended(tx, conclusion.error);
      await updateRun(tx, {
        id: row.id,
        status: isEnded ? status : state,
        ended_at: isEnded ? Date.now() : null,
        fuel: conclusion.fuel,
        rolled_back: Number(conclusion.rolledBack),
        result: await putPacked(tx, row.id, packed),
      });
    };
    await this.commitWithFuel(store, state, attendant && [`space ${row.space}`]);
    // The flush of a parent's suspension covers its child's.
    if (isEnded ? mustLast(row, conclusion) : row.parent_id === null) await this.journal.flushToDisk();
    return conclusion;
  }

  private commitWithFuel(
    write: (tx: Tx) => Promise<void>,
    point?: CommitPoint,
    lanes?: Lane[],
  ): Promise<void> {
    const { row, plan } = this.run;
    const fuel = this.burnt - this.charged;
    this.charged = this.burnt;
    return this.journal.commit(
      async (tx) => {
        await write(tx);
        await this.host.quotas.spend(tx, { space: row.space, scope: scopeOf(plan) }, { fuel });
        return [];
      },
      point,
      lanes,
    );
  }
}
