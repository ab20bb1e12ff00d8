// What `recall@v1` ranks: the turns that match a query, and those around them.

import { type RawBuilder, sql } from "kysely";
import { slices } from "../spaces/search/collection.ts";
import type { SearchHit } from "../spaces/search/ranking.ts";
import type { SearchIndex, SearchOptions, SearchResult } from "../spaces/search/search-index.ts";
import type { Space } from "../spaces/spaces.ts";
import { PRICES, SEARCH_PRICES } from "../work/prices.ts";
import { placeOf, turnsOf } from "./collections.ts";
import type { Reader } from "./reader.ts";
import { ifShort, TURN_BYTES, turnsIn } from "./turns.ts";
import { keyWords, wordsOf } from "./words.ts";

const AROUND = [-2, -1, 0, 1, 2];
const SNIPPET_CHARS = 240;
const TURNS_PER_READ = 250;
const MAX_SPEAKERS = 1000;
/** They are roles, and a query that has one of these words seldom means the speaker. */
const ROLES = ["user", "assistant", "system"];

export type Match = Pick<SearchHit, "bm25" | "cosine" | "coverage">;

export interface Candidate {
  id: string;
  chat: string;
  number: number;
  at: number;
  speaker: string;
  chars: number;
  /** It asks something, and the answer is not in this turn. */
  asks: boolean;
  snippet: string;
  /** Absent: it is only near a match. */
  match?: Match;
}

/** The turns that a caller has a use for: a strong match, or the turn after one, unless it has that turn already. */
export interface Wanted {
  /** A strong match has this much of the query, or else some of it and this score. */
  coverage: number;
  bm25: number;
  /** The caller has this chat's turns from the number `from` on. */
  chat: string;
  from: number;
}

export function matchOf({ bm25, cosine, coverage }: SearchHit): Match {
  return { bm25, cosine, coverage };
}

/** Matches by the key words, and by the meaning of the whole. With no key word, all words count, and cover nothing. */
export async function searchBy(
  index: SearchIndex,
  collection: Parameters<SearchIndex["search"]>[0],
  { query, words }: { query: string; words: string[] },
  options: SearchOptions,
): Promise<SearchResult> {
  if (words.length > 0) return index.search(collection, query, { ...options, words: words.join(" ") });
  const result = await index.search(collection, query, options);
  return { ...result, hits: result.hits.map((hit) => ({ ...hit, coverage: 0 })) };
}

/**
 * With `months`, the best of those months are among the candidates, however many others match. With `wanted`, the other
 * matches come only to be ranked against, with no id and no snippet, and none comes if no turn is wanted.
 */
export async function findCandidates(
  reader: Reader,
  index: SearchIndex,
  space: Space,
  { query, limit, months, wanted }: { query: string; limit: number; months?: string[]; wanted?: Wanted },
): Promise<{ candidates: Candidate[]; named: string[]; notice?: string }> {
  const { work } = reader;
  const named = await speakersNamed(reader, space.name, query);
  // In a turn's text, a speaker's name is mostly the other's greeting.
  const rest = keyWords(query, named.flatMap(wordsOf));
  const asked = { query, words: rest.length > 0 ? rest : keyWords(query) };
  const { hits, notice } = await searchBy(index, turnsOf(space), asked, { limit, work });
  if (months && hits.length === limit)
    hits.push(...(await searchBy(index, turnsOf(space), asked, { limit, work, kinds: months })).hits);

  const byChat = new Map<string, Map<number, SearchHit>>();
  for (const hit of hits) {
    const { chat, number } = placeOf(hit.id);
    byChat.set(chat, (byChat.get(chat) ?? new Map()).set(number, hit));
  }
  const chats = [...byChat].map(([chat, matches]) => ({
    chat,
    matches,
    shown: shownOf(chat, matches, wanted),
  }));
  const candidates: Candidate[] = [];
  if (chats.every(({ shown }) => shown.size === 0)) return { candidates, named, notice };
  for (const { chat, matches, shown } of chats) {
    for (const some of slices([...new Set([...shown, ...matches.keys()])], TURNS_PER_READ)) {
      for (const turn of await glimpses(reader, space.name, chat, some)) {
        const hit = matches.get(turn.number);
        const candidate = hit ? { ...turn, snippet: hit.snippet, match: matchOf(hit) } : turn;
        candidates.push(shown.has(turn.number) ? candidate : { ...candidate, id: "", snippet: "" });
      }
    }
  }
  return { candidates, named, notice };
}

/** The numbers of a chat's turns that come whole. */
function shownOf(chat: string, matches: Map<number, SearchHit>, wanted: Wanted | undefined): Set<number> {
  if (!wanted) return new Set([...matches.keys()].flatMap((number) => AROUND.map((step) => number + step)));
  const isStrong = ({ coverage, bm25 }: SearchHit): boolean =>
    coverage >= wanted.coverage || (coverage > 0 && bm25 >= wanted.bm25);
  const numbers = [...matches]
    .filter(([, hit]) => isStrong(hit))
    .flatMap(([number]) => (matches.has(number + 1) ? [number] : [number, number + 1]));
  return new Set(numbers.filter((number) => chat !== wanted.chat || number < wanted.from));
}

/** What a candidate has of its text. */
const GLIMPSE = {
  start: sql<string>`substr(text, 1, ${sql.lit(SNIPPET_CHARS)})`,
  chars: sql<number>`length(text) + length(answer)`,
  asks: sql<number>`case when answer = '' and text like '%?%' then 1 else 0 end`,
};

async function glimpses(
  { db, work }: Reader,
  space: string,
  chat: string,
  numbers: number[],
): Promise<Candidate[]> {
  const ofChat = turnsIn(db, space)
    .select(["id", "chat", "number", "at", "speaker"])
    .where("chat", "=", chat);
  const read = (some: number[], part: <Value>(value: RawBuilder<Value>) => RawBuilder<Value | null>) =>
    ofChat
      .select([
        part(GLIMPSE.start).as("start"),
        part(GLIMPSE.chars).as("chars"),
        part(GLIMPSE.asks).as("asks"),
      ])
      .where("number", "in", some)
      .orderBy("number")
      .execute();
  const candidates: Candidate[] = [];
  for (const row of await read(numbers, (value) => ifShort(TURN_BYTES, value))) {
    await work.pause();
    const [whole = row] = row.start === null ? await read([row.number], (value) => value) : [];
    const [start, chars] = [whole.start ?? "", whole.chars ?? 0];
    work.charge(chars * PRICES.character);
    const { id, number, at, speaker } = whole;
    const snippet = start.replace(/\s+/g, " ").trim() + (chars > start.length ? "…" : "");
    candidates.push({ id, chat, number, at, speaker, chars, asks: whole.asks === 1, snippet });
  }
  return candidates;
}

/** A speaker is named by any word of the name, such as the first. */
async function speakersNamed({ db, work }: Reader, space: string, query: string): Promise<string[]> {
  const words = new Set(keyWords(query, ROLES));
  const rows = await db
    .selectFrom("speakers")
    .select("name")
    .where("space", "=", space)
    .limit(MAX_SPEAKERS)
    .execute();
  const named: string[] = [];
  for (const { name } of rows) {
    await work.pause();
    work.charge(name.length * SEARCH_PRICES.termCharacter);
    if (wordsOf(name).some((word) => words.has(word))) named.push(name);
  }
  return named;
}
