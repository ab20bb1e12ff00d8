// The rows and the files that a fork of a chat begins with.

import { type Expression, type SqlBool, sql } from "kysely";
import { decode } from "../../base/codec.ts";
import type { StoredFile } from "../../base/file-reference.ts";
import type { Message } from "../../effects/llm/messages.ts";
import { rootOfRun } from "../../runs/table.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import { TABLES, type Tables, type Tx } from "../../store/schema.ts";
import { sentWith } from "../attachments.ts";
import { type Chat, chatId } from "../chats.ts";
import type { Cut } from "./cut.ts";

interface Source {
  row: Tables["chats"];
  /** All that users have sent in it. */
  files: StoredFile[];
  cut: Cut;
}

export async function copyChat(tx: Tx, { row, files, cut }: Source, copy: Chat): Promise<void> {
  const now = Date.now();
  const own = { id: chatId(copy), name: copy.name, created_at: now, updated_at: now, closed_turn: null };
  const descent = { forked_from: row.name, original: row.original ?? row.name };
  await tx
    .insertInto("chats")
    .values({ ...row, ...own, ...descent })
    .execute();
  await copyRows(tx, row, copy, cut);
  await copyFiles(tx, copy, files);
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

/** No approval is copied. */
async function copyRows(tx: Tx, source: Chat, { space, name: chat }: Chat, cut: Cut): Promise<void> {
  const chat_id = chatId({ space, name: chat });
  const [byId, byName] = [sql`chat_id = ${chatId(source)}`, sql`space = ${space} and chat = ${source.name}`];
  await copyWhere(tx, "messages", sql`${byId} and seq < ${cut.seq}`, { chat_id });
  const copiedRuns = sql`(select run_id from messages where chat_id = ${chat_id})`;
  // The copy must hear that a turn of its own was undone, however late that was.
  const isKept = sql`(created_at <= ${cut.time} or run_id in ${undosOf(copiedRuns)})`;
  // A post's id is unique in the whole home.
  const id = sql`substr(id, 1, 20) || cast(${chat_id} as text)`;
  await copyWhere(tx, "posts", sql`${byId} and ${isKept}`, { chat_id, id });
  // The turns keep their places in the feed, so the sweeps do not read them again.
  await copyWhere(tx, "turns", sql`${byName} and run_id in ${copiedRuns}`, { chat });
  const lastTurn = sql`(select max(number) from turns where space = ${space} and chat = ${chat})`;
  await copyWhere(tx, "history_chunks", sql`${byName} and ${sql.ref("last")} <= ${lastTurn}`, { chat });
  await copyWhere(tx, "named_hosts", byName, { chat });
  // A plan is about its last turn.
  const kinds = cut.turn === undefined ? ["memory", "plan"] : ["memory"];
  await copyWhere(tx, "chat_notes", sql`${byId} and kind in (${sql.join(kinds)})`, { chat_id });
}

/** The ids of the undos of these turns and of their cells, and of the undos of those. */
function undosOf(turns: Expression<unknown>): Expression<unknown> {
  return sql`(with recursive undos (id) as (
    select undo_id from undone_runs where ${rootOfRun("undone_runs.run_id")} in ${turns}
    union select undo_id from undone_runs join undos on undos.id = undone_runs.run_id
  ) select id from undos)`;
}

/** The copy holds what its own rows refer to. */
async function copyFiles(tx: Tx, copy: Chat, files: StoredFile[]): Promise<void> {
  const id = chatId(copy);
  const hashes: string[] = [];
  const sent = new Set<StoredFile>();
  const messages = tx.selectFrom("messages").where("chat_id", "=", id);
  const mentions = messages.where(sql<SqlBool>`(body like '%$file%' or body like '%chatFile(%')`);
  for (const { seq } of await mentions.select("seq").execute()) {
    const { body } = await messages.select("body").where("seq", "=", seq).executeTakeFirstOrThrow();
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
