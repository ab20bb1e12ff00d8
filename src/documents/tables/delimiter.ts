import { firstRows, guessDelimiter, isBlank } from "../../base/delimited.ts";

/** On a tie the earlier wins: a title is likeliest to have a comma. */
const DELIMITERS = ["\t", ";", "|", ","];
const DECIMAL_COMMA = /^-?[\d. ]+,\d+$/;

export function delimiterOf(text: string): string {
  const usual = guessDelimiter(text);
  const guess = isEven(rowsOf(text, usual)) ? usual : (delimiterBelowTitle(text) ?? usual);
  return guess === "," && isColumnOfNumbers(rowsOf(text, guess)) ? ";" : guess;
}

function rowsOf(text: string, delimiter: string): string[][] {
  return firstRows(text, delimiter).filter((cells) => !isBlank(cells));
}

function isEven(rows: string[][]): boolean {
  return rows.every(({ length }) => length > 1 && length === rows[0]?.length);
}

/** A title may have any delimiter, and more lines than the table. So the longest run of rows below a header decides. */
function delimiterBelowTitle(text: string): string | undefined {
  const runs = DELIMITERS.map((delimiter) => longestRun(rowsOf(text, delimiter)));
  const longest = Math.max(...runs);
  return longest > 1 ? DELIMITERS[runs.indexOf(longest)] : undefined;
}

/** Below one name, each comma is that of a number. */
function isColumnOfNumbers([header = [], ...rows]: string[][]): boolean {
  const parted = rows.filter(({ length }) => length > 1);
  return (
    header.length === 1 && parted.length > 0 && parted.every((cells) => DECIMAL_COMMA.test(cells.join(",")))
  );
}

/** Of rows that are as wide as the first of them, whose cells are words with no other delimiter. */
function longestRun(rows: string[][]): number {
  const isName = (cell: string): boolean =>
    !/[\t;|,]/.test(cell) && (/\p{L}/u.test(cell) || !/\d/.test(cell));
  const runs = rows.map((cells, start) => {
    if (cells.length < 2 || !cells.every(isName)) return 0;
    const length = rows.slice(start).findIndex((other) => other.length !== cells.length);
    return length < 0 ? rows.length - start : length;
  });
  return Math.max(0, ...runs);
}
