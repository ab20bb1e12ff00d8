// Takes out of a table's rows what is no data: a row of units, a repeated header, totals, a footer and the next table.

import { filledOf, quoted, type Row, some, textOfCell, touches, widthOf } from "./grid.ts";
import { hasOnlyLabels, hasOnlyNames, isMissing, isValue, isYear } from "./kinds.ts";
import { isDetail } from "./preamble.ts";
import { isNamedTotal, levelsOf, totalsAmong } from "./totals.ts";

/** What marks a last line as a remark, even with no gap above it. */
const REMARKS = [
  /^([*†]|# |```|\(?\d+ rows?\b|page \d|end of (report|file|statement|data))/i,
  /^(sources?|notes?|quelle|report) ?:/i,
  /^(report )?(generated|exported|printed)( on| by| at| from|:| \d)/i,
  /^(grand )?totals?:?$/i,
];
/** As markdown and SQL shells draw below a header. */
const RULE = /^:?[-=]{3,}:?$/;
const MAX_UNIT_CHARS = 12;

export function dataOf(given: Row[], header: Row | undefined, width: number, notes: string[]): Row[] {
  const skip = (rows: Row[], what: string): void => {
    if (rows.length > 0) notes.push(`Skipped ${what}: row ${some(rows.map(quoted))}.`);
  };
  if (width === 1) return given;
  const isHeader = ({ cells }: Row): boolean =>
    header?.cells.every((name, column) => cells[column] === name) ?? false;
  skip(given.filter(isHeader), "a repeated header");
  const rows = given.filter((row) => !isHeader(row));
  if (header && rows[0] && isRule(rows[0])) skip(rows.splice(0, 1), "a line below the header");
  if (header && rows[1] && isUnits(rows[0] as Row, rows[1])) skip(rows.splice(0, 1), "a row of units");

  const next = rows.findIndex((_, index) => startsTable(rows, index));
  const [other] = next < 0 ? [] : rows.splice(next);
  if (other)
    notes.push(`Another table starts at row ${quoted(other)}. { header: ${other.number} } reads that one.`);
  skip(rows.splice(footerOf(rows, other !== undefined)), "below the table");

  const { proved, doubted } = totalsAmong(rows, width);
  skip([...proved], "totals, which are the sums of other rows");
  if (doubted.length > 0)
    notes.push(
      `Row ${some(doubted.map(quoted))} may be totals, and is kept. Leave it out of a sum if it is.`,
    );
  const data = rows.filter((row) => !proved.has(row));
  const levels = doubted.length > 0 ? levelsOf(data) : 1;
  if (levels > 1)
    notes.push(
      `The other rows add up to ${levels} times the last, so some of them may be sums of the others.`,
    );
  const headings = width > 2 ? data.filter((row) => widthOf(row) === 1 && hasOnlyLabels(row)) : [];
  if (headings.length > 0) notes.push(`Row ${some(headings.map(quoted))} has one cell only, and is kept.`);
  return data;
}

function isRule(row: Row): boolean {
  return filledOf(row).every((column) => RULE.test(textOfCell(row.cells[column])));
}

/** Short words, and only above values. */
function isUnits(row: Row, next: Row): boolean {
  const isUnit = (column: number): boolean =>
    textOfCell(row.cells[column]).length <= MAX_UNIT_CHARS && isValue(next.cells[column]);
  const filled = filledOf(row);
  const hasWord = filled.some((column) => !isMissing(row.cells[column]));
  return hasOnlyLabels(row) && hasWord && filled.every(isUnit);
}

/** Names after a gap, or after a gap and a title, where the rows before and after have values. */
function startsTable(rows: Row[], index: number): boolean {
  const [row, above, below] = [rows[index] as Row, rows[index - 1], rows[index + 1]];
  const hasTitle = index > 1 && !touches(rows[index - 2], above) && widthOf(above as Row) === 1;
  const before = hasTitle ? rows[index - 2] : above;
  if (!before || !below || (touches(above, row) && !hasTitle) || !touches(row, below)) return false;
  const filled = filledOf(row);
  const replacesValue = filled.some(
    (column) => isValue(before.cells[column]) && !isYear(before.cells[column]),
  );
  const isNames = filled.length > 1 && hasOnlyNames(row) && !row.cells.some(isMissing);
  return isNames && replacesValue && !hasOnlyLabels(below);
}

/** Where the remarks at the end begin, which are no rows that lack their other values. */
function footerOf(rows: Row[], precedesTable: boolean): number {
  let start = rows.length;
  for (let index = rows.length - 1; index > 0; index--) {
    const row = rows[index] as Row;
    const [column = 0, ...others] = filledOf(row);
    if (others.length > 1 || isValue(row.cells[column])) break;
    const text = textOfCell(row.cells[column]);
    const isApart = !touches(rows[index - 1], row);
    const isOutOfPlace = isValue(rows[0]?.cells[column]) && !isMissing(text);
    if (others.length === 0) {
      const isSentence = isApart && (precedesTable || /[ :]/.test(text));
      if (isSentence || isOutOfPlace || REMARKS.some((remark) => remark.test(text))) start = index;
      continue;
    }
    // A label with its value, as in "Closing balance", 80.25 below a column of dates.
    if (!(isOutOfPlace || isDetail(row)) || (isNamedTotal(row) && !isApart)) break;
    if (isApart) start = index;
  }
  return start;
}
