// The kinds of value that a column of text may hold. Each has two conventions, its sides, by which it may be written.

import { readDate } from "./dates.ts";
import { readTruth } from "./kinds.ts";
import { type Readings, readNumber } from "./numbers.ts";

export type Value = string | number | boolean | null;

export type Side = 0 | 1;

/** What is known of a file apart from its cells. */
export interface Hints {
  decimal?: "." | ",";
  dates?: "dmy" | "mdy";
  delimiter?: string;
}

export interface Written {
  readings: Readings<Value>;
  unit?: string;
  isShort?: boolean;
}

export interface Notation {
  what: "numbers" | "dates" | "true or false";
  /** The type that a workbook gives such a value. */
  stored?: "number" | "boolean";
  read(text: string): Written | undefined;
  chosen(hints: Hints): Side | undefined;
  /** The convention that needs no evidence, for a text that fits both. */
  usual(text: string, hints: Hints): Side | undefined;
  /** The option that chooses each. */
  sides: [string, string];
}

export const NOTATIONS: Notation[] = [
  {
    what: "numbers",
    stored: "number",
    read: readNumber,
    chosen: ({ decimal }) => decimal && (decimal === "." ? 0 : 1),
    usual: (text, { delimiter }) => (delimiter === "," && !text.includes(",") ? 0 : undefined),
    sides: ['{ decimal: "." }', '{ decimal: "," }'],
  },
  {
    what: "dates",
    read: readDate,
    chosen: ({ dates }) => dates && (dates === "dmy" ? 0 : 1),
    usual: (text) => (/^\d+\./.test(text) ? 0 : undefined),
    sides: ['{ dates: "dmy" }', '{ dates: "mdy" }'],
  },
  {
    what: "true or false",
    stored: "boolean",
    read(text) {
      const truth = readTruth(text);
      return truth === undefined ? undefined : { readings: [truth, truth] };
    },
    chosen: () => 0,
    usual: () => 0,
    sides: ["", ""],
  },
];
