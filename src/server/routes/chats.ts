import { z } from "zod";
import { bindChat } from "../../agents/binding.ts";
import { chatId, latestChats, touchChat } from "../../agents/chats.ts";
import { chatName } from "../../agents/names.ts";
import { markRead, unreadCounts } from "../../agents/unread.ts";
import { AnyrtError } from "../../base/errors.ts";
import { derivedId, randomId } from "../../base/ids.ts";
import { shown, strict } from "../../base/strict.ts";
import type { ChatPage, ChatSummary, SentMessage } from "../../client/types.ts";
import { hasEnded } from "../../runs/table.ts";
import { summaryOf } from "../../runs/trace/read.ts";
import { cursorSchema, latestTurn, readPage, waitingMessages } from "../chat-pages.ts";
import { waitMs } from "../launches.ts";
import { defineRoute, type Route, type Service } from "../route.ts";
import { fileSchema, resultSchema, runningSchema, runSchema, time, whole } from "../schemas.ts";
import { allowedBinding, bindingShape, checkClientTools, checkModel } from "../turn-terms.ts";
import { givenZone } from "../values.ts";

const byChat = z.object({ chat: chatName });

const messageShape = {
  text: z.string().regex(/\S/, "expected some text"),
  files: z.array(fileSchema).optional().describe("From POST /files."),
  ...bindingShape,
  timezone: givenZone.describe("An IANA name, which the chat remembers."),
  model: z.string().optional().describe("provider/name. This and the next two are for the owner."),
  baseUrl: z.string().optional(),
  contextWindow: z.int().optional(),
};

const summarySchema = z.object({
  name: z.string(),
  agent: z.string().optional(),
  createdAt: time,
  updatedAt: time,
  unread: z.int(),
}) satisfies z.ZodType<ChatSummary>;

const partsSchema = z.array(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string(), note: z.boolean().optional() }),
    z.object({ type: z.literal("reasoning"), text: z.string() }),
    z.object({
      type: z.literal("file"),
      file: fileSchema,
    }),
    z.object({
      type: z.literal("tool_call"),
      id: z.string(),
      name: z.string(),
      input: z.unknown().optional(),
    }),
    z.object({
      type: z.literal("tool_result"),
      id: z.string(),
      text: z.string(),
      isError: z.boolean().optional(),
    }),
  ]),
);

const pageSchema = summarySchema.extend({
  messages: z.array(
    z.object({
      id: z.string(),
      role: z.enum(["user", "assistant", "tool", "post"]),
      runId: z.string(),
      at: time,
      parts: partsSchema,
    }),
  ),
  earlier: z.string().optional(),
  waiting: z.array(partsSchema),
  turn: runSchema.optional(),
  after: z.int(),
}) satisfies z.ZodType<ChatPage>;

const sentSchema = runningSchema.extend({
  chat: z.string(),
  joined: z.boolean(),
}) satisfies z.ZodType<SentMessage>;

function chatSummary(
  row: { name: string; agent?: string | null; created_at: number; updated_at: number },
  unread: Map<string, number>,
): ChatSummary {
  return {
    name: row.name,
    agent: row.agent ?? undefined,
    createdAt: new Date(row.created_at).toISOString(),
    updatedAt: new Date(row.updated_at).toISOString(),
    unread: unread.get(row.name) ?? 0,
  };
}

export function chatRoutes({ system, launches }: Service): Route[] {
  const { store, turns, events, agents } = system;
  const { db } = store;
  const chats = db.selectFrom("chats").select(["name", "agent", "created_at", "updated_at"]);

  return [
    defineRoute({
      method: "POST",
      path: "/turns",
      summary: "Run one turn, after those that are under way in its chat",
      access: "run",
      isForChats: true,
      body: strict({
        ...messageShape,
        chat: chatName.optional().describe("Absent: a new one."),
        tools: z
          .array(z.string())
          .max(5000)
          .optional()
          .describe("The client tools that the caller will answer."),
        waitMs,
      }),
      takesKey: true,
      reply: resultSchema,
      mayAccept: true,
      async handle(call) {
        const { waitMs, tools, agent_id: _, ...given } = call.body;
        const options = { ...given, ...allowedBinding(call, call.body) };
        checkModel(call, options);
        await checkClientTools(agents, call.space, { ...options, tools });
        return launches.start(call, waitMs, (fixed) =>
          turns.ask(call.space, { chat: derivedId("chat", fixed.id), ...options }, fixed),
        );
      },
    }),
    defineRoute({
      method: "POST",
      path: "/chats/:chat/messages",
      summary: "Send a message, which joins the turn under way or starts one, and do not wait",
      access: "run",
      isForChats: true,
      params: byChat,
      body: strict(messageShape),
      reply: sentSchema,
      async handle(call) {
        checkModel(call, call.body);
        const { agent_id: _, ...given } = call.body;
        const options = { ...given, ...allowedBinding(call, call.body), ...call.params };
        const after = await events.head();
        const { runId, chat, joined } = await launches.drive(call, () =>
          turns.send(call.space, options, { isBackground: true }),
        );
        return { status: "running" as const, runId, after, chat, joined };
      },
    }),
    defineRoute({
      method: "POST",
      path: "/chats",
      summary: "Make a chat, and fix its agent and its context",
      access: "run",
      isForChats: true,
      body: strict({ name: chatName.optional().describe("Absent: a new one."), ...bindingShape }),
      reply: summarySchema,
      async handle(call) {
        const chat = { space: call.space, name: call.body.name ?? randomId("chat") };
        await bindChat(agents, chat, allowedBinding(call, call.body));
        await store.write((tx) => touchChat(tx, chat, Date.now()), [`space ${chat.space}`]);
        const row = await chats.where("id", "=", chatId(chat)).executeTakeFirstOrThrow();
        return chatSummary(row, await unreadCounts(db, chat.space));
      },
    }),
    defineRoute({
      method: "GET",
      path: "/chats",
      summary: "List chats, the latest first, without those of sub-agents",
      access: "read",
      isForChats: true,
      query: strict({ limit: whole(1, 1000).default(100), offset: whole(0).default(0) }),
      reply: z.array(summarySchema),
      async handle({ space, query }) {
        const unread = await unreadCounts(db, space);
        return (await latestChats(db, space, query)).map((row) => chatSummary(row, unread));
      },
    }),
    defineRoute({
      method: "GET",
      path: "/chats/:chat",
      summary: "Read a chat, from its end",
      access: "read",
      isForChats: true,
      params: byChat,
      query: strict({ limit: whole(1, 1000).default(100), before: cursorSchema.optional() }),
      reply: pageSchema,
      async handle({ space, params: { chat: name }, query }) {
        const chat = { space, name };
        // Before the rest, so that whatever happens in between is in the events.
        const head = await events.head();
        const turn = await latestTurn(db, chat);
        // A first turn is stored a moment before its chat.
        const row =
          (await chats.where("id", "=", chatId(chat)).executeTakeFirst()) ??
          (turn && { name, created_at: turn.started_at, updated_at: turn.started_at });
        if (!row) throw new AnyrtError("unknown_chat", `No chat ${shown(name)}. Its first message makes it.`);
        return {
          ...chatSummary(row, await unreadCounts(db, space)),
          ...(await readPage(db, chat, query.limit, query.before)),
          waiting: await waitingMessages(db, chat),
          turn: turn && summaryOf(turn),
          after:
            turn && !hasEnded(turn) ? await events.lastBefore({ space, chat: name }, turn.started_at) : head,
        };
      },
    }),
    defineRoute({
      method: "POST",
      path: "/chats/:chat/read",
      summary: "Mark a chat as read",
      access: "run",
      isForChats: true,
      params: byChat,
      handle: ({ space, params }) => store.write((tx) => markRead(tx, space, params), []),
    }),
  ];
}
