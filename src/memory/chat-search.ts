// Finds chats for a person. It reads the same index of turns as recall does.

import { chatId } from "../agents/chats.ts";
import { MAX_HITS, type SearchIndex } from "../spaces/search/search-index.ts";
import { findSpace, type Space } from "../spaces/spaces.ts";
import type { Store } from "../store/store.ts";
import { searchBy } from "./candidates.ts";
import { placeOf, turnsOf } from "./collections.ts";
import { keyWords, wordsOf } from "./words.ts";

const TURNS_PER_CHAT = 5;
const CHATS_PER_READ = 500;

interface BestTurn {
  turn: number;
  snippet: string;
}

interface ChatHit extends Partial<BestTurn> {
  name: string;
  title?: string;
  agent?: string;
  updatedAt: string;
}

/** Those whose title or name has the query come first, and the others in the order of their best turns. */
export async function searchChats(
  store: Store,
  index: SearchIndex,
  working: string,
  { query, limit }: { query: string; limit: number },
): Promise<{ hits: ChatHit[]; notice?: string }> {
  const { db, work } = store;
  const collection = turnsOf((await findSpace(db, working)) as Space);
  const asked = { query, words: keyWords(query) };
  let { hits, notice } = await searchBy(index, collection, asked, { limit: limit * TURNS_PER_CHAT, work });
  // A few long chats can have all the best turns.
  if (hits.length === limit * TURNS_PER_CHAT && bestTurns(hits).size < limit)
    ({ hits, notice } = await searchBy(index, collection, asked, { limit: MAX_HITS, work }));
  const best = bestTurns(hits);

  const names = [...new Set([...(await titledLike(store, working, query, limit)), ...best.keys()])].slice(
    0,
    limit,
  );
  if (names.length === 0) return { hits: [], notice };
  const rows = await db
    .selectFrom("chats")
    .select(["name", "title", "agent", "updated_at"])
    .where(
      "id",
      "in",
      names.map((name) => chatId({ space: working, name })),
    )
    .execute();
  const found = rows
    .sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name))
    .map(({ name, title, agent, updated_at }) => ({
      name,
      title: title ?? undefined,
      agent: agent ?? undefined,
      updatedAt: new Date(updated_at).toISOString(),
      ...best.get(name),
    }));
  return { hits: found, notice };
}

function bestTurns(hits: { id: string; snippet: string }[]): Map<string, BestTurn> {
  const best = new Map<string, BestTurn>();
  for (const { id, snippet } of hits) {
    const { chat, number } = placeOf(id);
    if (!best.has(chat)) best.set(chat, { turn: number, snippet });
  }
  return best;
}

/** The latest chats in whose title or name each word of the query begins a word. */
async function titledLike(
  { db, work }: Store,
  space: string,
  query: string,
  most: number,
): Promise<string[]> {
  const wanted = [...new Set(wordsOf(query))];
  const latest = db
    .selectFrom("chats")
    .select(["id", "name", "title", "parent", "updated_at"])
    .where("space", "=", space)
    .orderBy("updated_at", "desc")
    .orderBy("id", "desc")
    .limit(CHATS_PER_READ);
  const names: string[] = [];
  let before = { updated_at: Number.MAX_SAFE_INTEGER, id: "" };
  while (wanted.length > 0 && names.length < most) {
    await work.pause();
    const { updated_at, id } = before;
    const rows = await latest
      .where(({ eb, refTuple, tuple }) => eb(refTuple("updated_at", "id"), "<", tuple(updated_at, id)))
      .execute();
    for (const { name, title } of rows.filter(({ parent }) => parent === null)) {
      // A name that anyrt made up says nothing.
      const words = wordsOf(`${title ?? ""} ${name.replace(/^chat_[0-9a-f]{20}$/, "")}`);
      if (name === query || wanted.every((start) => words.some((word) => word.startsWith(start))))
        names.push(name);
    }
    const last = rows[CHATS_PER_READ - 1];
    if (!last) break;
    before = last;
  }
  return names;
}
