import { z } from "zod";

/** The key of the quota that counts for each space or agent with none of its own. */
export const ANY = "*";

const quotaSchema = z.strictObject({
  fuelPerDay: z.int().min(0).optional().describe("Rolled-back cells count. Used up: no run starts."),
  tokensPerDay: z
    .int()
    .min(0)
    .optional()
    .describe("Input and output of chat models. Used up: no turn starts, and model calls fail."),
  storageMiB: z
    .number()
    .min(0)
    .optional()
    .describe("Chats, traces, kernels, files and a space's objects. Full: runs, effects and uploads fail."),
});

const byName = z.preprocess((given) => given ?? {}, z.record(z.string(), quotaSchema)).prefault({});

export const quotasSchema = z.strictObject({
  spaces: byName.describe('By working space. `"*"` is each one that is not named.'),
  agents: byName.describe('By agent, over all working spaces. `"*"` is each one that is not named.'),
});

export type Quota = z.output<typeof quotaSchema>;
export type QuotasConfig = z.output<typeof quotasSchema>;
