// What memory has taken from a chat.

import { sql } from "kysely";
import type { Chat } from "../agents/chats.ts";
import { shortName } from "../spaces/access.ts";
import { isPostgres, startOf } from "../store/dialect.ts";
import type { Tx } from "../store/schema.ts";
import { readSetting, writeSetting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { Item } from "./fields.ts";
import { ownSpaces } from "./forgotten.ts";
import { plainReader } from "./reader.ts";
import { readMemories, valuesOf } from "./stored.ts";

const EXTRACTION_CURSOR = "sweep.extraction";

export interface ChatMemory {
  id: string;
  /** As a cell names it. */
  space: string;
  text: string;
}

/** Corrected ones too, since they are kept. */
export async function memoriesFrom(store: Store, { space: working, name }: Chat): Promise<ChatMemory[]> {
  const { db } = store;
  const source = isPostgres(db) ? startOf(sql`text`) : sql`text`;
  const found: ChatMemory[] = [];
  for (const space of await ownSpaces(db, working)) {
    // A source is the chat's name, a line break and the turn's id. "\v" is the character after the line break.
    const rows = await valuesOf(db, space.id, "sources")
      .where("text", "is not", null)
      .where(source, ">=", `${name}\n`)
      .where(source, "<", `${name}\v`)
      .execute();
    const ids = rows.map((row) => row.object_id).sort();
    for (const { memory } of await readMemories(plainReader(store), space.id, ids))
      found.push({ id: memory.id, space: shortName(space), text: memory.text });
  }
  return found;
}

/** The cursor of `extraction@v1` holds what that has found and not saved yet. */
export async function dropUnsaved(tx: Tx, { space, name }: Chat): Promise<void> {
  const cursor = Object(await readSetting(tx, space, EXTRACTION_CURSOR));
  if (!Array.isArray(cursor.pending)) return;
  const isFromChat = (item: Item | null): boolean =>
    Array.isArray(item?.sources) && item.sources.some((source) => source?.chat === name);
  if (!cursor.pending.some(isFromChat)) return;
  const pending = cursor.pending.filter((item: Item) => !isFromChat(item));
  await writeSetting(tx, space, EXTRACTION_CURSOR, { ...cursor, pending });
}
