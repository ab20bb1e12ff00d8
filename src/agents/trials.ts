// A chat that tries a staged release keeps to it, and has the live one again once that is promoted or replaced.

import { findStaged, getStaged, type ReleaseName } from "../catalog/releases.ts";
import type { Db, Tx } from "../store/schema.ts";
import { type Chat, chatId, touchChat } from "./chats.ts";

export async function stagedIn(db: Db, target: string): Promise<ReleaseName> {
  return { target, number: (await getStaged(db, target)).number };
}

/** `stored` is the chat's column. */
export async function stillStaged(
  db: Db,
  stored: string | null | undefined,
): Promise<ReleaseName | undefined> {
  const trial = stored ? (JSON.parse(stored) as ReleaseName) : undefined;
  return trial && (await findStaged(db, trial.target))?.number === trial.number ? trial : undefined;
}

export async function rememberTrial(tx: Tx, chat: Chat, trial: ReleaseName): Promise<void> {
  await touchChat(tx, chat, Date.now());
  await tx
    .updateTable("chats")
    .set({ trial: JSON.stringify(trial) })
    .where("id", "=", chatId(chat))
    .execute();
}
