// Finds the best documents by BM25 without reading every match. The result is exact when no term of the query
// is in more than WHOLE_LIST passages. Past that, the start of the term's lists stands in for them, with the
// passages where the terms meet.

import type { Store } from "../../store/store.ts";
import { SEARCH_PRICES } from "../../work/prices.ts";
import type { Bm25, QueryTerm } from "./bm25.ts";
import { slices } from "./collection.ts";
import { sortedSlices } from "./sorting.ts";
import { LEVELS, Tokens } from "./tokens.ts";

const WHOLE_LIST = 1000;
/** How much is read of a longer list, and of the passages where terms meet, beyond the number of hits wanted. */
const START = { list: 250, meeting: 100 };
/** How many more candidates than hits are scored at once. Where a list was cut, a ceiling can be too low. */
const MARGIN = { whole: 40, cut: 200 };
/** How many of the rarest terms are looked for together. */
const MEETING_TERMS = 5;
const PER_READ = { ids: 5000, passages: 250 };

export interface Scope {
  collection: number;
  /** The collection's. */
  salt: string;
  kinds?: readonly string[];
  /** How many documents are wanted. */
  limit: number;
}

export interface Scored {
  /** The passage's. */
  id: number;
  document: string;
  score: number;
}

interface Candidate {
  id: number;
  /** Its ceiling: the most that it can score by the terms that it was seen with. */
  score: number;
  /** A bit for each of those terms. */
  seenWith: number;
}

function bestFirst(a: Omit<Scored, "document">, b: Omit<Scored, "document">): number {
  return b.score - a.score || a.id - b.id;
}

export function bestOfEachDocument(passages: Scored[]): Scored[] {
  const best = new Map<string, Scored>();
  for (const passage of passages) {
    const other = best.get(passage.document);
    if (!other || bestFirst(passage, other) < 0) best.set(passage.document, passage);
  }
  return [...best.values()].sort(bestFirst);
}

export async function findByWords(store: Store, scope: Scope, bm25: Bm25): Promise<Scored[]> {
  // A few long documents can fill the start of a list.
  for (let reach = 1; ; reach *= 8) {
    const { candidates, isWhole } = await gather(store, scope, bm25, reach);
    const best = await pickBest(store, bm25, candidates, scope.limit, isWhole ? MARGIN.whole : MARGIN.cut);
    if (isWhole || best.length === scope.limit) return best;
  }
}

async function gather(
  store: Store,
  { collection, salt, kinds, limit }: Scope,
  bm25: Bm25,
  reach: number,
): Promise<{ candidates: Candidate[]; isWhole: boolean }> {
  const tokens = new Tokens({ id: collection, salt });
  const prefixes = (kinds ?? [undefined]).map((kind) => tokens.prefixOf(kind));
  const having = (terms: QueryTerm[], level: number, most: number): Promise<number[]> => {
    const groups = terms.map(({ term }) => prefixes.map((prefix) => tokens.tokenOf(prefix, term, level)));
    return listOf(store, groups, most);
  };
  const candidates = new Map<number, Candidate>();
  /** Only the first credit for a term counts. */
  const credit = (ids: number[], term: QueryTerm, level: number): void => {
    const bit = 1 << bm25.terms.indexOf(term);
    const mostCount = (LEVELS[level + 1] ?? Infinity) - 1;
    for (const id of ids) {
      const candidate = candidates.get(id) ?? { id, score: 0, seenWith: 0 };
      if (candidate.seenWith & bit) continue;
      if (candidate.seenWith === 0) candidates.set(id, candidate);
      candidate.seenWith |= bit;
      candidate.score += bm25.part(term, mostCount, id);
    }
  };

  const cut = new Set<QueryTerm>();
  for (const term of bm25.terms) {
    const most = term.passages <= WHOLE_LIST ? WHOLE_LIST : (limit + START.list) * reach;
    const highestFirst: [level: number, ids: number[]][] = [];
    for (const level of LEVELS.keys()) {
      const ids = await having([term], level, most + 1);
      if (ids.length === 0) break;
      if (ids.length > most) cut.add(term);
      highestFirst.unshift([level, ids]);
    }
    for (const [level, ids] of highestFirst) {
      for (const some of slices(ids, PER_READ.ids)) {
        await store.work.pause();
        credit(some, term, level);
      }
    }
  }
  for (const group of meetings(bm25.terms).filter((terms) => terms.some((term) => cut.has(term)))) {
    const shortest = Math.min(...group.map(({ passages }) => passages));
    store.work.charge(shortest * group.length * SEARCH_PRICES.intersected);
    const ids = await having(group, 0, limit + START.meeting);
    for (const term of group) credit(ids, term, 0);
  }
  return { candidates: [...candidates.values()], isWhole: cut.size === 0 };
}

/** `Matcher.match`, in short statements. */
async function listOf({ db, matcher, work }: Store, groups: string[][], most: number): Promise<number[]> {
  const ids: number[] = [];
  while (ids.length < most) {
    await work.pause();
    const size = Math.min(most - ids.length, PER_READ.ids);
    const page = await matcher.match(db, groups, size, ids.at(-1));
    work.charge(page.length * SEARCH_PRICES.listed);
    ids.push(...page);
    if (page.length < size) break;
  }
  return ids;
}

/** Each pair of the rarest terms, the rarest three, the rarest four and so on, and all of them. */
function meetings(terms: readonly QueryTerm[]): QueryTerm[][] {
  const rarest = terms.slice(0, MEETING_TERMS);
  const pairs = rarest.flatMap((term, index) => rarest.slice(0, index).map((rarer) => [rarer, term]));
  const runs = rarest.map((_, index) => rarest.slice(0, index + 1)).slice(2);
  return [...pairs, ...runs, ...(terms.length > rarest.length ? [[...terms]] : [])];
}

/** Scores the candidates in the order of their ceilings, until none that is left can be among the best. */
async function pickBest(
  { db, work }: Store,
  bm25: Bm25,
  candidates: Candidate[],
  limit: number,
  margin: number,
): Promise<Scored[]> {
  let best: Scored[] = [];
  for await (const batch of sortedSlices(candidates, bestFirst, limit + margin, work)) {
    if ((best[limit - 1]?.score ?? -1) >= (batch[0]?.score ?? 0)) break;
    const scored: Scored[] = [];
    for (const ids of slices(
      batch.map(({ id }) => id),
      PER_READ.passages,
    )) {
      await work.pause();
      work.charge(bm25.priceOf(ids.length));
      const rows = await db
        .selectFrom("search_passages")
        .select(["id", "document", "terms"])
        .where("id", "in", ids)
        .execute();
      for (const row of rows) scored.push({ id: row.id, document: row.document, score: bm25.score(row) });
    }
    best = bestOfEachDocument([...best, ...scored]).slice(0, limit);
  }
  return best;
}
