// The replies that several groups of routes share. The compiler holds each to the type that the client has.

import { z } from "zod";
import type { Json } from "../base/codec.ts";
import { type StoredFile, storedFileSchema } from "../base/file-reference.ts";
import type { Running } from "../client/types.ts";
import { type Interrupt, RUN_ERROR_CODES, type RunResult } from "../runs/results/result.ts";
import type { RunSummary, Trace } from "../runs/trace/types.ts";

export const json = z.unknown() as z.ZodType<Json>;
export const time = z.string().meta({ format: "date-time" });

/** A whole number in a query. */
export function whole(min: number, max: number = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  return z.coerce.number("expected a whole number").int().min(min).max(max);
}

export const faultSchema = z.object({ file: z.string(), line: z.int(), message: z.string() });

export const errorSchema = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      faults: z.array(faultSchema).optional(),
    }),
  })
  .meta({ id: "Failure" });

export const fileSchema = storedFileSchema.meta({ id: "StoredFile" }) satisfies z.ZodType<StoredFile>;

export const interruptSchema = z
  .object({
    id: z.string(),
    kind: z.string(),
    tool: z.string(),
    input: json,
    schema: (z.looseObject({}) as z.ZodType<object>).optional(),
    runId: z.string(),
    expiresAt: time,
  })
  .meta({ id: "Interrupt" }) satisfies z.ZodType<Interrupt>;

const result = z.object({
  runId: z.string(),
  output: z.array(z.string()),
  rolledBack: z.boolean(),
  fuel: z.number(),
  digest: z.string(),
  images: z.array(fileSchema).optional(),
});

const runError = z.object({
  code: z.enum(RUN_ERROR_CODES),
  name: z.string(),
  message: z.string(),
  thrownCode: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
});

export const resultSchema = z
  .discriminatedUnion("status", [
    result.extend({ status: z.literal("ok"), value: json.optional() }),
    result.extend({ status: z.literal("error"), error: runError }),
    result.extend({
      status: z.literal("suspended"),
      interrupts: z.array(interruptSchema),
      wakesAt: time.optional(),
    }),
  ])
  .meta({ id: "RunResult" }) satisfies z.ZodType<RunResult>;

export const runningSchema = z
  .object({ status: z.literal("running"), runId: z.string(), after: z.int() })
  .meta({ id: "Running" }) satisfies z.ZodType<Running>;

export const runSchema = z
  .object({
    runId: z.string(),
    parentId: z.string().optional(),
    kind: z.enum(["cell", "program", "turn"]),
    title: z.string(),
    space: z.string(),
    status: z.enum(["running", "suspended", "ok", "error"]),
    fuel: z.number(),
    startedAt: time,
    endedAt: time.optional(),
  })
  .meta({ id: "RunSummary" }) satisfies z.ZodType<RunSummary>;

const entryStatus = z.enum(["open", "ok", "error"]);

const traceEntry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("output"), text: z.string() }),
  z.object({
    type: z.literal("span"),
    startedAt: z.string(),
    endedAt: z.string().optional(),
    id: z.int(),
    parent: z.int().optional(),
    name: z.string(),
    kind: z.enum(["getter", "mutator", "setup"]),
    status: entryStatus,
  }),
  z.object({
    type: z.literal("effect"),
    n: z.int().optional(),
    span: z.int().optional(),
    name: z.string(),
    class: z.enum(["read", "mutate"]).optional(),
    input: json.optional(),
    status: entryStatus,
    output: json.optional(),
    error: z.object({ message: z.string(), code: z.string().optional() }).optional(),
    startedAt: time,
    endedAt: time.optional(),
    fuel: z.number(),
    childRunId: z.string().optional(),
  }),
]);

export const traceSchema = runSchema.extend({
  source: z.string().optional(),
  spec: z.string().optional(),
  args: json.optional(),
  timezone: z.string(),
  entries: z.array(traceEntry),
  result: resultSchema.optional(),
}) satisfies z.ZodType<Trace>;
