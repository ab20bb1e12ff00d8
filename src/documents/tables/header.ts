// Finds the row that names the columns, below whatever title or details of an export.

import { AnyrtError } from "../../base/errors.ts";
import { filledOf, type Row, textOfCell } from "./grid.ts";
import { hasOnlyLabels, isValue, kindOfCell } from "./kinds.ts";

export interface Header {
  /** By column. Absent: the table has no header. */
  names?: string[];
  /** The rows that are neither header nor data. */
  above: Row[];
  /** Where the data starts, as an index of the rows. */
  start: number;
  /** The row that has the names. */
  row?: Row;
}

const SEARCHED_ROWS = 40;

export function headerOf(rows: Row[], chosen: number | false | undefined): Header {
  if (chosen === false) return { above: [], start: 0 };
  if (chosen !== undefined) {
    const index = rows.findIndex(({ number }) => number === chosen);
    if (index < 0)
      throw new AnyrtError("invalid_input", `Row ${chosen} is empty, so it cannot be the header.`);
    return { names: namesIn(rows[index] as Row), above: [], start: index + 1, row: rows[index] };
  }
  const index = firstOfTable(rows.slice(0, SEARCHED_ROWS));
  const [before, row, next, third] = [rows[index - 1], ...rows.slice(index, index + 3)];
  if (!row || isData(row, next)) return { above: rows.slice(0, index), start: index };
  if (next && third && isSecondLevel(row, next, third)) return twoLevels(rows, index);
  const isNeeded = (): boolean => !isComplete(row, next);
  const isFirstLevel =
    before && before.number === row.number - 1 && filledOf(before).some((column) => column > 0);
  if (isFirstLevel && hasOnlyLabels(before) && isNeeded() && !isDetail(before))
    return twoLevels(rows, index - 1);
  return { names: namesIn(row), above: rows.slice(0, index), start: index + 1, row };
}

function namesIn({ cells }: Row): string[] {
  return Array.from(cells, (cell) => textOfCell(cell).replace(/\s+/g, " "));
}

/** As in "Account:", 4711. */
function isDetail(row: Row): boolean {
  return textOfCell(row.cells[filledOf(row)[0] ?? 0]).endsWith(":") && filledOf(row).length <= 2;
}

function firstOfTable(rows: Row[]): number {
  const widths = rows.map((row) => filledOf(row).length);
  const most = Math.max(...widths);
  const isPreamble = (row: Row, index: number): boolean => {
    const width = widths[index] as number;
    // A header may lack names, as for a first column of labels. It then has its data right below it.
    const heads = rows[index + 1]?.number === row.number + 1 && (widths[index + 1] as number) > width;
    if (width * 2 <= most)
      return !(heads && row.cells[0] === undefined && !hasOnlyLabels(rows[index + 1] as Row));
    const later = rows.findIndex((other, place) => {
      const isApart = other.number - row.number > place - index;
      const isWider = (widths[place] as number) > width;
      if (place <= index || (widths[place] as number) < width || !hasOnlyLabels(other) || isDetail(other))
        return false;
      if (isDetail(row)) return isApart || isWider || place === index + 1;
      const below = rows[place + 1];
      const opensBlock = rows[place - 1]?.number !== other.number - 1 && below?.number === other.number + 1;
      // Alone above a gap, or narrower than a row of labels that has values below it.
      if (most === 1) return place === index + 1 && opensBlock && !hasOnlyLabels(below as Row);
      return isWider && (isApart || !hasOnlyLabels(row) || (width <= 2 && !!below && !hasOnlyLabels(below)));
    });
    return later > index && widths.slice(index, later).every((other) => other <= width || other * 2 <= most);
  };
  return Math.max(
    0,
    rows.findIndex((row, index) => !isPreamble(row, index)),
  );
}

/** Each of its values has one of the same kind below it. Years and counted columns are names all the same. */
function isData(row: Row, next: Row | undefined): boolean {
  const values = filledOf(row).filter((column) => isValue(row.cells[column]));
  const isAlike = (column: number): boolean =>
    [kindOfCell(row.cells[column]), "empty"].includes(kindOfCell(next?.cells[column]));
  if (values.length === 0 || !next || !values.every(isAlike)) return false;
  const numbers = values.map((column) => Number(textOfCell(row.cells[column])));
  const isYear = (number: number): boolean => Number.isInteger(number) && number >= 1800 && number <= 2200;
  const areYears =
    numbers.every(isYear) && !values.every((column) => isYear(Number(textOfCell(next.cells[column]))));
  const areCounted =
    numbers.length > 2 && numbers.every((number, index) => number === (numbers[0] as number) + index);
  return !(areYears || areCounted) || values[0] === 0;
}

/** It names each column that has data, and none twice. */
function isComplete(row: Row, next: Row | undefined): boolean {
  const names = filledOf(row).map((column) => textOfCell(row.cells[column]));
  const isNamed = (column: number): boolean => row.cells[column] !== undefined;
  return new Set(names).size === names.length && (!next || filledOf(next).every(isNamed));
}

/** The upper row has gaps, where a group's name spans columns, and the lower one fills them. */
function isSecondLevel(upper: Row, lower: Row, data: Row): boolean {
  const [first = 0] = filledOf(upper);
  const gaps = filledOf(lower).filter((column) => column > first && upper.cells[column] === undefined);
  const headsValues = gaps.some((column) => isValue(data.cells[column]));
  return lower.number === upper.number + 1 && hasOnlyLabels(lower) && headsValues;
}

function twoLevels(rows: Row[], index: number): Header {
  const [upper, lower, data] = rows.slice(index, index + 3) as [Row, Row, Row | undefined];
  const [groups, own] = [namesIn(upper), namesIn(lower)];
  const start = index + 2;
  if (isComplete(lower, data)) return { names: own, above: rows.slice(0, index + 1), start, row: lower };
  let group = "";
  const names = Array.from({ length: Math.max(groups.length, own.length) }, (_, column) => {
    const name = own[column] ?? "";
    group = groups[column] || (name && group);
    return name === group ? name : `${group} ${name}`.trim();
  });
  return { names, above: rows.slice(0, index), start, row: lower };
}
