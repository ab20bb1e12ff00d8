import { availableParallelism } from "node:os";
import { closedError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import type { Holding, MemoryBudget } from "./memory-budget.ts";
import type { Slices } from "./slices.ts";

/** A thread that has had one job for this long no longer counts as about to be free. */
const LONG_JOB_MS = 30;
const IDLE_MS = 30_000;
/** What a thread takes before it does anything. */
const THREAD_BYTES = 24 * MiB;
/** However small the budget is, a few runaways leave a thread. */
const MIN_AFFORDABLE = 4;
/** A thread's memory goes back to the system only when it ends. */
const LARGE_BYTES = 64 * MiB;
/** One working space leaves this share of the threads to the others. */
const SPARED_SHARE = 0.25;

export interface PooledThread {
  readonly ready: Promise<void>;
  readonly isAlive: boolean;
  /** After its last job. */
  readonly memoryBytes: number;
  /** From now on it does not keep the process alive. */
  rest(): void;
  end(): Promise<void>;
}

export interface Borrower<Thread> {
  space: string;
  signal?: AbortSignal;
  prefers?(thread: Thread): boolean;
}

/** Asks the budget for more memory for the job. Returns a promise if it must wait. */
export type Grow = (bytes: number) => Promise<void> | undefined;

interface Waiter<Thread> extends Borrower<Thread> {
  give(thread: Thread): void;
  fail(error: unknown): void;
}

/**
 * Lends out worker threads. Short jobs share one thread per core. When long jobs hold those, the pool grows,
 * so that a spinning cell delays other kernels by a thread's start and no more.
 */
export class Pool<Thread extends PooledThread> {
  private readonly make: () => Thread;
  private readonly maxThreads: number;
  private readonly maxPerSpace: number;
  private readonly budget: MemoryBudget;
  private readonly slices: Slices;
  private readonly holdings = new Map<Thread, Holding>();
  private readonly starting = new Set<Thread>();
  /** With the timer that retires each. */
  private readonly idle = new Map<Thread, NodeJS.Timeout>();
  private readonly busy = new Map<Thread, { space: string; since: number }>();
  /** By space, each in the order in which they came. */
  private readonly waiters = new Map<string, Set<Waiter<Thread>>>();
  private growth: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    make: () => Thread,
    maxThreads: number,
    { budget, slices }: { budget: MemoryBudget; slices: Slices },
  ) {
    const affordable = Math.max(
      MIN_AFFORDABLE,
      Math.floor((budget.capacity * (1 - SPARED_SHARE)) / THREAD_BYTES),
    );
    this.make = make;
    this.maxThreads = Math.min(maxThreads, affordable);
    this.maxPerSpace = Math.max(1, Math.floor(this.maxThreads * (1 - SPARED_SHARE)));
    this.slices = slices;
    this.budget = budget;
  }

  /** Starts a thread before it is needed. */
  warm(): void {
    if (this.size === 0) this.start();
  }

  /** Rejects with the signal's reason while it waits. */
  async borrow<Result>(
    borrower: Borrower<Thread>,
    work: (thread: Thread, grow: Grow) => Promise<Result>,
  ): Promise<Result> {
    const thread = await this.acquire(borrower);
    const holding = this.holdings.get(thread) as Holding;
    const grow: Grow = (bytes) => {
      this.budget.set(holding, holding.bytes, borrower.space);
      return this.budget.grow(holding, bytes, borrower.signal);
    };
    try {
      return await work(thread, grow);
    } finally {
      this.busy.delete(thread);
      this.release(thread);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.growth);
    for (const line of this.waiters.values()) for (const waiter of line) waiter.fail(closedError());
    await Promise.all([...this.holdings.keys()].map((thread) => this.end(thread)));
  }

  private get size(): number {
    return this.starting.size + this.idle.size + this.busy.size;
  }

  private acquire(borrower: Borrower<Thread>): Promise<Thread> {
    const { space, signal } = borrower;
    if (this.isClosed) throw closedError();
    signal?.throwIfAborted();
    const line = this.waiters.get(space) ?? new Set();
    return new Promise((resolve, reject) => {
      const leaveThen =
        <Argument>(settle: (argument: Argument) => void) =>
        (argument: Argument): void => {
          line.delete(waiter);
          if (line.size === 0) this.waiters.delete(space);
          signal?.removeEventListener("abort", abort);
          settle(argument);
        };
      const waiter: Waiter<Thread> = { ...borrower, give: leaveThen(resolve), fail: leaveThen(reject) };
      const abort = (): void => waiter.fail(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.waiters.set(space, line.add(waiter));
      this.dispatch();
    });
  }

  private heldBy(space: string): number {
    let count = 0;
    for (const job of this.busy.values()) if (job.space === space) count += 1;
    return count;
  }

  /** The lines that may have a thread now. The space that holds the fewest comes first. */
  private openLines(): Set<Waiter<Thread>>[] {
    return [...this.waiters]
      .map(([space, line]) => ({ space, line, held: this.heldBy(space) }))
      .filter(({ space, held }) => held < this.maxPerSpace && !(held > 0 && this.budget.isStarved(space)))
      .sort((a, b) => a.held - b.held)
      .map(({ line }) => line);
  }

  private dispatch(): void {
    while (this.idle.size > 0 && this.waiters.size > 0) {
      const [waiter] = this.openLines()[0] ?? [];
      if (!waiter) break;
      const threads = [...this.idle.keys()];
      // Else the one that worked last, which lets the others retire.
      const thread = threads.find((thread) => waiter.prefers?.(thread)) ?? (threads.at(-1) as Thread);
      this.lend(thread, waiter);
    }
    if (this.waiters.size > 0) this.grow();
  }

  private lend(thread: Thread, { space, give }: Waiter<Thread>): void {
    const holding = this.holdings.get(thread) as Holding;
    clearTimeout(this.idle.get(thread));
    this.idle.delete(thread);
    this.busy.set(thread, { space, since: performance.now() });
    void this.budget.withdraw(holding);
    // A large one stays with the space that made it so.
    if (thread.memoryBytes < LARGE_BYTES) this.budget.set(holding, holding.bytes, space);
    give(thread);
    // The job may be long, and another space's should not have to wait for a thread to start.
    const hasSpare = this.idle.size + this.starting.size > 0;
    if (!hasSpare && this.size < this.maxThreads && this.waiters.size === 0 && this.slices.hasRival(space))
      this.start();
  }

  private grow(): void {
    const longBefore = performance.now() - LONG_JOB_MS;
    const soonFree =
      this.starting.size + [...this.busy.values()].filter(({ since }) => since > longBefore).length;
    const wanted = this.openLines().reduce((sum, line) => sum + line.size, 0);
    if (this.size < this.maxThreads && soonFree < availableParallelism() && this.starting.size < wanted)
      this.start();
    this.growth ??= setTimeout(() => {
      this.growth = undefined;
      this.dispatch();
    }, LONG_JOB_MS);
  }

  private start(): void {
    const thread = this.make();
    const holding = { space: "", bytes: 0 };
    this.holdings.set(thread, holding);
    this.starting.add(thread);
    this.budget.set(holding, THREAD_BYTES);
    thread.ready.then(
      () => {
        this.starting.delete(thread);
        this.release(thread);
      },
      (error: unknown) => {
        this.starting.delete(thread);
        void this.end(thread);
        if (this.size > 0) return;
        for (const line of this.waiters.values()) for (const waiter of line) waiter.fail(error);
      },
    );
  }

  private release(thread: Thread): void {
    if (this.isClosed) return;
    if (thread.isAlive) {
      const holding = this.holdings.get(thread) as Holding;
      thread.rest();
      this.budget.set(holding, THREAD_BYTES + thread.memoryBytes);
      const offer = this.isWorthKeeping(thread)
        ? undefined
        : { isCheap: true, putAway: () => this.end(thread) };
      this.idle.set(thread, setTimeout(() => this.retire(thread), IDLE_MS).unref());
      this.budget.rest(holding, offer);
    } else void this.end(thread);
    this.dispatch();
  }

  /** One small thread stays ready, so that a small job need not wait for a start. */
  private isWorthKeeping(thread: Thread): boolean {
    const isSmall = ({ memoryBytes }: Thread): boolean => memoryBytes < LARGE_BYTES;
    return isSmall(thread) && ![...this.idle.keys()].some((other) => other !== thread && isSmall(other));
  }

  private retire(thread: Thread): void {
    if (!this.isWorthKeeping(thread)) void this.end(thread);
  }

  private async end(thread: Thread): Promise<void> {
    const holding = this.holdings.get(thread);
    clearTimeout(this.idle.get(thread));
    this.idle.delete(thread);
    await thread.end();
    this.holdings.delete(thread);
    if (holding) this.budget.close(holding);
  }
}
