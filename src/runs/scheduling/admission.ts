// From the request for a run until the run has its kernel, or has ended without one.

import { AnyrtError, closedError } from "../../base/errors.ts";
import { orderedId } from "../../base/ids.ts";
import { Turnstile } from "../../base/turnstile.ts";
import { untilAborted } from "../../base/until-aborted.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { isDiskFull } from "../../store/disk-space.ts";
import { isHeld } from "../../store/leases.ts";
import { isCutOff, type Store } from "../../store/store.ts";
import type { KernelChoice, Listeners } from "../request.ts";
import { cancelled, isRefusal, notStarted, waitsForRoom } from "../results/failures.ts";
import type { RunResult } from "../results/result.ts";
import { settledResult, storedResult } from "../results/stored.ts";
import { checkSameRequest, getRun, hasEnded, type RunRow, withPlan } from "../table.ts";
import { type Failure, type Plan, scopeOf } from "../trace/records.ts";
import { claimNew, claimWithdrawn, enqueue, type Granted, type Newcomer } from "./leases.ts";
import { findPlace, HeldPlaces, type Place } from "./queue.ts";
import type { Quotas } from "./quotas.ts";

/** With a `failure`, the run ends with that before it begins. */
export type Admitted = Granted & { plan: Plan; failure?: Failure };

interface EntranceHost {
  store: Store;
  kernels: Kernels;
  quotas: Quotas;
  closing: AbortSignal;
  begin(run: Admitted, listeners: Listeners): Promise<RunResult>;
  goOn(id: string, listeners: Listeners): Promise<RunResult>;
  canGoOn(row: RunRow): Promise<boolean>;
  /** Between tries for a kernel that another holds. */
  pause(kernelId: string): Promise<void>;
  tellQueued(newcomer: Newcomer, listeners: Listeners): void;
}

type Outcome =
  Admitted | { type: "held" } | { type: "blocked"; row: RunRow } | { type: "known"; row: RunRow };

export function ownKernel(): KernelChoice {
  return { id: orderedId("kernel"), fresh: true };
}

export class Entrance {
  private readonly host: EntranceHost;
  private readonly places: HeldPlaces;
  /** Runs get their kernel or their place one at a time, so the stored order is that of `line`. */
  private readonly door = new Turnstile();
  /** A run holds it until it has a result. Only the first in line asks the store for the kernel. */
  private readonly line = new Turnstile();

  constructor(host: EntranceHost) {
    this.host = host;
    this.places = new HeldPlaces(host.store);
  }

  /** It comes to the door before anything is awaited, to keep its place. */
  async start(newcomer: Newcomer, listeners: Listeners): Promise<RunResult> {
    const arrived = await this.door.pass(newcomer.kernel.id, undefined, () =>
      this.arrive(newcomer, listeners),
    );
    return (arrived as { result: Promise<RunResult> }).result;
  }

  /** Ends a run that is queued, in whichever process. `undefined`: it has left the queue. */
  async cancel(row: RunRow): Promise<RunResult | undefined> {
    const place = await findPlace(this.host.store.db, row.id);
    return place && this.withdraw(await this.newcomerAt(place, row), {}, cancelled());
  }

  /** Waits with a queued run, and takes it over if its process has gone. `undefined`: it has left the queue. */
  async follow(row: RunRow, listeners: Listeners): Promise<RunResult | undefined> {
    const { store, closing } = this.host;
    const canGoOn = await this.host.canGoOn(row);
    for (;;) {
      const place = await findPlace(store.db, row.id);
      if (!place) return undefined;
      if (listeners.signal?.aborted) return this.cancel(row);
      if (closing.aborted) throw closedError();
      if (isHeld(place)) await this.host.pause(place.kernel_id);
      else if (!canGoOn) return storedResult(store.db, row);
      else if (await this.places.takeOver(place)) break;
    }
    const place = await findPlace(store.db, row.id);
    // Those in this process's line may be waiting for it, so it cannot stand behind them.
    return place && this.waitInQueue(await this.newcomerAt(place, row), listeners, { isTakenOver: true });
  }

  /** The result is wrapped, so that the door opens for the next run without waiting for it. */
  private async arrive(newcomer: Newcomer, listeners: Listeners): Promise<{ result: Promise<RunResult> }> {
    const { kernel, mayQueue } = newcomer;
    if (listeners.signal?.aborted) return { result: this.giveUp(newcomer, listeners) };
    if (!mayQueue) return { result: this.waitUnstored(newcomer, listeners) };

    const outcome = this.line.isBusy(kernel.id) ? undefined : await this.tryKernel(newcomer, listeners);
    if (outcome?.type === "claimed") {
      const result = this.line.pass(kernel.id, undefined, () => this.host.begin(outcome, listeners));
      return { result: result as Promise<RunResult> };
    }
    if (outcome?.type === "blocked" && (await this.isStuck(outcome.row))) throw busy(outcome.row, kernel);
    const known = outcome?.type === "known" ? outcome.row : await enqueue(this.host.store, newcomer);
    if (known) return { result: this.rejoin(known, newcomer, listeners) };
    this.host.tellQueued(newcomer, listeners);
    return { result: this.waitInQueue({ ...newcomer, isQueued: true }, listeners) };
  }

  private async waitUnstored(newcomer: Newcomer, listeners: Listeners): Promise<RunResult> {
    const { signal } = listeners;
    const result = await this.line.pass(newcomer.kernel.id, signal, () =>
      this.enter(newcomer, listeners, signal),
    );
    return result ?? this.giveUp(newcomer, listeners);
  }

  private async waitInQueue(
    newcomer: Newcomer,
    listeners: Listeners,
    { isTakenOver = false } = {},
  ): Promise<RunResult> {
    const { id } = newcomer.row;
    const { closing } = this.host;
    const over = new AbortController();
    const endWait = (): void => over.abort();
    const signals = [closing, listeners.signal];
    if (signals.some((signal) => signal?.aborted)) endWait();
    for (const signal of signals) signal?.addEventListener("abort", endWait);
    this.places.keep(id, endWait);
    try {
      const enter = (): Promise<RunResult | undefined> => this.enter(newcomer, listeners, over.signal);
      const result = await (isTakenOver ? enter() : this.line.pass(newcomer.kernel.id, over.signal, enter));
      if (result) return result;
      if (closing.aborted && listeners.isBackground && !listeners.signal?.aborted) throw leftInQueue();
      return await this.giveUp(newcomer, listeners);
    } catch (error) {
      if (!isRefusal(error)) throw await this.leavePlace(id, error);
      // Whoever has only the id learns of the refusal from the run's result.
      const result = await this.withdraw(newcomer, listeners, notStarted(error));
      if (result && !isTakenOver) throw error;
      return result ?? this.host.goOn(id, listeners);
    } finally {
      this.places.forget(id);
      for (const signal of signals) signal?.removeEventListener("abort", endWait);
    }
  }

  /** The run stays queued, for any process to take over. Returns the error for its caller. */
  private async leavePlace(id: string, fault: unknown): Promise<unknown> {
    const { db, diskSpace } = this.host.store;
    const release = (): Promise<void> => this.places.release(id);
    // If the store is away, the lease ends by itself.
    await release().catch((error: unknown) => isDiskFull(error) && diskSpace.whenFree(release));
    return isDiskFull(fault) && (await findPlace(db, id)) ? waitsForRoom(fault, id) : fault;
  }

  /** Tries for the kernel until the run has it, and returns its result. `undefined`: the signal aborted first. */
  private async enter(
    newcomer: Newcomer,
    listeners: Listeners,
    signal: AbortSignal | undefined,
  ): Promise<RunResult | undefined> {
    while (!signal?.aborted) {
      const outcome = await this.tryKernel(newcomer, listeners);
      if (outcome.type === "claimed" || outcome.type === "known") this.places.forget(newcomer.row.id);
      if (outcome.type === "claimed") return this.host.begin(outcome, listeners);
      if (outcome.type === "known") return this.rejoin(outcome.row, newcomer, listeners);
      if (signal?.aborted) break;
      if (this.host.closing.aborted) throw closedError();
      if (outcome.type === "held") await this.host.pause(newcomer.kernel.id);
      else await this.clear(outcome.row, newcomer, signal);
    }
    return undefined;
  }

  /** A run is admitted to what those before it have left of a quota. */
  private async tryKernel(newcomer: Newcomer, { onEvent, onStored }: Listeners): Promise<Outcome> {
    const { store, kernels, quotas } = this.host;
    const { row, plan: asked } = newcomer;
    const isTurn = row.kind === "turn";
    const payer = { space: row.space, scope: scopeOf(asked) };
    // Any other child has its parent's agent, and draws on its parent's fuel.
    const hasQuota = row.parent_id === null || isTurn;
    const plan = hasQuota ? { ...asked, limits: await quotas.admit(payer, asked.limits, isTurn) } : asked;
    const isHeard = (onEvent ?? onStored) !== undefined;
    const claim = await claimNew(store, kernels.engine, { ...newcomer, plan }, isHeard);
    return claim.type === "claimed" ? { ...claim, plan } : claim;
  }

  /** A run of its id was started before. */
  private async rejoin(row: RunRow, newcomer: Newcomer, listeners: Listeners): Promise<RunResult> {
    checkSameRequest(row, newcomer.row.request_hash);
    listeners.onStored?.();
    return this.host.goOn(row.id, listeners);
  }

  /** It was cancelled before its turn came. */
  private async giveUp(newcomer: Newcomer, listeners: Listeners): Promise<RunResult> {
    const { row } = newcomer;
    if (row.parent_id !== null && isCutOff(listeners.signal?.reason)) throw listeners.signal?.reason;
    const result = await this.withdraw(newcomer, listeners, cancelled());
    return result ?? this.rejoin(await getRun(this.host.store.db, row.id), newcomer, listeners);
  }

  /** The run still gets a result and a trace, in a kernel of its own. `undefined`: it has begun or ended. */
  private async withdraw(
    newcomer: Newcomer,
    listeners: Listeners,
    failure: Failure,
  ): Promise<RunResult | undefined> {
    const { store, kernels } = this.host;
    const plan = { ...newcomer.plan, fresh: true };
    const claim = await claimWithdrawn(store, kernels.engine, { ...newcomer, plan }, ownKernel());
    if (!claim) return undefined;
    const result = await this.host.begin({ ...claim, plan, failure }, listeners);
    this.places.gone(newcomer.row.id);
    return result;
  }

  /** Lets the unfinished run that is ahead go on, and throws if it is still ahead afterwards. */
  private async clear(
    blocker: RunRow,
    { row, kernel }: Newcomer,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    if (blocker.root_id !== row.root_id) {
      const goingOn = this.host.goOn(blocker.root_id, { isBackground: true });
      await (signal ? untilAborted(goingOn, signal) : goingOn).catch((error: unknown) => {
        if (!signal?.aborted) throw error;
      });
    }
    if (signal?.aborted || hasEnded(await getRun(this.host.store.db, blocker.id))) return;
    throw busy(blocker, kernel);
  }

  private async isStuck({ root_id }: RunRow): Promise<boolean> {
    const { db } = this.host.store;
    if (!(await this.host.canGoOn(await getRun(db, root_id)))) return true;
    return (await settledResult(db, root_id))?.status === "suspended";
  }

  private async newcomerAt({ kernel_id, kernel_name }: Place, row: RunRow): Promise<Newcomer> {
    const { plan } = await withPlan(this.host.store.db, row);
    const kernel = { id: kernel_id, name: kernel_name ?? undefined, fresh: plan.fresh };
    return { row, plan, kernel, mayQueue: true, isQueued: true };
  }
}

function busy(blocker: RunRow, kernel: KernelChoice): AnyrtError {
  const remedy = `Answer what it waits for ("anyrt interrupts ls"), or end it ("anyrt cancel ${blocker.root_id}").`;
  return new AnyrtError(
    "kernel_busy",
    `Run ${blocker.id} is suspended in kernel "${kernel.name ?? kernel.id}". ${remedy}`,
  );
}

function leftInQueue(): AnyrtError {
  return new AnyrtError(
    "closed",
    "The runtime closed. The run keeps its place, and runs when the home is next open.",
  );
}
