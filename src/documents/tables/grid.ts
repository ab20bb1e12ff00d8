// A sheet, a CSV file or a page's table as it was written, before anything is known of its header or its types.

import { shown } from "../../base/strict.ts";

/** Text that the file itself declares to be text, so that it is never read as a number or a date. */
export interface Literal {
  text: string;
}

/** A workbook's date is ISO text. `undefined` is an empty cell. */
export type Cell = string | number | boolean | Literal | undefined;

export interface Row {
  /** As a spreadsheet counts, from 1. */
  number: number;
  cells: Cell[];
}

export interface Grid {
  /** Those that hold something. */
  rows: Row[];
  notes: string[];
  /** Of a CSV file. */
  delimiter?: string;
}

const LISTED = 5;
const UNUSUAL = /[^ -~]/;

/** The same text is the same string, wherever it was typed or pasted. */
export function cellOfText(given: string): string | undefined {
  if (!UNUSUAL.test(given)) return given.trim() || undefined;
  const text = given.replace(/[\0\u200b\ufeff]/g, "").replace(/[\u00a0\u202f\u2009]/g, " ");
  return text.replace(/\r\n?/g, "\n").normalize().trim() || undefined;
}

export function textOfCell(cell: Cell): string {
  return typeof cell === "object" ? cell.text : String(cell ?? "");
}

export function filledOf({ cells }: Row): number[] {
  const filled: number[] = [];
  for (let column = 0; column < cells.length; column++) if (cells[column] !== undefined) filled.push(column);
  return filled;
}

export function widthOf(row: Row): number {
  return filledOf(row).length;
}

/** No empty row lies between them. */
export function touches(upper: Row | undefined, lower: Row | undefined): boolean {
  return upper !== undefined && lower?.number === upper.number + 1;
}

export function usedColumns(rows: Row[]): number[] {
  const used = new Set<number>();
  for (const { cells } of rows)
    for (let column = 0; column < cells.length; column++) if (cells[column] !== undefined) used.add(column);
  return [...used].sort((one, other) => one - other);
}

/** For a note: its number and its cells. */
export function quoted(row: Row): string {
  const texts = filledOf(row).map((column) => textOfCell(row.cells[column]));
  return `${row.number} (${shown(texts.join(" | "))})`;
}

/** The first few, for a note. */
export function some(items: (string | number)[]): string {
  const more = items.length > LISTED ? ` and ${items.length - LISTED} more` : "";
  return items.slice(0, LISTED).join(", ") + more;
}
