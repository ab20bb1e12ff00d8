/** Search memories, earlier chats and objects. */
export const __any_tool__ = true;

import type { Turn } from "../history@v1/types.ts";
import type { Stored } from "../memory@v1.ts";
import type { Period } from "./dates.ts";
import { getWhole, neighborsOf, type Whole } from "./graph.ts";
import { memoryHit, objectHit, type SpaceObject, turnHit } from "./hits.ts";
import { type Found, searchScope, type Wanted } from "./search.ts";
import type { Hit, Neighbor, Options, Ref, Scope } from "./types.ts";
import { withoutForgotten } from "./withheld.ts";

const SCOPES: Scope[] = ["memory", "history", "objects"];
const MAX_LIMIT = 100;
/** What a scope's scores are worth if it has no word of the query. */
const LEAST_WORTH = 0.25;

/**
 * Best first. Scopes: "memory", "history", "objects".
 *
 * Name the person and the date if you know them, as in "What did Ana cook in May 2030?".
 * @span getter
 */
export async function search(space: string, query: string, options: Options = {}): Promise<Hit[]> {
  if (typeof query !== "string")
    throw invalid('Pass the space and then the text, as in search(space, "tax return").');
  const { scopes, limit } = checked(options, 10);
  const results = await Promise.all(scopes.map((scope) => searchScope(space, query, scope, limit)));
  for (const notice of new Set(results.flatMap((result) => result.notice ?? []))) console.warn(notice);
  // Each index has a scale of its own, so scopes are compared by how much of the query their best match has.
  const hits = results.flatMap((result) => {
    const coverage = Math.max(0, ...result.hits.map(({ match }) => match?.coverage ?? 0));
    const worth = LEAST_WORTH + (1 - LEAST_WORTH) * coverage;
    return result.hits.map((hit) => ({ ...hit, score: hit.score * worth }));
  });
  const best = hits.sort((a, b) => b.score - a.score);
  const hasMore = best.splice(limit).some(({ match }) => match?.bm25) || results.some((each) => each.hasMore);
  if (options?.limit === undefined && hasMore)
    await effect("digest.note", { text: `search gave only the best ${limit} hits. For more, give a limit.` });
  return best.map(({ match: _match, ...hit }) => ({ ...hit, score: Number(hit.score.toPrecision(3)) }));
}

/**
 * List what was said or changed on these days.
 *
 * Oldest first. A day, as in "2030-03-01", is included whole, by the local clock. A time may be given too.
 * @span getter
 */
export async function by_period(
  space: string,
  from: string,
  to: string = from,
  options: Options = {},
): Promise<Hit[]> {
  const { scopes, limit } = checked(options, 50);
  const period = await effect<Period>("recall.period", { from, to });
  const hits = (await Promise.all(scopes.map((scope) => during(space, scope, period, limit + 1)))).flat();
  hits.sort((a, b) => Date.parse(a.at as string) - Date.parse(b.at as string));
  if (hits.length > limit)
    console.warn(`There is more from ${hits[limit]?.at} on. Ask again from then, or raise the limit.`);
  return withoutForgotten(hits.slice(0, limit));
}

/**
 * List what is one link away.
 *
 * Both ways: a memory's edges, sources and versions; an object's links; a turn's neighbours and its memories.
 * @span getter
 */
export async function neighbors(space: string, hit: Ref): Promise<Neighbor[]> {
  return withoutForgotten(await neighborsOf(space, hit));
}

/**
 * Get the whole of each hit.
 *
 * One hit or id gives one result, and a list gives a list.
 * @span getter
 */
export function hydrate(space: string, hits: Ref | Ref[]): Promise<Whole | Whole[]> {
  return Array.isArray(hits) ? Promise.all(hits.map((hit) => getWhole(space, hit))) : getWhole(space, hits);
}

export function _searchScope(
  space: string,
  query: string,
  scope: Scope,
  limit: number,
  wanted?: Wanted,
): Promise<Found> {
  return searchScope(space, query, scope, limit, { isRaw: true, wanted });
}

async function during(space: string, scope: Scope, period: Period, limit: number): Promise<Hit[]> {
  if (scope === "history")
    return (await effect<Turn[]>("history.during", { space, ...period, limit })).map(turnHit);
  if (scope === "memory") {
    const { records } = await effect<{ records: Stored[] }>("memory.list", {
      space,
      period,
      limit,
      oldestFirst: true,
    });
    return records.map(({ memory }) => memoryHit(memory));
  }
  const filter = { updatedAt: { $gte: new Date(period.from), $lt: new Date(period.to) } };
  const query = { filter, sort: "updatedAt", limit };
  return (await effect<{ objects: SpaceObject[] }>("space.query", { space, query })).objects.map(objectHit);
}

function checked(options: Options, usualLimit: number): Required<Options> {
  const { scopes = SCOPES, limit = usualLimit, ...rest } = options ?? {};
  if (typeof options !== "object" || Object.keys(rest).length > 0)
    throw invalid("The options are { scopes, limit }.");
  const list = [...new Set([scopes].flat())];
  if (!list.every((scope) => SCOPES.includes(scope))) throw invalid(`The scopes are: ${SCOPES.join(", ")}.`);
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT)
    throw invalid(`The limit is from 1 to ${MAX_LIMIT}.`);
  return { scopes: list, limit };
}

function invalid(message: string): Error {
  return Object.assign(new TypeError(message), { code: "invalid_argument" });
}
