import { AnyrtError } from "../../base/errors.ts";
import type { Stopper } from "../../base/lazy-abort.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { bytesHeldBy, type KernelState, replayCostOf } from "../../kernel/state.ts";
import { unmeteredStore } from "../../store/metered.ts";
import { putPacked } from "../../store/packed.ts";
import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { changeUnawaited } from "../../store/unawaited.ts";
import type { HostWork } from "../../work/host-work.ts";
import type { Holding, MemoryBudget } from "../../work/memory-budget.ts";
import type { RunKernel } from "../executing/execution.ts";
import { notRebuilt } from "../results/failures.ts";
import type { SqlJournal } from "../stored/sql-journal.ts";
import { type StoredRun, updateRun } from "../table.ts";
import type { RunState } from "../trace/run-state.ts";
import { leaveParent } from "./forks.ts";
import type { CostedState, History } from "./history.ts";
import { putBootCheckpoint, putCheckpoint, putImage, stageImage } from "./images.ts";
import type { CheckpointWriter } from "./writer.ts";

/** What a live run takes apart from its kernel. */
const RUN_BYTES = 64 * 1024;
/** A kernel that takes less is not worth putting away. */
const MIN_PUT_AWAY_BYTES = 512 * 1024;

export type Write = (tx: Tx) => Promise<unknown>;

export interface KernelParts {
  kernels: Kernels;
  history: History;
  checkpoints: CheckpointWriter;
  store: Store;
  work: HostWork;
}

/**
 * A live run's kernel in a home: its state now and before the run, and when to checkpoint it. Between steps the memory
 * budget may have it put away, and the next step then fetches it as after a crash.
 */
export class StoredKernel implements RunKernel {
  isWaitingForRoom = false;
  private readonly parts: KernelParts;
  private readonly budget: MemoryBudget;
  private readonly run: StoredRun;
  private readonly journal: SqlJournal;
  private readonly stopper: Stopper;
  private readonly holding: Holding;
  /** The run is new, and its kernel is known to be empty without a look at the store. */
  private startsEmpty: boolean;
  private before: CostedState | undefined;
  private current: CostedState | undefined;
  /** The last time in this run that the kernel was an image with no steps since. */
  private imaged: { kernel: CostedState; steps: number } | undefined;

  constructor(
    parts: KernelParts,
    run: StoredRun & { isNew: boolean },
    journal: SqlJournal,
    stopper: Stopper,
  ) {
    this.parts = parts;
    this.budget = parts.work.budget;
    this.run = run;
    this.journal = journal;
    this.stopper = stopper;
    this.holding = { space: run.row.space, bytes: 0 };
    this.startsEmpty = run.isNew && (run.plan.fresh || run.row.ordinal === 1);
  }

  get state(): KernelState {
    return (this.current as CostedState).state;
  }

  /** Waits for the memory, if the kernel has to be fetched. */
  async take(): Promise<void> {
    await this.hold();
    if (this.current) return;
    await this.room(RUN_BYTES);
    await this.fetch();
    this.startsEmpty = false;
    this.parts.history.forget(this.run.row.kernel_id);
    this.count();
  }

  rest(): void {
    const isLarge = this.holding.bytes > MIN_PUT_AWAY_BYTES;
    this.budget.rest(this.holding, isLarge ? { isCheap: false, putAway: () => this.putAway() } : undefined);
  }

  /** Keeps the budget from putting the kernel away. Returns a promise if that has begun already. */
  hold(): Promise<void> | undefined {
    return this.budget.withdraw(this.holding);
  }

  close(): void {
    this.budget.close(this.holding);
  }

  moveTo(state: KernelState, fuel: number): void {
    this.current = { state, rebuildCost: (this.current as CostedState).rebuildCost + replayCostOf(fuel) };
    if (!state.trail) this.imaged = { kernel: this.current, steps: this.journal.state.steps };
    this.count();
  }

  /** What to store as the run is suspended. */
  async checkpointIfDue(): Promise<Write | undefined> {
    const { current } = this;
    const isDue = current && this.parts.history.isWorthStoring(current);
    return isDue ? this.checkpoint(current, this.journal.state) : undefined;
  }

  /** For the transaction of the run's end. A checkpoint from inside the run stays, unless what the run did is undone. */
  async dropUndone(tx: Tx): Promise<void> {
    const { kernel_id, ordinal } = this.run.row;
    if (this.final && !this.isRolledBack) return;
    const ofKernel = tx.deleteFrom("checkpoints").where("kernel_id", "=", kernel_id);
    await changeUnawaited(tx, ofKernel.where("ordinal", "=", ordinal));
  }

  /** Keeps the kernel for its next run. Call it once the end of this one is stored. */
  remember(): void {
    const { history, checkpoints } = this.parts;
    const { final } = this;
    const { row } = this.run;
    this.close();
    history.forget(row.kernel_id);
    if (!final) return;
    const isDue = !this.isRolledBack && history.isWorthStoring(final);
    history.remember(row, isDue ? { ...final, rebuildCost: 0 } : final);
    if (isDue) checkpoints.schedule(row, final.state);
  }

  private get isRolledBack(): boolean {
    return this.journal.state.failure?.rolledBack ?? false;
  }

  /** The kernel as a run that has ended leaves it. `undefined`: it is not kept, or not in memory. */
  private get final(): CostedState | undefined {
    if (this.run.plan.fresh) return undefined;
    return this.isRolledBack ? this.before : this.current;
  }

  /** Finds the kernel as the run's records leave it. If that fails for a run under way, so does the run. */
  private async fetch(): Promise<void> {
    const { history, kernels } = this.parts;
    const { stopper: signal } = this;
    const { row } = this.run;
    const isUnderWay = this.journal.state.steps > 0;
    const room = (bytes: number): Promise<void> => this.room(bytes);
    this.current = isUnderWay ? await history.inside(this.run, room) : undefined;
    if (this.current) return;
    try {
      this.before = this.startsEmpty
        ? { state: kernels.boot, rebuildCost: 0 }
        : await history.before(row, { signal, room });
      this.current = isUnderWay
        ? await history.through(this.before, this.run, { signal, room })
        : this.before;
    } catch (error) {
      if (!(error instanceof AnyrtError && ["diverged", "pruned"].includes(error.code))) throw error;
      if (isUnderWay) this.journal.add({ type: "failure", failure: notRebuilt(error.message) });
      else await this.startEmpty(error.message);
      return;
    }
    const { tag } = this.state.engine;
    if (!Number.isFinite(this.current.rebuildCost)) await this.adopt(isUnderWay);
    else if (row.engine !== tag) await this.journal.commit((tx) => this.setEngine(tx, tag));
  }

  private async room(bytes: number): Promise<void> {
    this.isWaitingForRoom = true;
    await this.budget.enter(this.holding, bytes, this.stopper);
    this.isWaitingForRoom = false;
  }

  private count(): void {
    const [before, now] = [this.before?.state, this.current?.state];
    const states = before?.image === now?.image ? [now] : [before, now];
    const bytes = states.reduce((sum, state) => sum + (state ? bytesHeldBy(state) : 0), RUN_BYTES);
    this.budget.set(this.holding, bytes);
  }

  /** Stores the last image of the kernel, since making a newer one would take memory. The trace leads on from there. */
  private async putAway(): Promise<void> {
    const { imaged } = this;
    await this.journal.flush();
    if (imaged && this.parts.history.isWorthStoring(imaged.kernel)) {
      const runState = await this.parts.history.runStateOf(this.run, imaged.steps);
      await this.journal.commit(await this.checkpoint(imaged.kernel, runState));
    }
    this.before = undefined;
    this.current = undefined;
    this.imaged = undefined;
    this.budget.set(this.holding, 0);
  }

  /**
   * The kernel is a fork, or was rebuilt from the traces of an engine that is not to be had. Store it, because new steps
   * build on it.
   */
  private async adopt(isUnderWay: boolean): Promise<void> {
    const { row } = this.run;
    const { tag } = this.state.engine;
    const rebuilt = this.current as CostedState;
    const checkpoint = await this.checkpoint(rebuilt, isUnderWay ? this.journal.state : undefined);
    // No engine can take all the steps of such a run again exactly.
    const engine = isUnderWay ? `${row.engine}+${tag}` : tag;
    await this.journal.commit(async (tx) => {
      await checkpoint(tx);
      await leaveParent(tx, row.kernel_id);
      await this.setEngine(tx, engine);
    });
    this.current = { state: rebuilt.state, rebuildCost: 0 };
    this.before = isUnderWay ? undefined : this.current;
  }

  private async startEmpty(cause: string): Promise<void> {
    const { row } = this.run;
    const { engine, boot } = this.parts.kernels;
    const loss =
      "The kernel started empty, and its variables are gone: the engine that made it is not in this home.";
    this.journal.add({ type: "note", text: `${loss} It could not be rebuilt. ${cause}` });
    await this.journal.commit(async (tx) => {
      await putBootCheckpoint(tx, engine, row.kernel_id, row.ordinal - 1);
      await leaveParent(tx, row.kernel_id);
      await this.setEngine(tx, engine.tag);
    });
    this.before = { state: boot, rebuildCost: 0 };
    this.current = this.before;
  }

  /** With `inside`, the run's state at that point, the checkpoint is from inside the run. Without, it is from before it. */
  private async checkpoint({ state }: CostedState, inside: RunState | undefined): Promise<Write> {
    const { row } = this.run;
    const bytes = await this.parts.kernels.imageOf(state, { space: row.space, signal: this.stopper });
    const store = unmeteredStore(this.parts.store, this.parts.work.begin(row.space, this.stopper));
    const image = await stageImage(store, this.parts.kernels.engine, state.engine.tag, bytes);
    const packed = inside && (await this.journal.pack(inside));
    return async (tx) => {
      await putImage(tx, image);
      await putCheckpoint(tx, {
        kernel_id: row.kernel_id,
        ordinal: inside ? row.ordinal : row.ordinal - 1,
        image_id: image.id,
        is_boot: 0,
        progress: packed ? await putPacked(tx, row.id, packed) : null,
      });
    };
  }

  private setEngine(tx: Tx, engine: string): Promise<unknown> {
    this.run.row.engine = engine;
    return updateRun(tx, this.run.row.id, { engine });
  }
}
