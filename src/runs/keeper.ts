// Stores a kernel's image a moment after its run has ended, so that no caller waits for that. The traces
// lead to the same state, so a crash in between only makes the kernel slower to open.

import { messageOf } from "../base/errors.ts";
import type { KernelState, Kernels } from "../kernel/kernels.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { prepareImage, putCheckpoint, putImage } from "./images.ts";
import { findRun, type RunRow } from "./stored-run.ts";

const DELAY_MS = 250;
/** Each holds an image in memory, so past this many, runs do wait. */
const MAX_PENDING = 8;
const RELEASES_PER_WRITE = 500;

export class Keeper {
  private readonly store: Store;
  private readonly kernels: Kernels;
  /** By kernel. A later state takes the place of an earlier one. */
  private readonly pending = new Map<string, { row: RunRow; state: KernelState }>();
  private dropped: string[] = [];
  private timer: NodeJS.Timeout | undefined;
  private flushing: Promise<void> = Promise.resolve();

  constructor(store: Store, kernels: Kernels) {
    this.store = store;
    this.kernels = kernels;
  }

  /** `state` is the kernel after the run of `row`, whose end is stored. */
  async keep(row: RunRow, state: KernelState): Promise<void> {
    this.pending.set(row.kernel_id, { row, state });
    this.flushLater();
    if (this.pending.size > MAX_PENDING) await this.flush();
  }

  /** Nothing will open this kernel again, so retention may remove it. */
  drop(kernelId: string): void {
    this.pending.delete(kernelId);
    this.dropped.push(kernelId);
    this.flushLater();
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.flushing = this.flushing.then(async () => {
      for (const kernelId of [...this.pending.keys()]) {
        await this.save(kernelId).catch(warn);
      }
      await this.release().catch(warn);
    });
    return this.flushing;
  }

  private flushLater(): void {
    this.timer ??= setTimeout(() => this.flush(), DELAY_MS).unref();
  }

  private async release(): Promise<void> {
    while (this.dropped.length > 0) {
      const ids = this.dropped.splice(0, RELEASES_PER_WRITE);
      const work = (tx: Tx): Promise<unknown> =>
        tx.updateTable("kernels").set({ keeper: null }).where("id", "in", ids).execute();
      await this.store.writeUnflushed(work, []);
    }
  }

  private async save(kernelId: string): Promise<void> {
    const { row, state } = this.pending.get(kernelId) ?? {};
    if (!row || !state) return;
    this.pending.delete(kernelId);
    const image = await prepareImage(state.engine.tag, await this.kernels.imageOf(state));
    const place = { kernel_id: kernelId, ordinal: row.ordinal };
    await this.store.writeUnflushed(
      async (tx) => {
        const query = tx.selectFrom("checkpoints").select("progress");
        const there = await query.where((where) => where.and(place)).executeTakeFirst();
        // Meanwhile the run may have been removed, or another engine may have stored what it builds on.
        if (there?.progress === null || !(await findRun(tx, row.id))) return;
        await putImage(tx, image);
        await putCheckpoint(tx, { ...place, image_id: image.id, is_boot: 0, progress: null });
      },
      [`kernel ${kernelId}`],
    );
  }
}

function warn(error: unknown): void {
  process.emitWarning(`The latest state of a kernel was not stored: ${messageOf(error)}`, "AnyrtWarning");
}
