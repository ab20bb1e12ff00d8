// Reads the names of a table's columns from its first row or two, if it has any.

import { AnyrtError } from "../../base/errors.ts";
import { type Cell, filledOf, type Row, textOfCell, touches } from "./grid.ts";
import { hasOnlyNames, isMissing, isValue, isYear, kindOfCell } from "./kinds.ts";
import { isDetail, tableStart } from "./preamble.ts";

export interface Header {
  /** By column. Absent: the table has no header. */
  names?: string[];
  /** The rows that are neither header nor data. */
  above: Row[];
  /** Where the data starts, as an index of the rows. */
  start: number;
  /** The row that has the names. */
  row?: Row;
  /** That row could be data too. */
  isDoubtful?: boolean;
}

/** Below a row, to tell whether it is like them. */
const COMPARED_ROWS = 8;

export function headerOf(rows: Row[], chosen: number | false | undefined): Header {
  if (chosen === false) return { above: [], start: 0 };
  if (chosen !== undefined) return chosenHeader(rows, chosen);
  const index = tableStart(rows);
  const [before, row] = [rows[index - 1], rows[index] as Row];
  const above = rows.slice(0, index);
  const below = rows.slice(index + 1, index + 1 + COMPARED_ROWS);
  const isDoubtful = isLikeData(row, below);
  if (isDoubtful && !hasNumbersAsNames(row, below)) return { above, start: index };
  if (hasSecondLevel(row, below)) return twoLevels(rows, index);
  if (before && namesGroups(before, row) && !isComplete(row, below[0])) return twoLevels(rows, index - 1);
  return { names: namesIn(row), above, start: index + 1, row, isDoubtful };
}

function chosenHeader(rows: Row[], chosen: number): Header {
  const index = rows.findIndex(({ number }) => number === chosen);
  const row = rows[index];
  if (!row) throw new AnyrtError("invalid_input", `Row ${chosen} is empty, so it cannot be the header.`);
  return { names: namesIn(row), above: [], start: index + 1, row };
}

function namesIn({ cells }: Row): string[] {
  return Array.from(cells, (cell) => textOfCell(cell).replace(/\s+/g, " "));
}

function valueColumnsOf(row: Row): number[] {
  return filledOf(row).filter((column) => isValue(row.cells[column]));
}

function cellsIn(rows: Row[], column: number): Cell[] {
  return rows.map(({ cells }) => cells[column]).filter((cell) => cell !== undefined && !isMissing(cell));
}

/** It has values, each of a kind that its column has. */
function isLikeData(row: Row, below: Row[]): boolean {
  const fitsColumn = (column: number): boolean => {
    const kinds = cellsIn(below, column).map(kindOfCell);
    return kinds.length === 0 || kinds.includes(kindOfCell(row.cells[column]));
  };
  const columns = valueColumnsOf(row);
  if (hasOnlyNames(row) && !areYearsBelow(columns, below)) return false;
  return columns.length > 0 && columns.every(fitsColumn);
}

function areYearsBelow(columns: number[], below: Row[]): boolean {
  const cells = columns.flatMap((column) => cellsIn(below, column));
  return cells.length > 0 && cells.every(isYear);
}

/** After a label, it has years above other numbers, or counts its columns. */
function hasNumbersAsNames(row: Row, below: Row[]): boolean {
  const columns = valueColumnsOf(row);
  const cells = columns.map((column) => row.cells[column]);
  const numbers = cells.map((cell) => Number(textOfCell(cell)));
  const areYears = cells.every(isYear) && !areYearsBelow(columns, below);
  const areCounted =
    numbers.length > 2 && numbers.every((number, index) => number === (numbers[0] as number) + index);
  return columns[0] !== 0 && (areYears || areCounted);
}

/** It names each column that has data, and none twice. */
function isComplete(row: Row, data: Row | undefined): boolean {
  const names = filledOf(row).map((column) => textOfCell(row.cells[column]));
  const isNamed = (column: number): boolean => row.cells[column] !== undefined;
  return new Set(names).size === names.length && (!data || filledOf(data).every(isNamed));
}

function namesGroups(upper: Row, lower: Row): boolean {
  const reachesRight = filledOf(upper).some((column) => column > 0);
  return touches(upper, lower) && reachesRight && hasOnlyNames(upper) && !isDetail(upper);
}

/** The upper row has gaps, where a group's name spans columns, and the lower one fills them. */
function hasSecondLevel(upper: Row, [lower, data]: Row[]): boolean {
  if (!lower || !data || !touches(upper, lower) || !hasOnlyNames(lower)) return false;
  const [first = 0] = filledOf(upper);
  const gaps = filledOf(lower).filter((column) => column > first && upper.cells[column] === undefined);
  return gaps.some((column) => !isMissing(lower.cells[column]) && isValue(data.cells[column]));
}

/** A group's name goes before each name below it, unless those are enough. */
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
