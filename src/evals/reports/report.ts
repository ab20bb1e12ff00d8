// The public form of an eval's report. Homes hold it, so fields may be added but never changed.

import { z } from "zod";
import type { Json } from "../../base/codec.ts";

const time = z.string().meta({ format: "date-time" });

const costs = {
  steps: z.number().describe("Replies of the model in the turns, with those of sub-agents."),
  failedCells: z.number(),
  tokens: z.number().describe("Input and output of the turns. A judge's are left out."),
};

const attemptSchema = z.object({
  passed: z.boolean(),
  ...costs,
  durationMs: z.number(),
  model: z.string().optional(),
  failures: z.array(z.object({ file: z.string(), line: z.int(), message: z.string() })),
  unanswered: z
    .array(z.object({ call: z.string(), input: (z.unknown() as z.ZodType<Json>).optional() }))
    .describe("The calls that the case has no answer for. Each is among the failures too."),
  turns: z.array(
    z.object({
      ask: z.string(),
      answer: z.string(),
      cells: z.array(z.object({ code: z.string(), status: z.string(), digest: z.string() })),
    }),
  ),
});

const scoreSchema = z
  .object({ passes: z.int(), runs: z.int(), ...costs })
  .describe("Steps, failed cells and tokens are the mean of one run.");

const caseSchema = scoreSchema.extend({
  name: z.string(),
  passed: z.boolean().describe("Every run of it passed."),
  change: z.enum(["new", "same", "better", "worse"]).describe("Of the share of its runs that passed."),
  before: scoreSchema.optional().describe("In the last eval of this suite that ran it, and came to its end."),
  attempts: z.array(attemptSchema),
});

export const summarySchema = z
  .object({
    id: z.string(),
    suite: z.string().describe("Evals of one suite are compared."),
    status: z.enum(["running", "passed", "failed", "stopped"]),
    error: z.string().optional().describe("Why it stopped."),
    target: z.string().optional().describe("The space that was replaced by the version under test."),
    release: z.int().optional().describe("Of the target, if that version is a release and no folder."),
    model: z.string().optional(),
    startedAt: time,
    endedAt: time.optional(),
    repeat: z.int(),
    done: z.int().describe("Runs of cases that have ended."),
    total: z.int(),
    passed: z.int().describe("This and the next three count cases."),
    failed: z.int(),
    better: z.int(),
    worse: z.int(),
    ...costs,
    lastRun: z.object({ id: z.string(), startedAt: time, model: z.string().optional() }).optional(),
    warnings: z.array(z.string()),
  })
  .describe("Steps, failed cells and tokens are for one run of every case.");

export const reportSchema = summarySchema.extend({
  cases: z.array(caseSchema).describe("Empty until the eval has ended."),
});

export type Score = z.output<typeof scoreSchema>;
export type EvalAttempt = z.output<typeof attemptSchema>;
export type EvalCase = z.output<typeof caseSchema>;
export type EvalSummary = z.output<typeof summarySchema>;
export type EvalReport = z.output<typeof reportSchema>;
