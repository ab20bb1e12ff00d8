import { AnyrtError } from "../base/errors.ts";
import { type Stopper, signalOf } from "../base/lazy-abort.ts";
import type { Turnstile } from "../base/turnstile.ts";
import { untilAborted } from "../base/until-aborted.ts";
import type { MemoryBudget } from "./memory-budget.ts";
import { SLICE_MS, type Slices } from "./slices.ts";
import type { Meter, Task, TaskThreads } from "./task.ts";

/** What all work of one process shares. */
export interface Means {
  slices: Slices;
  /** Absent: tasks run on the caller's thread. */
  threads?: TaskThreads;
  budget: MemoryBudget;
  turns: Turnstile;
}

/** The fuel that several pieces of work draw on. */
export interface Tank {
  left(): number;
  draw(fuel: number): void;
}

/** About two slices. */
export const TRIAL_FUEL = 1_000_000;
/** After a trial of so much, the other spaces have their turn. */
const SLICE_FUEL = 300_000;

/** Loading its libraries, and then a tenth of a kernel's pace, so that a busy machine ends no honest task. */
function opaqueMs(fuel: number): number {
  return Math.min(Math.ceil(10_000 + fuel / 30_000), 2 ** 31 - 1);
}

const BOTTOMLESS: Tank = { left: () => Number.POSITIVE_INFINITY, draw: () => {} };

/** For work that has fuel of its own, and no run's. */
export function tankOf(fuel: number): Tank {
  let drawn = 0;
  const draw = (more: number): void => {
    drawn += more;
  };
  return { left: () => fuel - drawn, draw };
}

export function outOfFuel(): AnyrtError {
  return new AnyrtError("out_of_fuel", "The run has no fuel left for this call.");
}

/** One job of the host's for one working space, such as an effect: how it pays, waits its turn, and is stopped. */
export class Work implements Meter {
  readonly space: string;
  /** What it has been charged. */
  fuel = 0;
  private readonly means: Means;
  private readonly stopper: Stopper;
  private readonly tank: Tank;
  private sliceBeganAt = performance.now();

  constructor(means: Means, space: string, stopper: Stopper, tank: Tank = BOTTOMLESS) {
    this.means = means;
    this.space = space;
    this.stopper = stopper;
    this.tank = tank;
  }

  get signal(): AbortSignal {
    return signalOf(this.stopper);
  }

  get fuelLeft(): number {
    return Math.max(0, this.tank.left());
  }

  /** Throws once the fuel is gone or the signal has aborted. Charge before the work, where its size is known. */
  charge(fuel: number): void {
    this.stopper.throwIfAborted();
    if (!this.pay(fuel)) throw outOfFuel();
  }

  /** For what is done and cannot be undone. Returns whether there was enough. */
  pay(fuel: number): boolean {
    const due = Math.ceil(fuel);
    const paid = Math.min(due, this.fuelLeft);
    this.fuel += paid;
    this.tank.draw(paid);
    return paid === due;
  }

  /** The same job, for a part of it that was paid for earlier or that no run pays for. */
  free(): Work {
    return new Work(this.means, this.space, this.stopper);
  }

  /**
   * Await it in each round of a long loop. It throws once the signal has aborted, and lets others go first when this
   * job's slice is used up. Never inside a transaction, which all other writers would wait for meanwhile.
   */
  pause(): Promise<void> | undefined {
    this.stopper.throwIfAborted();
    return performance.now() - this.sliceBeganAt < SLICE_MS ? undefined : this.nextSlice();
  }

  /** Await it before a piece of work that is long and cannot be cut. */
  async nextSlice(): Promise<void> {
    await this.means.slices.next(this.space);
    this.sliceBeganAt = performance.now();
    this.stopper.throwIfAborted();
  }

  /** What `use` takes counts as bodies in flight until it ends. `take` throws `too_large` if there is no room. */
  async holding<Result>(use: (take: (bytes: number) => void) => Promise<Result>): Promise<Result> {
    const bodies = this.means.budget.bodiesOf(this.space);
    try {
      return await use((bytes) => bodies.take(bytes));
    } finally {
      bodies.set(0);
    }
  }

  /** Runs `use` once the process's earlier callers with this key are done. The wait ends when the signal aborts. */
  async inTurn<Result>(key: string, use: () => Promise<Result>): Promise<Result> {
    const done = await this.means.turns.pass(key, this.signal, async () => ({ result: await use() }));
    if (!done) throw this.signal.reason;
    return done.result;
  }

  /** Rejects as soon as the signal aborts. Unless it is quick, never await it inside a transaction. */
  async run<Input, Output>(task: Task<Input, Output>, input: Input): Promise<Output> {
    const { threads } = this.means;
    if (!threads || task.isQuick?.(input)) return task.run(input, this);
    const tried = task.chargesAhead?.(input) && (await this.tryHere((meter) => task.run(input, meter)));
    if (tried) return tried.output;
    const { space, signal } = this;
    const done = threads.borrow({ space, signal }, async (thread) => {
      // A run that is stopped is billed at once, and does not wait for the thread.
      const bill = (): void => void this.pay(thread.fuel);
      signal.addEventListener("abort", bill);
      const job = { file: task.file, name: task.name, input, maxFuel: this.fuelLeft };
      const late = task.isOpaque ? AbortSignal.timeout(opaqueMs(this.fuelLeft)) : undefined;
      try {
        const ending = late ? AbortSignal.any([signal, late]) : signal;
        return (await thread.perform(job, ending, task.endsItself ?? false)) as Output;
      } finally {
        signal.removeEventListener("abort", bill);
        this.charge(late?.aborted ? Number.MAX_SAFE_INTEGER : thread.fuel);
      }
    });
    return untilAborted(done, signal);
  }

  /**
   * For work that changes nothing, and lets its meter's errors pass. `undefined`: it needs more than `allowance`, and so a
   * thread. The trial is then free, so the work costs the same wherever it runs.
   */
  async tryHere<Output>(
    attempt: (meter: Meter) => Output | Promise<Output>,
    allowance: number = TRIAL_FUEL,
  ): Promise<{ output: Output } | undefined> {
    let fuel = 0;
    const charge = (more: number): void => {
      fuel += more;
      if (fuel > allowance) throw new Error("The trial is over.");
    };
    try {
      return { output: await attempt({ charge }) };
    } catch (error) {
      if (fuel > allowance) return undefined;
      throw error;
    } finally {
      if (fuel <= allowance) this.charge(fuel);
      if (fuel > SLICE_FUEL) await this.nextSlice();
    }
  }
}
