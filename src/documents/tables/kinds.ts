import { readDate } from "./dates.ts";
import { type Cell, filledOf, type Row, textOfCell } from "./grid.ts";
import { readNumber } from "./numbers.ts";

const TRUTHS = new Map([
  ...["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"].map((word) => [word, true] as const),
  ...["false", "falsch", "faux", "falso", "onwaar"].map((word) => [word, false] as const),
]);
/** An accountant's format shows nothing as a dash beside the currency. */
const MISSING =
  /^((\p{Sc} *)?[-–—]+( *\p{Sc})?|n\/?a|n\.a\.|nan|null|none|\\N|#[\w/]+[!?]|#N\/A|#NV|Err:\d+)$/iu;
const YEAR = /^(1[89]|2[01])\d\d$/;

export function readTruth(text: string): boolean | undefined {
  return text.length <= 10 ? TRUTHS.get(text.toLowerCase()) : undefined;
}

/** It stands for no value, where the column has numbers or dates. In text, "NA" may be Namibia. */
export function isMissing(cell: Cell): boolean {
  return typeof cell === "string" && MISSING.test(cell);
}

/** What one cell looks like, whatever its column. */
export function kindOfCell(cell: Cell): "empty" | "number" | "date" | "truth" | "label" {
  if (cell === undefined) return "empty";
  const text = textOfCell(cell);
  if (typeof cell === "number" || readNumber(text)) return "number";
  if (readDate(text) || /^\d{4}-\d\d-\d\dT/.test(text)) return "date";
  return readTruth(text) === undefined ? "label" : "truth";
}

export function isValue(cell: Cell): boolean {
  return cell !== undefined && kindOfCell(cell) !== "label";
}

export function hasOnlyLabels(row: Row): boolean {
  return filledOf(row).every((column) => !isValue(row.cells[column]));
}

export function isYear(cell: Cell): boolean {
  return YEAR.test(textOfCell(cell));
}

/** It could be a header: it has labels, and no values but years that follow each other. */
export function hasOnlyNames(row: Row): boolean {
  const values = row.cells.filter(isValue);
  if (values.length === 0) return true;
  const years = [...new Set(values.map((cell) => Number(textOfCell(cell))))].sort();
  const isRun = years.every((year, index) => year === (years[0] as number) + index);
  return values.every(isYear) && years.length > 1 && isRun;
}
