import {
  firstRows,
  guessDelimiter,
  isBlank,
  namedDelimiter,
  quoteFault,
  split,
} from "../../base/delimited.ts";
import { AnyrtError } from "../../base/errors.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { type Cell, cellOfText, type Grid, type Row } from "./grid.ts";

/** The two ways to keep a spreadsheet from reading a value: `="01067"` and `'01067`. */
const KEPT_AS_TEXT = /^="(.*)"$|^'([=+\-@\d][^']*)$/s;
/** On a tie the earlier wins: a title is likeliest to have a comma. */
const DELIMITERS = ["\t", ";", "|", ","];
const DECIMAL_COMMA = /^-?[\d. ]+,\d+$/;

export function csvGrid(given: string, chosen: string | undefined, meter: Meter): Grid {
  meter.charge(given.length * DOCUMENT_PRICES.delimitedCharacter);
  const whole = given.replace(/\r\n?/g, "\n");
  if (/^\s*[[{]\s*["[{]/.test(whole.slice(0, 1000)))
    throw new AnyrtError("unsupported_file", "This is JSON, and no table. Read it with file.json().");
  const named = namedDelimiter(whole);
  const skipped = named ? 1 : 0;
  const rest = named ? whole.slice(whole.indexOf("\n") + 1) : whole;
  const delimiter = chosen ?? named ?? delimiterOf(rest);
  const text = withoutSpaceBeforeQuotes(rest, delimiter);
  const { data, errors } = split(text, delimiter);
  if (errors[0]) throw new AnyrtError("invalid_csv", quoteFault(errors[0], text, skipped, delimiter));
  const rows: Row[] = [];
  for (const [index, texts] of data.entries()) {
    const cells = texts.map(cellOf);
    if (cells.some((cell) => cell !== undefined)) rows.push({ number: skipped + index + 1, cells });
  }
  return { rows, notes: [], delimiter };
}

/** A title may have any delimiter, and more lines than the table. So the longest run of rows below a header decides. */
function delimiterOf(text: string): string {
  const rowsBy = (delimiter: string): string[][] =>
    firstRows(text, delimiter).filter((cells) => !isBlank(cells));
  const runs = DELIMITERS.map((delimiter) => longestRun(rowsBy(delimiter)));
  const [usual, longest] = [guessDelimiter(text), Math.max(...runs)];
  const widths = rowsBy(usual).map(({ length }) => length);
  const isEven = widths.every((width) => width > 1 && width === widths[0]);
  const guess = longest > 1 && !isEven ? (DELIMITERS[runs.indexOf(longest)] as string) : usual;
  // In a single column of numbers, a comma splits nothing.
  const [header = [], ...rows] = rowsBy(guess);
  const parted = rows.filter(({ length }) => length > 1);
  const isOneColumn = header.length === 1 && parted.every((cells) => DECIMAL_COMMA.test(cells.join(",")));
  return guess === "," && isOneColumn && parted.length > 0 ? ";" : guess;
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

/** After a space, as in `1, "Smith, Ann"`, a quote would be part of the value. */
function withoutSpaceBeforeQuotes(text: string, delimiter: string): string {
  if (!text.includes(' "')) return text;
  const mark = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(new RegExp(`(${mark}|^) *((?:"[^"]*")+)(?= *(?:${mark}|$))`, "gm"), "$1$2");
}

function cellOf(text: string): Cell {
  const cell = cellOfText(text);
  const [, quoted, marked] = (cell && KEPT_AS_TEXT.exec(cell)) || [];
  const kept = quoted ?? marked;
  return kept === undefined ? cell : kept === "" ? undefined : { text: kept };
}
