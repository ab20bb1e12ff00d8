// Gives each column a type. What could mean two things is settled by the column's other cells, or else by the other
// columns. Where nothing settles it, it stays text and a note says so.

import { shown } from "../../base/strict.ts";
import { readDate } from "./dates.ts";
import { type Cell, some, textOfCell } from "./grid.ts";
import { isMissing, readTruth } from "./kinds.ts";
import { isId, type Readings, readNumber } from "./numbers.ts";

export type Value = string | number | boolean | null;

export interface Column {
  name: string;
  cells: Cell[];
}

export interface Typing {
  decimal?: "." | ",";
  dates?: "dmy" | "mdy";
  /** The columns that stay text. */
  text?: string[];
  delimiter?: string;
  /** Of each cell's row. */
  numbers: number[];
  notes: string[];
}

type Side = 0 | 1;

interface Written {
  readings: Readings<Value>;
  unit?: string;
  isShort?: boolean;
}

interface Notation {
  what: string;
  /** The type that a workbook gives such a value. */
  stored?: "number" | "boolean";
  read(text: string): Written | undefined;
  chosen(typing: Typing): Side | undefined;
  /** The convention that needs no evidence, for a text that fits both. */
  usual(text: string, typing: Typing): Side | undefined;
  sides: [string, string];
}

/** A column that is mostly of one notation. `written` has each of its texts once. */
interface Survey {
  notation: Notation;
  written: Map<string, Written | undefined>;
  /** The conventions that some cell needs. */
  evidence: Set<Side>;
}

const NOTATIONS: Notation[] = [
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

const PHONE = /phone|\btel|mobile|fax/i;
const DATE_NAME = /date|datum|fecha|\bday\b/i;
const MIDNIGHT = "T00:00:00";

export function typed(columns: Column[], typing: Typing): Value[][] {
  const isText = ({ name, cells }: Column): boolean =>
    typing.text?.includes(name) ||
    cells.some((cell) => typeof cell !== "number" && cell !== undefined && isId(textOfCell(cell))) ||
    (PHONE.test(name) && cells.some((cell) => typeof cell === "string" && /^[\d(][\d ()]{6,}$/.test(cell)));
  const surveys = columns.map((column) => (isText(column) ? "text" : surveyOf(column)));
  return columns.map((column, index) => {
    const survey = surveys[index];
    const note = (text: string): void => void typing.notes.push(`Column ${shown(column.name)} ${text}`);
    if (survey === "text") return column.cells.map((cell) => (cell === undefined ? null : textOfCell(cell)));
    if (!survey) return untyped(column, note);
    const alike = surveys.filter((other): other is Survey => Object(other).notation === survey.notation);
    const values = converted(
      column,
      survey,
      new Set(alike.flatMap(({ evidence }) => [...evidence])),
      typing,
      note,
    );
    const isSerial = (value: Value): boolean =>
      value === null || (Number(value) > 20_000 && Number(value) < 80_000);
    if (survey.notation.stored === "number" && DATE_NAME.test(column.name) && values.every(isSerial))
      note(
        "may hold dates as a spreadsheet counts them, in days since 1899-12-30. They are given as numbers.",
      );
    return values;
  });
}

function asItIs(cell: Cell): Value {
  return typeof cell === "object" ? cell.text : (cell ?? null);
}

function untyped({ cells }: Column, note: (text: string) => void): Value[] {
  const values = cells.map(asItIs);
  const texts = values.filter((value) => typeof value === "string");
  const [first = ""] = texts;
  const [, unit] = /^-?[\d.,]+( ?[^\d.,]{1,8})$/.exec(first) ?? [];
  const isMeasure = (text: string): boolean => text.endsWith(unit as string) && /^-?\d/.test(text);
  if (unit && texts.length > 1 && texts.every(isMeasure))
    note(`has a unit in each cell, as in ${shown(first)}, and stays text.`);
  else if (texts.length > 0 && values.some((value) => typeof value === "number"))
    note("has both text and numbers.");
  else if (
    texts.length > 0 &&
    cells.every((cell) => !cell || (typeof cell === "object" && readNumber(cell.text)))
  )
    note("has numbers that the file marks as text, so they stay text.");
  else if (/^\d\d-\d\d-\d\d$/.test(first))
    note(`stays text: nothing tells which part of ${shown(first)} is the year.`);
  return values;
}

/** The first notation that at least half of the cells have. */
function surveyOf({ cells }: Column): Survey | undefined {
  const filled = cells.filter((cell) => cell !== undefined && !isMissing(cell));
  for (const notation of filled.length > 0 ? NOTATIONS : []) {
    const survey: Survey = { notation, written: new Map(), evidence: new Set() };
    let strays = 0;
    for (const cell of filled) {
      if (typeof cell === notation.stored) continue;
      if (typeof cell === "string" && !survey.written.has(cell))
        survey.written.set(cell, notation.read(cell));
      const readings = typeof cell === "string" ? survey.written.get(cell)?.readings : undefined;
      if (readings?.includes(undefined)) survey.evidence.add(readings[0] === undefined ? 1 : 0);
      if (!readings && ++strays * 2 > filled.length) break;
    }
    if (strays * 2 <= filled.length) return survey;
  }
  return undefined;
}

function converted(
  { cells }: Column,
  { notation, written, evidence }: Survey,
  allEvidence: Set<Side>,
  typing: Typing,
  note: (text: string) => void,
): Value[] {
  const found = [...written].filter((entry): entry is [string, Written] => entry[1] !== undefined);
  const units = [...new Set(found.flatMap(([, { unit }]) => unit ?? []))];
  if (units.length > 1) {
    note(`mixes ${some(units)}, and stays text.`);
    return cells.map(asItIs);
  }
  const only = (sides: Set<Side | undefined>): Side | undefined =>
    sides.size === 1 ? [...sides][0] : undefined;
  const doubtful = found.filter(
    ([, { readings }]) => !readings.includes(undefined) && readings[0] !== readings[1],
  );
  const chosen = notation.chosen(typing);
  let side = chosen ?? only(evidence);
  if (side === undefined && doubtful[0]) {
    const [text, { readings }] = doubtful[0];
    const [one, other] = readings.map((value) => String(value).replace(MIDNIGHT, ""));
    const borrowed = evidence.size === 0 ? only(allEvidence) : undefined;
    const usual = only(new Set(doubtful.map(([each]) => notation.usual(each, typing))));
    side = borrowed ?? (allEvidence.size === 0 ? usual : undefined);
    if (side === undefined) {
      note(`stays text: ${shown(text)} may be ${one} or ${other}. Pass ${notation.sides.join(" or ")}.`);
      return cells.map(asItIs);
    }
    const fix = `If that is wrong, pass ${notation.sides[1 - side]}.`;
    if (side !== usual)
      note(`is read as the other columns are: ${shown(text)} is ${side ? other : one}. ${fix}`);
  }
  if (units[0])
    note(units[0] === "%" ? "has percentages, which are given as fractions." : `is in ${units[0]}.`);
  if (found.some(([, { isShort }]) => isShort))
    note("has years of two digits, which are read as 1930 to 2029.");

  const places = { missing: [] as number[], strays: [] as number[] };
  const isDay =
    notation.what === "dates" &&
    found.every(([, { readings }]) => String(readings[0] ?? readings[1]).endsWith(MIDNIGHT));
  const values = cells.map((cell, index) => {
    if (cell === undefined || typeof cell === notation.stored) return asItIs(cell);
    const readings = typeof cell === "string" ? written.get(cell)?.readings : undefined;
    const value = side === undefined ? (readings?.[0] ?? readings?.[1]) : readings?.[side];
    if (value !== undefined) return isDay ? String(value).slice(0, -MIDNIGHT.length) : value;
    places[isMissing(cell) ? "missing" : "strays"].push(index);
    return isMissing(cell) ? null : asItIs(cell);
  });
  const listed = (indexes: number[]): string =>
    some(indexes.map((index) => `${shown(asItIs(cells[index]))} in row ${typing.numbers[index]}`));
  if (places.missing.length > 0) note(`has null for ${listed(places.missing)}.`);
  if (places.strays.length > 0)
    note(`has ${notation.what}, but for ${listed(places.strays)}, given as written.`);
  return values;
}
