import { LRUCache } from "lru-cache";
import { isCutOff, messageOf } from "../../base/errors.ts";
import { type DiskSpace, isDiskFull } from "../../store/disk-space.ts";
import { isHeld } from "../../store/leases.ts";
import type { Db } from "../../store/schema.ts";
import type { Cluster, Store } from "../../store/store.ts";
import { getRun, type RunRow, runningRoots, withPlan } from "../table.ts";
import { readyRoots } from "../waiting/waits.ts";
import { canBeJob, JOBS_TOPIC, queueRuns } from "./jobs.ts";
import { abandonedRuns } from "./queue.ts";

const POLL_MS = 1000;
/** Few at a time, so that processes with room share a burst. */
const JOBS_PER_TAKE = 4;
/** A run that is still due after this long is queued again, in case its job was lost. */
const REQUEUE_MS = 5000;
/** For how long a run is left to other processes, after it could not go on in this one. */
const PASS_OVER_MS = 60_000;

export interface Resumable {
  readonly isClosing: boolean;
  canResume(row: RunRow): Promise<boolean>;
  take(runId: string): Promise<unknown>;
}

/** The trees that could go on now: their process died, an interrupt was answered, or a time has come. */
export async function dueRoots(db: Db, among?: string[]): Promise<string[]> {
  const running = await runningRoots(db, among);
  const held = new Set(running.filter(isHeld).map(({ id }) => id));
  const roots = new Set([
    ...running.map(({ id }) => id),
    ...(await readyRoots(db)),
    ...(await abandonedRuns(db)),
  ]);
  return [...roots].filter((id) => !held.has(id) && (among?.includes(id) ?? true));
}

/**
 * Resumes due runs in the background. Where machines share the store, it queues them, and takes from the
 * queue while it has room. It does not keep the process alive while nothing runs.
 */
export class Scheduler {
  private readonly db: Db;
  private readonly cluster: Cluster | undefined;
  private readonly diskSpace: DiskSpace;
  private readonly runs: Resumable;
  private readonly atOnce: number;
  private readonly active = new Set<string>();
  private readonly passedOver = new LRUCache<string, true>({ max: 10_000, ttl: PASS_OVER_MS });
  private readonly queuedAt = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;
  private polling: Promise<void>;
  private taking: Promise<void> | undefined;
  private mayHaveJobs = false;
  private isClosed = false;

  constructor({ db, cluster, diskSpace }: Store, runs: Resumable, atOnce: number) {
    this.db = db;
    this.cluster = cluster;
    this.diskSpace = diskSpace;
    this.runs = runs;
    this.atOnce = atOnce;
    cluster?.listen(JOBS_TOPIC, () => this.lookForJobs());
    this.polling = this.poll();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await Promise.all([this.polling, this.taking]);
  }

  private get room(): number {
    return this.isClosed || this.runs.isClosing ? 0 : this.atOnce - this.active.size;
  }

  private async poll(): Promise<void> {
    await this.startDue().catch((error: unknown) => this.warn("Looking for due runs failed", error));
    if (this.isClosed) return;
    this.lookForJobs();
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.polling = this.poll();
    }, POLL_MS).unref();
  }

  private async startDue(): Promise<void> {
    if (!(await this.diskSpace.isFree())) return;
    const due = new Set(await dueRoots(this.db));
    for (const [id, at] of this.queuedAt) {
      if (!due.has(id) || performance.now() - at > REQUEUE_MS) this.queuedAt.delete(id);
    }
    const jobs: string[] = [];
    for (const id of due) {
      if (this.room <= 0) break;
      if (this.active.has(id) || this.passedOver.has(id) || this.queuedAt.has(id)) continue;
      const row = await getRun(this.db, id);
      if (this.cluster && canBeJob((await withPlan(this.db, row)).plan)) jobs.push(id);
      else if (!(await this.runs.canResume(row))) this.passedOver.set(id, true);
      else if (this.room > 0) void this.resume(id);
    }
    if (!this.cluster || jobs.length === 0) return;
    await queueRuns(this.cluster, jobs);
    for (const id of jobs) this.queuedAt.set(id, performance.now());
  }

  private lookForJobs(): void {
    this.mayHaveJobs = true;
    if (!this.cluster || this.taking || this.room <= 0) return;
    this.taking = this.takeJobs(this.cluster)
      .catch((error: unknown) => this.warn("Taking jobs failed", error))
      .then(() => {
        this.taking = undefined;
        if (this.mayHaveJobs) this.lookForJobs();
      });
  }

  private async takeJobs(cluster: Cluster): Promise<void> {
    this.mayHaveJobs = false;
    const most = Math.min(this.room, JOBS_PER_TAKE);
    const ids = await cluster.takeJobs(most);
    if (ids.length === 0) return;
    // A job is only a hint: its run may have ended since, or have a process.
    const due = await dueRoots(this.db, ids);
    for (const id of ids) {
      if (due.includes(id) && !this.active.has(id) && this.room > 0) void this.resume(id);
    }
    this.mayHaveJobs ||= ids.length === most;
  }

  private async resume(id: string): Promise<void> {
    this.active.add(id);
    try {
      await this.runs.take(id);
    } catch (error) {
      // A run that needs more room than there is would repeat its reads, a model's among them, every second.
      if (!isCutOff(error) || isDiskFull(error)) this.passedOver.set(id, true);
      this.warn(`Run ${id} could not go on`, error);
    }
    this.active.delete(id);
    // More may be due than were started.
    if (this.active.size === Math.floor(this.atOnce / 2)) this.timer?.refresh();
    if (this.mayHaveJobs) this.lookForJobs();
  }

  private warn(what: string, error: unknown): void {
    if (!this.isClosed) process.emitWarning(`${what}: ${messageOf(error)}`, "AnyrtWarning");
  }
}
