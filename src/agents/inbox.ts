// A message that is sent in the middle of a turn waits here, and joins the turn at its next step.

import { decode, encode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { derivedId } from "../base/ids.ts";
import type { Message } from "../effects/llm/messages.ts";
import { hasRun, lastRunOf, withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import { filesIn, holdFiles } from "../store/files.ts";
import { prepared } from "../store/prepared.ts";
import type { Db, Tx } from "../store/schema.ts";
import { changeUnawaited } from "../store/unawaited.ts";
import { appendMessages, type Chat, chatId, touchChat } from "./chats.ts";
import type { Principal } from "./scope.ts";

const MAX_WAITING = 20;

/** It keeps nothing. Its id is the chat's, so that the turns of one chat wait for each other. */
export function turnKernelId({ space, name }: Chat): string {
  return derivedId("kernel", space, "turn", name);
}

/** The turn that has the message of this id: one that it started has that id itself. */
async function turnWith(db: Db, chat: Chat, messageId: string): Promise<string | undefined> {
  if (await hasRun(db, messageId)) return messageId;
  const joined = db.selectFrom("joined_messages").select("run_id").where("chat_id", "=", chatId(chat));
  return (await joined.where("id", "=", messageId).executeTakeFirst())?.run_id;
}

/**
 * Returns the id of the turn that the message will join, or `undefined` if no turn would still take it. With a
 * `messageId` it joins only once.
 */
export async function joinTurn(
  tx: Tx,
  chat: Chat,
  message: Message,
  sender: Principal,
  messageId?: string,
): Promise<string | undefined> {
  const earlier = messageId && (await turnWith(tx, chat, messageId));
  if (earlier) return earlier;
  const chat_id = chatId(chat);
  const turn = await lastRunOf(tx, turnKernelId(chat));
  const stored = await tx
    .selectFrom("chats")
    .select("closed_turn")
    .where("id", "=", chat_id)
    .executeTakeFirst();
  if (!turn || turn.ended_at !== null || stored?.closed_turn === turn.id) return undefined;
  if (sender.isConfined) {
    const { isConfined, token } = scopeOf((await withPlan(tx, turn)).plan);
    // A customer must not steer a turn that has the owner's secrets, nor a token one that is outside its quota.
    if (!isConfined || (sender.token !== undefined && token === undefined)) return undefined;
  }

  const waiting = await tx.selectFrom("inbox").select("seq").where("chat_id", "=", chat_id).execute();
  if (waiting.length >= MAX_WAITING) {
    throw new AnyrtError(
      "queue_full",
      `${MAX_WAITING} messages wait in this chat already. Wait for its turn, or cancel it.`,
    );
  }
  const body = encode(message) as string;
  await touchChat(tx, chat, Date.now());
  await tx.insertInto("inbox").values({ chat_id, body, created_at: Date.now() }).execute();
  await holdFiles(tx, { id: chat_id, space: chat.space }, filesIn(body));
  if (messageId)
    await tx.insertInto("joined_messages").values({ chat_id, id: messageId, run_id: turn.id }).execute();
  return turn.id;
}

const emptyInbox = prepared((tx, { id }: { id: string }) =>
  tx.deleteFrom("inbox").where("chat_id", "=", id).returning(["seq", "body"]),
);

/** Moves what waits into the chat. If `isClosing` and nothing does, later messages start a turn of their own. */
export async function takeInbox(tx: Tx, chat: Chat, runId: string, isClosing: boolean): Promise<Message[]> {
  const { rows } = await emptyInbox(tx, { id: chatId(chat) });
  const messages = rows.sort((a, b) => a.seq - b.seq).map(({ body }) => decode(body) as Message);
  if (messages.length > 0) await appendMessages(tx, chat, runId, messages);
  else if (isClosing)
    await changeUnawaited(
      tx,
      tx.updateTable("chats").set({ closed_turn: runId }).where("id", "=", chatId(chat)),
    );
  return messages;
}
