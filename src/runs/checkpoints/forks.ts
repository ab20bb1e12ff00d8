// A fork costs a few rows. It shares its parent's stored image if there is one of just that moment. Else it is read
// from its parent's history until it has an image of its own: at its first run, or before that history is removed.

import { sql } from "kysely";
import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { unmeteredStore } from "../../store/metered.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { HostWork } from "../../work/host-work.ts";
import { findRun, hasEnded, runAt } from "../table.ts";
import type { History } from "./history.ts";
import { putCheckpoint, putImage, stageImage } from "./images.ts";

/** A kernel after the run with this ordinal. At 0 it is empty. */
export interface Moment {
  kernelId: string;
  ordinal: number;
}

export interface NewKernel {
  id: string;
  space: string;
  name: string;
  agent?: string | null;
}

/** After the run `after`, or else after the last that has ended. `undefined`: there is no such kernel. */
export async function momentOf(db: Db, kernelId: string, after?: string): Promise<Moment | undefined> {
  if (after !== undefined) {
    const run = await findRun(db, after);
    if (run?.kernel_id !== kernelId)
      throw new AnyrtError(
        "unknown_run",
        `${shown(after)} is no cell of this kernel, or its trace is no longer kept.`,
      );
    if (!hasEnded(run))
      throw new AnyrtError("run_unfinished", `Run ${after} has not ended. Fork after an earlier one.`);
    return { kernelId, ordinal: run.ordinal };
  }
  const kernel = await db.selectFrom("kernels").select("runs").where("id", "=", kernelId).executeTakeFirst();
  if (!kernel) return undefined;
  const last = await runAt(db, kernelId, kernel.runs);
  return { kernelId, ordinal: last && !hasEnded(last) ? kernel.runs - 1 : kernel.runs };
}

export async function hasKernel(db: Db, id: string): Promise<boolean> {
  return (await db.selectFrom("kernels").select("id").where("id", "=", id).executeTakeFirst()) !== undefined;
}

/** Returns false, and writes nothing, if retention has removed what the moment is made from. */
export async function putFork(tx: Tx, { kernelId, ordinal }: Moment, kernel: NewKernel): Promise<boolean> {
  const checkpoints = tx.selectFrom("checkpoints").selectAll().where("kernel_id", "=", kernelId);
  const base = await checkpoints
    .where("ordinal", "<=", ordinal)
    .orderBy("ordinal", "desc")
    .limit(1)
    .executeTakeFirst();
  const inherited = base
    ? undefined
    : await tx.selectFrom("forks").selectAll().where("kernel_id", "=", kernelId).executeTakeFirst();
  if (ordinal > 0 && !base && !inherited) return false;

  const { id, space, name, agent = null } = kernel;
  const unleased = { keeper: null, lease_holder: null, lease_epoch: 0, lease_expires_at: 0 };
  // The runs of a fork that has no checkpoint have taken no step.
  const from = { parent_id: inherited?.parent_id ?? kernelId, ordinal: inherited?.ordinal ?? ordinal };
  const created_at = Date.now();
  await tx
    .insertInto("kernels")
    .values({ id, space, name, agent, runs: from.ordinal, used_at: created_at, ...unleased })
    .execute();
  if (ordinal === 0) return true;
  if (base?.ordinal === ordinal && base.progress === null)
    await putCheckpoint(tx, { ...base, kernel_id: id });
  else
    await tx
      .insertInto("forks")
      .values({ kernel_id: id, space, created_at, ...from })
      .execute();
  await sql`insert into file_holders (holder, hash)
    select ${id}, hash from file_holders where holder = ${kernelId}`.execute(tx);
  return true;
}

/** Call it once the kernel has a checkpoint. The runs before that took no step, so it holds for the fork's start too. */
export async function leaveParent(tx: Tx, kernelId: string): Promise<void> {
  const pending = tx.deleteFrom("forks").where("kernel_id", "=", kernelId);
  const fork = await pending.returning("ordinal").executeTakeFirst();
  if (!fork) return;
  const own = tx.selectFrom("checkpoints").selectAll().where("kernel_id", "=", kernelId);
  const first = await own.where("progress", "is", null).orderBy("ordinal").limit(1).executeTakeFirst();
  if (first && first.ordinal > fork.ordinal) await putCheckpoint(tx, { ...first, ordinal: fork.ordinal });
}

interface ForkParts {
  store: Store;
  kernels: Kernels;
  work: HostWork;
  history: History;
}

export class Forks {
  private readonly parts: ForkParts;

  constructor(parts: ForkParts) {
    this.parts = parts;
  }

  /** Returns false if there is no kernel `parentId`. */
  fork(parentId: string, kernel: NewKernel, after?: string): Promise<boolean> {
    return this.parts.store.write(async (tx) => {
      if (await hasKernel(tx, kernel.id))
        throw new AnyrtError(
          "kernel_exists",
          `There is a kernel ${shown(kernel.name)} already. Choose another name.`,
        );
      const moment = await momentOf(tx, parentId, after);
      if (!moment) return false;
      if (await putFork(tx, moment, kernel)) return true;
      throw new AnyrtError(
        "pruned",
        "The traces that lead up to that cell have been removed. Fork after a later one.",
      );
    });
  }

  /** Gives forks images of their own, so that they need their parents no more. */
  async settle({ space, madeBy = Date.now() }: { space?: string; madeBy?: number }): Promise<void> {
    const due = this.parts.store.db.selectFrom("forks").selectAll().where("created_at", "<=", madeBy);
    for (const fork of await (space === undefined ? due : due.where("space", "=", space)).execute())
      await this.settleOne(fork);
  }

  private async settleOne({ kernel_id, space, parent_id, ordinal }: Tables["forks"]): Promise<void> {
    const { history, kernels, work } = this.parts;
    const store = unmeteredStore(this.parts.store, work.begin(space));
    const kernel = await history
      .before({ kernel_id: parent_id, ordinal: ordinal + 1 })
      .catch((error: unknown) => {
        // The fork's next run starts empty, and says why.
        if (!(error instanceof AnyrtError && ["diverged", "pruned"].includes(error.code))) throw error;
      });
    const bytes = kernel && (await kernels.imageOf(kernel.state, { space }));
    const image =
      kernel && bytes && (await stageImage(store, kernels.engine, kernel.state.engine.tag, bytes));
    await store.write(async (tx) => {
      // Its first run may have come between, or it may have been erased.
      const pending = tx.deleteFrom("forks").where((where) => where.and({ kernel_id, parent_id, ordinal }));
      if (!(await pending.returning("kernel_id").executeTakeFirst()) || !image) return;
      await putImage(tx, image);
      await putCheckpoint(tx, { kernel_id, ordinal, image_id: image.id, is_boot: 0, progress: null });
    });
  }
}
