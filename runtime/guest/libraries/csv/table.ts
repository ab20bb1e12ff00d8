import {
  firstRows,
  guessDelimiter,
  isBlank,
  namedDelimiter,
  quoteFault,
  split,
} from "../../../../src/base/delimited.ts";
import { invalidCsv } from "./options.ts";

export interface Table {
  /** Blank rows included. */
  rows: string[][];
  delimiter: string;
  /** The line of the given text at which a row starts, counting from 1. */
  lineOf(row: number): number;
}

/** In `name, amount`, the space belongs to the delimiter. Left in, it would also hide the quote that follows it. */
function withoutPadding(text: string, delimiter: string): string {
  const rows = firstRows(text, delimiter);
  const [, ...later] = rows.find((cells) => !isBlank(cells)) ?? [];
  if (!later.some(Boolean) || !later.every((cell) => cell === "" || cell[0] === " ")) return text;
  const literal = delimiter.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(${literal}|^) *((?:"[^"]*")*)`, "gm"), "$1$2");
}

function breaksIn(text: string): number {
  return text.split("\n").length - 1;
}

function refuseWrongEncoding(text: string): void {
  if (text.includes("\0")) {
    throw invalidCsv('The text has NUL characters: it is no CSV, or is UTF-16. Try file.text("utf-16le").');
  }
  const lostAt = text.indexOf("\ufffd");
  if (lostAt < 0) return;
  throw invalidCsv(
    `Line ${breaksIn(text.slice(0, lostAt)) + 1} has U+FFFD, so the text was read in the wrong encoding. ` +
      'Try file.text("windows-1252"). If the file itself has it, pass text.replaceAll("\\ufffd", "?").',
  );
}

export function readTable(given: string, options: CsvParseOptions): Table {
  const whole = given
    .slice(given[0] === "\ufeff" ? 1 : 0)
    .replaceAll("\r\n", "\n")
    .replaceAll("\r", "\n");
  refuseWrongEncoding(whole);
  const named = namedDelimiter(whole);
  const skipped = Math.max(options.skipLines ?? 0, named ? 1 : 0);
  let start = 0;
  for (let line = 0; line < skipped && start < whole.length; line++) {
    start = whole.indexOf("\n", start) + 1 || whole.length;
  }
  const rest = whole.slice(start);
  const delimiter = options.delimiter ?? named ?? guessDelimiter(rest);
  const text = options.header === false ? rest : withoutPadding(rest, delimiter);
  const { data: rows, errors } = split(text, delimiter);
  if (errors[0]) throw invalidCsv(quoteFault(errors[0], text, skipped, delimiter));
  const lineOf = (row: number): number => skipped + row + breaksIn(rows.slice(0, row).join()) + 1;
  return { rows, delimiter, lineOf };
}
