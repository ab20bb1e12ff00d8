// What a request gives to a run, as the library takes it.

import { z } from "zod";
import { decode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { type Limits, limitsSchema } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { strict } from "../base/strict.ts";
import { timeZoneSchema } from "../base/time-zone.ts";
import type { Caller } from "./route.ts";

/** JSON, in which `{ "$file": reference }` is a stored file and `{ "$bytes": base64 }` is bytes. */
export const wireValue = z
  .unknown()
  .transform((given, context) => {
    try {
      return decode(JSON.stringify(given));
    } catch {
      context.addIssue('expected the reply of POST /files under "$file", and base64 under "$bytes"');
      return z.NEVER;
    }
  })
  .optional();

export const givenZone = timeZoneSchema.optional().describe("An IANA name. Absent: the configured one.");

/** With no defaults, so that what is left out stays as configured. */
export const givenLimits = strict(
  Object.fromEntries(
    Object.entries(limitsSchema.shape).map(([key, limit]) => [key, limit.unwrap().optional()]),
  ),
).optional() as z.ZodType<Partial<Limits> | undefined>;

/** Anyone may tighten a limit, and only the owner may loosen one. */
export function allowedLimits(
  { isOwner }: Caller,
  configured: Limits,
  given: Partial<Limits> = {},
): Partial<Limits> {
  for (const [key, value] of Object.entries(isOwner ? {} : given)) {
    const max = configured[key as keyof Limits];
    if (value > max)
      throw new AnyrtError("forbidden", `This token may set ${key} to at most ${grouped(max)}.`);
  }
  return given;
}
