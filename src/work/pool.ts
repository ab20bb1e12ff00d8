import { availableParallelism } from "node:os";
import { LRUCache } from "lru-cache";
import { closedError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import type { Holding, MemoryBudget } from "./memory-budget.ts";
import type { Slices } from "./slices.ts";

/** A thread that has had one job for this long no longer counts as about to be free. */
const LONG_JOB_MS = 30;
/** A space counts as heavy for a while after a job of its own took this long, or asked for memory. */
const HEAVY = { jobMs: 1000, forMs: 10_000 };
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

interface Borrower<Thread> {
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
  private readonly cores = availableParallelism();
  private readonly budget: MemoryBudget;
  private readonly slices: Slices;
  private readonly holdings = new Map<Thread, Holding>();
  private readonly starting = new Set<Thread>();
  /** With the timer that retires each. */
  private readonly idle = new Map<Thread, NodeJS.Timeout>();
  private readonly busy = new Map<Thread, { space: string; since: number }>();
  /** By space, each in the order in which they came. */
  private readonly waiters = new Map<string, Set<Waiter<Thread>>>();
  private readonly heavy = new LRUCache<string, true>({ max: 1000, ttl: HEAVY.forMs });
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
      this.heavy.set(borrower.space, true);
      this.budget.set(holding, holding.bytes, borrower.space);
      return this.budget.grow(holding, bytes, borrower.signal);
    };
    const startedAt = performance.now();
    try {
      return await work(thread, grow);
    } finally {
      if (performance.now() - startedAt > HEAVY.jobMs) this.heavy.set(borrower.space, true);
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
    while (this.idle.size > 0 && this.waiters.size > 0 && this.lendOne());
    if (this.waiters.size > 0) this.grow();
  }

  private lendOne(): boolean {
    for (const line of this.openLines()) {
      const waiter = line.values().next().value as Waiter<Thread>;
      const threads = this.idleFor(waiter.space);
      // Else the one that worked last, for this space if there is one, which lets the others retire.
      const thread =
        threads.find((thread) => waiter.prefers?.(thread)) ??
        threads.findLast((thread) => this.holdings.get(thread)?.space === waiter.space) ??
        threads.at(-1);
      if (!thread) continue;
      this.lend(thread, waiter);
      return true;
    }
    return false;
  }

  /** A space with heavy jobs leaves another's warm thread alone, and waits for a new one itself. */
  private idleFor(space: string): Thread[] {
    const threads = [...this.idle.keys()];
    const isHeavy = this.heavy.has(space) || this.heldBy(space) >= this.cores;
    if (!isHeavy || this.size >= this.maxThreads || !this.slices.hasRival(space)) return threads;
    const spared = threads.findLast((thread) => {
      const last = (this.holdings.get(thread) as Holding).space;
      return last !== space && last !== "" && !this.heavy.has(last);
    });
    return threads.filter((thread) => thread !== spared);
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
    if (this.size < this.maxThreads && soonFree < this.cores && this.starting.size < wanted) this.start();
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
