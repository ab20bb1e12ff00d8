// Splits CSV whose lines end in LF. This file runs on the host and in the guest.

import papa, { type Parsed } from "papaparse/papaparse.min.js";

/** On a tie the earlier wins: a comma is the likeliest of them to be part of a value. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_CHARS = 50_000;
const SAMPLE_ROWS = 30;

export function isBlank(cells: string[]): boolean {
  for (let index = 0; index < cells.length; index++) if ((cells[index] as string).trim() !== "") return false;
  return true;
}

export function split(text: string, delimiter: string, preview = 0): Parsed {
  return papa.parse(text, { delimiter, newline: "\n", preview });
}

export function firstRows(text: string, delimiter: string): string[][] {
  return split(text.slice(0, SAMPLE_CHARS), delimiter, SAMPLE_ROWS).data;
}

/**
 * How many rows in a row have one width above one, if most rows have it or the first has that delimiter. A header
 * breaks the run of a comma that is only in a title and in decimals.
 */
function agreement(sample: string, delimiter: string): number {
  const rows = firstRows(sample, delimiter).filter((cells) => cells.join() !== "");
  const widths = rows.map(({ length }) => length);
  const counts = widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0));
  let [run, longest] = [0, 0];
  for (const [index, width] of widths.entries()) {
    run = width === widths[index - 1] ? run + 1 : 1;
    if (width > 1) longest = Math.max(longest, run);
  }
  if ((counts[0] ?? 0) > 0) return longest + 0.5;
  return Math.max(0, ...counts) * 2 > rows.length ? longest : 0;
}

/** Papa Parse's own guess takes decimal commas for delimiters, and gives up on ragged rows. */
export function guessDelimiter(text: string): string {
  const sample = text.slice(0, SAMPLE_CHARS);
  const scores = DELIMITERS.map((delimiter) =>
    sample.includes(delimiter) ? agreement(sample, delimiter) : 0,
  );
  const best = Math.max(...scores);
  return best > 0 ? (DELIMITERS[scores.indexOf(best)] as string) : ",";
}

/** Excel's way to name the delimiter, in a first line of its own. */
export function namedDelimiter(text: string): string | undefined {
  return /^"?sep=([^"\n])"?\n/i.exec(text.slice(0, 10))?.[1];
}

/** `skipped` lines came before `text`. */
export function quoteFault(
  { code, index }: Parsed["errors"][number],
  text: string,
  skipped: number,
  delimiter: string,
): string {
  const line = skipped + text.slice(0, index).split("\n").length;
  const fault = code === "MissingQuotes" ? "is never closed" : "has text after its closing quote";
  return (
    `A quoted value on line ${line} ${fault}. A quote inside a value is written twice (""). ` +
    `Mend the text, or pass delimiter if ${JSON.stringify(delimiter)} is not the one.`
  );
}

/** A repeated name becomes "amount_2", and a missing one "column_4". */
export function uniqueNames(given: string[]): string[] {
  const reserved = new Set(given);
  const copies = new Map<string, number>();
  return given.map((name, index) => {
    const base = name || `column_${index + 1}`;
    let copy = (copies.get(base) ?? 0) + 1;
    if (copy === 1 && !name && reserved.has(base)) copy = 2;
    while (copy > 1 && reserved.has(`${base}_${copy}`)) copy += 1;
    copies.set(base, copy);
    const unique = copy === 1 ? base : `${base}_${copy}`;
    reserved.add(unique);
    return unique;
  });
}
