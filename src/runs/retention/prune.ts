// Which runs, kernels and images may go. Each function here takes short steps, and every step leaves the home
// whole: it decides in the transaction that removes, or from what can no longer change.

import { type SqlBool, sql } from "kysely";
import { DAY_MS } from "../../base/local-time.ts";
import { eraseImageIfUnused, releaseBlobs } from "../../store/erase.ts";
import { keyPages } from "../../store/key-pages.ts";
import { isAlive, isHeld } from "../../store/leases.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import {
  deleteRuns,
  firstEndOfKernel,
  type OldRun,
  oldestRunsOf,
  retentionOf,
  runAt,
  withPlan,
} from "../table.ts";

/** A process on another machine cannot be seen to end. Its throwaway kernels count as closed after this long. */
const UNSEEN_KEEPER_MS = 30 * DAY_MS;
const RUNS_PER_READ = 500;
const RUNS_PER_WRITE = 50;
const RECORDS_PER_WRITE = 250;

/** What was removed. */
export interface GcReport {
  runs: number;
  kernels: number;
  images: number;
  files: number;
  /** Of blobs, compressed. */
  bytes: number;
}

export interface Terms {
  /** Trees that ended up to this time are not retained. */
  cutoff: number;
  engineTag: string;
}

export interface Sweep {
  store: Store;
  terms: Terms;
  /** The steps add to it. */
  report: GcReport;
}

/** Yields after each step, with the key after which the work would go on. With nothing to do, it takes none. */
export type Steps = AsyncGenerator<string>;

/** The next part of a kernel's history that can go. */
interface Cut {
  /** The runs up to this go, and the checkpoints before it. */
  ordinal: number;
  runs: OldRun[];
  /** The kernel itself goes with these runs. */
  isLast: boolean;
}

export async function* pruneKernels(sweep: Sweep, start: string): Steps {
  const { store, terms } = sweep;
  for await (const page of keyPages(store.db, "kernels", "id", start)) {
    const firstEnd = firstEndOfKernel(terms.cutoff + 1);
    const due = await store.db
      .selectFrom("kernels")
      .select("id")
      .where(page.has)
      .where(sql`coalesce(${firstEnd}, case when name is null then used_at end)`, "<=", terms.cutoff)
      .orderBy("id")
      .execute();
    let { after } = page;
    for (const { id } of due) {
      for await (const _ of pruneKernel(sweep, id)) yield after;
      after = id;
      yield after;
    }
    if (page.upTo !== undefined) yield page.upTo;
  }
}

/** Cuts a kernel's history at the last image before its first retained run. */
async function* pruneKernel({ store, terms, report }: Sweep, id: string): AsyncGenerator<void> {
  for (let expiredUpTo = 0; ; yield) {
    const page = { after: expiredUpTo, limit: RUNS_PER_READ, cutoff: terms.cutoff };
    const rows = await retentionOf(store.db, id, page);
    const retained = rows.find((row) => row.isRetained);
    expiredUpTo = retained ? retained.ordinal - 1 : (rows.at(-1)?.ordinal ?? expiredUpTo);
    const removeNext = async (tx: Tx): Promise<Pick<GcReport, "runs" | "kernels">> => {
      const cut = await nextCut(tx, id, expiredUpTo, terms);
      return cut ? makeCut(tx, id, cut) : { runs: 0, kernels: 0 };
    };
    // Most kernels that are this old have been cut as far as they can be, and need no write.
    while (await nextCut(store.db, id, expiredUpTo, terms)) {
      const { runs, kernels } = await store.writeUnflushed(removeNext, [`kernel ${id}`]);
      report.runs += runs;
      report.kernels += kernels;
      if (kernels > 0) return;
      yield;
    }
    if (retained || rows.length < RUNS_PER_READ) return;
  }
}

async function nextCut(db: Db, id: string, expiredUpTo: number, terms: Terms): Promise<Cut | undefined> {
  const kernel = await db.selectFrom("kernels").selectAll().where("id", "=", id).executeTakeFirst();
  if (!kernel) return undefined;
  const oldest = await oldestRunsOf(db, id, RUNS_PER_WRITE + 1);
  // The kernel may have been removed and made again since its runs were looked at.
  if (oldest[0] && oldest[0].started_at > terms.cutoff) return undefined;
  const needed = await firstForkOf(db, id);
  const hasExpired = needed === undefined && (oldest.length === 0 || kernel.runs <= expiredUpTo);
  const isDone = hasExpired && !isHeld(kernel) && !(await canBeUsedAgain(db, kernel));
  const upTo = Math.min(expiredUpTo, needed ?? expiredUpTo);
  const ordinal = isDone ? kernel.runs + 1 : await lastImageBefore(db, id, upTo + 1, terms);
  const runs = oldest.filter((run) => run.ordinal <= ordinal).slice(0, RUNS_PER_WRITE);
  const isLast = isDone && runs.length === oldest.length;
  return runs.length > 0 || isLast ? { ordinal, runs, isLast } : undefined;
}

/** The earliest ordinal after which another kernel is still read from this one's history. */
async function firstForkOf(db: Db, id: string): Promise<number | undefined> {
  const forks = db.selectFrom("forks").select("ordinal").where("parent_id", "=", id);
  return (await forks.orderBy("ordinal").limit(1).executeTakeFirst())?.ordinal;
}

/** The checkpoints go first, so that nothing is rebuilt from a history that has begun to lose runs. */
async function makeCut(tx: Tx, id: string, cut: Cut): Promise<Pick<GcReport, "runs" | "kernels">> {
  await tx.deleteFrom("checkpoints").where("kernel_id", "=", id).where("ordinal", "<", cut.ordinal).execute();
  const runs = await removeRuns(tx, cut.runs);
  if (!cut.isLast || runs < cut.runs.length) return { runs, kernels: 0 };
  await tx.deleteFrom("file_holders").where("holder", "=", id).execute();
  await tx.deleteFrom("kernels").where("id", "=", id).execute();
  return { runs, kernels: 1 };
}

/** Returns how many went. If their traces are long, it only shortens those, and none did. */
async function removeRuns(tx: Tx, runs: OldRun[]): Promise<number> {
  if (runs.length === 0) return 0;
  const ids = runs.map(({ id }) => id);
  // In this order: an undo refuses a run that has a log and no records, since that log may be only a part.
  for (const table of [sql.table("records"), sql.table("undo_log")]) {
    const { rows } = await sql`delete from ${table} where (run_id, seq) in (select run_id, seq from ${table}
      where run_id in (${sql.join(ids)}) order by run_id desc, seq desc limit ${RECORDS_PER_WRITE})
      returning seq`.execute(tx);
    if (rows.length === RECORDS_PER_WRITE) return 0;
  }
  await tx.deleteFrom("undone_runs").where("run_id", "in", ids).execute();
  // Only its run's error tells that such a bar has stopped.
  for (const { id, space } of runs.filter(({ status }) => status === "error")) {
    const bar = { space, run_id: id, state: "running" } as const;
    await tx
      .deleteFrom("progress_bars")
      .where((where) => where.and(bar))
      .execute();
  }
  await releaseBlobs(tx, ids);
  await tx.deleteFrom("waits").where("root_id", "in", ids).execute();
  await tx.deleteFrom("token_usage").where("root_id", "in", ids).execute();
  await deleteRuns(tx, ids);
  return ids.length;
}

async function canBeUsedAgain(
  db: Db,
  { id, name, runs, keeper, used_at }: Tables["kernels"],
): Promise<boolean> {
  if (name === null) return keeper !== null && (isAlive(keeper) ?? used_at > Date.now() - UNSEEN_KEEPER_MS);
  const last = await runAt(db, id, runs);
  return !last || !(await withPlan(db, last)).plan.fresh;
}

/** The image of an engine that the home lacks does not count: the traces before it are all that the kernel can be rebuilt from. */
async function lastImageBefore(db: Db, kernelId: string, ordinal: number, terms: Terms): Promise<number> {
  const row = await db
    .selectFrom("checkpoints")
    .innerJoin("images", "images.id", "checkpoints.image_id")
    .select("ordinal")
    .where("kernel_id", "=", kernelId)
    .where("ordinal", "<", ordinal)
    .where("progress", "is", null)
    .where((where) =>
      where("engine", "=", terms.engineTag)
        .or("engine", "in", where.selectFrom("engines").select("tag"))
        .or("is_boot", "=", 1),
    )
    .orderBy("ordinal", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.ordinal ?? 0;
}

export async function* removeUnusedImages({ store, report }: Omit<Sweep, "terms">, start: string): Steps {
  for await (const page of keyPages(store.db, "images", "id", start)) {
    const unused = await store.db
      .selectFrom("images")
      .select("id")
      .where(page.has)
      .where(sql<SqlBool>`not exists (select 1 from checkpoints where image_id = images.id)`)
      .orderBy("id")
      .execute();
    for (const { id } of unused) {
      report.images += await store.writeUnflushed(async (tx) => {
        const gone = await eraseImageIfUnused(tx, id);
        await releaseBlobs(tx, gone);
        return gone.length;
      });
      yield id;
    }
    if (page.upTo !== undefined) yield page.upTo;
  }
}
