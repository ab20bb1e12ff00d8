import { AnyrtError } from "../../base/errors.ts";
import { replayCostOf } from "../../kernel/jobs.ts";
import { bytesHeldBy, type KernelState, type Kernels } from "../../kernel/kernels.ts";
import { unmeteredStore } from "../../store/metered.ts";
import { putPacked } from "../../store/packed.ts";
import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { HostWork } from "../../work/host-work.ts";
import type { Holding, MemoryBudget } from "../../work/memory-budget.ts";
import type { History, Standing } from "../checkpoints/history.ts";
import { putBootCheckpoint, putCheckpoint, putImage, stageImage } from "../checkpoints/images.ts";
import type { Keeper } from "../checkpoints/writer.ts";
import { notRebuilt } from "../results/failures.ts";
import type { StoredRun } from "../table.ts";
import type { Journal } from "../trace/journal.ts";
import type { Progress } from "./run-state.ts";

/** What a live run takes apart from its kernel. */
const RUN_BYTES = 64 * 1024;
/** A kernel that takes less is not worth putting away. */
const MIN_PUT_AWAY_BYTES = 512 * 1024;

type Write = (tx: Tx) => Promise<unknown>;

interface SeatParts {
  kernels: Kernels;
  history: History;
  store: Store;
  work: HostWork;
}

/**
 * A live run's hold on its kernel: how the kernel stands, how it stood before, and when to store it. Between steps the
 * memory budget may have it put away, and the next step then fetches it as after a crash.
 */
export class Seat {
  isWaitingForRoom = false;
  private readonly kernels: Kernels;
  private readonly history: History;
  private readonly store: Store;
  private readonly budget: MemoryBudget;
  private readonly run: StoredRun;
  private readonly journal: Journal;
  private readonly signal: AbortSignal;
  private readonly holding: Holding;
  private before: Standing | undefined;
  private standing: Standing | undefined;
  /** The last time in this run that the kernel was an image with no steps since. */
  private imaged: { standing: Standing; steps: number } | undefined;

  constructor(
    { kernels, history, store, work }: SeatParts,
    run: StoredRun,
    journal: Journal,
    signal: AbortSignal,
  ) {
    this.kernels = kernels;
    this.history = history;
    this.store = unmeteredStore(store, work.begin(run.row.space, signal));
    this.budget = work.budget;
    this.run = run;
    this.journal = journal;
    this.signal = signal;
    this.holding = { space: run.row.space, bytes: 0 };
  }

  get state(): KernelState {
    return (this.standing as Standing).state;
  }

  /** Gets the kernel for a step, and waits for the memory if it has to be fetched. */
  async take(isNew: boolean): Promise<void> {
    await this.hold();
    if (this.standing) return;
    await this.room(RUN_BYTES);
    await this.fetch(isNew);
    this.history.forget(this.run.row.kernel_id);
    this.count();
  }

  /** From now until `take` or `hold`, the kernel may be put away. */
  rest(): void {
    const isLarge = this.holding.bytes > MIN_PUT_AWAY_BYTES;
    this.budget.rest(this.holding, isLarge ? { isCheap: false, putAway: () => this.putAway() } : undefined);
  }

  /** Leaves the kernel where it is, in memory or in the store, once it is not on its way there. */
  hold(): Promise<void> | undefined {
    return this.budget.withdraw(this.holding);
  }

  close(): void {
    this.budget.close(this.holding);
  }

  /** Call it once the step is recorded. */
  moveTo(state: KernelState, fuel: number): void {
    this.standing = { state, debt: (this.standing as Standing).debt + replayCostOf(fuel) };
    if (!state.trail) this.imaged = { standing: this.standing, steps: this.journal.progress.steps };
    this.count();
  }

  /** What to store as the run is parked. */
  async park(): Promise<Write | undefined> {
    const { standing } = this;
    const isKept = standing && this.history.isWorthStoring(standing);
    return isKept ? this.checkpoint(standing, this.journal.progress) : undefined;
  }

  /** What to store as the run ends, and how to remember the kernel once that is stored. */
  leave(rolledBack: boolean, keeper: Keeper): { write?: Write; remember(): void } {
    const { row, plan } = this.run;
    const standing = plan.fresh ? undefined : rolledBack ? this.before : this.standing;
    // An image from inside the run stays, unless what the run did is undone.
    let write: Write | undefined;
    if (rolledBack || !standing) {
      write = (tx) =>
        tx
          .deleteFrom("checkpoints")
          .where("kernel_id", "=", row.kernel_id)
          .where("ordinal", "=", row.ordinal)
          .execute();
    }
    const remember = (): void => {
      this.close();
      this.history.forget(row.kernel_id);
      if (!standing) return;
      const isKept = !rolledBack && this.history.isWorthStoring(standing);
      this.history.remember(row, isKept ? { ...standing, debt: 0 } : standing);
      if (isKept) keeper.keep(row, standing.state);
    };
    return { write, remember };
  }

  /** Finds the kernel as the run's records leave it. If that fails for a run under way, so does the run. */
  private async fetch(isNew: boolean): Promise<void> {
    const { history, signal } = this;
    const { row, plan } = this.run;
    const isUnderWay = this.journal.progress.steps > 0;
    const room = (bytes: number): Promise<void> => this.room(bytes);
    this.standing = isUnderWay ? await history.inside(this.run, room) : undefined;
    if (this.standing) return;
    try {
      const isEmpty = isNew && (plan.fresh || row.ordinal === 1);
      this.before = isEmpty
        ? { state: this.kernels.boot, debt: 0 }
        : await history.before(row, { signal, room });
      this.standing = isUnderWay
        ? await history.through(this.before, this.run, { signal, room })
        : this.before;
    } catch (error) {
      if (!(error instanceof AnyrtError && ["diverged", "pruned"].includes(error.code))) throw error;
      if (isUnderWay) this.journal.add({ type: "failure", failure: notRebuilt(error.message) });
      else await this.startEmpty(error.message);
      return;
    }
    const { tag } = this.state.engine;
    if (!Number.isFinite(this.standing.debt)) await this.adopt(isUnderWay);
    else if (row.engine !== tag) await this.commit((tx) => this.setEngine(tx, tag));
  }

  private async room(bytes: number): Promise<void> {
    this.isWaitingForRoom = true;
    await this.budget.enter(this.holding, bytes, this.signal);
    this.isWaitingForRoom = false;
  }

  private count(): void {
    const [before, now] = [this.before?.state, this.standing?.state];
    const states = before?.image === now?.image ? [now] : [before, now];
    const bytes = states.reduce((sum, state) => sum + (state ? bytesHeldBy(state) : 0), RUN_BYTES);
    this.budget.set(this.holding, bytes);
  }

  /** It stores the image that it has, since making a newer one would take memory. The trace leads on from there. */
  private async putAway(): Promise<void> {
    const { imaged } = this;
    await this.journal.flush();
    if (imaged && this.history.isWorthStoring(imaged.standing)) {
      const progress = await this.history.progressOf(this.run, imaged.steps);
      await this.commit(await this.checkpoint(imaged.standing, progress));
    }
    this.before = undefined;
    this.standing = undefined;
    this.imaged = undefined;
    this.budget.set(this.holding, 0);
  }

  /** The kernel was rebuilt from the traces of an engine that is not to be had. Store it, because new steps build on it. */
  private async adopt(isUnderWay: boolean): Promise<void> {
    const { row } = this.run;
    const { tag } = this.state.engine;
    const standing = this.standing as Standing;
    const checkpoint = await this.checkpoint(standing, isUnderWay ? this.journal.progress : undefined);
    // No engine can take all the steps of such a run again exactly.
    const engine = isUnderWay ? `${row.engine}+${tag}` : tag;
    await this.commit(async (tx) => {
      await checkpoint(tx);
      await this.setEngine(tx, engine);
    });
    this.standing = { state: standing.state, debt: 0 };
    this.before = isUnderWay ? undefined : this.standing;
  }

  private async startEmpty(cause: string): Promise<void> {
    const { row } = this.run;
    const { engine, boot } = this.kernels;
    const loss =
      "The kernel started empty, and its variables are gone: the engine that made it is not in this home.";
    this.journal.add({ type: "note", text: `${loss} It could not be rebuilt. ${cause}` });
    await this.commit(async (tx) => {
      await putBootCheckpoint(tx, engine, row.kernel_id, row.ordinal - 1);
      await this.setEngine(tx, engine.tag);
    });
    this.before = { state: boot, debt: 0 };
    this.standing = this.before;
  }

  /** With `inside`, which is the run's progress at that state, it is from inside the run, and else from before it. */
  private async checkpoint({ state }: Standing, inside: Progress | undefined): Promise<Write> {
    const { row } = this.run;
    const bytes = await this.kernels.imageOf(state, { space: row.space, signal: this.signal });
    const image = await stageImage(this.store, state.engine.tag, bytes);
    const progress = inside && (await this.journal.pack(inside));
    return async (tx) => {
      await putImage(tx, image);
      await putCheckpoint(tx, {
        kernel_id: row.kernel_id,
        ordinal: inside ? row.ordinal : row.ordinal - 1,
        image_id: image.id,
        is_boot: 0,
        progress: progress ? await putPacked(tx, row.id, progress) : null,
      });
    };
  }

  private setEngine(tx: Tx, engine: string): Promise<unknown> {
    this.run.row.engine = engine;
    return tx.updateTable("runs").set({ engine }).where("id", "=", this.run.row.id).execute();
  }

  private commit(write: Write): Promise<void> {
    return this.journal.commit(async (tx) => {
      await write(tx);
      return [];
    });
  }
}
