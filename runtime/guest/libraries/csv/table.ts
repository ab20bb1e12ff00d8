import { type Parsed, parse } from "papaparse/papaparse.min.js";
import { invalidCsv } from "./options.ts";

/** On a tie the earlier wins: a comma is the likeliest of them to be part of a value. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_CHARS = 50_000;
const SAMPLE_ROWS = 30;

export interface Table {
  /** Blank rows included. */
  rows: string[][];
  delimiter: string;
  /** The line of the given text at which a row starts, counting from 1. */
  lineOf(row: number): number;
}

export function isBlank(cells: string[]): boolean {
  for (let index = 0; index < cells.length; index++) if ((cells[index] as string).trim() !== "") return false;
  return true;
}

function split(text: string, delimiter: string, preview = 0): Parsed {
  return parse(text, { delimiter, newline: "\n", preview });
}

/** How many rows agree on a width above one, if most do or the first row has that delimiter. */
function agreement(sample: string, delimiter: string): number {
  const rows = split(sample, delimiter, SAMPLE_ROWS).data.filter((cells) => cells.join() !== "");
  const widths = rows.map(({ length }) => length);
  const counts = widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0));
  const most = Math.max(0, ...counts);
  if ((counts[0] ?? 0) > 0) return most + 0.5;
  return most * 2 > rows.length ? most : 0;
}

/** Papa Parse's own guess takes decimal commas for delimiters, and gives up on ragged rows. */
function guessDelimiter(text: string): string {
  const sample = text.slice(0, SAMPLE_CHARS);
  const scores = DELIMITERS.map((delimiter) =>
    sample.includes(delimiter) ? agreement(sample, delimiter) : 0,
  );
  const best = Math.max(...scores);
  return best > 0 ? (DELIMITERS[scores.indexOf(best)] as string) : ",";
}

/** In `name, amount`, the space belongs to the delimiter. Left in, it would also hide the quote that follows it. */
function withoutPadding(text: string, delimiter: string): string {
  const rows = split(text.slice(0, SAMPLE_CHARS), delimiter, SAMPLE_ROWS).data;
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
  // Excel's way to name the delimiter.
  const [, named] = /^"?sep=([^"\n])"?\n/i.exec(whole.slice(0, 10)) ?? [];
  const skipped = Math.max(options.skipLines ?? 0, named ? 1 : 0);
  let start = 0;
  for (let line = 0; line < skipped && start < whole.length; line++) {
    start = whole.indexOf("\n", start) + 1 || whole.length;
  }
  const rest = whole.slice(start);
  const delimiter = options.delimiter ?? named ?? guessDelimiter(rest);
  const text = options.header === false ? rest : withoutPadding(rest, delimiter);
  const { data: rows, errors } = split(text, delimiter);
  const [error] = errors;
  if (error) {
    const line = skipped + breaksIn(text.slice(0, error.index)) + 1;
    const fault = error.code === "MissingQuotes" ? "is never closed" : "has text after its closing quote";
    throw invalidCsv(
      `A quoted value on line ${line} ${fault}. A quote inside a value is written twice (""). ` +
        `Mend the text, or pass delimiter if ${JSON.stringify(delimiter)} is not the one.`,
    );
  }
  const lineOf = (row: number): number => skipped + row + breaksIn(rows.slice(0, row).join()) + 1;
  return { rows, delimiter, lineOf };
}
