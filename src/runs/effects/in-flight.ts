import { decode } from "../../base/codec.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { derivedId } from "../../base/ids.ts";
import { MiB } from "../../base/limits.ts";
import type { Outcome } from "../../kernel/protocol.ts";
import { meteredStore } from "../../store/metered.ts";
import type { Store } from "../../store/store.ts";
import type { HostWork } from "../../work/host-work.ts";
import { PRICES } from "../../work/prices.ts";
import type { Tank, Work } from "../../work/work.ts";
import { hasNote, type PendingEffect } from "../executing/run-state.ts";
import type { Monitor } from "../monitor.ts";
import type { ChildRequest } from "../request.ts";
import { movedTooMuch, tooMuchInFlight } from "../results/failures.ts";
import type { RunResult } from "../results/result.ts";
import { hasWritten, storedConclusion } from "../results/stored.ts";
import { getRun } from "../table.ts";
import { type Failure, type OutcomeRecord, scopeOf, syncContextOf } from "../trace/records.ts";
import { approve, interrupt, type PauseHost, sleepUntil } from "../waiting/suspend.ts";
import { Waiting } from "../waiting/waits.ts";
import { BackPressure, type SpaceGates } from "./back-pressure.ts";
import { type Broker, labelOf, type Passage, type Passed } from "./broker.ts";
import type { EffectContext } from "./effect.ts";

const MAX_TOLD = 100;
/** A child leaves its parent this share of the fuel, to deal with its failure. */
const PARENT_SHARE = 0.1;

export interface FlightsHost extends PauseHost {
  store: Store;
  work: HostWork;
  gates: SpaceGates;
  broker: Broker;
  monitor: Monitor;
  now(): number;
  /** For the effects of a run whose plan names no zone. */
  timezone: string;
  /** Aborts when the run stops. */
  signal: AbortSignal;
  /** Starts the child with this id, or goes on with it. `reserve` turns the fuel it wants into what it gets. */
  child(
    id: string,
    request: ChildRequest,
    signal: AbortSignal,
    reserve: (fuel: number) => number,
  ): Promise<RunResult>;
  /** Something has an outcome now, or has begun to wait. With an error: the run cannot go on. */
  changed(error?: unknown): void;
  /** Ends the run with a limit's error. */
  fail(failure: Failure): void;
  flushSoon(): void;
}

interface Flight {
  controller: AbortController;
  /** Settles once its outcome is in the journal, or it waits. */
  landed: Promise<void>;
  hasChild?: boolean;
}

/** The effects of one live run, between the guest's asking and their outcome. */
export class Flights {
  /** The effects that threw `Waiting`. */
  readonly waiting = new Set<number>();
  /** What all the run's effects have been charged, those in flight too. */
  fuel: number;
  private readonly host: FlightsHost;
  private readonly active = new Map<number, Flight>();
  /** The active effects that have begun a write or a child, and so must be seen to their end. */
  private readonly committed = new Set<number>();
  private isGrounded = false;
  private readonly pressure: BackPressure;
  private readonly tank: Tank;
  /** Why the run must end, once it has more in flight than it may. */
  private overflow: Failure | undefined;
  /** The fuel that is set aside for each effect's child. */
  private readonly reserved = new Map<number, number>();
  private lastWrite: OutcomeRecord | undefined;
  private told = 0;

  constructor(host: FlightsHost) {
    const { row, plan } = host.run;
    const { progress } = host.journal;
    this.host = host;
    this.pressure = new BackPressure(host.gates.join(row.space), host.work.budget.bodiesOf(row.space));
    this.fuel = progress.effectFuel ?? 0;
    this.tank = {
      left: () => plan.limits.fuel - progress.fuel - this.fuel,
      draw: (fuel) => {
        this.fuel += fuel;
      },
    };
    host.signal.addEventListener("abort", () => {
      for (const { controller } of this.active.values()) controller.abort(host.signal.reason);
    });
  }

  get isBusy(): boolean {
    return (this.isGrounded ? this.committed : this.active).size > 0;
  }

  /** Nothing more is started. Reads under way are forgotten, and run again when the run goes on. */
  ground(): void {
    this.isGrounded = true;
  }

  /** Starts a pending effect, or runs it again from its top. It pays for its input only when it is new. */
  launch(n: number, { isNew = false } = {}): void {
    const call = this.host.journal.progress.pending[n];
    if (!call || call.outcome || this.active.has(n) || this.host.signal.aborted || this.isGrounded) return;
    if (!this.fits(() => this.pressure.holdInput(n, call.input?.length ?? 0))) {
      this.failIfOverfull();
      return;
    }
    const controller = new AbortController();
    if (call.isAborted) controller.abort(givenUp());
    this.waiting.delete(n);
    const work = this.host.work.begin(this.host.run.row.space, controller.signal, this.tank);
    if (isNew) work.pay(PRICES.effect + (call.input?.length ?? 0) * PRICES.character);
    const landed = this.fly(n, call, work).then(
      () => {
        this.active.delete(n);
        this.committed.delete(n);
        // It was given up just as it began to wait.
        if (this.waiting.has(n) && call.isAborted) this.launch(n);
        this.host.changed();
      },
      (error: unknown) => this.host.changed(error),
    );
    this.active.set(n, { controller, landed });
  }

  /** The guest has given the effect up. */
  abort(n: number): void {
    this.active.get(n)?.controller.abort(givenUp());
    if (this.waiting.has(n)) this.launch(n);
  }

  answer(name: string, input: string | undefined): Promise<Outcome> {
    const { run, broker, signal } = this.host;
    const { space } = run.row;
    // The kernel burns this fuel as part of its step, so nothing is drawn here.
    const work: Work = this.host.work.begin(space, signal, {
      left: () => this.tank.left() - work.fuel,
      draw: () => {},
    });
    return broker.answer({ name, input }, run.plan.grants, syncContextOf(space, run.plan), work);
  }

  /** The kernel has been given this effect's outcome. */
  settled(n: number): void {
    this.pressure.settled(n);
  }

  /** Records what was charged to effects that have no outcome. Call it once none can get one. */
  recordCharges(): void {
    const { journal } = this.host;
    const fuel = this.fuel - (journal.progress.effectFuel ?? 0);
    if (fuel > 0) journal.add({ type: "charge", fuel });
  }

  close(): void {
    this.pressure.close();
  }

  /** Children end promptly once the run's signal has aborted. Their fuel and writes belong in its result. */
  async childrenEnded(): Promise<void> {
    for (const { hasChild, landed } of this.active.values()) if (hasChild) await landed;
  }

  private async fly(n: number, call: PendingEffect, work: Work): Promise<void> {
    const { broker, journal } = this.host;
    const extra: Pick<OutcomeRecord, "child"> = {};
    const startedAt = performance.now();
    try {
      const turn = this.pressure.turnToCheck(call.input?.length ?? 0, work);
      if (turn) await turn;
      if (this.host.signal.aborted) return;
      const passed = await broker.pass(call, this.passageOf(n, this.contextOf(n, work, extra)));
      const { outcome, isRecorded } = passed;
      const [failed, ms] = ["error" in outcome, performance.now() - startedAt];
      this.host.monitor.emit("effect", { name: call.name, class: passed.class, failed, ms });
      if (isRecorded) return this.tell(call.name, passed);
      if (this.host.signal.aborted && !extra.child) return;
      if (this.isGrounded && !call.hasIntent && !extra.child) return;
      const record: OutcomeRecord = {
        type: "outcome",
        n,
        at: Date.now(),
        class: passed.class,
        outcome,
        fuel: work.fuel,
        ...extra,
      };
      journal.add(record);
      this.tell(call.name, passed);
      if (!call.hasIntent) return;
      // Until it is stored, a crash makes this write's outcome unknown. The next effect stores it first.
      this.lastWrite = record;
      this.host.flushSoon();
    } catch (error) {
      if (!(error instanceof Waiting)) throw error;
      this.waiting.add(n);
    } finally {
      this.failIfOverfull();
    }
  }

  /** `hold` throws if the working space has too much in flight. */
  private fits(hold: () => void): boolean {
    if (this.overflow) return false;
    try {
      hold();
    } catch (error) {
      this.overflow = tooMuchInFlight(messageOf(error));
    }
    const { limits } = this.host.run.plan;
    if (this.host.journal.progress.bytes + this.pressure.resultBytes > limits.traceBytes)
      this.overflow = movedTooMuch(limits);
    return this.overflow === undefined;
  }

  private failIfOverfull(): void {
    if (this.overflow) this.host.fail(this.overflow);
  }

  private tell(name: string, { label, outcome, class: effectClass }: Passed): void {
    const { row } = this.host.run;
    if (row.kind === "turn" || ++this.told > MAX_TOLD) return;
    const error = "error" in outcome ? outcome.error.message.slice(0, 500).toWellFormed() : undefined;
    this.host.emit({ type: "effect", runId: row.id, name, label: label(), class: effectClass, error });
  }

  private passageOf(n: number, context: EffectContext): Passage {
    const { journal, run } = this.host;
    return {
      context,
      grants: run.plan.grants,
      occupy: (cost, work) => this.pressure.occupy(cost, context.signal, work),
      receive: (bytes) => this.fits(() => this.pressure.holdResult(n, bytes)),
      hasLargeResults: () => this.pressure.resultBytes > MiB,
      approve: (tool, input) => approve({ ...this.host, n, signal: context.signal }, tool, input),
      storeWrites: async () => {
        if (this.lastWrite && journal.owes(this.lastWrite)) await journal.flush();
      },
      intend: async (label) => {
        this.commitTo(n);
        journal.add({ type: "intent", n, label });
        await journal.flush("intent");
        await journal.flushToDisk();
        // The run may have ended meanwhile, and a host's tool need not heed its signal.
        this.host.signal.throwIfAborted();
      },
      commit: async (label, write, known) => {
        this.commitTo(n);
        const ahead = known && (await journal.pack(known));
        let outcome: Outcome = {};
        await journal.commit(
          async (tx) => {
            context.signal.throwIfAborted();
            outcome = await write(tx);
            return [
              { type: "intent", n, label },
              { type: "outcome", n, at: Date.now(), class: "mutate", outcome, fuel: context.work.fuel },
            ];
          },
          "own write",
          [`space ${run.row.space}`],
          ahead,
        );
        return outcome;
      },
    };
  }

  private commitTo(n: number): void {
    if (this.isGrounded) throw new Waiting();
    this.committed.add(n);
  }

  private contextOf(n: number, work: Work, extra: Pick<OutcomeRecord, "child">): EffectContext {
    const { signal } = work;
    const { db, run } = this.host;
    const { row, plan } = run;
    return {
      runId: row.id,
      rootId: row.root_id,
      space: row.space,
      scope: scopeOf(plan),
      limits: plan.limits,
      timezone: plan.timezone ?? this.host.timezone,
      signal,
      work,
      store: meteredStore(this.host.store, work),
      now: this.host.now,
      left: () => {
        const { elapsedMs } = this.host.journal.progress;
        return { fuel: this.tank.left(), timeoutMs: plan.limits.timeoutMs - elapsedMs };
      },
      note: (text, key) => {
        const { journal } = this.host;
        if (!hasNote(journal.progress, text, key) && !signal.aborted)
          journal.add({ type: "note", text, key });
      },
      idempotencyKey: `${row.id}-${n}`,
      emit: (event) => this.host.emit({ ...event, runId: row.id }),
      sleepUntil: (time) => sleepUntil({ ...this.host, n, signal }, time),
      interrupt: async (question, send) => {
        // Also when it is met again after its intent: a run that leaves must see the request to its end.
        if (send) this.commitTo(n);
        return interrupt({ ...this.host, n, signal }, question, send);
      },
      runChild: async (request) => {
        this.host.signal.throwIfAborted();
        this.commitTo(n);
        (this.active.get(n) as Flight).hasChild = true;
        const result = await this.runChild(n, request, signal);
        if (result.status === "suspended") throw new Waiting();
        extra.child = { runId: result.runId, fuel: result.fuel };
        const call = this.host.journal.progress.pending[n];
        // After a rollback, the digest is all that keeps a model from having the child write again.
        const isListed = row.kind !== "turn" && call && !call.hasIntent;
        if (isListed && (await hasWritten(db, await getRun(db, result.runId))))
          extra.child.write = labelOf(call);
        return result;
      },
      childValue: async (id) => decode((await storedConclusion(db, await getRun(db, id))).value),
    };
  }

  private async runChild(n: number, request: ChildRequest, signal: AbortSignal): Promise<RunResult> {
    const { journal, run } = this.host;
    // After a crash, the parent must come to this very call again, or the child would be an orphan.
    await journal.flush();
    const reserve = (wanted: number): number => {
      const others = [...this.reserved.values()].reduce((sum, fuel) => sum + fuel, 0);
      const left = (this.tank.left() - others) * (1 - PARENT_SHARE);
      const fuel = Math.max(1, Math.min(wanted, Math.floor(left / this.sharers(n, request))));
      this.reserved.set(n, fuel);
      return fuel;
    };
    try {
      return await this.host.child(derivedId("run", run.row.id, n), request, signal, reserve);
    } finally {
      this.reserved.delete(n);
    }
  }

  /** Calls of one family that were made together split what is left evenly, and one share stays for later ones. */
  private sharers(n: number, { hasSiblings }: ChildRequest): number {
    if (!hasSiblings) return 1;
    const familyOf = (effect: number): string | undefined =>
      this.host.journal.progress.pending[effect]?.name.split(".")[0];
    const alike = [...this.active.keys()].filter((other) => familyOf(other) === familyOf(n));
    return 1 + alike.filter((other) => !this.reserved.has(other)).length;
  }
}

function givenUp(): AnyrtError {
  return new AnyrtError("aborted", "The call was aborted.");
}
