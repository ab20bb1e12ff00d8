import { namedDelimiter, quoteFault, split } from "../../base/delimited.ts";
import { AnyrtError } from "../../base/errors.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { delimiterOf } from "./delimiter.ts";
import { type Cell, cellOfText, type Grid, type Row } from "./grid.ts";

/** The two ways to keep a spreadsheet from reading a value: `="01067"` and `'01067`. `'90s music` is neither. */
const KEPT_AS_TEXT = /^="(.*)"$|^'([=+\-@][^']*|\d[\d .,:/-]*)$/s;
const OTHER_FORMATS: [RegExp, string][] = [
  [/^\s*[[{]\s*["[{]/, "This is JSON, and no table. Read it with file.json()."],
  [/^\s*<\?xml/, "This is XML, and no table. Read it with DOMParser, or ask for it saved as .xlsx."],
];

export function csvGrid(given: string, chosen: string | undefined, meter: Meter): Grid {
  meter.charge(given.length * DOCUMENT_PRICES.delimitedCharacter);
  const [, refusal] = OTHER_FORMATS.find(([start]) => start.test(given.slice(0, 1000))) ?? [];
  if (refusal) throw new AnyrtError("unsupported_file", refusal);
  const whole = given.replace(/\r\n?/g, "\n");
  const named = namedDelimiter(whole);
  const skippedLines = named ? 1 : 0;
  const text = named ? whole.slice(whole.indexOf("\n") + 1) : whole;
  const delimiter = chosen ?? named ?? delimiterOf(text);
  const notes: string[] = [];
  const rows: Row[] = [];
  for (const [index, texts] of linesOf(text, delimiter, skippedLines, notes).entries()) {
    const cells = texts.map(cellOf);
    if (cells.some((cell) => cell !== undefined)) rows.push({ number: skippedLines + index + 1, cells });
  }
  return { rows, notes, delimiter };
}

function linesOf(given: string, delimiter: string, skippedLines: number, notes: string[]): string[][] {
  const text = withoutSpaceBeforeQuotes(given, delimiter);
  const { data, errors } = split(text, delimiter);
  if (!errors[0]) return data;
  if (delimiter !== "\t")
    throw new AnyrtError("invalid_csv", quoteFault(errors[0], text, skippedLines, delimiter));
  // Most programs that write tabs never quote, so a value of theirs may start with a quote.
  notes.push("Its quotes do not enclose whole values, so they are kept as text.");
  return given.split("\n").map((line) => line.split("\t"));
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
