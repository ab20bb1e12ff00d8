import { readDate } from "./dates.ts";
import { type Cell, filledOf, type Row, textOfCell } from "./grid.ts";
import { readNumber } from "./numbers.ts";

const TRUTHS = new Map([
  ...["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"].map((word) => [word, true] as const),
  ...["false", "falsch", "faux", "falso", "onwaar"].map((word) => [word, false] as const),
]);
const MISSING = /^([-–—]+|n\/?a|n\.a\.|nan|null|none|\\N|#[\w/]+[!?]|#N\/A|#NV|Err:\d+)$/i;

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
