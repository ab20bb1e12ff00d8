/** Read a chat's earlier turns, and their summaries. */
export const __any_tool__ = true;
export const __any_listing__ = "summary";

import { localDay, localTime } from "./dates.ts";
import { outline } from "./outline.ts";
import { estimateTokens, excerpt } from "./tokens.ts";
import type { Chunk, Options, Settings, Turn } from "./types.ts";

const MAX_TURNS = 500;

/**
 * Get the last turns.
 * @span getter
 */
export async function recent_turns(space: string, options: Options = {}): Promise<Turn[]> {
  const { limit = 10, ...rest } = optionsOf(options);
  const turns = await effect<Turn[]>("history.turns", { space, ...rest, limit });
  if (options.limit === undefined && (turns[0]?.number ?? 1) > 1) {
    const text = `recent_turns gave only the last ${limit} of ${turns.at(-1)?.number} turns. For more, give a limit.`;
    await effect("digest.note", { text });
  }
  return turns;
}

/**
 * Get turns by number; { full: true } adds cells and results.
 *
 * `from` and `to` are both included, and span up to 500 turns. `chat` defaults to this chat.
 * @span getter
 */
export async function get_turns(
  space: string,
  from: number,
  to: number = from,
  options: { chat?: string; full?: boolean } = {},
): Promise<Turn[]> {
  if (!Number.isInteger(from) || !Number.isInteger(to) || to < from || to - from >= MAX_TURNS) {
    const message = `Give the first and the last turn's number, as in get_turns(space, 11, 20), for up to ${MAX_TURNS} turns.`;
    throw Object.assign(new RangeError(message), { code: "invalid_argument" });
  }
  return effect("history.turns", { space, ...optionsOf(options), from, to, limit: MAX_TURNS });
}

/**
 * Get summaries, each of 10 ** level turns.
 *
 * It gives the last 100, oldest first. For earlier ones, pass a turn's number as `to`.
 * @span getter
 */
export async function chunks_at_level(
  space: string,
  level: number,
  options: Options & { to?: number } = {},
): Promise<Chunk[]> {
  const { limit = 100, ...rest } = optionsOf(options);
  const chunks = await effect<Chunk[]>("history.chunks", { space, ...rest, limit, level });
  const key = `chunks ${level} ${options.chat}`;
  const isCut = options.limit === undefined && chunks.length === limit && chunks[0]?.first !== 1;
  const text = `chunks_at_level gave only ${limit} summaries. For earlier ones, pass a turn's number as "to".`;
  if (isCut || options.to !== undefined) await effect("digest.note", { key, text: isCut ? text : "" });
  return chunks;
}

/**
 * Get a whole chat in brief.
 *
 * Within `tokens` (40,000): the newest turns in up to half, and an outline of the rest.
 * @span getter
 */
export async function boot_window(
  space: string,
  options: { chat?: string; tokens?: number } = {},
): Promise<{ outline: string[]; turns: Turn[] }> {
  const { chat, tokens = (await effect<Settings>("memory.settings")).windowTokens } = optionsOf(options);
  if (!(typeof tokens === "number" && tokens > 0)) {
    const message = "Give tokens as a number above 0, such as { tokens: 4000 }.";
    throw Object.assign(new RangeError(message), { code: "invalid_argument" });
  }
  const turns: Turn[] = [];
  let room = tokens / 2;
  for (let to: number | undefined; to !== 0; ) {
    const page = await effect<Turn[]>("history.turns", { space, chat, to, limit: 50 });
    for (const turn of page.toReversed()) {
      room -= estimateTokens(JSON.stringify(turn));
      if (room < 0) return { outline: await outline(space, chat, turn.number, tokens / 2), turns };
      turns.unshift(turn);
    }
    to = (page[0]?.number ?? 1) - 1;
  }
  return { outline: [], turns };
}

function optionsOf<Given extends object>(options: Given): Given {
  if (typeof options === "object" && options !== null) return options;
  const message = 'Pass the options as an object, such as { chat: "name" }.';
  throw Object.assign(new TypeError(message), { code: "invalid_argument" });
}

export const _outline = outline;
export const _estimateTokens = estimateTokens;
export const _excerpt = excerpt;
export const _localDay = localDay;
export const _localTime = localTime;
