// What a client shows beside a chat's messages: each turn's tokens and cells.

import { z } from "zod";
import { cutMiddle } from "../base/measure.ts";
import { usageOf } from "../effects/llm/usage.ts";
import { storedConclusion, storedResult } from "../runs/stored/results.ts";
import { summaryOf } from "../runs/stored/traces.ts";
import { childrenOf, hasEnded, type RunRow, turnsAmong, withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import { suspensionOf } from "../runs/waiting/waits.ts";
import type { Db } from "../store/schema.ts";
import { hasChanges, undoOf } from "../undo/tree.ts";
import { partSchema, unstoredQuestion } from "./chat-pages.ts";
import { interruptSchema, runSchema, time } from "./schemas.ts";

const MAX_OUTPUT_CHARS = 16_000;

const errorSchema = z.object({ code: z.string(), message: z.string(), line: z.int().optional() });

const cellSchema = runSchema.extend({
  callId: z.string().describe('The id of the "tool_call" that asked for it.'),
  output: z.string().describe("Long output is cut in the middle. The trace has all of it."),
  preview: z.string().optional().describe("The value, as the model was shown it."),
  error: errorSchema.optional(),
  frames: z.array(z.string()).optional().describe("Where the error was thrown, the innermost first."),
  rolledBack: z.boolean(),
  writes: z
    .array(z.object({ label: z.string(), state: z.enum(["done", "failed", "unknown"]) }))
    .describe("The first of writeCount."),
  writeCount: z.int(),
});

export const turnReportSchema = runSchema.extend({
  usage: z
    .object({ inputTokens: z.number(), outputTokens: z.number(), cachedTokens: z.number() })
    .describe("So far. A sub-agent's tokens count for the turn at the top."),
  stop: z.string().optional().describe("As in the value of a turn."),
  error: errorSchema.optional(),
  question: z
    .array(partSchema)
    .optional()
    .describe("The user's message, if the turn failed before the chat had it."),
  interrupts: z.array(interruptSchema),
  wakesAt: time.optional().describe("When its earliest long sleep ends."),
  cells: z.array(cellSchema),
  hasChanges: z.boolean().describe("It has written something that `undo` can take back."),
  undoneBy: z.string().optional().describe("The run that has taken it back. Undo that one to have it again."),
});

type CellReport = z.output<typeof cellSchema>;
type TurnReport = z.output<typeof turnReportSchema>;

export async function readTurns(db: Db, space: string, ids: string[]): Promise<TurnReport[]> {
  if (ids.length === 0) return [];
  const reports: TurnReport[] = [];
  for (const row of await turnsAmong(db, space, ids)) reports.push(await turnReport(db, row));
  return reports;
}

async function cellReport(db: Db, row: RunRow): Promise<CellReport> {
  const { output, ending, error, rolledBack, writes } = await storedConclusion(db, row);
  return {
    ...summaryOf(row),
    callId: String(scopeOf((await withPlan(db, row)).plan).callId),
    output: cutMiddle(output.join("\n"), MAX_OUTPUT_CHARS),
    preview: ending?.preview,
    error: error && {
      code: error.code,
      message: cutMiddle(error.message, MAX_OUTPUT_CHARS),
      line: error.line,
    },
    frames: ending?.thrown?.frames,
    rolledBack,
    writes: writes.first.map(({ label, state }) => ({ label, state })),
    writeCount: writes.counts.done + writes.counts.failed + writes.counts.unknown,
  };
}

async function turnReport(db: Db, row: RunRow): Promise<TurnReport> {
  const result = hasEnded(row) ? await storedResult(db, row) : undefined;
  const error = result?.status === "error" ? result.error : undefined;
  const cells: CellReport[] = [];
  for (const child of await childrenOf(db, row.id, "cell")) cells.push(await cellReport(db, child));
  return {
    ...summaryOf(row),
    ...(result ? { interrupts: [] } : await suspensionOf(db, row.root_id)),
    usage: await usageOf(db, row.id),
    stop:
      result?.status === "ok" ? z.object({ stop: z.string() }).safeParse(result.value).data?.stop : undefined,
    error: error && { code: error.thrownCode ?? error.code, message: error.message },
    question: error && (await unstoredQuestion(db, row)),
    cells,
    hasChanges: cells.some(({ writeCount }) => writeCount > 0) && (await hasChanges(db, row.id)),
    undoneBy: await undoOf(db, row.id),
  };
}
