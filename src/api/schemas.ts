// The schemas that several operations share. The compiler holds each output to the type that the host has for it.

import { z } from "zod";
import type { Json } from "../base/codec.ts";
import { type StoredFile, storedFileSchema } from "../base/file-reference.ts";
import { type Interrupt, RUN_ERROR_CODES, type RunResult } from "../runs/results/result.ts";
import type { RunSummary } from "../runs/trace/types.ts";
import type { Running } from "./portable/link.ts";

export const json = z.unknown() as z.ZodType<Json>;
export const jsonObject = z.record(z.string(), z.unknown());
export const time = z.string().meta({ format: "date-time" });
export const fileName = z.string().regex(/^[^\p{Cc}]{1,500}$/u, "expected a file's name");
export const blob: z.ZodType<Blob, Blob> = z.instanceof(Blob, { error: "expected a File or a Blob" });

export const waitMs = z
  .int()
  .min(0)
  .max(3_600_000)
  .optional()
  .describe("Answer 202 if there is no result after this long. Absent: wait for it.");

export const baseRevision = z
  .int()
  .min(0)
  .optional()
  .describe(
    "The revision that was read, or 0 for none. If there is another now, the save is refused with `conflict`.",
  );

export const agentId = z.string().optional().describe("The same as agent.");

export const revision = z.int().min(1).optional();

export const revisionsSchema = z.array(
  z.object({
    revision: z.int(),
    savedAt: time,
    runId: z.string().optional().describe("The run that saved it. Absent for a deploy."),
    current: z.boolean(),
  }),
);

export const faultSchema = z.object({ file: z.string(), line: z.int(), message: z.string() });

export const fileSchema: z.ZodType<StoredFile> = storedFileSchema.meta({ id: "StoredFile" });

export const interruptSchema: z.ZodType<Interrupt> = z
  .object({
    id: z.string(),
    kind: z.string(),
    tool: z.string(),
    input: json,
    schema: (z.looseObject({}) as z.ZodType<object>).optional(),
    audience: z.enum(["staff", "user"]).optional().describe("Who answers an approval."),
    host: z.string().optional().describe("The approval is of this host, which no person has named."),
    runId: z.string(),
    expiresAt: time,
  })
  .meta({ id: "Interrupt" });

const result = z.object({
  runId: z.string(),
  output: z.array(z.string()),
  rolledBack: z.boolean(),
  fuel: z.number(),
  digest: z.string(),
  files: z.array(fileSchema).optional(),
  images: z.array(fileSchema).optional(),
});

export const runError = z.object({
  code: z.enum(RUN_ERROR_CODES),
  name: z.string(),
  message: z.string(),
  thrownCode: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
});

export const resultSchema: z.ZodType<RunResult> = z
  .discriminatedUnion("status", [
    result.extend({ status: z.literal("ok"), value: json.optional() }),
    result.extend({ status: z.literal("error"), error: runError }),
    result.extend({
      status: z.literal("suspended"),
      interrupts: z.array(interruptSchema),
      wakesAt: time.optional(),
    }),
  ])
  .meta({ id: "RunResult" });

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
    isStopped: z.boolean().optional().describe("Its error is that it was cancelled."),
    hasFailedCell: z
      .boolean()
      .optional()
      .describe("It is a turn that went on after one of its cells had failed."),
    fuel: z.number(),
    startedAt: time,
    endedAt: time.optional(),
  })
  .meta({ id: "RunSummary" }) satisfies z.ZodType<RunSummary>;
