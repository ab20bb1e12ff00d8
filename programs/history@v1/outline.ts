// The older part of a chat in a few lines: fine near the present, and coarse far from it.

import { localDay } from "./dates.ts";
import { estimateTokens, excerpt } from "./tokens.ts";
import type { Chunk, Turn } from "./types.ts";

/** How much of each level is read. It has to reach back to a chunk of the next. */
const PER_LEVEL = 30;
const EXCERPT_CHARS = 120;
/** From the richest outline to the barest: how many chunks of a level to keep, and how much of each. */
const DETAILS = [
  { keep: 10, chars: 2000 },
  { keep: 0, chars: 2000 },
  { keep: 0, chars: 300 },
  { keep: 0, chars: 120 },
];

/** One line for each stretch of the turns up to `last`, oldest first. Its cost grows with the levels alone. */
export async function outline(
  space: string,
  chat: string | undefined,
  last: number,
  maxTokens: number,
): Promise<string[]> {
  if (last < 1) return [];
  const range = { space, chat, to: last, limit: PER_LEVEL };
  const levelCount = Math.ceil(Math.log10(last + 1));
  const levels = await Promise.all([
    effect<Turn[]>("history.turns", { ...range, maxChars: 1000 }).then((turns) => turns.map(asChunk)),
    ...Array.from({ length: levelCount }, (_, index) =>
      effect<Chunk[]>("history.chunks", { ...range, level: index + 1 }),
    ),
  ]);

  const fits = (lines: string[]): boolean => estimateTokens(lines.join("\n")) <= maxTokens;
  for (const { keep, chars } of DETAILS) {
    const lines = linesOf(cover(levels, last, keep), last, chars);
    if (fits(lines)) return lines;
  }
  const barest = cover(levels, last, 0);
  while (barest.length > 0 && !fits(linesOf(barest, last, EXCERPT_CHARS))) barest.shift();
  return barest.length > 0 ? linesOf(barest, last, EXCERPT_CHARS) : [];
}

/** A turn that has no summary yet stands for itself, by its first words. */
function asChunk({ number, at, speaker, text, answer }: Turn): Chunk {
  const reply = answer ? ` / assistant: ${excerpt(answer, EXCERPT_CHARS)}` : "";
  const summary = `${speaker}: ${excerpt(text, EXCERPT_CHARS)}${reply}`;
  return { level: 0, first: number, last: number, from: at, to: at, summary };
}

/** Goes back from `last`, and steps up a level where a higher chunk can take over. */
function cover(levels: Chunk[][], last: number, keep: number): Chunk[] {
  const chosen: Chunk[] = [];
  let end = last;
  for (const [level, chunks] of levels.entries()) {
    const higher = levels[level + 1] ?? [];
    let taken = 0;
    for (const chunk of chunks.toReversed()) {
      if (chunk.first > end) continue;
      const canStepUp =
        level === 0
          ? higher.some((other) => other.last >= end)
          : taken >= keep && higher.some((other) => other.last === chunk.last);
      if (canStepUp) break;
      chosen.unshift(chunk);
      end = chunk.first - 1;
      taken += 1;
    }
  }
  return chosen;
}

function linesOf(chunks: Chunk[], last: number, maxChars: number): string[] {
  const gap = (from: number, to: number): string[] =>
    from > to ? [] : [`${rangeOf(from, to)}: not summarised here`];
  const lines = chunks.flatMap((chunk, index) => {
    const days = [...new Set([localDay(chunk.from), localDay(chunk.to)])].join(" to ");
    const line = `${rangeOf(chunk.first, chunk.last)} (${days}): ${JSON.stringify(excerpt(chunk.summary, maxChars))}`;
    return [...gap((chunks[index - 1]?.last ?? 0) + 1, chunk.first - 1), line];
  });
  return [...lines, ...gap((chunks.at(-1)?.last ?? 0) + 1, last)];
}

function rangeOf(first: number, last: number): string {
  return first === last ? `Turn ${first}` : `Turns ${first}-${last}`;
}
