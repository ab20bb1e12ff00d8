// A PDF has only pieces of text at places. This joins them into lines, in the order in which they were drawn, which
// keeps the columns of a page apart. Distances are in points from the top left, and thresholds in font sizes.

import type { ElementContent } from "hast";
import { h } from "hastscript";

export interface Piece {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
}

export interface Link {
  url: string;
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** The words of a line between two wide gaps. */
export interface Span {
  text: string;
  content: ElementContent[];
  left: number;
  right: number;
}

export interface Line {
  spans: Span[];
  baseline: number;
  size: number;
}

const SAME_LINE = 0.55;
const WORD_GAP = 0.15;
const CELL_GAP = 0.75;
/** A table is drawn cell by cell, so after a cell that wraps, the next goes back up by so many lines at most. */
const WRAPPED_LINES = 6;

export function linesOf(pieces: Piece[], links: Link[]): Line[] {
  const rows: Piece[][] = [];
  for (const piece of pieces) {
    const isBeside = ([first]: Piece[]): boolean =>
      first !== undefined &&
      Math.abs(first.baseline - piece.baseline) < SAME_LINE * Math.max(first.size, piece.size);
    const row = rows.slice(-WRAPPED_LINES).findLast(isBeside);
    if (row) row.push(piece);
    else rows.push([piece]);
  }
  return rows.map((row) =>
    lineOf(
      row.sort((one, other) => one.left - other.left),
      links,
    ),
  );
}

function lineOf(pieces: Piece[], links: Link[]): Line {
  const { baseline, size } = pieces.reduce((most, piece) =>
    piece.text.length > most.text.length ? piece : most,
  );
  const spans: Span[] = [];
  for (const piece of pieces) {
    const last = spans.at(-1);
    const gap = (piece.left - (last?.right ?? Number.NEGATIVE_INFINITY)) / size;
    if (!last || gap > CELL_GAP) {
      spans.push({ text: piece.text, content: linked(piece, links), left: piece.left, right: piece.right });
      continue;
    }
    // A footnote's mark must not join the number before it.
    const isRaised = /^\d/.test(piece.text) && baseline - piece.baseline > 0.2 * size;
    const joint = gap > WORD_GAP ? " " : isRaised ? "^" : "";
    last.text += joint + piece.text;
    last.content.push({ type: "text", value: joint }, ...linked(piece, links));
    last.right = Math.max(last.right, piece.right);
  }
  return { spans, baseline, size };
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
