// What a program says in a chat. It is kept beside the messages, so it can never come between a call and its result.

import { decode } from "../base/codec.ts";
import type { StoredFile } from "../base/file-reference.ts";
import { randomId } from "../base/ids.ts";
import type { Message } from "../effects/llm/messages.ts";
import { holdFiles } from "../store/files.ts";
import { bytesIn, portionsOf, resultRoom } from "../store/portions.ts";
import type { Db, Tx } from "../store/schema.ts";
import { type Chat, chatId, newestMessages, touchChat } from "./chats.ts";
import { spokenText } from "./speech.ts";
import { addUnread } from "./unread.ts";

const MAX_TOLD_POSTS = 10;

/** What a person reads of a chat. */
interface SpokenMessage {
  role: "user" | "assistant";
  text: string;
  /** ISO text. */
  at: string;
}

export async function addPost(
  tx: Tx,
  chat: Chat,
  runId: string,
  text: string,
  files: StoredFile[] = [],
): Promise<void> {
  const created_at = Date.now();
  await touchChat(tx, chat, created_at);
  const post = { id: randomId("post"), chat_id: chatId(chat), run_id: runId, text, created_at };
  await tx
    .insertInto("posts")
    .values({ ...post, files: files.length > 0 ? JSON.stringify(files) : null })
    .execute();
  await holdFiles(
    tx,
    { id: post.chat_id, space: chat.space },
    files.map(({ hash }) => hash),
  );
  await addUnread(tx, chat, text);
}

/** The latest posts that came after the chat's last message, so that no turn has seen them. Oldest first. */
export async function untoldPosts(db: Db, chat: Chat): Promise<string[]> {
  const messages = db.selectFrom("messages").select("created_at").where("chat_id", "=", chatId(chat));
  const last = await messages.orderBy("seq", "desc").limit(1).executeTakeFirst();
  const texts: string[] = [];
  for await (const { text } of postsOf(db, chat, last?.created_at ?? 0, MAX_TOLD_POSTS)) texts.unshift(text);
  return texts;
}

/** The end of a chat without cells and notes, oldest first. */
export async function spokenMessages(
  db: Db,
  chat: Chat,
  { limit, valueBytes = Number.POSITIVE_INFINITY }: { limit: number; valueBytes?: number },
): Promise<SpokenMessage[]> {
  const gather = resultRoom(valueBytes, "Give a lower limit.");
  const [posts, messages] = [postsOf(db, chat, 0, limit), saidIn(db, chat)];
  const spoken: SpokenMessage[] = [];
  let [post, message] = [(await posts.next()).value, (await messages.next()).value];
  while (spoken.length < limit) {
    const newest = post && (!message || post.at >= message.at) ? post : message;
    if (!newest) break;
    gather(newest.text.length);
    spoken.push(newest);
    if (newest === post) post = (await posts.next()).value;
    else message = (await messages.next()).value;
  }
  return spoken.reverse();
}

/** Newest first. */
async function* saidIn(db: Db, chat: Chat): AsyncGenerator<SpokenMessage, undefined> {
  for await (const { body, created_at } of newestMessages(db, chat)) {
    const message = decode(body) as Message;
    const [{ role }, text] = [message, spokenText(message)];
    if (role !== "tool" && text.trim()) yield { role, text, at: new Date(created_at).toISOString() };
  }
}

/** Newest first. */
async function* postsOf(
  db: Db,
  chat: Chat,
  since: number,
  limit: number,
): AsyncGenerator<SpokenMessage, undefined> {
  const sizes = await db
    .selectFrom("posts")
    .select(["id", "created_at", bytesIn("text").as("bytes")])
    .where("chat_id", "=", chatId(chat))
    .where("created_at", ">=", since)
    .orderBy("created_at", "desc")
    .limit(limit)
    .execute();
  for (const portion of portionsOf(sizes)) {
    const ids = portion.map(({ id }) => id);
    const rows = await db.selectFrom("posts").select(["id", "text"]).where("id", "in", ids).execute();
    const texts = new Map(rows.map(({ id, text }) => [id, text]));
    for (const { id, created_at } of portion) {
      const text = texts.get(id);
      if (text !== undefined) yield { role: "assistant", text, at: new Date(created_at).toISOString() };
    }
  }
}
