// What was said in a chat without being asked: posts, and the answers to a trigger's prompts.

import type { Db, Tx } from "../store/schema.ts";
import type { Chat } from "./chats.ts";

export interface Unread {
  /** It rises. */
  seq: number;
  chat: string;
  text: string;
  /** ISO text. */
  at: string;
}

export async function addUnread(tx: Tx, { space, name }: Chat, text: string): Promise<void> {
  await tx.insertInto("unread").values({ space, chat: name, text, created_at: Date.now() }).execute();
}

/** By chat. A chat with nothing unread is left out. */
export async function unreadCounts(db: Db, space: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom("unread")
    .select(({ fn }) => ["chat", fn.countAll<number>().as("count")])
    .where("space", "=", space)
    .groupBy("chat")
    .execute();
  return new Map(rows.map(({ chat, count }) => [chat, Number(count)]));
}

/** Each chat that has something unread, with the last of that. The latest first. */
export async function unreadChats(
  db: Db,
  space: string,
  limit: number,
): Promise<(Unread & { count: number })[]> {
  const chats = db
    .selectFrom("unread")
    .select(({ fn }) => [fn.max("seq").as("last"), fn.countAll<number>().as("count")])
    .where("space", "=", space)
    .groupBy("chat")
    .orderBy("last", "desc")
    .limit(limit);
  const rows = await db
    .selectFrom(chats.as("latest"))
    .innerJoin("unread", "unread.seq", "latest.last")
    .select(["seq", "chat", "text", "created_at", "count"])
    .orderBy("seq", "desc")
    .execute();
  return rows.map(({ created_at, count, ...row }) => ({
    ...row,
    count: Number(count),
    at: new Date(created_at).toISOString(),
  }));
}

/** Oldest first. */
export async function listUnread(db: Db, space: string, limit: number): Promise<Unread[]> {
  const query = db.selectFrom("unread").selectAll().where("space", "=", space);
  const rows = await query.orderBy("seq").limit(limit).execute();
  return rows.map(({ seq, chat, text, created_at }) => ({
    seq,
    chat,
    text,
    at: new Date(created_at).toISOString(),
  }));
}

/** With `upTo`, what came after that `seq` stays unread. */
export async function markRead(
  tx: Tx,
  space: string,
  { chat, upTo = Number.MAX_SAFE_INTEGER }: { chat?: string; upTo?: number },
): Promise<void> {
  await tx
    .deleteFrom("unread")
    .where("space", "=", space)
    .$if(chat !== undefined, (query) => query.where("chat", "=", chat as string))
    .where("seq", "<=", upTo)
    .execute();
}
