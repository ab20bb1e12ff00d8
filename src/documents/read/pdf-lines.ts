// Puts a page's lines in the order in which they were drawn, which keeps its columns apart. A table is drawn cell by
// cell, so after a cell that wraps, the next goes back up. The cells of such a row become one line.

import { isNumber, type Line, overlaps, SAME_LINE, type Span } from "./pdf-spans.ts";

/** Between the baselines of one cell, in font sizes. Up to `loose` only if the next cell shows that it wraps. */
export const WRAP_GAP = { tight: 1.35, loose: 1.8 };
const MAX_WRAPPED_LINES = 8;
const MAX_LABEL_CHARS = 30;

export function linesOf(strokes: Line[]): Line[] {
  const lines: Line[] = [];
  for (const [index, stroke] of strokes.entries()) {
    const last = lines.at(-1);
    if (last && goesOnLastCell(last, stroke, strokes[index + 1])) wrap(last, stroke);
    else if (!joinAsNextCell(lines, stroke) && !joinLate(lines, stroke)) lines.push(stroke);
  }
  return lines;
}

export function gapOf(above: Line, line: Line): number {
  return (line.top - above.bottom) / line.size;
}

function firstSpan({ spans }: Line): Span {
  return spans[0] as Span;
}

function lastSpan({ spans }: Line): Span {
  return spans.at(-1) as Span;
}

function goesOnLastCell(row: Line, stroke: Line, next: Line | undefined): boolean {
  const [before, cell, span] = [row.spans.at(-2), lastSpan(row), firstSpan(stroke)];
  const gap = (stroke.top - cell.baseline) / stroke.size;
  if (!before || span.left <= before.right || !overlaps(span, cell)) return false;
  if (gap <= 0 || gap >= WRAP_GAP.loose) return false;
  if (gapOf(row, stroke) < SAME_LINE) return true;
  if (stroke.spans.length > 1) return false;
  const goesBackUp = next !== undefined && next.top < stroke.top && firstSpan(next).left > span.right;
  return goesBackUp || (gap < WRAP_GAP.tight && !isNumber(span));
}

function wrap(row: Line, stroke: Line): void {
  const [cell, span] = [lastSpan(row), firstSpan(stroke)];
  cell.text += ` ${span.text}`;
  cell.content = cell.content.concat({ type: "text", value: " " }, span.content);
  cell.left = Math.min(cell.left, span.left);
  cell.right = Math.max(cell.right, span.right);
  cell.baseline = span.baseline;
  addCells(row, { ...stroke, spans: stroke.spans.slice(1) });
}

function addCells(row: Line, { spans, top, bottom }: Line): void {
  row.spans = row.spans.concat(spans).sort((one, other) => one.left - other.left);
  row.top = Math.min(row.top, top);
  row.bottom = Math.max(row.bottom, bottom);
}

/** To the right of the last line, no lower than it, and below the line before. Returns whether it is so. */
function joinAsNextCell(lines: Line[], stroke: Line): boolean {
  const last = lines.at(-1);
  if (!last || firstSpan(stroke).left <= lastSpan(last).right || gapOf(last, stroke) >= SAME_LINE)
    return false;
  const start = firstCellStart(lines, firstSpan(stroke).left);
  const [before, row] = [lines[start - 1], lines[start] as Line];
  const rise = (row.top - stroke.top) / stroke.size;
  if (rise > MAX_WRAPPED_LINES || (before && before.top < row.top && gapOf(before, stroke) < SAME_LINE))
    return false;
  for (const rest of lines.splice(start + 1)) wrap(row, rest);
  addCells(row, stroke);
  return true;
}

/** Until a second cell comes, the lines of a row's first cell look like a paragraph. */
function firstCellStart(lines: Line[], limit: number): number {
  const isInCell = (line: Line): boolean => line.spans.length === 1 && lastSpan(line).right < limit;
  let start = lines.length - 1;
  while (start > 0 && lines.length - start < MAX_WRAPPED_LINES) {
    const [above, line] = [lines[start - 1] as Line, lines[start] as Line];
    const gap = gapOf(above, line);
    if (!isInCell(above) || !isInCell(line) || gap <= 0 || gap >= WRAP_GAP.tight) break;
    start--;
  }
  return start;
}

/** A form may draw its labels first, and their values later. Two columns of prose stay apart. */
function joinLate(lines: Line[], stroke: Line): boolean {
  const isShort = ({ spans }: Line): boolean => spans.every(({ text }) => text.length <= MAX_LABEL_CHARS);
  const row = lines
    .slice(-MAX_WRAPPED_LINES)
    .findLast(({ top }) => Math.abs(top - stroke.top) < SAME_LINE * stroke.size);
  if (!row || !(stroke.spans.every(isNumber) || (isShort(row) && isShort(stroke)))) return false;
  addCells(row, stroke);
  return true;
}
