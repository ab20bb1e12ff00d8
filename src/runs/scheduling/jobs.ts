// On a store that machines share, a run in the background is a job for whichever process has room.

import { setTimeout as sleep } from "node:timers/promises";
import { AnyrtError } from "../../base/errors.ts";
import { fence, type Lease } from "../../store/leases.ts";
import type { Db } from "../../store/schema.ts";
import type { Cluster, Store } from "../../store/store.ts";
import type { RunResult } from "../results/result.ts";
import { settledResult } from "../stored/results.ts";
import { getRun, type RunRow, withPlan } from "../table.ts";
import type { Plan } from "../trace/records.ts";
import { readyRoots } from "../waiting/waits.ts";

/** In case an announcement is lost. */
const POLL_MS = 2000;
/** Between tries for a kernel. Where its release is announced, the tries are only a fallback. */
const KERNEL_POLL_MS = { alone: 20, inCluster: 500 };

export const JOBS_TOPIC = "jobs";

/** The topic that is announced whenever a run lets go of this kernel. */
export function topicOf(kernelId: string): string {
  return `kernel ${kernelId}`;
}

/** Whether a process with these tools has any of those that the run began with. With none, the run's calls would fail. */
export function hasToolsFor(plan: Plan, tools: string[]): boolean {
  return canBeJob(plan) || plan.tools.split("\n").some((name) => tools.includes(name));
}

/** A run with the host's tools needs a process that has them, so it is not queued for any that comes. */
export function canBeJob(plan: Plan): boolean {
  return plan.tools === "";
}

/** A cell in a kernel that lasts stays in the process that got it, where that kernel may be in memory. */
export function isWorthAJob(plan: Plan): boolean {
  return plan.fresh && canBeJob(plan);
}

export async function queueRuns(cluster: Cluster, ids: string[]): Promise<void> {
  await cluster.addJobs(ids);
  cluster.announce(JOBS_TOPIC);
}

/** Lets go of a run that was just stored. If it cannot be queued, the next search for due runs finds it. */
export async function releaseAsJob(store: Store, cluster: Cluster, id: string, lease: Lease): Promise<void> {
  await store.write((tx) => fence(tx, lease, "release"), [`kernel ${lease.kernelId}`]);
  await queueRuns(cluster, [id]).catch(() => {});
}

/** Queues a suspended tree that can go on, and returns its root. `undefined`: it is no job. */
export async function queueIfReady(db: Db, cluster: Cluster, rootId: string): Promise<RunRow | undefined> {
  const row = await getRun(db, rootId);
  if (row.status !== "suspended" || (await readyRoots(db, rootId)).length === 0) return undefined;
  if (!isWorthAJob((await withPlan(db, row)).plan)) return undefined;
  await queueRuns(cluster, [rootId]).catch(() => {});
  return row;
}

/** Waits until a run has ended or is suspended. `undefined`: the caller's signal aborted first. */
export async function resultElsewhere(
  { db }: Store,
  cluster: Cluster,
  { id, kernel_id }: { id: string; kernel_id: string },
  { signal, closing }: { signal?: AbortSignal; closing: AbortSignal },
): Promise<RunResult | undefined> {
  while (!signal?.aborted) {
    if (closing.aborted) throw new AnyrtError("closed", "The runtime closed. The run goes on in another.");
    const next = nextAnnouncement(cluster, topicOf(kernel_id), POLL_MS, [closing, signal]);
    try {
      const result = await settledResult(db, id);
      if (result) return result;
      await next.heard;
    } finally {
      next.stop();
    }
  }
  return undefined;
}

/** Waits before the next try for a kernel that another run holds. */
export function pauseForKernel({ cluster }: Store, kernelId: string): Promise<void> {
  if (!cluster) return sleep(KERNEL_POLL_MS.alone);
  return nextAnnouncement(cluster, topicOf(kernelId), KERNEL_POLL_MS.inCluster).heard;
}

/** `heard` also settles after `limitMs`, and when a signal aborts. */
function nextAnnouncement(
  cluster: Cluster,
  topic: string,
  limitMs: number,
  signals: (AbortSignal | undefined)[] = [],
): { heard: Promise<void>; stop(): void } {
  let hear = (): void => {};
  const heard = new Promise<void>((resolve) => {
    hear = resolve;
  });
  const timer = setTimeout(stop, limitMs);
  const unlisten = cluster.listen(topic, stop);
  for (const signal of signals) signal?.addEventListener("abort", stop);

  function stop(): void {
    clearTimeout(timer);
    unlisten();
    for (const signal of signals) signal?.removeEventListener("abort", stop);
    hear();
  }
  return { heard, stop };
}
