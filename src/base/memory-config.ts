import { z } from "zod";

export const memoryConfigSchema = z.strictObject({
  windowTokens: z.int().min(1000).default(40_000).describe("Of the history that a turn starts from."),
  recallTokens: z.int().min(0).default(1500).describe("The most that is recalled before a turn. 0: nothing."),
  recallMemories: z.int().min(0).max(50).default(5).describe("The most memories among that."),
  recallTurns: z.int().min(0).max(50).default(3).describe("The most earlier turns among that."),
  halfLifeDays: z
    .number()
    .positive()
    .default(30)
    .describe("Unused for this long, a memory's salience halves, and reflection counts it as old."),
  minSalience: z.number().min(0).max(1).default(0.1).describe("Salience decays no further."),
});
