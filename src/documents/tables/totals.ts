// Finds the rows that only add up others. A word alone proves nothing, since Total is also a company. Sums alone prove
// nothing either, as in 1, 2, 3.

import { type Cell, filledOf, type Row, textOfCell, widthOf } from "./grid.ts";
import { isMissing, isValue, isYear, kindOfCell } from "./kinds.ts";
import { readNumber } from "./numbers.ts";

/** Of a column down to some row: the sums with a decimal point and with a decimal comma, and how many numbers. */
interface Tally {
  sums: [number, number];
  count: number;
}

const WORDS = [
  "(sub-?|grand )?tota(l|ls|le|al|ux)|sum|suma|somme|summa|razem|итого|всего",
  "(zwischen)?summe|gesamt\\p{L}*|insgesamt|ergebnis",
].join("|");
const STARTS_AS_TOTAL = new RegExp(`^(${WORDS})(?!\\p{L})|^(合計|合计|总计|小計|합계)`, "iu");
const ENDS_AS_TOTAL = new RegExp(`(?<!\\p{L})(${WORDS}):?$`, "iu");
const OTHER_SUMMARY =
  /^(average|avg|mean|median|durchschnitt|mittelwert|moyenne|promedio|(opening|closing) balance|(balance )?(brought|carried) forward):?$/i;
const MAX_LABEL_CHARS = 60;
/** A pivot table names a subtotal after the groups that it is in. */
const LABEL_COLUMNS = 3;
/** A total may stand for so many subtotals, unless it is that of all rows. */
const MAX_GROUPS = 20;

export function isNamedTotal({ cells }: Row): boolean {
  const first = cells.findIndex((cell) => cell !== undefined);
  for (let column = first; column < first + LABEL_COLUMNS; column++) {
    const cell = cells[column];
    const label = typeof cell === "number" ? "" : textOfCell(cell);
    if (label === "" || label.length > MAX_LABEL_CHARS) continue;
    if (column === first && (STARTS_AS_TOTAL.test(label) || OTHER_SUMMARY.test(label))) return true;
    if (!ENDS_AS_TOTAL.test(label)) continue;
    return column === first || isSubtotal(cells.slice(0, column), cells.slice(column + 1));
  }
  return false;
}

/** Its groups come before the word, and only numbers after it. Beside a date or an id, Total is a payee. */
function isSubtotal(before: Cell[], after: Cell[]): boolean {
  const isAmount = (cell: Cell): boolean => isMissing(cell) || ["number", "empty"].includes(kindOfCell(cell));
  return before.every((cell) => !isValue(cell) || isYear(cell)) && after.every(isAmount);
}

export function totalsAmong(rows: Row[], width: number): { proved: Set<Row>; doubted: Row[] } {
  const named = rows.filter(isNamedTotal);
  const last = rows.length > 2 ? (rows.at(-1) as Row) : undefined;
  const unnamed = last && last !== named.at(-1) ? last : undefined;
  const addends = addendsOf(rows, new Set(named), unnamed);
  const proved = new Set(provedAmong(named, addends, width));
  const doubted = named.filter((row) => !proved.has(row) && numberColumnsOf(row).length > 0);
  if (!unnamed) return { proved, doubted };

  const sums = addends.get(unnamed)?.filter((count) => count > 1).length;
  if (sums === widthOf(unnamed) && sums < widthOf(rows[0] as Row)) proved.add(unnamed);
  else if (sums && sums === numberColumnsOf(unnamed).length && rows.length > 3) doubted.push(unnamed);
  return { proved, doubted };
}

/** An outline names no subtotal, and each of its levels adds up to the total in its last row. */
export function levelsOf(rows: Row[]): number {
  const total = rows.at(-1);
  if (!total || rows.length < 5 || !isNamedTotal(total)) return 1;
  const zero: Tally = { sums: [0, 0], count: 0 };
  const sumsOf = (column: number): Tally["sums"] =>
    rows.slice(0, -1).reduce((tally, { cells }) => added(tally, cells[column]), zero).sums;
  const columns = numberColumnsOf(total).map((column) => ({
    cell: total.cells[column],
    sums: sumsOf(column),
  }));
  const addsUpIn = (levels: number): boolean =>
    columns.some(({ cell, sums: [one, other] }) =>
      isSumBetween(zero, { sums: [one / levels, other / levels], count: 1 }, cell),
    );
  return [2, 3, 4].find(addsUpIn) ?? 1;
}

function provedAmong(named: Row[], addends: Map<Row, number[]>, width: number): Row[] {
  const countsOf = (row: Row): number[] => addends.get(row) ?? [];
  const mostlyAddsUp = (row: Row): boolean => countsOf(row).length * 2 > numberColumnsOf(row).length;
  // Two numbers of a full row often add up to the next, as in a column of ranks.
  const isSum = (row: Row): boolean =>
    countsOf(row).some((count) => count > 2 || (count === 2 && (mostlyAddsUp(row) || widthOf(row) < width)));
  if (!named.some(isSum)) return [];
  // Beside true sums, a group of one row has its subtotal too.
  const proved = named.filter((row) => isSum(row) || mostlyAddsUp(row));
  // Where Total is a category of the data, a few of its rows add up by chance.
  const isCategory = proved.length * 2 < named.length && named.length > 4;
  return isCategory ? [] : proved;
}

function numberColumnsOf(row: Row): number[] {
  return filledOf(row).filter((column) => kindOfCell(row.cells[column]) === "number");
}

/** For each candidate, and each of its numbers that is a sum: how many numbers it is the sum of. */
function addendsOf(rows: Row[], named: Set<Row>, unnamed: Row | undefined): Map<Row, number[]> {
  const candidates = unnamed ? [...named, unnamed] : [...named];
  const addends = new Map(candidates.map((row): [Row, number[]] => [row, []]));
  for (const column of new Set(candidates.flatMap(numberColumnsOf))) {
    const zero: Tally = { sums: [0, 0], count: 0 };
    const groupStarts: Tally[] = [];
    let tally = zero;
    const check = (row: Row): void => {
      const starts = [zero, ...groupStarts.slice(-MAX_GROUPS)];
      const start = starts.find((each) => isSumBetween(each, tally, row.cells[column]));
      if (start) addends.get(row)?.push(tally.count - start.count);
    };
    for (const row of rows) {
      if (addends.has(row)) check(row);
      if (named.has(row)) groupStarts.push(tally);
      else tally = added(tally, row.cells[column]);
    }
    // The total of all may come first.
    groupStarts.length = 0;
    if (addends.has(rows[0] as Row)) check(rows[0] as Row);
  }
  return addends;
}

function added(tally: Tally, cell: Cell): Tally {
  const readings = readingsOf(cell);
  if (!readings) return tally;
  const [withPoint = 0, withComma = 0] = readings;
  return { sums: [tally.sums[0] + withPoint, tally.sums[1] + withComma], count: tally.count + 1 };
}

/** Each of the numbers may have been rounded to cents. */
function isSumBetween(start: Tally, end: Tally, cell: Cell): boolean {
  const readings = readingsOf(cell);
  return ([0, 1] as const).some((side) => {
    const sum = end.sums[side] - start.sums[side];
    const rounding = Math.min(0.005 * (end.count - start.count), Math.abs(sum) / 1000);
    return sum !== 0 && Math.abs(sum - (readings?.[side] ?? Number.NaN)) <= rounding;
  });
}

function readingsOf(cell: Cell): (number | undefined)[] | undefined {
  if (typeof cell === "number") return [cell, cell];
  return typeof cell === "string" ? readNumber(cell)?.readings : undefined;
}
