// Copies a chat up to the start of one of its turns, with its variables as they were then. A turn that has not ended
// is never copied, and so neither is anything that it waits for.

import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { decode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import type { StoredFile } from "../base/file-reference.ts";
import { shown } from "../base/strict.ts";
import type { Message, Part } from "../effects/llm/messages.ts";
import { hasKernel, type Moment, momentOf, putFork } from "../runs/checkpoints/forks.ts";
import { kernelId } from "../runs/kernel-id.ts";
import { childrenOf, findRun, hasEnded, hasRun, lastRunOf, type RunRow, withPlan } from "../runs/table.ts";
import { filesIn, holdFiles } from "../store/files.ts";
import { type Db, TABLES, type Tables, type Tx } from "../store/schema.ts";
import { sentWith } from "./attachments.ts";
import { type Chat, chatId } from "./chats.ts";
import { turnKernelId } from "./inbox.ts";
import { addPost } from "./posts.ts";
import { spokenText } from "./speech.ts";
import { questionOf } from "./turn-request.ts";

const LOST_VARIABLES =
  "This copy of the chat starts with no variables: the traces that held them are no longer kept.";

export interface ForkedChat {
  chat: string;
  /** Of the turn `before`, unless a trigger asked it. */
  question?: { text: string; files: StoredFile[] };
  hasVariables: boolean;
}

/** The first of what is left out. */
interface Cut {
  seq: number;
  time: number;
  /** It may have failed before it stored a message. */
  turn?: string;
}

/** `before` and `after` are the run ids of turns. With neither, all turns that have ended are copied. */
export async function forkChat(
  tx: Tx,
  source: Chat,
  name: string,
  { before, after }: { before?: string; after?: string },
): Promise<ForkedChat> {
  const copy = { space: source.space, name };
  const row = await tx.selectFrom("chats").selectAll().where("id", "=", chatId(source)).executeTakeFirst();
  if (!row || row.parent !== null)
    throw new AnyrtError("unknown_chat", `No chat ${shown(source.name)}. "anyrt chats ls" lists them.`);
  const kernel = {
    id: kernelId(copy.space, `chat:${name}`),
    space: copy.space,
    name: `chat:${name}`,
    agent: row.agent,
  };
  const isTaken = await tx.selectFrom("chats").select("id").where("id", "=", chatId(copy)).executeTakeFirst();
  if (isTaken || (await hasKernel(tx, kernel.id)) || (await hasKernel(tx, turnKernelId(copy))))
    throw new AnyrtError("chat_exists", `There is a chat ${shown(name)} already. Choose another name.`);

  const cut = await cutOf(tx, source, { before, after });
  const now = Date.now();
  const fresh = {
    id: chatId(copy),
    name,
    created_at: now,
    updated_at: now,
    closed_turn: null,
    forked_from: source.name,
    original: row.original ?? source.name,
  };
  await tx
    .insertInto("chats")
    .values({ ...row, ...fresh })
    .execute();
  await copyRows(tx, source, copy, cut);
  const files = await tx
    .selectFrom("chat_files")
    .select(["name", "hash", "type", "size"])
    .where("chat_id", "=", row.id)
    .execute();
  await copyFiles(tx, copy, files);

  const moment = await momentAt(tx, source, cut);
  const hasVariables = moment !== "lost" && (!moment || (await putFork(tx, moment, kernel)));
  if (!hasVariables) await addPost(tx, copy, cut.turn ?? "", LOST_VARIABLES);
  const parts = before === undefined ? undefined : await askedIn(tx, source, before);
  const question = parts && { text: spokenText({ role: "user", parts }), files: sentWith(parts, files) };
  return { chat: name, question, hasVariables };
}

function messagesOf(
  db: Db,
  chat: Chat,
): SelectQueryBuilder<Tables, "messages", Pick<Tables["messages"], "seq" | "run_id" | "created_at">> {
  return db
    .selectFrom("messages")
    .select(["seq", "run_id", "created_at"])
    .where("chat_id", "=", chatId(chat));
}

async function cutOf(
  db: Db,
  chat: Chat,
  { before, after }: { before?: string; after?: string },
): Promise<Cut> {
  const latest = await lastRunOf(db, turnKernelId(chat));
  const unfinished = latest && !hasEnded(latest) ? latest.id : undefined;
  if (after !== undefined && after === unfinished)
    throw new AnyrtError(
      "run_unfinished",
      `The turn ${after} has not ended. Fork before it, or wait for it.`,
    );
  const given = before ?? after ?? unfinished;
  if (given === undefined) return { seq: 2 ** 31 - 1, time: Number.MAX_SAFE_INTEGER };

  const own = await messagesOf(db, chat).where("run_id", "=", given).orderBy("seq").execute();
  const run = await findRun(db, given);
  if (own.length === 0 && run?.kernel_id !== turnKernelId(chat))
    throw new AnyrtError(
      "unknown_run",
      `The chat ${shown(chat.name)} has no turn ${shown(given)}. Give the runId of a message.`,
    );
  const later = messagesOf(db, chat).orderBy("seq").limit(1);
  const last = own.at(-1);
  const next = await (last
    ? later.where("seq", ">", last.seq)
    : later.where("created_at", ">", run?.started_at ?? 0)
  ).executeTakeFirst();
  const first = after === undefined ? (own[0] ?? next) : next;
  const time = after === undefined ? (run?.started_at ?? first?.created_at) : first?.created_at;
  return {
    seq: first?.seq ?? 2 ** 31 - 1,
    time: time ?? Number.MAX_SAFE_INTEGER,
    turn: after === undefined ? given : first?.run_id,
  };
}

/** Copies a table's rows that `where` picks, with other values in some columns. */
function copyWhere(
  tx: Tx,
  table: keyof Tables,
  where: Expression<unknown>,
  changes: object,
): Promise<unknown> {
  const columns = Object.keys(TABLES[table].columns);
  const values = columns.map((column) => (column in changes ? Object(changes)[column] : sql.ref(column)));
  return sql`insert into ${sql.table(table)} (${sql.join(columns.map(sql.ref))})
    select ${sql.join(values)} from ${sql.table(table)} where ${where}`.execute(tx);
}

/** Nothing that a person has approved is copied. */
async function copyRows(tx: Tx, source: Chat, copy: Chat, cut: Cut): Promise<void> {
  const [from, chat_id, chat] = [chatId(source), chatId(copy), copy.name];
  const isOfChat = sql`space = ${source.space} and chat = ${source.name}`;
  await copyWhere(tx, "messages", sql`chat_id = ${from} and seq < ${cut.seq}`, { chat_id });
  const id = sql`substr(id, 1, 20) || cast(${chat_id} as text)`;
  await copyWhere(tx, "posts", sql`chat_id = ${from} and created_at <= ${cut.time}`, { chat_id, id });
  // They keep their places in the feed, so the sweeps do not read them again.
  await copyWhere(
    tx,
    "turns",
    sql`${isOfChat} and run_id in (select run_id from messages where chat_id = ${chat_id})`,
    { chat },
  );
  const turns = sql`(select max(number) from turns where space = ${source.space} and chat = ${chat})`;
  await copyWhere(tx, "history_chunks", sql`${isOfChat} and ${sql.ref("last")} <= ${turns}`, { chat });
  await copyWhere(tx, "named_hosts", sql`${isOfChat}`, { chat });
  // A plan is about its last turn.
  const kinds = cut.turn === undefined ? ["memory", "plan"] : ["memory"];
  await copyWhere(tx, "chat_notes", sql`chat_id = ${from} and kind in (${sql.join(kinds)})`, { chat_id });
}

/** The copy holds what its own rows refer to. */
async function copyFiles(tx: Tx, copy: Chat, files: StoredFile[]): Promise<void> {
  const id = chatId(copy);
  const hashes: string[] = [];
  const sent = new Set<StoredFile>();
  const messages = tx.selectFrom("messages").select("body").where("chat_id", "=", id);
  const mentions = await messagesOf(tx, copy)
    .where(sql<SqlBool>`(body like '%$file%' or body like '%chatFile(%')`)
    .execute();
  for (const { seq } of mentions) {
    const { body } = await messages.where("seq", "=", seq).executeTakeFirstOrThrow();
    hashes.push(...filesIn(body));
    for (const file of sentWith((decode(body) as Message).parts, files)) sent.add(file);
  }
  for (const file of sent)
    await tx
      .insertInto("chat_files")
      .values({ chat_id: id, ...file })
      .execute();
  for (const post of await tx.selectFrom("posts").select("files").where("chat_id", "=", id).execute())
    for (const { hash } of JSON.parse(post.files ?? "[]") as StoredFile[]) hashes.push(hash);
  for (const note of await tx.selectFrom("chat_notes").select("value").where("chat_id", "=", id).execute())
    hashes.push(...filesIn(note.value));
  await holdFiles(tx, { id, space: copy.space }, [...hashes, ...Array.from(sent, ({ hash }) => hash)]);
}

/** Just before the first cell that is left out. In a chat that is a copy itself, that may be another chat's cell. */
async function momentAt(db: Db, chat: Chat, cut: Cut): Promise<Moment | "lost" | undefined> {
  const later = await messagesOf(db, chat).where("seq", ">=", cut.seq).orderBy("seq").execute();
  for (const turn of new Set([...(cut.turn ? [cut.turn] : []), ...later.map(({ run_id }) => run_id)])) {
    const [cell] = await childrenOf(db, turn, "cell");
    if (cell && (await hasRun(db, turn))) return { kernelId: cell.kernel_id, ordinal: cell.ordinal - 1 };
    const results = messagesOf(db, chat).where("run_id", "=", turn).where("body", "like", '{"role":"tool"%');
    if (!(await hasRun(db, turn)) && (await results.limit(1).executeTakeFirst())) return "lost";
  }
  return momentOf(db, kernelId(chat.space, `chat:${chat.name}`));
}

async function askedIn(db: Db, chat: Chat, turn: string): Promise<Part[] | undefined> {
  const spoken = db.selectFrom("turns").select("speaker").where("run_id", "=", turn);
  if ((await spoken.executeTakeFirst())?.speaker === "trigger") return undefined;
  const first = await messagesOf(db, chat)
    .select("body")
    .where("run_id", "=", turn)
    .orderBy("seq")
    .limit(1)
    .executeTakeFirst();
  if (first) return (decode(first.body) as Message).parts;
  return questionOf((await withPlan(db, (await findRun(db, turn)) as RunRow)).plan);
}
