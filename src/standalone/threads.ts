// The workers that all small kernels of a process share.

import { AnyrtError } from "../base/errors.ts";
import { FairLimit } from "../base/fair-limit.ts";
import type { GuestFiles } from "./answers.ts";
import type { Job, ResultOf, WorkerReply } from "./jobs.ts";
import type { Spawn, Spawned } from "./spawn.ts";

/** More than most machines have cores, so that a few runaways hold up nobody. Each has a kernel's memory. */
const MAX_THREADS = 8;
const IDLE_MS = 10_000;

class Thread {
  isAlive = true;
  idleTimer: ReturnType<typeof setTimeout> | undefined;
  private stateIds: number[] = [];
  private readonly worker: Spawned;
  private listener: (reply: WorkerReply) => void = () => {};

  constructor(spawn: Spawn) {
    this.worker = spawn({
      onMessage: (reply) => this.listener(reply as WorkerReply),
      onDeath: (message) => this.end(message),
    });
  }

  holds(stateId: number): boolean {
    return this.stateIds.includes(stateId);
  }

  /** An abort ends the thread, since a browser's worker can be told nothing while it works. */
  async send(message: unknown, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const abort = (): void => this.end();
    signal?.addEventListener("abort", abort);
    this.worker.setBusy(true);
    const reply = await new Promise<WorkerReply>((resolve) => {
      this.listener = resolve;
      this.worker.post(message);
    }).finally(() => {
      signal?.removeEventListener("abort", abort);
      if (this.isAlive) this.worker.setBusy(false);
    });
    this.stateIds = reply.type === "done" ? reply.stateIds : [];
    if (reply.type !== "failed") return reply.type === "done" ? reply.result : undefined;
    signal?.throwIfAborted();
    throw new AnyrtError("worker_failed", `A kernel's thread failed: ${reply.message}`);
  }

  end(message = "The thread was ended."): void {
    if (this.isAlive) this.worker.end();
    this.isAlive = false;
    this.listener({ type: "failed", message });
  }
}

export class Threads {
  /** False if the first worker could not be started, as under a Content-Security-Policy that has no `blob:`. */
  areAvailable = true;
  private hasStartedOne = false;
  private readonly spawn: Spawn;
  private readonly guestFiles: GuestFiles;
  private readonly limit = new FairLimit({ inAll: MAX_THREADS, perSpace: MAX_THREADS });
  private readonly idle = new Set<Thread>();

  constructor(spawn: Spawn, guestFiles: GuestFiles) {
    this.spawn = spawn;
    this.guestFiles = guestFiles;
  }

  /** Prefers a thread that holds the state. `undefined`: no worker can be had. */
  perform<Given extends Job>(
    stateId: number | undefined,
    jobFor: (thread: Pick<Thread, "holds">) => Given,
    signal?: AbortSignal,
  ): Promise<ResultOf<Given> | undefined> {
    return this.limit.pass({ space: "", signal }, async () => {
      const thread = this.takeIdle(stateId) ?? (await this.start());
      if (!thread) return undefined;
      try {
        return (await thread.send(jobFor(thread), signal)) as ResultOf<Given>;
      } finally {
        if (thread.isAlive) this.rest(thread);
      }
    });
  }

  private takeIdle(stateId: number | undefined): Thread | undefined {
    const alive = [...this.idle].filter(({ isAlive }) => isAlive);
    const thread = alive.find((each) => stateId !== undefined && each.holds(stateId)) ?? alive.at(-1);
    if (!thread) return undefined;
    this.idle.delete(thread);
    clearTimeout(thread.idleTimer);
    return thread;
  }

  private async start(): Promise<Thread | undefined> {
    try {
      const thread = new Thread(this.spawn);
      await thread.send(this.guestFiles);
      this.hasStartedOne = true;
      return thread;
    } catch (error) {
      if (this.hasStartedOne) throw error;
      this.areAvailable = false;
      return undefined;
    }
  }

  private rest(thread: Thread): void {
    this.idle.add(thread);
    thread.idleTimer = setTimeout(() => {
      this.idle.delete(thread);
      thread.end();
    }, IDLE_MS);
    unref(thread.idleTimer);
  }
}

/** Deno's timers are numbers, and a browser's hold nothing open. */
function unref(timer: ReturnType<typeof setTimeout>): void {
  if (typeof timer === "object") timer.unref();
  else (globalThis as { Deno?: { unrefTimer(id: number): void } }).Deno?.unrefTimer(timer);
}
