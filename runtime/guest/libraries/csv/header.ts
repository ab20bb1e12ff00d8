import { uniqueNames } from "../../../../src/base/delimited.ts";
import { invalidCsv } from "./options.ts";
import type { Table } from "./table.ts";

/** How far below a title the header is looked for. */
const TITLE_ROWS = 30;

function filledCount(cells: string[]): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

/** Throws if the first row is a title: it fills at most half as many cells as a row below it. */
export function refuseTitle({ rows, lineOf }: Table, first: number): void {
  const counts = rows.slice(first, first + TITLE_ROWS).map(filledCount);
  const [own = 0] = counts;
  const most = Math.max(...counts);
  // A first column with no name is an index, as pandas writes it.
  if (own * 2 > most || (own === most - 1 && rows[first]?.[0] === "")) return;
  const header = lineOf(first + counts.findIndex((count) => count * 2 > most));
  throw invalidCsv(
    `Line ${lineOf(first)} looks like a title: it fills ${own} of ${most} columns. If the header is line ` +
      `${header}, pass { skipLines: ${header - 1} }. If it is this one, pass { skipLines: 0 }.`,
  );
}

/** A name for each column. Those at the end that have neither a name nor a value are left out. */
export function columnNames(rows: string[][], first: number): string[] {
  const given = (rows[first] as string[]).map((cell) => cell.trim());
  let width = given.findLastIndex(Boolean) + 1;
  for (let row = first + 1; row < rows.length && width < given.length; row++) {
    const used = (rows[row] as string[]).slice(0, given.length).findLastIndex((cell) => cell.trim() !== "");
    width = Math.max(width, used + 1);
  }
  return uniqueNames(given.slice(0, width));
}
