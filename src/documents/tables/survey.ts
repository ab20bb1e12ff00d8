// What a column's cells say of their notation, and so by which convention they are read.

import { shown } from "../../base/strict.ts";
import type { Cell } from "./grid.ts";
import { isMissing } from "./kinds.ts";
import { type Hints, NOTATIONS, type Notation, type Side, type Written } from "./notations.ts";

/** Of a column that is mostly of one notation. */
export interface Survey {
  notation: Notation;
  /** Each text of that notation, once. */
  written: Map<string, Written>;
  /** The conventions that some cell needs. */
  evidence: Set<Side>;
}

/** `either`: no cell fits both conventions with two meanings. */
export type Convention = Side | "either" | "unknown";

export const MIDNIGHT = "T00:00:00";

/** By the first notation that at least half of the cells have. */
export function surveyOf(cells: Cell[]): Survey | undefined {
  const filled = cells.filter((cell) => cell !== undefined && !isMissing(cell));
  if (filled.length === 0) return undefined;
  for (const notation of NOTATIONS) {
    const survey = surveyBy(notation, filled);
    if (survey) return survey;
  }
  return undefined;
}

function surveyBy(notation: Notation, cells: Cell[]): Survey | undefined {
  const survey: Survey = { notation, written: new Map(), evidence: new Set() };
  let strays = 0;
  for (const cell of cells) {
    if (typeof cell === notation.stored || survey.written.has(cell as string)) continue;
    const written = typeof cell === "string" ? notation.read(cell) : undefined;
    if (!written) {
      if (++strays * 2 > cells.length) return undefined;
      continue;
    }
    survey.written.set(cell as string, written);
    if (written.readings[0] === undefined) survey.evidence.add(1);
    if (written.readings[1] === undefined) survey.evidence.add(0);
  }
  return survey;
}

/** The caller settles it, or else the column's own cells, or else those of the whole table, or else custom. */
export function conventionOf(
  { notation, written, evidence }: Survey,
  tableEvidence: Set<Side>,
  hints: Hints,
  note: (text: string) => void,
): Convention {
  const settled = notation.chosen(hints) ?? onlyOf(evidence);
  if (settled !== undefined) return settled;
  const doubtful = [...written].filter(
    ([, { readings }]) => !readings.includes(undefined) && readings[0] !== readings[1],
  );
  if (!doubtful[0]) return "either";

  const [example, { readings }] = doubtful[0];
  const meanings = readings.map((value) => String(value).replace(MIDNIGHT, ""));
  const usual = onlyOf(new Set(doubtful.map(([text]) => notation.usual(text, hints))));
  const side = tableEvidence.size === 0 ? usual : onlyOf(tableEvidence);
  if (side === undefined) {
    note(
      `stays text: ${shown(example)} may be ${meanings.join(" or ")}. Pass ${notation.sides.join(" or ")}.`,
    );
    return "unknown";
  }
  const fix = `If that is wrong, pass ${notation.sides[1 - side]}.`;
  if (side !== usual)
    note(`is read as the other columns are: ${shown(example)} is ${meanings[side]}. ${fix}`);
  return side;
}

function onlyOf(sides: Set<Side | undefined>): Side | undefined {
  return sides.size === 1 ? [...sides][0] : undefined;
}
