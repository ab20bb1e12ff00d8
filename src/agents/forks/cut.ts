// Where a chat is cut for a fork: in its messages, and in the history of its kernel.

import type { SelectQueryBuilder } from "kysely";
import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import { type Moment, momentOf } from "../../runs/checkpoints/forks.ts";
import { recordsOf } from "../../runs/stored/records.ts";
import { childrenOf, findRun, hasEnded, hasRun, lastRunOf } from "../../runs/table.ts";
import type { Db, Tables } from "../../store/schema.ts";
import { type Chat, chatId } from "../chats.ts";
import { turnKernelId } from "../inbox.ts";

/** The run id of the first turn to leave out, or of the last to copy. With neither, all that have ended are copied. */
export interface Turn {
  before?: string;
  after?: string;
}

/** The first of what is left out. */
export interface Cut {
  seq: number;
  time: number;
  /** It may have failed before it stored a message. */
  turn?: string;
}

type Placed = Pick<Tables["messages"], "seq" | "run_id" | "created_at">;

const AT_THE_END: Cut = { seq: 2 ** 31 - 1, time: Number.MAX_SAFE_INTEGER };

export async function cutOf(db: Db, chat: Chat, { before, after }: Turn): Promise<Cut> {
  const latest = await lastRunOf(db, turnKernelId(chat));
  const unfinished = latest && !hasEnded(latest) ? latest.id : undefined;
  if (after !== undefined && after === unfinished)
    throw new AnyrtError(
      "run_unfinished",
      `The turn ${after} has not ended. Fork before it, or wait for it.`,
    );
  const turn = before ?? after ?? unfinished;
  if (turn === undefined) return AT_THE_END;

  const own = await messagesOf(db, chat).where("run_id", "=", turn).execute();
  const run = await findRun(db, turn);
  if (own.length === 0 && run?.kernel_id !== turnKernelId(chat)) {
    const message = `The chat ${shown(chat.name)} has no turn ${shown(turn)}. Give the runId of a message.`;
    throw new AnyrtError("unknown_run", message);
  }
  const last = own.at(-1);
  const later = last
    ? messagesOf(db, chat).where("seq", ">", last.seq)
    : messagesOf(db, chat).where("created_at", ">", run?.started_at ?? 0);
  const next = await later.limit(1).executeTakeFirst();
  if (after !== undefined) return cutAt(next);
  const cut = cutAt(own[0] ?? next);
  return { seq: cut.seq, time: run?.started_at ?? cut.time, turn };
}

function cutAt(message: Placed | undefined): Cut {
  return message ? { seq: message.seq, time: message.created_at, turn: message.run_id } : AT_THE_END;
}

function messagesOf(db: Db, chat: Chat): SelectQueryBuilder<Tables, "messages", Placed> {
  const ofChat = db.selectFrom("messages").where("chat_id", "=", chatId(chat));
  return ofChat.select(["seq", "run_id", "created_at"]).orderBy("seq");
}

/**
 * Just before the first cell that is left out. In a chat that is a copy itself, that may be another chat's cell.
 * `undefined`: the chat has run no cell.
 */
export async function momentAt(
  db: Db,
  chat: Chat,
  kernelId: string,
  cut: Cut,
): Promise<Moment | "lost" | undefined> {
  const later = await messagesOf(db, chat).where("seq", ">=", cut.seq).execute();
  for (const turn of new Set([...(cut.turn ? [cut.turn] : []), ...later.map(({ run_id }) => run_id)])) {
    if (await hasLostFirstCell(db, chat, turn)) return "lost";
    const [cell] = await childrenOf(db, turn, "cell");
    if (cell) return { kernelId: cell.kernel_id, ordinal: cell.ordinal - 1 };
  }
  return momentOf(db, kernelId);
}

/** Retention removes a turn and its cells at different times, and may leave the later cells. */
async function hasLostFirstCell(db: Db, chat: Chat, turn: string): Promise<boolean> {
  const results = messagesOf(db, chat).where("run_id", "=", turn).where("body", "like", '{"role":"tool"%');
  if (!(await results.limit(1).executeTakeFirst())) return false;
  let isTraced = false;
  for await (const record of recordsOf(db, turn)) {
    if (record.type === "outcome" && record.child) return !(await hasRun(db, record.child.runId));
    isTraced = true;
  }
  return !isTraced;
}
