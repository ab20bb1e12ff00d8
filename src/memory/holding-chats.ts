// Which chats have a memory's words. Ask before it is forgotten, since only hashes are left afterwards.

import { sql } from "kysely";
import { MAX_HITS, type SearchIndex } from "../spaces/search/search-index.ts";
import { findSpace, type Space } from "../spaces/spaces.ts";
import { placeOf, turnsOf } from "./collections.ts";
import { remainsOf, repeatsAny } from "./forgotten.ts";
import type { Reader } from "./reader.ts";
import { getMemory, idsWith, type MemoryRecord, readMemories } from "./stored.ts";
import { turnsIn } from "./turns.ts";
import { memoryWords } from "./words.ts";

/** Of a memory that was corrected more often, the older versions are not looked for. */
const MAX_VERSIONS = 20;
/** The turns with the most of its words come first, so after so many in a row that lack them, the rest do too. */
const MAX_MISSES = 100;
const MESSAGES_PER_READ = 50;

/** Those that it came from, those that repeat it, and those that it was recalled in. Earlier versions count too. */
export async function chatsHolding(
  reader: Reader,
  search: SearchIndex,
  { working, spaceId, id }: { working: string; spaceId: string; id: string },
): Promise<string[]> {
  const { db } = reader;
  const versions = await versionsOf(reader, spaceId, id);
  const space = (await findSpace(db, working)) as Space;
  const chats = new Set<string>();
  for (const { memory } of versions) {
    for (const { chat, turn } of memory.sources) {
      const source = turnsIn(db, working).select("number").where("id", "=", turn).where("chat", "=", chat);
      if (await source.executeTakeFirst()) chats.add(chat);
    }
    await addRepeating(reader, search, space, memory.text, chats);
  }
  await addQuoting(reader, working, versions, chats);
  return [...chats].sort();
}

async function versionsOf(reader: Reader, spaceId: string, id: string): Promise<MemoryRecord[]> {
  const versions = [await getMemory(reader.db, spaceId, id)];
  for (let latest = [id]; latest.length > 0 && versions.length < MAX_VERSIONS; ) {
    latest = await idsWith(reader.db, spaceId, "supersededBy", latest, {
      limit: MAX_VERSIONS - versions.length,
    });
    versions.push(...(await readMemories(reader, spaceId, latest)));
  }
  return versions;
}

async function addRepeating(
  { work }: Reader,
  search: SearchIndex,
  space: Space,
  text: string,
  chats: Set<string>,
): Promise<void> {
  const words = [remainsOf(text, []).words.split(" ")];
  const query = memoryWords(text).join(" ");
  const { hits } = await search.search(turnsOf(space), query, { limit: MAX_HITS, work, isByWords: true });
  let misses = 0;
  for (const { id, passage } of hits) {
    const { chat } = placeOf(id);
    if (chats.has(chat)) continue;
    misses = (await repeatsAny(passage, words, work)) ? 0 : misses + 1;
    if (misses === 0) chats.add(chat);
    else if (misses === MAX_MISSES) return;
  }
}

/** A recalled note, and a cell's result that shows a memory, have its id beside its text. */
async function addQuoting(
  { db, work }: Reader,
  space: string,
  versions: MemoryRecord[],
  chats: Set<string>,
): Promise<void> {
  const since = Math.min(...versions.map(({ memory }) => Date.parse(memory.createdAt)));
  const hasId = sql.join(
    versions.map(({ memory }) => sql`body like ${`%${memory.id}%`}`),
    sql` or `,
  );
  const active = await db
    .selectFrom("chats")
    .select(["id", "name", "parent"])
    .where("space", "=", space)
    .where("updated_at", ">=", since)
    .execute();
  for (const { id, name, parent } of active) {
    const newest = db
      .selectFrom("messages")
      .select(["seq", "created_at", sql<number>`case when ${hasId} then 1 else 0 end`.as("quotes")])
      .where("chat_id", "=", id)
      .orderBy("seq", "desc")
      .limit(MESSAGES_PER_READ);
    const chat = parent || name;
    for (let before = 2 ** 31 - 1; !chats.has(chat); ) {
      await work.pause();
      const rows = await newest.where("seq", "<", before).execute();
      if (rows.some(({ quotes }) => quotes === 1)) chats.add(chat);
      const oldest = rows[MESSAGES_PER_READ - 1];
      if (!oldest || oldest.created_at < since) break;
      before = oldest.seq;
    }
  }
}
