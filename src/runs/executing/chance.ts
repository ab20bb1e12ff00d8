import { randomUUID } from "node:crypto";

/** What differs between two runs of the same code. Deadlines, leases and expiry use the machine's clock anyway. */
export interface Chance {
  /** The time that guest code and effects see. */
  now(): number;
  /** For one run's random numbers. */
  seed(): string;
  /** Whether `now` is the machine's clock, which also moves while guest code works. */
  isClockReal: boolean;
}

export function chanceOf({ now, seed = randomUUID }: Partial<Pick<Chance, "now" | "seed">> = {}): Chance {
  return { now: now ?? (() => Date.now()), seed, isClockReal: now === undefined };
}
