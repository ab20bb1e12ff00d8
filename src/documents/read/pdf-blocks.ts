// Finds a page's headings by their size, its tables by words that stand in columns, and its paragraphs by their spacing.

import type { Element, ElementContent } from "hast";
import { h } from "hastscript";
import { gapOf } from "./pdf-lines.ts";
import { type Line, overlaps, type Span } from "./pdf-spans.ts";

/** A table is still its lines, since it may go on over pages. */
export type Block = Element | Line[];

const HEADING_SIZE = 1.12;
const HEADING_LEVELS = 4;
const MAX_HEADING_CHARS = 150;
/** Between baselines, in font sizes. */
const PARAGRAPH_GAP = 1.6;
const ROW_GAP = 3.5;
const BULLET = /^[•◦▪‣●○■–\uf0a7\uf0b7]$/;
const ORDINAL = /^\(?(\d{1,3}|[a-z])[.)]$/;
const SECTION = /^\d+(\.\d+)*\.?$/;
const SPACE: ElementContent = { type: "text", value: " " };

/** The sizes above that of most of the text, the largest first. */
export function headingSizes(lines: Line[]): number[] {
  const chars = new Map<number, number>();
  for (const line of lines) chars.set(sizeOf(line), (chars.get(sizeOf(line)) ?? 0) + charsOf(line));
  const [[usual] = [0]] = [...chars].sort(([, one], [, other]) => other - one);
  return [...chars.keys()].filter((size) => size >= usual * HEADING_SIZE).sort((one, other) => other - one);
}

export function blocksOf(lines: Line[], sizes: number[]): Block[] {
  const blocks: Block[] = [];
  /** What a line that follows closely goes on. */
  let open: Element | undefined;
  for (let index = 0; index < lines.length; index++) {
    const rows = tableAt(lines, index, sizes);
    if (rows.length > 1) {
      blocks.push(rows);
      [open, index] = [undefined, index + rows.length - 1];
      continue;
    }
    const [line, above] = [lines[index] as Line, lines[index - 1]];
    const isBulleted = BULLET.test(line.spans[0]?.text[0] ?? "");
    const content = line.spans.flatMap((span) => [SPACE, ...span.content]);
    const gap = above ? gapOf(above, line) : -1;
    const goesOn = above && sizeOf(above) === sizeOf(line) && gap > 0 && gap < PARAGRAPH_GAP;
    if (open && goesOn && !isBulleted && !isMarked(line)) {
      open.children.push({ type: "text", value: "\n" }, ...content);
    } else if (isBulleted) {
      const bullet = content[1];
      if (bullet?.type === "text") bullet.value = bullet.value.slice(1);
      open = h("li", content);
      const list = blocks.at(-1);
      if (list && !Array.isArray(list) && list.tagName === "ul") list.children.push(open);
      else blocks.push(h("ul", open));
    } else {
      const level = charsOf(line) > MAX_HEADING_CHARS ? 0 : sizes.indexOf(sizeOf(line)) + 1;
      open = h(level === 0 ? "p" : `h${Math.min(level, HEADING_LEVELS)}`, content);
      blocks.push(open);
    }
  }
  return blocks;
}

function sizeOf({ size }: Line): number {
  return Math.round(size * 2) / 2;
}

function charsOf({ spans }: Line): number {
  return spans.reduce((sum, { text }) => sum + text.length, 0);
}

/** It starts an item of a list. */
function isMarked({ spans: [first, ...rest] }: Line): boolean {
  return rest.length === 1 && (BULLET.test(first?.text ?? "") || ORDINAL.test(first?.text ?? ""));
}

/** As in "3.1   Results". */
function isNumberedHeading(line: Line, sizes: number[]): boolean {
  return line.spans.length === 2 && sizes.includes(sizeOf(line)) && SECTION.test(line.spans[0]?.text ?? "");
}

/** The lines of the table that starts at `start`, if one does. A line with one span may be the rest of a cell. */
function tableAt(lines: Line[], start: number, sizes: number[]): Line[] {
  const isRow = (line: Line): boolean =>
    line.spans.length > 1 && !isMarked(line) && !isNumberedHeading(line, sizes);
  const rows = lines.slice(start, start + 1).filter(isRow);
  for (let last = rows[0]; last; ) {
    const line = lines[start + rows.length];
    const gap = line ? gapOf(last, line) : 0;
    if (!line || Math.abs(gap) > ROW_GAP) break;
    const [span] = line.spans as [Span];
    const met = (rows.findLast(isRow) as Line).spans.filter((other) => overlaps(span, other));
    if (!isRow(line) && (gap >= PARAGRAPH_GAP || met.length !== 1 || isMarked(line))) break;
    rows.push(line);
    last = line;
  }
  return rows.filter(isRow).length > 1 ? rows : [];
}
