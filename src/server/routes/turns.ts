// What a client shows beside a chat's messages.

import { z } from "zod";
import { findBinding } from "../../agents/binding.ts";
import { chatId, zoneOfChat } from "../../agents/chats.ts";
import { chatName } from "../../agents/names.ts";
import { PLAN_STATUSES, readPlan } from "../../agents/notes.ts";
import { cutMiddle } from "../../base/measure.ts";
import { strict } from "../../base/strict.ts";
import type { CellReport, ChatDetails, TurnReport } from "../../client/turn-types.ts";
import { usageOf } from "../../effects/llm/usage.ts";
import { storedConclusion, storedResult } from "../../runs/results/stored.ts";
import { hasEnded, type RunRow, withPlan } from "../../runs/table.ts";
import { summaryOf } from "../../runs/trace/read.ts";
import { scopeOf } from "../../runs/trace/records.ts";
import { suspensionOf } from "../../runs/waiting/waits.ts";
import type { Db } from "../../store/schema.ts";
import { defineRoute, type Route, type Service } from "../route.ts";
import { fileSchema, interruptSchema, runSchema, time } from "../schemas.ts";

const MAX_TURNS = 200;
const MAX_OUTPUT_CHARS = 16_000;

const errorSchema = z.object({ code: z.string(), message: z.string(), line: z.int().optional() });

const cellSchema = runSchema.extend({
  callId: z.string(),
  output: z.string(),
  preview: z.string().optional(),
  error: errorSchema.optional(),
  rolledBack: z.boolean(),
  writes: z.array(z.object({ label: z.string(), state: z.enum(["done", "failed", "unknown"]) })),
  writeCount: z.int(),
}) satisfies z.ZodType<CellReport>;

const turnSchema = runSchema.extend({
  usage: z.object({ inputTokens: z.number(), outputTokens: z.number(), cachedTokens: z.number() }),
  stop: z.string().optional(),
  error: errorSchema.optional(),
  interrupts: z.array(interruptSchema),
  wakesAt: time.optional(),
  cells: z.array(cellSchema),
}) satisfies z.ZodType<TurnReport>;

const detailsSchema = z.object({
  agent: z.string().optional(),
  timezone: z.string().optional(),
  plan: z.array(z.object({ step: z.int(), title: z.string(), status: z.enum(PLAN_STATUSES) })),
  files: z.array(fileSchema),
}) satisfies z.ZodType<ChatDetails>;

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
    rolledBack,
    writes: writes.first.map(({ label, state }) => ({ label, state })),
    writeCount: writes.counts.done + writes.counts.failed + writes.counts.unknown,
  };
}

async function turnReport(db: Db, row: RunRow): Promise<TurnReport> {
  const result = hasEnded(row) ? await storedResult(db, row) : undefined;
  const error = result?.status === "error" ? result.error : undefined;
  const children = db
    .selectFrom("runs")
    .selectAll()
    .where("parent_id", "=", row.id)
    .where("kind", "=", "cell");
  const cells: CellReport[] = [];
  for (const child of await children.orderBy("ordinal").execute()) cells.push(await cellReport(db, child));
  return {
    ...summaryOf(row),
    ...(result ? { interrupts: [] } : await suspensionOf(db, row.root_id)),
    usage: await usageOf(db, row.id),
    stop:
      result?.status === "ok" ? z.object({ stop: z.string() }).safeParse(result.value).data?.stop : undefined,
    error: error && { code: error.thrownCode ?? error.code, message: error.message },
    cells,
  };
}

export function turnRoutes({ system }: Service): Route[] {
  const { db } = system.store;
  const ids = z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(z.string()).max(MAX_TURNS));

  return [
    defineRoute({
      method: "GET",
      path: "/turns",
      summary: "Get turns with their tokens and their cells. One that is no longer kept is left out",
      access: "read",
      query: strict({ ids: ids.describe("Ids of runs, with commas between.") }),
      reply: z.array(turnSchema),
      async handle({ space, query }) {
        const turns = db.selectFrom("runs").selectAll().where("space", "=", space).where("kind", "=", "turn");
        const reports: TurnReport[] = [];
        for (const row of await turns.where("id", "in", query.ids).execute())
          reports.push(await turnReport(db, row));
        return reports;
      },
    }),
    defineRoute({
      method: "GET",
      path: "/chats/:chat/details",
      summary: "Get a chat's agent, its zone, its plan, and the files that were sent in it",
      access: "read",
      params: z.object({ chat: chatName }),
      reply: detailsSchema,
      async handle({ space, params }) {
        const chat = { space, name: params.chat };
        const files = db.selectFrom("chat_files").select(["hash", "name", "type", "size"]);
        return {
          agent: (await findBinding(db, chat))?.agent,
          timezone: await zoneOfChat(db, chat),
          plan: await readPlan(db, chat),
          files: await files.where("chat_id", "=", chatId(chat)).execute(),
        };
      },
    }),
  ];
}
