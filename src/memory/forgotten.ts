// What is left of a forgotten memory: the turns that it came from, and a short hash of each of its words.

import { sql } from "kysely";
import { sha256 } from "../base/ids.ts";
import { reachableSpaces } from "../spaces/access.ts";
import { fieldNumber } from "../spaces/derive.ts";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import { slices } from "../spaces/search/collection.ts";
import { termsOf } from "../spaces/search/terms.ts";
import type { Space } from "../spaces/spaces.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { SEARCH_PRICES } from "../work/prices.ts";
import type { Work } from "../work/work.ts";
import { memoryRows } from "./collections.ts";
import { type Item, sourceKey } from "./fields.ts";
import { turnsIn } from "./turns.ts";
import type { Memory } from "./types.ts";
import { memoryWords } from "./words.ts";

/** How many other key words may come between those of a forgotten memory, in a turn that repeats it. */
const SLACK_WORDS = 30;
const CHARS_PER_PIECE = 2000;
const BYTES_PER_WORD = 32;
const PER_READ = { remains: 200, spaces: 100 };

/** It is the same for texts that differ only in case, spacing or a closing mark. */
export function fingerprintOf(text: string): string {
  const plain = text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  return sha256(plain.replace(/[.!。]$/, "")).slice(0, 20);
}

/** In the order of the text. */
function hashedWords(text: string): string[] {
  const terms = termsOf(memoryWords(text).join(" "));
  const hashes = new Map([...new Set(terms)].map((term) => [term, sha256(term).slice(0, 5)]));
  return terms.map((term) => hashes.get(term) as string);
}

export function remainsOf(text: string, sources: string[]): { words: string; withheld: string[] } {
  return { words: [...new Set(hashedWords(text))].sort().join(" "), withheld: sources };
}

/** Says, inside the transaction of a write, whether one of the items that it was made for was forgotten. */
type ForgottenCheck = (tx: Tx, item: Item) => Promise<boolean>;

/**
 * An item was forgotten if it shares a source with a forgotten memory, has all the words of one, or has no word beyond
 * one's. The long comparison is made here, and the check looks only at what has been forgotten since.
 */
export async function checkForgotten(store: Store, working: string, items: Item[]): Promise<ForgottenCheck> {
  const { db, work } = store;
  const checkedUpTo = new Map<string, number>();
  for (const { id } of await ownSpaces(db, working)) {
    const last = await memoryRows(db, id).select("seq").orderBy("seq", "desc").limit(1).executeTakeFirst();
    checkedUpTo.set(id, last?.seq ?? 0);
  }
  const wordsOf = new Map<Item, Set<string>>();
  for (const item of items) wordsOf.set(item, new Set(await hashedInSlices(item.text, work)));
  const barred = new Set<Item>();
  for await (const forgotten of forgottenWords(store, working)) {
    work.charge(wordsOf.size * forgotten.length * SEARCH_PRICES.comparedWord);
    for (const [item, words] of wordsOf) if (saysTheSame(words, forgotten)) barred.add(item);
  }

  return async (tx, item) => {
    if (barred.has(item) || (await withheldAmong(tx, working, item.sources?.map(sourceKey) ?? [])).size > 0)
      return true;
    for (const { id } of await ownSpaces(tx, working)) {
      const since = memoryRows(tx, id).where("seq", ">", checkedUpTo.get(id) ?? 0);
      for (const { properties } of await since.select("properties").where("deleted", "=", 1).execute()) {
        const { words } = JSON.parse(properties) as { words?: unknown };
        if (typeof words === "string" && saysTheSame(wordsOf.get(item) ?? new Set(), words.split(" ")))
          return true;
      }
    }
    return false;
  };
}

function saysTheSame(words: Set<string>, forgotten: string[]): boolean {
  const shared = forgotten.filter((word) => words.has(word)).length;
  return shared > 0 && shared === Math.min(forgotten.length, words.size);
}

/** Of these sources, the ones that a forgotten memory came from. */
export async function withheldAmong(db: Db, working: string, sources: string[]): Promise<Set<string>> {
  const withheld = new Set<string>();
  if (sources.length === 0) return withheld;
  for (const spaces of slices(await ownSpaces(db, working), PER_READ.spaces)) {
    const fields = spaces.map(({ id }) => fieldNumber(id, MEMORY_TYPE, "withheld"));
    const values = db.selectFrom("object_values").select("text").distinct();
    for (const { text } of await values.where("field", "in", fields).where("text", "in", sources).execute())
      withheld.add(text as string);
  }
  return withheld;
}

/**
 * For each turn, whether a forgotten memory came from it or is repeated in it, as an answer that used it would. A turn
 * whose chat was deleted counts too. With `said`, a turn is judged by that text, and is not read again.
 */
export function sayForgotten(
  store: Store,
  working: string,
  turns: (Memory["sources"][number] & { said?: string })[],
): Promise<boolean[]> {
  const { db, work } = store;
  return work.holding(async (take) => {
    const withheld = await withheldAmong(db, working, turns.map(sourceKey));
    const forgotten: string[][] = [];
    for await (const words of forgottenWords(store, working)) {
      take(words.length * BYTES_PER_WORD);
      forgotten.push(words);
    }
    const verdicts: boolean[] = [];
    for (const source of turns) {
      const isSource = withheld.has(sourceKey(source));
      const said = isSource
        ? undefined
        : (source.said ?? (await saidIn(db, working, source, forgotten.length > 0)));
      verdicts.push(said === undefined || (await repeatsAny(said, forgotten, work)));
    }
    return verdicts;
  });
}

export async function repeatsAny(text: string, forgotten: string[][], work: Work): Promise<boolean> {
  if (forgotten.length === 0) return false;
  const words = await hashedInSlices(text, work);
  const distinct = new Set(words);
  for (const each of forgotten) {
    await work.pause();
    work.charge(each.length * SEARCH_PRICES.comparedWord);
    if (!isMost(each.filter((word) => distinct.has(word)).length, each)) continue;
    work.charge(words.length * SEARCH_PRICES.comparedWord);
    if (repeats(words, each)) return true;
  }
  return false;
}

/** `hashedWords` of a text that may be long. It is cut at spaces, where it has any. */
async function hashedInSlices(text: string, work: Work): Promise<string[]> {
  const words: string[] = [];
  for (let start = 0; start < text.length; ) {
    const ahead = text.slice(start, start + CHARS_PER_PIECE);
    const isLast = start + ahead.length === text.length;
    const length = isLast
      ? ahead.length
      : Math.max(ahead.lastIndexOf(" "), ahead.lastIndexOf("\n")) + 1 || ahead.length;
    await work.pause();
    work.charge(length * SEARCH_PRICES.hashedCharacter);
    words.push(...hashedWords(ahead.slice(0, length)));
    start += length;
  }
  return words;
}

/** `undefined`: there is no such turn. */
async function saidIn(
  db: Db,
  working: string,
  { chat, turn: id }: Memory["sources"][number],
  needsText: boolean,
): Promise<string | undefined> {
  const row = await turnsIn(db, working)
    .select((needsText ? sql<string>`text || ' ' || answer` : sql<string>`''`).as("said"))
    .where((where) => where.and({ chat, id }))
    .executeTakeFirst();
  return row?.said;
}

/** Whether one stretch has most of the forgotten words. A long turn has most words somewhere. */
function repeats(words: string[], forgotten: string[]): boolean {
  const wanted = new Set(forgotten);
  const stretch = forgotten.length + SLACK_WORDS;
  // Each word is there once, under its latest place, and the oldest comes first.
  const inStretch = new Map<string, number>();
  return words.some((word, place) => {
    if (!wanted.has(word)) return false;
    inStretch.delete(word);
    inStretch.set(word, place);
    for (const [each, at] of inStretch) {
      if (at > place - stretch) break;
      inStretch.delete(each);
    }
    return isMost(inStretch.size, forgotten);
  });
}

function isMost(count: number, words: string[]): boolean {
  return count > words.length / 2;
}

/** The words of each forgotten memory, with a pause before each. */
async function* forgottenWords({ db, work }: Store, working: string): AsyncGenerator<string[]> {
  for (const { id } of await ownSpaces(db, working)) {
    const values = db
      .selectFrom("object_values")
      .select("text")
      .where("field", "=", fieldNumber(id, MEMORY_TYPE, "words"));
    for (let after: string | null | undefined = ""; typeof after === "string"; ) {
      const rows: { text: string | null }[] = await values
        .where("text", ">", after)
        .orderBy("text")
        .limit(PER_READ.remains)
        .execute();
      for (const { text } of rows) {
        await work.pause();
        yield (text as string).split(" ");
      }
      after = rows[PER_READ.remains - 1]?.text;
    }
  }
}

/** A memory may be saved in any space of the working space, and the turns are the same for all of them. */
export async function ownSpaces(db: Db, working: string): Promise<Space[]> {
  return (await reachableSpaces(db, working)).filter(({ role }) => role !== "overlay");
}
