// A search of one scope.

import type { Match, Stored } from "../memory@v1.ts";
import { monthsOf, periodIn } from "./dates.ts";
import { memoryHit, type SpaceObject } from "./hits.ts";
import { type Candidate, scoreMemories, scorer, scoreTurns, TELLING_MS } from "./ranking.ts";
import type { Hit, Scope } from "./types.ts";
import { withoutForgotten } from "./withheld.ts";

/** How many matches are ranked for each hit that is wanted, and the bounds on that. */
const POOL = { perHit: 6, least: 30, most: 300 };
/** How many of the best memories bring along those that they link to. */
const LINKING = 3;

/** `score` is 1 for the best of its scope. `match` is absent if it is only next to a match. */
export interface Found {
  hits: (Hit & { match?: Match })[];
  notice?: string;
  /** The limit left out a hit that has a word of the query. */
  hasMore?: boolean;
}

/** Of the turns that match, those that are strong enough, and are not in `chat` from the number `from` on. */
export interface Wanted {
  coverage: number;
  bm25: number;
  chat: string;
  from: number;
}

/**
 * With `isRaw`, the caller leaves out the turns that say something forgotten. With `wanted`, it leaves out the turns that
 * are not, which have no id and no snippet.
 */
export async function searchScope(
  space: string,
  query: string,
  scope: Scope,
  limit: number,
  { isRaw = false, wanted }: { isRaw?: boolean; wanted?: Wanted } = {},
): Promise<Found> {
  const pool = Math.min(Math.max(limit * POOL.perHit, POOL.least), POOL.most);
  const { hits, notice } = await { memory, history, objects }[scope](space, query, pool, wanted);
  const ranked = hits.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const best = isRaw ? ranked : await withoutForgotten(ranked, limit + 1);
  const hasMore = best.splice(limit).some(({ match }) => match?.bm25);
  const top = best[0]?.score ?? 1;
  return { hits: best.map((hit) => ({ ...hit, score: hit.score / top })), notice, hasMore };
}

async function memory(space: string, query: string, limit: number): Promise<Found> {
  type Matches = { found: (Stored & { match?: Match })[]; notice?: string };
  const { found, notice } = await effect<Matches>("memory.search", { space, query, limit });
  const linked = found.slice(0, LINKING).flatMap((each) => each.memory.edges.map(({ to }) => to));
  const ids = linked.filter((id) => !found.some((each) => each.memory.id === id));
  const others = ids.length > 0 ? await effect<Stored[]>("memory.get", { space, ids }) : [];
  found.push(...others.filter((each) => !each.memory.supersededBy));
  const scores = scoreMemories(found, periodIn(query, Date.now()));
  const hits = found.map((each, index) => ({
    ...memoryHit(each.memory),
    score: scores[index] as number,
    match: each.match,
  }));
  return { hits, notice };
}

async function history(space: string, query: string, limit: number, wanted?: Wanted): Promise<Found> {
  type Matches = { candidates: Candidate[]; named: string[]; notice?: string };
  const period = periodIn(query, Date.now());
  const months = period && monthsOf({ ...period, to: period.to + TELLING_MS });
  const { candidates, named, notice } = await effect<Matches>("history.search", {
    space,
    query,
    limit,
    months,
    wanted,
  });
  const scores = scoreTurns(candidates, named, period);
  const hits = candidates.map(({ id, chat, number, speaker, at, snippet, match }, index) => ({
    id,
    scope: "history" as const,
    score: scores[index] as number,
    snippet,
    chat,
    number,
    speaker,
    at: new Date(at).toISOString(),
    match,
  }));
  return { hits, notice };
}

async function objects(space: string, query: string, limit: number): Promise<Found> {
  type Matches = { found: (SpaceObject & { snippet: string; match: Match })[]; notice?: string };
  const { found, notice } = await effect<Matches>("recall.objects", { space, query, limit });
  const scoreOf = scorer(found.map(({ match }) => match));
  return {
    hits: found.map((object) => ({ ...object, scope: "objects", score: scoreOf(object.match) })),
    notice,
  };
}
