// A chat's messages. Rows are only ever added: what a model is shown may be cut, the record never.

import { sql } from "kysely";
import { decode, encode } from "../base/codec.ts";
import { derivedId } from "../base/ids.ts";
import type { Message } from "../effects/llm/messages.ts";
import { filesIn, holdFiles } from "../store/files.ts";
import { bytesIn, portionsOf, resultRoom } from "../store/portions.ts";
import { prepared, preparedInsert } from "../store/prepared.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import { recordSpeech } from "./speech.ts";

const SIZES_PER_READ = 1000;
const MAX_VERSIONS = 50;

export interface Chat {
  space: string;
  name: string;
}

export function chatId({ space, name }: Chat): string {
  return derivedId("chat", space, name);
}

/** The latest first. Those of sub-agents are left out: nobody talks in them. */
export function latestChats(
  db: Db,
  space: string,
  { limit, offset = 0 }: { limit: number; offset?: number },
): Promise<Pick<Tables["chats"], "name" | "title" | "agent" | "created_at" | "updated_at">[]> {
  return db
    .selectFrom("chats")
    .select(["name", "title", "agent", "created_at", "updated_at"])
    .where("space", "=", space)
    .where("parent", "is", null)
    .orderBy("updated_at", "desc")
    .orderBy("id")
    .limit(limit)
    .offset(offset)
    .execute();
}

export async function listChats(
  db: Db,
  space: string,
  limit: number,
): Promise<{ name: string; updatedAt: string }[]> {
  const rows = await latestChats(db, space, { limit });
  return rows.map(({ name, updated_at }) => ({ name, updatedAt: new Date(updated_at).toISOString() }));
}

/** Bytes follow a model's tokens more closely than characters do. */
export function sizeOf(body: string): number {
  return Buffer.byteLength(body);
}

const selectEnd = prepared((db, { id }: { id: string }) =>
  db
    .selectFrom("messages")
    .select(["seq", "end_chars"])
    .where("chat_id", "=", id)
    .orderBy("seq", "desc")
    .limit(sql.lit(1)),
);

const putChat = prepared((tx, { time, ...chat }: Chat & { id: string; time: number }) =>
  tx
    .insertInto("chats")
    .values({ ...chat, created_at: time, updated_at: time })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ updated_at: time })),
);

const insertMessages = preparedInsert("messages");

export async function endOf(db: Db, chat: Chat): Promise<{ seq: number; end_chars: number }> {
  return (await selectEnd(db, { id: chatId(chat) })).rows[0] ?? { seq: 0, end_chars: 0 };
}

/** Creates the chat if need be, and marks it as the latest. */
export async function touchChat(tx: Tx, chat: Chat, time: number): Promise<void> {
  await putChat(tx, { id: chatId(chat), space: chat.space, name: chat.name, time });
}

/** `undefined`: no turn of the chat has named a zone. */
export async function zoneOfChat(db: Db, chat: Chat): Promise<string | undefined> {
  return (await settingsOfChat(db, chat))?.timezone ?? undefined;
}

/** What earlier turns have named, and later ones keep. */
export function settingsOfChat(
  db: Db,
  chat: Chat,
): Promise<Pick<Tables["chats"], "timezone" | "trial" | "original"> | undefined> {
  return db
    .selectFrom("chats")
    .select(["timezone", "trial", "original"])
    .where("id", "=", chatId(chat))
    .executeTakeFirst();
}

/** The chat `original` and its latest copies. */
export async function versionsOf(db: Db, space: string, original: string): Promise<string[]> {
  const copies = db
    .selectFrom("chats")
    .select("name")
    .where((where) => where.and({ space, original }));
  return [
    original,
    ...(await copies.orderBy("created_at", "desc").limit(MAX_VERSIONS).execute()).map(({ name }) => name),
  ];
}

export async function rememberZone(tx: Tx, chat: Chat, timezone: string): Promise<void> {
  await touchChat(tx, chat, Date.now());
  await tx.updateTable("chats").set({ timezone }).where("id", "=", chatId(chat)).execute();
}

/** The first message creates the chat. `runId` names the turn that the messages belong to. */
export async function appendMessages(
  tx: Tx,
  chat: Chat,
  runId: string,
  messages: Message[],
  at: number = Date.now(),
): Promise<void> {
  const id = chatId(chat);
  const created_at = Date.now();
  let { seq, end_chars } = await endOf(tx, chat);
  await touchChat(tx, chat, created_at);
  for (const message of messages) {
    const body = encode(message) as string;
    await holdFiles(tx, { id, space: chat.space }, filesIn(body));
    seq += 1;
    end_chars += sizeOf(body);
    await insertMessages(tx, [{ chat_id: id, seq, run_id: runId, body, end_chars, created_at }]);
  }
  await recordSpeech(tx, { ...chat, id }, runId, messages, at);
}

/**
 * The end of a chat, in about `maxChars`, beginning with the message that opened the turn `from`. The start moves in
 * strides of half that, so most turns begin with the same bytes as the one before, and the provider's cache hits.
 */
export async function recentMessages(
  db: Db,
  chat: Chat,
  { maxChars, valueBytes }: { maxChars: number; valueBytes: number },
): Promise<{ messages: Message[]; isWhole: boolean; from: number }> {
  const stride = Math.ceil(maxChars / 2);
  const excess = Math.max(0, (await endOf(db, chat)).end_chars - maxChars);
  const ofChat = db.selectFrom("messages").where("chat_id", "=", chatId(chat));
  const first = await ofChat
    .select(["seq", "run_id"])
    .where("end_chars", ">", Math.ceil(excess / stride) * stride)
    .orderBy("end_chars")
    .limit(1)
    .executeTakeFirst();
  if (!first) return { messages: [], isWhole: true, from: 1 };

  const gather = resultRoom(valueBytes, "Open less of the chat.");
  const messages: Message[] = [];
  for await (const { body } of newestMessages(db, chat, first.seq)) {
    gather(body.length);
    messages.push(decode(body) as Message);
  }
  if (first.seq === 1) return { messages: messages.reverse(), isWhole: true, from: 1 };
  const opening = await ofChat
    .select(["seq", "body"])
    .where("run_id", "=", first.run_id)
    .orderBy("seq")
    .limit(1)
    .executeTakeFirstOrThrow();
  if (opening.seq < first.seq) messages.push(decode(opening.body) as Message);
  const turn = await db
    .selectFrom("turns")
    .select("number")
    .where("run_id", "=", first.run_id)
    .executeTakeFirst();
  return { messages: messages.reverse(), isWhole: false, from: turn?.number ?? 1 };
}

/** Newest first, back to the message `oldest`. No statement reads much more than one large message. */
export async function* newestMessages(
  db: Db,
  chat: Chat,
  oldest: number = 1,
): AsyncGenerator<Pick<Tables["messages"], "body" | "created_at">> {
  const ofChat = db.selectFrom("messages").where("chat_id", "=", chatId(chat)).orderBy("seq", "desc");
  for (let before = 2 ** 31 - 1; before > oldest; ) {
    const sizes = await ofChat
      .select(["seq", bytesIn("body").as("bytes")])
      .where("seq", ">=", oldest)
      .where("seq", "<", before)
      .limit(SIZES_PER_READ)
      .execute();
    if (sizes.length === 0) return;
    for (const portion of portionsOf(sizes)) {
      const { seq: last } = portion.at(-1) as { seq: number };
      yield* await ofChat
        .select(["body", "created_at"])
        .where("seq", "<", before)
        .where("seq", ">=", last)
        .execute();
      before = last;
    }
  }
}
