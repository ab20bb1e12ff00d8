import { constants, getPriority, setPriority } from "node:os";

/** With it, the host's thread gets three times the processor time of a worker that spins beside it. */
const NICENESS = 5;

/** For a worker to call. Only Linux keeps a priority for each thread. */
export function lowerPriority(by: number = NICENESS): void {
  if (process.platform === "linux")
    setPriority(Math.min(getPriority() + by, constants.priority.PRIORITY_LOW));
}
