import { z } from "zod";

/** The key of the quota that counts for each space or agent with none of its own. */
export const ANY = "*";

/** Null lifts a limit that would otherwise hold. */
const count = z.int().min(0).nullable();

const amounts = {
  fuelPerDay: count.describe("Rolled-back cells count. Used up: no run starts."),
  tokensPerDay: count.describe(
    "Input and output of chat models. Used up: no turn starts, and model calls fail.",
  ),
  storageMiB: z
    .number()
    .min(0)
    .nullable()
    .describe("Chats, traces, kernels, files and a space's objects. Full: runs, effects and uploads fail."),
  triggers: count.describe("That bound tokens have made, and that are not done. Reached: they make no more."),
  firingsPerDay: count.describe("Of the triggers that bound tokens have made. Used up: their firings fail."),
};

const spaceQuota = z.strictObject(amounts).partial();
const agentQuota = spaceQuota.omit({ triggers: true, firingsPerDay: true });

type Amount = keyof typeof amounts;

const CUSTOMERS: Record<Amount, number> = {
  fuelPerDay: 100_000_000_000,
  tokensPerDay: 2_000_000,
  storageMiB: 1024,
  triggers: 20,
  firingsPerDay: 300,
};

function orDefault(key: Amount): z.ZodDefault<z.ZodNullable<z.ZodNumber>> {
  return amounts[key].default(CUSTOMERS[key]).describe(amounts[key].description as string);
}

const customersQuota = z.strictObject({
  fuelPerDay: orDefault("fuelPerDay"),
  tokensPerDay: orDefault("tokensPerDay"),
  storageMiB: orDefault("storageMiB"),
  triggers: orDefault("triggers"),
  firingsPerDay: orDefault("firingsPerDay"),
});

/** A key with nothing under it reads as null, and means that nothing is set. */
const orEmpty = (given: unknown): unknown => given ?? {};

export const quotasSchema = z.strictObject({
  customers: z
    .preprocess(orEmpty, customersQuota)
    .prefault({})
    .describe("For what bound tokens start, in each working space. `null` lifts one, and `spaces` wins."),
  spaces: z
    .preprocess(orEmpty, z.record(z.string(), spaceQuota))
    .prefault({})
    .describe('By working space, for every caller. `"*"` is each one that is not named. `{}` lifts all.'),
  agents: z
    .preprocess(orEmpty, z.record(z.string(), agentQuota))
    .prefault({})
    .describe('By agent, over all working spaces. `"*"` is each one that is not named.'),
});

/** The limits that hold. */
export type Quota = Partial<Record<Amount, number>>;
export type QuotasConfig = z.output<typeof quotasSchema>;
