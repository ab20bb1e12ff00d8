// Makes a table of lines whose words stand in columns.

import type { Element } from "hast";
import { h } from "hastscript";
import { gapOf, WRAP_GAP } from "./pdf-lines.ts";
import { type Extent, isNumber, type Line, overlaps, type Span } from "./pdf-spans.ts";

/** Of an earlier page's lines, to know its columns by. */
const COMPARED_LINES = 100;

export function tableOf(lines: Line[]): Element {
  const columns = columnsOf(lines);
  const rows: Element[][] = [];
  for (const [index, line] of lines.entries()) {
    const gap = index > 0 ? gapOf(lines[index - 1] as Line, line) : 0;
    const isFull = line.spans.length === columns.length;
    const isRestOfRow = gap > 0 && gap < WRAP_GAP.tight && !isFull && !line.spans.some(isNumber);
    if (!isRestOfRow) rows.push(columns.map(() => h("td")));
    for (const [place, span] of line.spans.entries()) {
      const cell = rows.at(-1)?.[isFull ? place : nearestOf(columns, span)] as Element;
      cell.children = cell.children.concat({ type: "text", value: " " }, span.content);
    }
  }
  const lineOf = (cells: Element[]): Element => h("tr", cells);
  return h("table", rows.map(lineOf));
}

export function hasSameHeader([one]: Line[], [other]: Line[]): boolean {
  const textOf = (line: Line | undefined): string | undefined =>
    line?.spans.map(({ text }) => text).join("\t");
  return textOf(one) === textOf(other);
}

/** It starts with data, and nearly all of its cells stand each in one column of the earlier table. */
export function fitsBelow(earlier: Line[], lines: Line[]): boolean {
  const columns = columnsOf(earlier.slice(0, COMPARED_LINES));
  const spans = lines.flatMap((line) => line.spans);
  const fitting = spans.filter((span) => columns.filter((column) => overlaps(span, column)).length === 1);
  return Boolean(lines[0]?.spans.some(isNumber)) && fitting.length >= 0.9 * spans.length;
}

/** The fullest lines give the columns, and the others widen them, since a header may be centred and its cells not. */
function columnsOf(lines: Line[]): Extent[] {
  const most = lines.reduce((count, { spans }) => Math.max(count, spans.length), 0);
  const full = lines.filter(({ spans }) => spans.length === most);
  const hasFullHeader = !full[0]?.spans.some(isNumber);
  const places = Array.from({ length: most }, (_, index) => full.map(({ spans }) => spans[index] as Span));
  // With no header to count them, a debit and a credit are both a line's third cell, but stand apart.
  const stacks = hasFullHeader ? [] : stacksOf(places.flat());
  const columns = stacks.length > most ? stacks : places.map(extentOf);
  for (const span of lines.flatMap(({ spans }) => spans)) {
    const [column, second] = columns.filter((one) => overlaps(span, one));
    if (column && !second) Object.assign(column, extentOf([column, span]));
  }
  return columns;
}

function extentOf(all: Extent[]): Extent {
  return {
    left: all.reduce((least, { left }) => Math.min(least, left), Number.POSITIVE_INFINITY),
    right: all.reduce((most, { right }) => Math.max(most, right), Number.NEGATIVE_INFINITY),
  };
}

/** Joins those that overlap. */
function stacksOf(all: Extent[]): Extent[] {
  const stacks: Extent[] = [];
  for (const { left, right } of all.toSorted((one, other) => one.left - other.left)) {
    const last = stacks.at(-1);
    if (last && left < last.right) last.right = Math.max(last.right, right);
    else stacks.push({ left, right });
  }
  return stacks;
}

function nearestOf(columns: Extent[], span: Span): number {
  const shares = columns.map(({ left, right }) => Math.min(span.right, right) - Math.max(span.left, left));
  return shares.indexOf(Math.max(...shares));
}
