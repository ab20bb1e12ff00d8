import { totalmem } from "node:os";
import { z } from "zod";

export const MiB = 2 ** 20;

/** No cell may leave more of its kernel's memory in use, or a full kernel could not even run `x = null`. */
export const FULL_SHARE = 0.85;

const MAX_DEFAULT_BUDGET_MIB = 2048;

/** Half of what the machine has, or its container if that is less. */
export function defaultMemoryBudgetMiB(): number {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.min(MAX_DEFAULT_BUDGET_MIB, Math.floor(bytes / 2 / MiB));
}

/** The longest delay that a Node timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const count = z.int().positive();

export const limitsSchema = z.strictObject({
  fuel: count.default(2_000_000_000),
  memoryMiB: count.min(16).max(2000).default(256),
  timeoutMs: count.max(MAX_TIMEOUT_MS).default(600_000),
  effects: count.default(10_000),
  sourceBytes: count.default(MiB),
  outputBytes: count.default(MiB),
  /** The cell's value, and each effect's input and output. */
  valueBytes: count.max(256 * MiB).default(16 * MiB),
  /** All that one run sends and receives through effects. */
  traceBytes: count.default(256 * MiB),
  digestChars: count.min(500).default(16_000),
});

/** The limits of one run. */
export type Limits = z.output<typeof limitsSchema>;

export const turnLimitsSchema = z.strictObject({
  /** Model calls by the loop, the request to wrap up included. */
  steps: count.default(40),
  /** Input and output tokens, over the model calls of the loop and its cells. Other runs have it too. */
  tokens: count.default(2_000_000),
  /** The loop and all its cells together. */
  fuel: count.default(20_000_000_000),
  timeoutMs: count.max(MAX_TIMEOUT_MS).default(3_600_000),
  /** Levels of sub-agents below the turn. */
  depth: z.int().min(0).max(10).default(3),
});

export type TurnLimits = z.output<typeof turnLimitsSchema>;
