import { availableParallelism } from "node:os";
import { closedError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { Thread } from "./thread.ts";

/** A thread that has had one job for this long no longer counts as about to be free. */
const LONG_JOB_MS = 30;
const IDLE_MS = 30_000;
/** Wasm memory goes back to the system only when its thread ends. */
const LARGE_BYTES = 64 * MiB;

interface Waiter {
  stateId: number | undefined;
  give(thread: Thread): void;
  fail(error: unknown): void;
}

/**
 * Lends out worker threads. Short jobs share one thread per core. When long jobs hold those, the pool grows,
 * so that a spinning cell delays other kernels by a thread's start and no more.
 */
export class Pool {
  private readonly bootImage: Uint8Array;
  private readonly maxThreads: number;
  private readonly starting = new Set<Thread>();
  /** With the timer that retires each. */
  private readonly idle = new Map<Thread, NodeJS.Timeout>();
  /** With the time at which each was lent. */
  private readonly busy = new Map<Thread, number>();
  private readonly waiters = new Set<Waiter>();
  private growth: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(bootImage: Uint8Array, maxThreads: number) {
    this.bootImage = bootImage;
    this.maxThreads = maxThreads;
  }

  /** Starts a thread before it is needed. */
  warm(): void {
    if (this.size === 0) this.start();
  }

  /** Prefers a thread that holds the state `stateId`. Rejects with the signal's reason while it waits. */
  async borrow<Result>(
    stateId: number | undefined,
    signal: AbortSignal | undefined,
    work: (thread: Thread) => Promise<Result>,
  ): Promise<Result> {
    const thread = await this.acquire(stateId, signal);
    try {
      return await work(thread);
    } finally {
      this.busy.delete(thread);
      this.release(thread);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.growth);
    for (const waiter of this.waiters) waiter.fail(closedError());
    for (const timer of this.idle.values()) clearTimeout(timer);
    await Promise.all(
      [...this.starting, ...this.idle.keys(), ...this.busy.keys()].map((thread) => thread.end()),
    );
  }

  private get size(): number {
    return this.starting.size + this.idle.size + this.busy.size;
  }

  private acquire(stateId: number | undefined, signal: AbortSignal | undefined): Promise<Thread> {
    if (this.isClosed) throw closedError();
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leaveThen =
        <Argument>(settle: (argument: Argument) => void) =>
        (argument: Argument): void => {
          this.waiters.delete(waiter);
          signal?.removeEventListener("abort", abort);
          settle(argument);
        };
      const waiter: Waiter = { stateId, give: leaveThen(resolve), fail: leaveThen(reject) };
      const abort = (): void => waiter.fail(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.waiters.add(waiter);
      this.dispatch();
    });
  }

  private dispatch(): void {
    for (const waiter of this.waiters) {
      const threads = [...this.idle.keys()];
      // Else the one that worked last, which lets the others retire.
      const thread = threads.find((thread) => thread.holds(waiter.stateId ?? -1)) ?? threads.at(-1);
      if (!thread) break;
      clearTimeout(this.idle.get(thread));
      this.idle.delete(thread);
      this.busy.set(thread, performance.now());
      waiter.give(thread);
    }
    if (this.waiters.size > 0) this.grow();
  }

  private grow(): void {
    if (this.size >= this.maxThreads) return;
    const longBefore = performance.now() - LONG_JOB_MS;
    const soonFree =
      this.starting.size + [...this.busy.values()].filter((since) => since > longBefore).length;
    if (soonFree < availableParallelism() && this.starting.size < this.waiters.size) this.start();
    this.growth ??= setTimeout(() => {
      this.growth = undefined;
      this.dispatch();
    }, LONG_JOB_MS);
  }

  private start(): void {
    const thread = new Thread(this.bootImage);
    this.starting.add(thread);
    thread.ready.then(
      () => {
        this.starting.delete(thread);
        this.release(thread);
      },
      (error: unknown) => {
        this.starting.delete(thread);
        if (this.size === 0) for (const waiter of this.waiters) waiter.fail(error);
      },
    );
  }

  private release(thread: Thread): void {
    if (this.isClosed) return;
    if (thread.isAlive) {
      thread.rest();
      this.idle.set(thread, setTimeout(() => this.retire(thread), IDLE_MS).unref());
    }
    this.dispatch();
  }

  private retire(thread: Thread): void {
    if (this.size === 1 && thread.memoryBytes < LARGE_BYTES) return;
    this.idle.delete(thread);
    void thread.end();
  }
}
