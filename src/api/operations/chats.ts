import { z } from "zod";
import { bindChat, findBinding } from "../../agents/binding.ts";
import { type Chat, chatId, latestChats, settingsOfChat, touchChat, zoneOfChat } from "../../agents/chats.ts";
import { chatName } from "../../agents/names.ts";
import { PLAN_STATUSES, readPlan } from "../../agents/notes.ts";
import { stillStaged } from "../../agents/trials.ts";
import { askSchema } from "../../agents/turn.ts";
import { listUnread, markRead, unreadCounts } from "../../agents/unread.ts";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { shown, strict } from "../../base/strict.ts";
import { summaryOf } from "../../runs/stored/traces.ts";
import { hasEnded } from "../../runs/table.ts";
import type { Db } from "../../store/schema.ts";
import { allowedBinding, principalFor } from "../access.ts";
import {
  cursorSchema,
  latestTurn,
  messageSchema,
  partSchema,
  readPage,
  waitingMessages,
} from "../chat-pages.ts";
import { defineOperation } from "../operation.ts";
import { agentId, fileSchema, runSchema, time } from "../schemas.ts";

const MAX_LISTED_UNREAD = 200;

const limit = z.int().min(1).max(1000).default(100);

const summarySchema = z.object({
  name: z.string(),
  title: z.string().optional().describe("What `chats.rename` has set. Show it in place of the name."),
  agent: z.string().optional().describe("Absent: the default agent."),
  createdAt: time,
  updatedAt: time,
  unread: z.int(),
});

type ChatRow = {
  name: string;
  title?: string | null;
  agent?: string | null;
  forked_from?: string | null;
  created_at: number;
  updated_at: number;
};

function chatSummary(row: ChatRow, unread: Map<string, number>): z.output<typeof summarySchema> {
  return {
    name: row.name,
    title: row.title ?? undefined,
    agent: row.agent ?? undefined,
    createdAt: new Date(row.created_at).toISOString(),
    updatedAt: new Date(row.updated_at).toISOString(),
    unread: unread.get(row.name) ?? 0,
  };
}

function findChat(db: Db, chat: Chat): Promise<ChatRow | undefined> {
  const chats = db
    .selectFrom("chats")
    .select(["name", "title", "agent", "forked_from", "created_at", "updated_at"]);
  return chats.where("id", "=", chatId(chat)).executeTakeFirst();
}

export const create = defineOperation({
  name: "chats.create",
  summary: "Make a chat, and fix its agent and its context. A first message does the same",
  http: "POST /chats",
  access: "run",
  isForChats: true,
  input: strict({
    name: chatName.optional().describe("Absent: a new one."),
    agent: askSchema.shape.agent,
    agent_id: agentId,
    context: askSchema.shape.context,
  }),
  output: summarySchema,
  async run({ name = randomId("chat"), ...binding }, { system: { store, agents }, caller, space }) {
    const chat = { space, name };
    await bindChat(agents, chat, allowedBinding(caller, binding), { principal: principalFor(caller) });
    await store.write((tx) => touchChat(tx, chat, Date.now()), [`space ${space}`]);
    return chatSummary((await findChat(store.db, chat)) as ChatRow, await unreadCounts(store.db, space));
  },
});

export const list = defineOperation({
  name: "chats.list",
  summary: "List chats, the latest first, without those of sub-agents",
  http: "GET /chats",
  access: "read",
  isForChats: true,
  input: strict({ limit, offset: z.int().min(0).default(0) }),
  output: z.array(summarySchema),
  async run(query, { system: { store }, space }) {
    const unread = await unreadCounts(store.db, space);
    return (await latestChats(store.db, space, query)).map((row) => chatSummary(row, unread));
  },
});

export const get = defineOperation({
  name: "chats.get",
  summary: "Read a chat, from its end",
  http: "GET /chats/:chat",
  access: "read",
  isForChats: true,
  args: ["chat"],
  input: strict({ chat: chatName, limit, before: cursorSchema.optional() }),
  output: summarySchema.extend({
    forkedFrom: z.string().optional().describe("The chat that it began as a copy of."),
    messages: z.array(messageSchema).describe("Oldest first."),
    earlier: z.string().optional().describe("Pass it as `before` to get the messages before these."),
    waiting: z
      .array(z.array(partSchema))
      .describe("Sent in the middle of a turn, and not yet taken into it."),
    turn: runSchema.optional().describe("The latest turn."),
    after: z
      .int()
      .describe("Follow the chat's events after this. If `turn` has not ended, they begin with its first."),
  }),
  async run({ chat: name, limit, before }, { system: { store, events }, space }) {
    const { db } = store;
    const chat = { space, name };
    // Before the rest, so that whatever happens in between is in the events.
    const head = await events.head();
    const turn = await latestTurn(db, chat);
    // A first turn is stored a moment before its chat.
    const row: ChatRow | undefined =
      (await findChat(db, chat)) ??
      (turn && { name, created_at: turn.started_at, updated_at: turn.started_at });
    if (!row) throw new AnyrtError("unknown_chat", `No chat ${shown(name)}. Its first message makes it.`);
    return {
      ...chatSummary(row, await unreadCounts(db, space)),
      forkedFrom: row.forked_from ?? undefined,
      ...(await readPage(db, chat, limit, before)),
      waiting: await waitingMessages(db, chat),
      turn: turn && summaryOf(turn),
      after: turn && !hasEnded(turn) ? await events.lastBefore({ space, chat: name }, turn.started_at) : head,
    };
  },
});

export const details = defineOperation({
  name: "chats.details",
  summary: "Get a chat's agent, its zone, its plan, and the files that were sent in it",
  http: "GET /chats/:chat/details",
  access: "read",
  args: ["chat"],
  input: strict({ chat: chatName }),
  output: z.object({
    agent: summarySchema.shape.agent,
    timezone: z.string().optional().describe("The last that a turn named."),
    staged: z
      .object({ target: z.string(), number: z.int() })
      .optional()
      .describe("The release that it tries."),
    plan: z.array(z.object({ step: z.int(), title: z.string(), status: z.enum(PLAN_STATUSES) })),
    files: z.array(fileSchema),
  }),
  async run({ chat: name }, { system, space }) {
    const { db } = system.store;
    const chat = { space, name };
    const files = db.selectFrom("chat_files").select(["hash", "name", "type", "size"]);
    return {
      agent: (await findBinding(db, chat))?.agent,
      timezone: await zoneOfChat(db, chat),
      staged: await stillStaged(db, (await settingsOfChat(db, chat))?.trial),
      plan: await readPlan(db, chat),
      files: await files.where("chat_id", "=", chatId(chat)).execute(),
    };
  },
});

export const markChatRead = defineOperation({
  name: "chats.markRead",
  summary: "Mark a chat as read",
  http: "POST /chats/:chat/read",
  access: "run",
  isForChats: true,
  args: ["chat"],
  input: strict({ chat: chatName }),
  run: (which, { system, space }) => system.store.write((tx) => markRead(tx, space, which), []),
});

export const unread = defineOperation({
  name: "unread.list",
  summary: "Get how much is unread in each chat, and the oldest of it",
  http: "GET /unread",
  access: "read",
  output: z.object({
    counts: z.record(z.string(), z.int()),
    posts: z.array(z.object({ seq: z.int(), chat: z.string(), text: z.string(), at: time })),
  }),
  run: async (_, { system: { store }, space }) => ({
    counts: Object.fromEntries(await unreadCounts(store.db, space)),
    posts: await listUnread(store.db, space, MAX_LISTED_UNREAD),
  }),
});

export const clearUnread = defineOperation({
  name: "unread.clear",
  summary: "Mark as read: one chat or all, and up to a seq or all",
  http: "POST /unread/clear",
  access: "run",
  input: strict({ chat: chatName.optional(), upTo: z.int().optional() }),
  run: (which, { system, space }) => system.store.write((tx) => markRead(tx, space, which), []),
});
