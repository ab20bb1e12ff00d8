// A death is counted against every run that was under way, though one of them caused it. So the runs that have one
// life left go on one at a time, and a healthy one is not failed with the culprit.

import { setTimeout as sleep } from "node:timers/promises";
import { Turnstile } from "../../base/turnstile.ts";
import type { Db } from "../../store/schema.ts";
import type { Execution } from "../executing/execution.ts";
import { unfinishedChildrenOf } from "../table.ts";
import { storedRecordsOf } from "./crashes.ts";

const POLL_MS = 100;
/** A run in one long call keeps the next waiting no longer than this. */
const MAX_TURN_MS = 30_000;

export interface Probationer {
  readonly execution: Pick<Execution, "busyEffects">;
  /** Forgets the deaths so far, which were not this run's doing. */
  acquit(): Promise<void>;
}

export class Probation {
  private readonly db: Db;
  private readonly live: ReadonlyMap<string, Probationer>;
  private readonly line = new Turnstile();

  constructor(db: Db, live: ReadonlyMap<string, Probationer>) {
    this.db = db;
    this.live = live;
  }

  /** Calls `resume` in the run's turn, or as soon as the signal aborts. */
  async serve<Result>(id: string, signal: AbortSignal, resume: () => Promise<Result>): Promise<Result> {
    const served = await this.line.pass("", signal, async () => {
      const records = await storedRecordsOf(this.db, id);
      const over = new AbortController();
      const result = resume();
      // A fault of the store's reaches the caller through the run.
      await Promise.race([result, this.watch(id, records, over.signal)]).catch(() => {});
      over.abort();
      return { result };
    });
    return served ? served.result : resume();
  }

  /** Returns once the run has stored more records, or has been seen to do nothing but wait. */
  private async watch(id: string, records: number, signal: AbortSignal): Promise<void> {
    for (const endsAt = performance.now() + MAX_TURN_MS; performance.now() < endsAt; ) {
      await sleep(POLL_MS, undefined, { signal });
      if ((await storedRecordsOf(this.db, id)) > records) return;
      // Each child answers for itself.
      const children = await unfinishedChildrenOf(this.db, id);
      const running = children.filter(({ status }) => status === "running").length;
      const run = this.live.get(id);
      const busy = run?.execution.busyEffects;
      if (run && busy !== undefined && busy <= running) return run.acquit();
    }
  }
}
