// A PDF has only pieces of text at places. This joins those that were drawn one after the other at one height. Distances
// are in points from the top left, and thresholds in font sizes.

import type { ElementContent } from "hast";
import { h } from "hastscript";

export interface Extent {
  left: number;
  right: number;
}

export interface Piece extends Extent {
  text: string;
  baseline: number;
  size: number;
}

export interface Link extends Extent {
  url: string;
  top: number;
  bottom: number;
}

/** The words between two wide gaps. */
export interface Span extends Extent {
  text: string;
  content: ElementContent[];
  /** Of its last line, if it is a cell that wraps. */
  baseline: number;
}

/** A line of text, or a row of a table. */
export interface Line {
  spans: Span[];
  /** Its highest baseline, and its lowest. */
  top: number;
  bottom: number;
  size: number;
}

export const SAME_LINE = 0.55;
const WORD_GAP = 0.15;
const CELL_GAP = 0.75;
/** The spaces of a justified line: how wide they may be, and how much they may differ. */
const STRETCH = { most: 3, spread: 0.3 };

export function overlaps(one: Extent, other: Extent): boolean {
  return one.left < other.right && other.left < one.right;
}

export function isNumber({ text }: Span): boolean {
  return /\d/.test(text) && !/\p{L}/u.test(text);
}

export function strokesOf(pieces: Piece[], links: Link[]): Line[] {
  const strokes: Piece[][] = [];
  for (const piece of pieces) {
    const [first] = strokes.at(-1) ?? [];
    if (first && Math.abs(first.baseline - piece.baseline) < SAME_LINE * Math.max(first.size, piece.size))
      strokes.at(-1)?.push(piece);
    else strokes.push([piece]);
  }
  for (const stroke of strokes) stroke.sort((one, other) => one.left - other.left);
  return strokes.map((stroke, index) => {
    const neighbours = [strokes[index - 1] ?? [], strokes[index + 1] ?? []];
    return lineOf(stroke, isJustified(stroke, neighbours) ? STRETCH.most : CELL_GAP, links);
  });
}

function gapsIn(pieces: Piece[], least: number): Extent[] {
  return pieces.flatMap(({ left, size }, index) => {
    const end = pieces[index - 1]?.right ?? left;
    return left - end > least * size ? { left: end, right: left } : [];
  });
}

/** Words with even gaps, which no line next to it has at the same places, as the rows of a table would. */
function isJustified(pieces: Piece[], neighbours: Piece[][]): boolean {
  const size = pieces[0]?.size ?? 0;
  const widths = gapsIn(pieces, WORD_GAP)
    .map(({ left, right }) => (right - left) / size)
    .sort((one, other) => one - other);
  const [narrowest = 0, widest = 0] = [widths[0], widths.at(-1)];
  if (widths.length < 2 || widest > STRETCH.most || widest - narrowest > STRETCH.spread) return false;
  if (pieces.filter(({ text }) => /\p{L}/u.test(text)).length * 2 <= pieces.length) return false;
  const gaps = gapsIn(pieces, WORD_GAP);
  const isAligned = (others: Extent[]): boolean =>
    gaps.every((gap) => others.some((other) => overlaps(gap, other)));
  return !neighbours.some((neighbour) => isAligned(gapsIn(neighbour, CELL_GAP)));
}

function lineOf(pieces: Piece[], cellGap: number, links: Link[]): Line {
  const { baseline, size } = pieces.reduce((most, piece) =>
    piece.text.length > most.text.length ? piece : most,
  );
  const spans: Span[] = [];
  for (const piece of pieces) {
    const last = spans.at(-1);
    const gap = (piece.left - (last?.right ?? Number.NEGATIVE_INFINITY)) / size;
    if (!last || gap > cellGap) {
      const { text, left, right } = piece;
      spans.push({ text, content: linked(piece, links), left, right, baseline });
      continue;
    }
    // A footnote's mark must not join the number before it.
    const isRaised = /^\d/.test(piece.text) && baseline - piece.baseline > 0.2 * size;
    const joint = gap > WORD_GAP ? " " : isRaised ? "^" : "";
    last.text += joint + piece.text;
    last.content.push({ type: "text", value: joint }, ...linked(piece, links));
    last.right = Math.max(last.right, piece.right);
  }
  return { spans, top: baseline, bottom: baseline, size };
}

/** The widths of single letters are not known, so a word belongs to the link in which its middle would lie. */
function linked({ text, left, right, baseline, size }: Piece, links: Link[]): ElementContent[] {
  const middle = baseline - size / 3;
  const near = links.filter((link) => link.top <= middle && middle <= link.bottom);
  if (near.length === 0) return [{ type: "text", value: text }];
  const runs: { url?: string; value: string }[] = [];
  for (const { 0: word, index } of text.matchAll(/\s*\S+/g)) {
    const x = left + ((index + word.length / 2) / text.length) * (right - left);
    const url = near.find((link) => link.left <= x && x <= link.right)?.url;
    const last = runs.at(-1);
    if (last && last.url === url) last.value += word;
    else runs.push({ url, value: word });
  }
  return runs.flatMap(({ url, value }): ElementContent[] => {
    if (!url) return [{ type: "text", value }];
    return [{ type: "text", value: /^\s/.test(value) ? " " : "" }, h("a", { href: url }, value.trim())];
  });
}
