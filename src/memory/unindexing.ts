// Takes a chat's turns out of the search index. A feed cannot tell of a row that is gone, so each turn is first emptied
// and given a new place in the feed. The index then drops it as it would after any edit, in whichever process.

import { sql } from "kysely";
import type { Chat } from "../agents/chats.ts";
import { takePlaces } from "../agents/speech.ts";
import { findCollection } from "../spaces/search/collection.ts";
import type { SearchIndex } from "../spaces/search/search-index.ts";
import { findSpace } from "../spaces/spaces.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { turnsOf } from "./collections.ts";
import { TURN_BYTES, turnsIn } from "./turns.ts";

const TURNS_PER_STEP = 50;

type Step = <Result>(change: (tx: Tx) => Promise<Result>) => Promise<Result>;

/** Removes the rows too, and the speakers that no other turn has. */
export async function unindexTurns(store: Store, search: SearchIndex, chat: Chat, step: Step): Promise<void> {
  const { db, work } = store;
  const speakers = new Set<string>();
  const pages: { first: number; last: number }[] = [];
  for (;;) {
    const rows = await step((tx) => emptyTurns(tx, chat, pages.at(-1)?.last ?? 0));
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) break;
    pages.push({ first: first.number, last: last.number });
    for (const { speaker } of rows) speakers.add(speaker);
  }
  const space = await findSpace(db, chat.space);
  if (space && (await findCollection(db, turnsOf(space).name))) await search.update(turnsOf(space), work);
  for (const name of speakers) await step((tx) => dropSpeaker(tx, chat, name));
  for (const { first, last } of pages) {
    await step((tx) =>
      tx
        .deleteFrom("turns")
        .where((where) => where.and({ space: chat.space, chat: chat.name }))
        .where((where) => where.between("number", first, last))
        .where(TURN_BYTES, "=", 0)
        .execute(),
    );
  }
}

async function emptyTurns(
  tx: Tx,
  { space, name: chat }: Chat,
  after: number,
): Promise<{ number: number; speaker: string }[]> {
  const ofChat = turnsIn(tx, space).select(["number", "speaker"]).where("chat", "=", chat);
  const rows = await ofChat.where("number", ">", after).orderBy("number").limit(TURNS_PER_STEP).execute();
  const [first, last] = [rows[0]?.number, rows.at(-1)?.number];
  if (first === undefined || last === undefined) return [];
  const lastPlace = await takePlaces(tx, space, last - first + 1);
  await tx
    .updateTable("turns")
    .set({ text: "", answer: "", seq: sql`number + ${lastPlace - last}` })
    .where((where) => where.and({ space, chat }))
    .where((where) => where.between("number", first, last))
    .execute();
  return rows;
}

async function dropSpeaker(tx: Tx, { space, name: chat }: Chat, name: string): Promise<void> {
  const elsewhere = turnsIn(tx, space).select("number").where("speaker", "=", name).where("chat", "!=", chat);
  await tx
    .deleteFrom("speakers")
    .where((where) => where.and({ space, name }))
    .where(({ not, exists }) => not(exists(elsewhere)))
    .execute();
}
