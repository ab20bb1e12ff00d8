// Applies retention in the background. The home has the position of the pass, so that short-lived processes add up to
// whole passes. Two that sweep at once only repeat each other's reads.

import { setTimeout as sleep } from "node:timers/promises";
import { isCutOff, messageOf } from "../../base/errors.ts";
import { DAY_MS } from "../../base/local-time.ts";
import type { Tables } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Forks } from "../checkpoints/forks.ts";
import { daysKept, isSwept, type Retention, rememberRetention } from "./days.ts";
import { removeLeftovers } from "./leftovers.ts";
import { newSweep, type Position, passOver } from "./sweep.ts";

const FIRST_LOOK_MS = 2000;
const LOOK_MS = 60_000;
/** Between passes, or a tenth of the retention if that is less. */
const MAX_REST_MS = 6 * 3_600_000;
/** A pass that has not moved for this long has no process. */
const ABANDONED_MS = 1000;
const SLICE = { workMs: 20, pauseMs: 40 };
const CLOSING_SLICE_MS = 100;
/** However short the retention, a client of this process has this long to fetch a result or repeat a request. */
const GRACE_MS = 600_000;

export class Sweeper {
  private readonly store: Store;
  private readonly retention: Retention;
  private readonly engineTag: string;
  private readonly forks: Forks;
  private readonly openedAt = Date.now();
  private readonly closing = new AbortController();
  private readonly looking: Promise<void>;
  private hasLooked = false;

  constructor(store: Store, retention: Retention, engineTag: string, forks: Forks) {
    this.store = store;
    this.retention = retention;
    this.engineTag = engineTag;
    this.forks = forks;
    this.looking = this.keepLooking();
  }

  /** A process that ends before its first look, as a command does, takes one slice now if one is due. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.looking;
    if (!this.hasLooked) await this.look({ sliceMs: CLOSING_SLICE_MS, isForced: false });
  }

  private async keepLooking(): Promise<void> {
    for (let waitMs = FIRST_LOOK_MS; await this.pause(waitMs); waitMs = LOOK_MS) {
      await this.look({ sliceMs: SLICE.workMs, isForced: !this.hasLooked });
      await removeLeftovers(this.store, this.closing.signal).catch((error: unknown) => {
        if (!isCutOff(error) && !this.closing.signal.aborted)
          process.emitWarning(messageOf(error), "AnyrtWarning");
      });
    }
  }

  /** Returns whether to go on. */
  private pause(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.closing.signal, ref: false }).catch(() => false);
  }

  private async look({ sliceMs, isForced }: { sliceMs: number; isForced: boolean }): Promise<void> {
    const { db } = this.store;
    const isFirst = !this.hasLooked;
    this.hasLooked = true;
    try {
      if (!(await isSwept(db, this.retention))) return;
      if (isFirst) await rememberRetention(this.store, this.retention);
      const retentionMs = (await daysKept(db, this.retention)) * DAY_MS;
      const last = await db.selectFrom("sweeps").selectAll().executeTakeFirst();
      if (last && !isForced && !isDueAfter(last, retentionMs)) return;
      const from = last?.stage ? { stage: last.stage, after: last.after_key } : undefined;
      await this.pass(from, retentionMs, sliceMs);
    } catch (error) {
      if (!isCutOff(error))
        process.emitWarning(`Old runs could not be removed: ${messageOf(error)}`, "AnyrtWarning");
    }
  }

  private async pass(from: Position | undefined, retentionMs: number, sliceMs: number): Promise<void> {
    const now = Date.now();
    const cutoff = Math.floor(Math.min(now - retentionMs, Math.max(this.openedAt, now - GRACE_MS)));
    // That may take long, and a command that is closing has only a slice.
    if (!this.closing.signal.aborted) await this.forks.settle({ madeBy: cutoff });
    let [position, sliceEnd] = [from, performance.now() + sliceMs];
    for await (position of passOver(newSweep(this.store, { cutoff, engineTag: this.engineTag }), from)) {
      if (performance.now() < sliceEnd) continue;
      await this.save(position);
      if (!(await this.pause(SLICE.pauseMs))) return;
      sliceEnd = performance.now() + sliceMs;
    }
    if (position) await this.save(undefined);
  }

  private async save(position: Position | undefined): Promise<void> {
    const row = { stage: position?.stage ?? null, after_key: position?.after ?? "", swept_at: Date.now() };
    await this.store.writeUnflushed(
      (tx) =>
        tx
          .insertInto("sweeps")
          .values({ id: 1, ...row })
          .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
          .execute(),
      [],
    );
  }
}

function isDueAfter({ stage, swept_at }: Tables["sweeps"], retentionMs: number): boolean {
  const restMs = Math.min(stage ? ABANDONED_MS : MAX_REST_MS, retentionMs / 10);
  // A clock that was set back must not put the next pass off.
  return Math.abs(Date.now() - swept_at) >= restMs;
}
