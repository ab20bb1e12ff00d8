import { z } from "zod";

export const MiB = 2 ** 20;

/** No cell may leave more of its kernel's memory in use, or a full kernel could not even run `x = null`. */
export const FULL_SHARE = 0.85;

/** The longest delay that a Node timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const count = z.int().positive();

export const limitsSchema = z.strictObject({
  fuel: count.default(2_000_000_000).describe("Past it, the cell ends with `out_of_fuel`."),
  memoryMiB: count
    .min(16)
    .max(2000)
    .default(256)
    .describe("Of a kernel. Growing it past 85% is `out_of_memory`."),
  timeoutMs: count
    .max(MAX_TIMEOUT_MS)
    .default(600_000)
    .describe("Past it: `timeout`. Waits for a thread or for memory count, and suspension does not."),
  effects: count.default(10_000).describe("Past it: `too_large`. Timers count, and `use` and `help` do not."),
  sourceBytes: count.default(MiB).describe("Of the code. Past it: `too_large`, and nothing runs."),
  outputBytes: count.default(MiB).describe("Of what is printed. Later lines are dropped and counted."),
  valueBytes: count
    .max(256 * MiB)
    .default(16 * MiB)
    .describe("Of the cell's value, which is then left out, and of each effect's input and output."),
  traceBytes: count.default(256 * MiB).describe("All that effects send and receive. Past it: `too_large`."),
  digestChars: count.min(500).default(16_000).describe("A longer digest is cut."),
});

/** The limits of one run. */
export type Limits = z.output<typeof limitsSchema>;

export const turnLimitsSchema = z.strictObject({
  steps: count.default(40).describe("Model calls by the loop, the request to wrap up included."),
  tokens: count
    .default(2_000_000)
    .describe("Input and output, of the loop and its cells. Other runs have it too."),
  fuel: count.default(20_000_000_000).describe("Of the loop and all its cells together."),
  timeoutMs: count.max(MAX_TIMEOUT_MS).default(3_600_000).describe("For the whole turn."),
  depth: z.int().min(0).max(10).default(3).describe("Levels of sub-agents below the turn."),
});

export type TurnLimits = z.output<typeof turnLimitsSchema>;
