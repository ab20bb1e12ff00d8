import { totalmem } from "node:os";
import { MiB } from "./limits.ts";

const MAX_DEFAULT_BUDGET_MIB = 2048;

/** Half of what the machine has, or its container if that is less. */
export function defaultMemoryBudgetMiB(): number {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.min(MAX_DEFAULT_BUDGET_MIB, Math.floor(bytes / 2 / MiB));
}
