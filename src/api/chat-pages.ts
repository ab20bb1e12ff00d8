// A chat as a client shows it: its messages and its posts in one order, a page at a time from the end.

import { z } from "zod";
import { type Chat, chatId } from "../agents/chats.ts";
import { turnKernelId } from "../agents/inbox.ts";
import { questionOf } from "../agents/turn-request.ts";
import { decode } from "../base/codec.ts";
import type { StoredFile } from "../base/file-reference.ts";
import { MiB } from "../base/limits.ts";
import type { Message, Part } from "../effects/llm/messages.ts";
import { lastRunOf, queuedFor, type RunRow, withPlan } from "../runs/table.ts";
import type { Db } from "../store/schema.ts";
import { fileSchema, time } from "./schemas.ts";

/** A page ends early at this size, and always has one message. */
const MAX_PAGE_CHARS = 8 * MiB;

export const partSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("text"),
    text: z.string(),
    note: z.boolean().optional().describe("The loop wrote it, and not the user."),
  }),
  z.object({ type: z.literal("reasoning"), text: z.string() }),
  z.object({ type: z.literal("file"), file: fileSchema }),
  z.object({ type: z.literal("tool_call"), id: z.string(), name: z.string(), input: z.unknown().optional() }),
  z.object({
    type: z.literal("tool_result"),
    id: z.string(),
    text: z.string(),
    isError: z.boolean().optional(),
  }),
]);

export const messageSchema = z.object({
  id: z.string(),
  role: z
    .enum(["user", "assistant", "tool", "post"])
    .describe('A "post" is what a program said beside the turns.'),
  runId: z.string(),
  at: time,
  parts: z.array(partSchema),
});

type ChatPart = z.output<typeof partSchema>;
type ChatMessage = z.output<typeof messageSchema>;

/** The oldest message and the oldest post that have been given. */
interface Cursor {
  seq: number;
  postAt: number;
  postId: string;
}

const END: Cursor = { seq: 2 ** 31 - 1, postAt: Number.MAX_SAFE_INTEGER, postId: "" };

export const cursorSchema = z
  .string()
  .regex(/^\d{1,10}\.\d{1,16}\.\w*$/, 'expected the "earlier" of a page')
  .transform((text): Cursor => {
    const [seq, postAt, postId = ""] = text.split(".");
    return { seq: Math.min(Number(seq), END.seq), postAt: Number(postAt), postId };
  });

interface Entry {
  time: number;
  chars: number;
  passed: Partial<Cursor>;
  read(): Promise<Omit<ChatMessage, "at">>;
}

export async function readPage(
  db: Db,
  chat: Chat,
  limit: number,
  before: Cursor = END,
): Promise<{ messages: ChatMessage[]; earlier?: string }> {
  const turns = await messagesBefore(db, chatId(chat), before, limit + 1);
  const posts = await postsBefore(db, chatId(chat), before, limit + 1);
  const messages: ChatMessage[] = [];
  const cursor = { ...before };
  for (let chars = 0; turns.length + posts.length > 0; ) {
    const entry = ((turns[0]?.time ?? -1) >= (posts[0]?.time ?? -1) ? turns : posts).shift() as Entry;
    chars += entry.chars;
    if (messages.length === limit || (messages.length > 0 && chars > MAX_PAGE_CHARS)) {
      return { messages: messages.reverse(), earlier: `${cursor.seq}.${cursor.postAt}.${cursor.postId}` };
    }
    messages.push({ ...(await entry.read()), at: new Date(entry.time).toISOString() });
    Object.assign(cursor, entry.passed);
  }
  return { messages: messages.reverse() };
}

/** A body may be long, so only those that fit the page are read. */
async function messagesBefore(db: Db, id: string, { seq }: Cursor, limit: number): Promise<Entry[]> {
  const ofChat = db.selectFrom("messages").where("chat_id", "=", id);
  const rows = await ofChat
    .select(["seq", "run_id", "created_at", "end_chars"])
    .where("seq", "<", seq)
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map(({ seq, run_id, created_at, end_chars }, index) => ({
    time: created_at,
    chars: end_chars - (rows[index + 1]?.end_chars ?? 0),
    passed: { seq },
    async read() {
      const { body } = await ofChat.select("body").where("seq", "=", seq).executeTakeFirstOrThrow();
      const { role, parts } = decode(body) as Message;
      return { id: `message_${seq}`, role, runId: run_id, parts: shownParts(parts) };
    },
  }));
}

async function postsBefore(db: Db, id: string, { postAt, postId }: Cursor, limit: number): Promise<Entry[]> {
  const rows = await db
    .selectFrom("posts")
    .select(["id", "run_id", "text", "files", "created_at"])
    .where("chat_id", "=", id)
    .where(({ eb, refTuple, tuple }) => eb(refTuple("created_at", "id"), "<", tuple(postAt, postId)))
    .orderBy("created_at", "desc")
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
  return rows.map(({ id, run_id, text, files, created_at }) => ({
    time: created_at,
    chars: text.length,
    passed: { postAt: created_at, postId: id },
    read: async () => ({
      id,
      role: "post",
      runId: run_id,
      parts: [{ type: "text", text }, ...fileParts(JSON.parse(files ?? "[]"))],
    }),
  }));
}

export function latestTurn(db: Db, chat: Chat): Promise<RunRow | undefined> {
  return lastRunOf(db, turnKernelId(chat));
}

/** Those that have joined the turn under way, and then those of the turns that are queued. */
export async function waitingMessages(db: Db, chat: Chat): Promise<ChatPart[][]> {
  const rows = await db
    .selectFrom("inbox")
    .select("body")
    .where("chat_id", "=", chatId(chat))
    .orderBy("seq")
    .execute();
  const messages = rows.map(({ body }) => (decode(body) as Message).parts);
  for (const turn of await queuedFor(db, turnKernelId(chat)))
    messages.push(questionOf((await withPlan(db, turn)).plan));
  return messages.map(shownParts);
}

/** Of a turn that has ended. `undefined`: the chat has it. */
export async function unstoredQuestion(db: Db, turn: RunRow): Promise<ChatPart[] | undefined> {
  const stored = db.selectFrom("messages").select("seq").where("run_id", "=", turn.id).limit(1);
  if (await stored.executeTakeFirst()) return undefined;
  return shownParts(questionOf((await withPlan(db, turn)).plan));
}

/** Without what only the provider needs. A file that a cell gave follows its result, once. */
function shownParts(parts: Part[]): ChatPart[] {
  const isPart = (file: StoredFile): boolean =>
    parts.some((part) => part.type === "file" && part.file.hash === file.hash);
  return parts.flatMap((part): ChatPart[] => {
    if (part.type === "tool_result") {
      const { files = [], ...result } = part;
      return [result, ...fileParts(files.filter((file) => !isPart(file)))];
    }
    const { metadata: _metadata, ...rest } = part;
    return [rest];
  });
}

function fileParts(files: StoredFile[]): ChatPart[] {
  return files.map((file) => ({ type: "file", file }));
}
