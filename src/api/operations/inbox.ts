// What waits for a person, found by what it is and not among the latest runs or chats.

import { z } from "zod";
import { type Chat, chatId } from "../../agents/chats.ts";
import { unreadChats, unreadCounts } from "../../agents/unread.ts";
import { strict } from "../../base/strict.ts";
import { startOnOneLine } from "../../base/text.ts";
import type { Interrupt } from "../../runs/results/result.ts";
import { getRun, withPlan } from "../../runs/table.ts";
import { scopeOf } from "../../runs/trace/records.ts";
import { suspensionOf } from "../../runs/waiting/waits.ts";
import type { Db } from "../../store/schema.ts";
import { defineOperation } from "../operation.ts";
import { interruptSchema, time } from "../schemas.ts";

const MAX_LISTED = 100;
const MAX_TEXT_CHARS = 300;

const chatSchema = z.object({ name: z.string(), title: z.string().optional() });

const waitingSchema = z.object({
  interrupt: interruptSchema,
  origin: z
    .object({ runId: z.string(), title: z.string(), space: z.string(), chat: chatSchema.optional() })
    .describe("The run at the top of its tree."),
});

async function findChat(db: Db, chat: Chat): Promise<z.output<typeof chatSchema> | undefined> {
  const row = await db.selectFrom("chats").select("title").where("id", "=", chatId(chat)).executeTakeFirst();
  return row && { name: chat.name, title: row.title ?? undefined };
}

async function withOrigin(db: Db, interrupt: Interrupt): Promise<z.output<typeof waitingSchema>> {
  const { row, plan } = await withPlan(db, await getRun(db, (await getRun(db, interrupt.runId)).root_id));
  const { id: runId, title, space } = row;
  const { chat: name } = scopeOf(plan);
  const chat = typeof name === "string" ? await findChat(db, { space, name }) : undefined;
  return { interrupt, origin: { runId, title, space, chat } };
}

export const inbox = defineOperation({
  name: "inbox",
  summary: "List what waits for an answer, with what led to it, and the chats that have something unread",
  http: "GET /inbox",
  access: "read",
  input: strict({
    customers: z
      .boolean()
      .default(false)
      .describe("Adds the approvals for staff in every other working space that the token reaches."),
  }),
  output: z.object({
    waiting: z.array(waitingSchema).describe("The working space's own first, and each part oldest first."),
    unread: z
      .array(
        z.object({
          chat: chatSchema,
          count: z.int(),
          seq: z.int().describe("Of the last, as are the text and the time."),
          text: z.string(),
          at: time,
        }),
      )
      .describe("The latest first."),
    more: z.int().describe(`How many are left out. Each list has at most ${MAX_LISTED}.`),
  }),
  async run({ customers }, { system, caller, space }) {
    const { db } = system.store;
    const { interrupts: own } = await suspensionOf(db, undefined, space);
    const all = customers && !caller.isCustomer ? (await suspensionOf(db)).interrupts : [];
    const listed = new Set(own.map(({ id }) => id));
    const interrupts = [...own, ...all.filter(({ id, audience }) => audience === "staff" && !listed.has(id))];

    const waiting = [];
    for (const interrupt of interrupts.slice(0, MAX_LISTED)) waiting.push(await withOrigin(db, interrupt));
    const unread = [];
    for (const { chat: name, text, ...last } of await unreadChats(db, space, MAX_LISTED)) {
      const chat = (await findChat(db, { space, name })) ?? { name };
      unread.push({ ...last, chat, text: startOnOneLine(text, MAX_TEXT_CHARS) });
    }
    const moreUnread = unread.length < MAX_LISTED ? 0 : (await unreadCounts(db, space)).size - MAX_LISTED;
    return { waiting, unread, more: interrupts.length - waiting.length + Math.max(0, moreUnread) };
  },
});
