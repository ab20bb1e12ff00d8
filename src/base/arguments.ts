import type { z } from "zod";
import { AnyrtError } from "./errors.ts";
import { type Limits, limitsSchema } from "./limits.ts";
import { strict } from "./strict.ts";

export function parseArgument<Value>(what: string, schema: z.ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  const fields = parsed.error.issues.map(({ path, message }) => ({ field: path.join("."), message }));
  throw new AnyrtError("invalid_argument", `Wrong ${what}. ${issues.join("; ")}.`, { fields });
}

/** It holds only what was given, so that the rest stay as configured. */
export const givenLimits = strict(
  Object.fromEntries(
    Object.entries(limitsSchema.shape).map(([key, limit]) => [key, limit.unwrap().optional()]),
  ),
).overwrite((limits) =>
  Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)),
) as z.ZodType<Partial<Limits>, Partial<Limits>>;
