import { AnyrtError } from "../base/errors.ts";
import { replayCostOf } from "../kernel/jobs.ts";
import type { KernelState, Kernels } from "../kernel/kernels.ts";
import { pack, putPacked } from "../store/packed.ts";
import type { Tx } from "../store/schema.ts";
import { notRebuilt } from "./failures.ts";
import type { History, Standing } from "./history.ts";
import { prepareImage, putBootCheckpoint, putCheckpoint, putImage } from "./images.ts";
import type { Journal } from "./journal.ts";
import type { Keeper } from "./keeper.ts";
import type { StoredRun } from "./stored-run.ts";

type Write = (tx: Tx) => Promise<unknown>;

/** A live run's hold on its kernel: how the kernel stands, how it stood before, and when to store it. */
export class Seat {
  private readonly kernels: Kernels;
  private readonly history: History;
  private readonly run: StoredRun;
  private readonly journal: Journal;
  private before: Standing | undefined;
  private standing: Standing | undefined;

  constructor(
    kernels: Kernels,
    history: History,
    run: StoredRun,
    journal: Journal,
    parked: Standing | undefined,
  ) {
    this.kernels = kernels;
    this.history = history;
    this.run = run;
    this.journal = journal;
    this.standing = parked;
  }

  get state(): KernelState {
    return (this.standing as Standing).state;
  }

  /** Finds the kernel as the run's records leave it. If that fails for a run under way, so does the run. */
  async take(isNew: boolean, signal: AbortSignal): Promise<void> {
    if (this.standing) return;
    const { row, plan } = this.run;
    const isUnderWay = this.journal.progress.steps > 0;
    try {
      const isEmpty = isNew && (plan.fresh || row.ordinal === 1);
      this.before = isEmpty ? { state: this.kernels.boot, debt: 0 } : await this.history.before(row, signal);
      this.standing = isUnderWay ? await this.history.through(this.before, this.run, signal) : this.before;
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

  moveTo(state: KernelState, fuel: number): void {
    this.standing = { state, debt: (this.standing as Standing).debt + replayCostOf(fuel) };
  }

  /** What to store as the run is parked. */
  async park(): Promise<Write | undefined> {
    this.history.forget(this.run.row.kernel_id);
    const standing = this.standing as Standing;
    return this.history.isWorthStoring(standing) ? this.checkpoint(standing, "inside") : undefined;
  }

  /** What to store as the run ends, and how to remember the kernel once that is stored. */
  leave(rolledBack: boolean, keeper: Keeper): { write?: Write; remember(): Promise<void> } {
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
    const remember = async (): Promise<void> => {
      if (!standing) return this.history.forget(row.kernel_id);
      const isKept = !rolledBack && this.history.isWorthStoring(standing);
      this.history.remember(row, isKept ? { ...standing, debt: 0 } : standing);
      if (isKept) await keeper.keep(row, standing.state);
    };
    return { write, remember };
  }

  /** The kernel was rebuilt from the traces of an engine that is not to be had. Store it, because new steps build on it. */
  private async adopt(isUnderWay: boolean): Promise<void> {
    const { row } = this.run;
    const { tag } = this.state.engine;
    const standing = this.standing as Standing;
    const checkpoint = await this.checkpoint(standing, isUnderWay ? "inside" : "before");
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

  private async checkpoint({ state }: Standing, when: "before" | "inside"): Promise<Write> {
    const { row } = this.run;
    const image = await prepareImage(state.engine.tag, await this.kernels.imageOf(state));
    const progress = when === "inside" ? await pack(this.journal.progress) : undefined;
    return async (tx) => {
      await putImage(tx, image);
      await putCheckpoint(tx, {
        kernel_id: row.kernel_id,
        ordinal: when === "before" ? row.ordinal - 1 : row.ordinal,
        image_id: image.id,
        is_boot: 0,
        progress: progress ? await putPacked(tx, row.id, progress) : null,
      });
    };
  }

  private setEngine(tx: Tx, engine: string): Promise<unknown> {
    return tx.updateTable("runs").set({ engine }).where("id", "=", this.run.row.id).execute();
  }

  private commit(write: Write): Promise<void> {
    return this.journal.commit(async (tx) => {
      await write(tx);
      return [];
    });
  }
}
