// Takes out of a table's rows what is no data: a row of units, a repeated header, totals, a footer and the next table.

import { shown } from "../../base/strict.ts";
import { type Cell, filledOf, type Row, some, textOfCell } from "./grid.ts";
import { hasOnlyLabels, isMissing, isValue, kindOfCell } from "./kinds.ts";
import { readNumber } from "./numbers.ts";

const TOTAL_WORDS =
  "(sub-?|grand )?tota(l|ls|le|al|ux)|sum|summe|zwischensumme|gesamt\\p{L}*|insgesamt|suma|somme|summa|razem|итого|всего";
const TOTAL = new RegExp(
  `^(${TOTAL_WORDS})(?!\\p{L})|(?<!\\p{L})(${TOTAL_WORDS}):?$|^(合計|合计|总计|小計|합계)`,
  "iu",
);
const FOOTNOTE =
  /^([*†#]|```|\(?\d+ rows?|(source|note|quelle|generated|exported|printed|report|end of|page)s?\b)/i;
const MAX_UNIT_CHARS = 12;
const MAX_LABEL_CHARS = 60;

export function quoted(row: Row): string {
  return `${row.number} (${shown(
    filledOf(row)
      .map((column) => textOfCell(row.cells[column]))
      .join(" | "),
  )})`;
}

export function dataOf(given: Row[], header: Row | undefined, width: number, notes: string[]): Row[] {
  const skip = (rows: Row[], what: string): void => {
    if (rows.length > 0) notes.push(`Skipped ${what}: row ${some(rows.map(quoted))}.`);
  };
  const isHeader = ({ cells }: Row): boolean =>
    header !== undefined && width > 1 && header.cells.every((name, column) => cells[column] === name);
  skip(given.filter(isHeader), "a repeated header");
  const rows = given.filter((row) => !isHeader(row));
  if (width === 1) return rows;
  if (header && rows[1] && isUnits(rows[0] as Row, rows[1])) skip(rows.splice(0, 1), "a row of units");

  const next = rows.findIndex((_, index) => startsTable(rows, index));
  const [other] = next < 0 ? [] : rows.splice(next);
  if (other)
    notes.push(`Another table starts at row ${quoted(other)}. { header: ${other.number} } reads that one.`);
  skip(rows.splice(footerOf(rows, other !== undefined)), "below the table");

  const { proved, doubted } = totalsAmong(rows);
  skip([...proved], "totals, which are the sums of the rows above them");
  if (doubted.length > 0)
    notes.push(
      `Row ${some(doubted.map(quoted))} may be totals, and is kept. Leave it out of a sum if it is.`,
    );
  const data = rows.filter((row) => !proved.has(row));
  const headings = width > 2 ? data.filter((row) => filledOf(row).length === 1 && hasOnlyLabels(row)) : [];
  if (headings.length > 0) notes.push(`Row ${some(headings.map(quoted))} has one cell only, and is kept.`);
  return data;
}

/** Short words, and only above values. */
function isUnits(row: Row, next: Row): boolean {
  const isUnit = (column: number): boolean =>
    textOfCell(row.cells[column]).length <= MAX_UNIT_CHARS && isValue(next.cells[column]);
  const filled = filledOf(row);
  const hasWord = filled.some((column) => !isMissing(row.cells[column]));
  return hasOnlyLabels(row) && hasWord && filled.every(isUnit) && filled.length < filledOf(next).length;
}

/** Labels after a gap, where the rows before and after have values. */
function startsTable(rows: Row[], index: number): boolean {
  const [row, after] = [rows[index] as Row, rows[index + 1]];
  const hasTitle = index > 1 && rows[index - 1]?.number !== (rows[index - 2] as Row).number + 1;
  const last = hasTitle && filledOf(rows[index - 1] as Row).length === 1 ? index - 2 : index - 1;
  const before = rows[last];
  if (!before || row.number - before.number === index - last || after?.number !== row.number + 1)
    return false;
  const filled = filledOf(row);
  const isName = (column: number): boolean => !isMissing(row.cells[column]);
  const replacesValue = filled.some((column) => isValue(before.cells[column]));
  return (
    filled.length > 1 && hasOnlyLabels(row) && filled.every(isName) && replacesValue && !hasOnlyLabels(after)
  );
}

/** Where the lone cells at the end begin that are remarks, and no rows that lack their other values. */
function footerOf(rows: Row[], precedesTable: boolean): number {
  let start = rows.length;
  for (let index = rows.length - 1; index > 0 && filledOf(rows[index] as Row).length === 1; index--) {
    const row = rows[index] as Row;
    const [column = 0] = filledOf(row);
    const text = textOfCell(row.cells[column]);
    const isApart = row.number > (rows[index - 1] as Row).number + 1 && (precedesTable || /[ :]/.test(text));
    const isOutOfPlace = isValue((rows[0] as Row).cells[column]) && !isMissing(text);
    if (isValue(row.cells[column])) break;
    if (isApart || isOutOfPlace || FOOTNOTE.test(text)) start = index;
  }
  return start;
}

function isLabelledTotal({ cells }: Row): boolean {
  const label = cells.find((cell) => cell !== undefined);
  const text = typeof label === "number" ? "" : textOfCell(label);
  return text.length <= MAX_LABEL_CHARS && TOTAL.test(text);
}

/** A word alone proves nothing: Total is also a company. Sums alone prove nothing either, as in 1, 2, 3. */
function totalsAmong(rows: Row[]): { proved: Set<Row>; doubted: Row[] } {
  const labelled = new Set(rows.filter(isLabelledTotal));
  const last = rows.length > 2 ? (rows.at(-1) as Row) : undefined;
  const candidates = new Set([...labelled, ...(last ? [last] : [])]);
  const numbersOf = (row: Row): number[] =>
    filledOf(row).filter((column) => kindOfCell(row.cells[column]) === "number");
  const sums = new Map([...candidates].map((row) => [row, 0]));
  for (const column of new Set([...candidates].flatMap(numbersOf)))
    for (const row of sumsIn(rows, column, candidates)) sums.set(row, (sums.get(row) as number) + 1);

  const proved = new Set([...labelled].filter((row) => (sums.get(row) as number) > 0));
  const doubted = [...labelled].filter((row) => !proved.has(row) && numbersOf(row).length > 0);
  if (!last || labelled.has(last) || sums.get(last) === 0) return { proved, doubted };
  const hasOnlySums = sums.get(last) === filledOf(last).length;
  if (hasOnlySums && filledOf(last).length < filledOf(rows[0] as Row).length) proved.add(last);
  else if (sums.get(last) === numbersOf(last).length && rows.length > 3) doubted.push(last);
  return { proved, doubted };
}

/** The candidates whose number is the sum of two or more above it: of all, or of those since the last candidate. */
function sumsIn(rows: Row[], column: number, candidates: Set<Row>): Row[] {
  const empty = (): { sums: [number, number]; count: number } => ({ sums: [0, 0], count: 0 });
  const all = empty();
  let part = empty();
  return rows.filter((row) => {
    const readings = readingsOf(row.cells[column]);
    if (!candidates.has(row)) {
      for (const tally of readings ? [all, part] : []) {
        tally.count++;
        for (const side of [0, 1] as const) tally.sums[side] += readings?.[side] ?? Number.NaN;
      }
      return false;
    }
    // Each of the numbers may have been rounded to cents.
    const isSum = [all, part].some(({ sums, count }) => {
      const isNear = (sum: number, side: number): boolean =>
        sum !== 0 &&
        Math.abs(sum - (readings?.[side] ?? Number.NaN)) <= Math.min(0.005 * count, Math.abs(sum) / 1000);
      return count > 1 && sums.some(isNear);
    });
    part = empty();
    return isSum;
  });
}

function readingsOf(cell: Cell): (number | undefined)[] | undefined {
  return typeof cell === "number"
    ? [cell, cell]
    : typeof cell === "string"
      ? readNumber(cell)?.readings
      : undefined;
}
