// One pass of retention over a home, as short steps. It can stop after any of them, and go on in another process.

import { type SqlBool, sql } from "kysely";
import { MiB } from "../../base/limits.ts";
import { DAY_MS } from "../../base/local-time.ts";
import { clearCounter, readCounter } from "../../store/counters.ts";
import { eraseUnownedBlobs, releaseBlobs, UNMERGED_COUNTER } from "../../store/erase.ts";
import { fileOwner } from "../../store/files.ts";
import { keyPages } from "../../store/key-pages.ts";
import type { Store } from "../../store/store.ts";
import {
  type GcReport,
  pruneKernels,
  removeUnusedImages,
  type Steps,
  type Sweep,
  type Terms,
} from "./prune.ts";

const EVENTS_PER_WRITE = 250;
const BLOBS_PER_WRITE = 100;
const BYTES_PER_WRITE = MiB;

/** In this order, since each may leave work for the later ones. */
const STAGES: Record<string, (sweep: Sweep, after: string) => Steps> = {
  kernels: pruneKernels,
  events: removeOldEvents,
  images: removeUnusedImages,
  files: removeUnheldFiles,
  index: mergeIndex,
  blobs: removeLooseBlobs,
};

export interface Position {
  stage: string;
  after: string;
}

export function newSweep(store: Store, terms: Terms): Sweep {
  return { store, terms, report: emptyReport() };
}

export function emptyReport(): GcReport {
  return { runs: 0, kernels: 0, images: 0, files: 0, bytes: 0 };
}

/** Yields after each step. In a small home with nothing to remove, it takes none and writes nothing. */
export async function* passOver(sweep: Sweep, from?: Position): AsyncGenerator<Position> {
  const stages = Object.entries(STAGES);
  const first = stages.findIndex(([stage]) => stage === from?.stage);
  let last = from;
  for (const [stage, stepsOf] of stages.slice(Math.max(0, first))) {
    for await (const after of stepsOf(sweep, stage === from?.stage ? from.after : "")) {
      last = { stage, after };
      yield last;
    }
  }
  while (last && (await sweep.store.compact(BYTES_PER_WRITE))) yield { stage: "blobs", after: "" };
}

/** A whole pass at once. It is safe while the home is in use. */
export async function collectGarbage(store: Store, days: number, engineTag: string): Promise<GcReport> {
  const sweep = newSweep(store, { cutoff: Math.floor(Date.now() - days * DAY_MS), engineTag });
  for await (const _ of passOver(sweep, { stage: "kernels", after: "" }));
  return sweep.report;
}

/** The log is in the order of time, so only its start is read. */
async function* removeOldEvents({ store, terms }: Sweep): Steps {
  const first = store.db
    .selectFrom("events")
    .select(["seq", "created_at"])
    .orderBy("seq")
    .limit(EVENTS_PER_WRITE);
  for (;;) {
    const old = (await first.execute()).filter((row) => row.created_at <= terms.cutoff).map(({ seq }) => seq);
    if (old.length === 0) return;
    await store.writeUnflushed((tx) => tx.deleteFrom("events").where("seq", "in", old).execute(), []);
    yield "";
  }
}

/** Whoever stored a file has a day at the least to give it to a kernel, a chat or an object. */
async function* removeUnheldFiles({ store, terms, report }: Sweep, start: string): Steps {
  const isUnheld = sql<SqlBool>`stored_at < ${Math.min(terms.cutoff, Date.now() - DAY_MS)}
    and not exists (select 1 from file_holders where file_holders.hash = files.hash)`;
  for await (const page of keyPages(store.db, "files", "hash", start)) {
    const unheld = store.db.selectFrom("files").select("hash").where(page.has).where(isUnheld);
    for (const { hash } of await unheld.orderBy("hash").execute()) {
      report.files += await store.writeUnflushed(async (tx) => {
        const removal = tx.deleteFrom("files").where("hash", "=", hash).where(isUnheld);
        if (!(await removal.returning("hash").executeTakeFirst())) return 0;
        await tx.deleteFrom("file_readers").where("hash", "=", hash).execute();
        await releaseBlobs(tx, [fileOwner(hash)]);
        return 1;
      });
      yield hash;
    }
    if (page.upTo !== undefined) yield page.upTo;
  }
}

/** Drops the hashes of deleted chats' words. It writes the index of the whole home anew, so once in a pass is enough. */
async function* mergeIndex({ store }: Sweep, start: string): Steps {
  const { tidying } = store.matcher;
  const due = start === "" ? await readCounter(store.db, UNMERGED_COUNTER) : Number(start);
  if (due === 0) return;
  const mergeSome = async (): Promise<boolean> =>
    tidying !== undefined && store.writeUnflushed(tidying.step, []);
  if (tidying && start === "") {
    // A merge that is under way may have copied them already.
    while (await mergeSome()) yield "";
    await store.writeUnflushed(tidying.startOver, []);
  }
  while (await mergeSome()) yield String(due);
  await store.writeUnflushed((tx) => clearCounter(tx, UNMERGED_COUNTER, due), []);
  yield "0";
}

export async function* removeLooseBlobs({ store, report }: Omit<Sweep, "terms">): Steps {
  const next = store.db
    .selectFrom("loose_blobs")
    .select("hash")
    .select(sql<number | null>`(select length(data) from blobs where hash = loose_blobs.hash)`.as("bytes"))
    .limit(BLOBS_PER_WRITE);
  for (;;) {
    const hashes: string[] = [];
    let total = 0;
    for (const { hash, bytes } of await next.execute()) {
      if (total < BYTES_PER_WRITE) hashes.push(hash);
      total += bytes ?? 0;
    }
    if (hashes.length === 0) return;
    report.bytes += await store.writeUnflushed(async (tx) => {
      await tx.deleteFrom("loose_blobs").where("hash", "in", hashes).execute();
      return eraseUnownedBlobs(tx, hashes);
    });
    yield "";
  }
}
