// Copies a chat up to the start of one of its turns, with its variables as they were then. A turn that has not ended
// is never copied, and so neither is anything that it waits for.

import { decode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { StoredFile } from "../../base/file-reference.ts";
import { shown } from "../../base/strict.ts";
import type { Message, Part } from "../../effects/llm/messages.ts";
import { hasKernel, putFork } from "../../runs/checkpoints/forks.ts";
import { kernelId } from "../../runs/kernel-id.ts";
import { getRun, withPlan } from "../../runs/table.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import { sentWith } from "../attachments.ts";
import { type Chat, chatId } from "../chats.ts";
import { turnKernelId } from "../inbox.ts";
import { addPost } from "../posts.ts";
import { spokenText } from "../speech.ts";
import { questionOf } from "../turn-request.ts";
import { copyChat } from "./copy.ts";
import { cutOf, momentAt, type Turn } from "./cut.ts";

const LOST_VARIABLES =
  "This copy of the chat starts with no variables: the traces that held them are no longer kept.";

export interface ForkedChat {
  chat: string;
  /** Of the turn `before`, unless a trigger asked it. */
  question?: { text: string; files: StoredFile[] };
  hasVariables: boolean;
}

export async function forkChat(tx: Tx, source: Chat, name: string, turn: Turn): Promise<ForkedChat> {
  const copy = { space: source.space, name };
  const row = await findChat(tx, source);
  if (!row || row.parent !== null)
    throw new AnyrtError("unknown_chat", `No chat ${shown(source.name)}. "anyrt chats ls" lists them.`);
  const kernel = { ...kernelOf(copy), agent: row.agent };
  if (
    (await findChat(tx, copy)) ||
    (await hasKernel(tx, kernel.id)) ||
    (await hasKernel(tx, turnKernelId(copy)))
  )
    throw new AnyrtError("chat_exists", `There is a chat ${shown(name)} already. Choose another name.`);

  const cut = await cutOf(tx, source, turn);
  const ofSource = tx.selectFrom("chat_files").where("chat_id", "=", row.id);
  const files = await ofSource.select(["name", "hash", "type", "size"]).execute();
  await copyChat(tx, { row, files, cut }, copy);

  const moment = await momentAt(tx, source, kernelOf(source).id, cut);
  const hasVariables = moment !== "lost" && (!moment || (await putFork(tx, moment, kernel)));
  if (!hasVariables) await addPost(tx, copy, cut.turn ?? "", LOST_VARIABLES);
  const parts = turn.before === undefined ? undefined : await askedIn(tx, source, turn.before);
  const question = parts && { text: spokenText({ role: "user", parts }), files: sentWith(parts, files) };
  return { chat: name, question, hasVariables };
}

function findChat(db: Db, chat: Chat): Promise<Tables["chats"] | undefined> {
  return db.selectFrom("chats").selectAll().where("id", "=", chatId(chat)).executeTakeFirst();
}

/** The one that its cells run in. */
function kernelOf({ space, name: chat }: Chat): { id: string; space: string; name: string } {
  const name = `chat:${chat}`;
  return { id: kernelId(space, name), space, name };
}

/** A trigger's prompt may quote a webhook, so it must never be sent again as the user's word. */
async function askedIn(db: Db, chat: Chat, turn: string): Promise<Part[] | undefined> {
  const spoken = await db.selectFrom("turns").select("speaker").where("run_id", "=", turn).executeTakeFirst();
  const firing = await db.selectFrom("firings").select("id").where("id", "=", turn).executeTakeFirst();
  if (firing || spoken?.speaker === "trigger") return undefined;
  const ofTurn = db.selectFrom("messages").where("chat_id", "=", chatId(chat)).where("run_id", "=", turn);
  const first = await ofTurn.select("body").orderBy("seq").limit(1).executeTakeFirst();
  if (first) return (decode(first.body) as Message).parts;
  return questionOf((await withPlan(db, await getRun(db, turn))).plan);
}
