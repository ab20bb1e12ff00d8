// Gives each column a type. Where nothing settles what its cells mean, it stays text and a note says so.

import { shown } from "../../base/strict.ts";
import { type Cell, some, textOfCell } from "./grid.ts";
import { isMissing } from "./kinds.ts";
import type { Hints, Side, Value } from "./notations.ts";
import { isId, readNumber } from "./numbers.ts";
import { conventionOf, MIDNIGHT, type Survey, surveyOf } from "./survey.ts";

export interface Column {
  name: string;
  cells: Cell[];
}

export interface Typing extends Hints {
  /** The columns that stay text. */
  text?: string[];
  /** Of each cell's row. */
  numbers: number[];
  notes: string[];
}

/** Takes the rest of a sentence about a column. */
type Note = (text: string) => void;

const PHONE_NAME = /phone|\btel|mobile|fax/i;
const DATE_NAME = /date|datum|fecha|\bday\b/i;
const MEASURE = /^-?\d[\d.,]* ?[\p{L}°][^\d.,]{0,7}$/u;
/** How a spreadsheet saves a number of more than 11 digits. */
const ROUNDED_ID = /^\d[.,]\d{1,5}E\+(1[1-9]|2\d)$/;

export function typed(columns: Column[], typing: Typing): Value[][] {
  const areText = columns.map((column) => typing.text?.includes(column.name) || hasIds(column));
  const surveys = columns.map(({ cells }, index) => (areText[index] ? undefined : surveyOf(cells)));
  const tableEvidence = new Map<Survey["notation"], Set<Side>>();
  for (const { notation, evidence } of surveys.filter((survey) => survey !== undefined))
    tableEvidence.set(notation, new Set([...evidence, ...(tableEvidence.get(notation) ?? [])]));

  return columns.map(({ name, cells }, index) => {
    if (areText[index]) return cells.map((cell) => (cell === undefined ? null : textOfCell(cell)));
    const note: Note = (text) => void typing.notes.push(`Column ${shown(name)} ${text}`);
    const survey = surveys[index];
    if (!survey) return untyped(cells, note);
    const values = converted(cells, survey, tableEvidence.get(survey.notation) as Set<Side>, typing, note);
    if (survey.notation.what === "numbers" && DATE_NAME.test(name) && values.every(isSerial))
      note(
        "may hold dates as a spreadsheet counts them, in days since 1899-12-30. They are given as numbers.",
      );
    return values;
  });
}

function hasIds({ name, cells }: Column): boolean {
  const texts = cells.filter((cell) => cell !== undefined && typeof cell !== "number").map(textOfCell);
  const has = (pattern: RegExp): boolean => texts.some((text) => pattern.test(text));
  if (texts.some(isId) || (PHONE_NAME.test(name) && has(/^[\d(][\d ()]{6,}$/))) return true;
  // Among amounts, a plus is a sign and starts no phone number.
  return has(/^\+\d[\d ]{6,}$/) && !has(/^-\d|^\+\d{1,4}$|^[+\d ]+[.,]\d+$/);
}

function isSerial(value: Value): boolean {
  return value === null || (Number(value) > 20_000 && Number(value) < 80_000);
}

function asItIs(cell: Cell): Value {
  return typeof cell === "object" ? cell.text : (cell ?? null);
}

/** The cells as they are, with a note if they look like more than text. */
function untyped(cells: Cell[], note: Note): Value[] {
  const values = cells.map(asItIs);
  const texts = values.filter((value) => typeof value === "string");
  const [first] = texts;
  if (first === undefined) return values;
  const isMarkedNumber = (cell: Cell): boolean =>
    typeof cell === "object" && readNumber(cell.text) !== undefined;
  if (texts.length > 1 && texts.every((text) => MEASURE.test(text)))
    note(`has a unit in each cell, as in ${shown(first)}, and stays text.`);
  else if (values.some((value) => typeof value === "number")) note("has both text and numbers.");
  else if (cells.every((cell) => cell === undefined || isMarkedNumber(cell)))
    note("has numbers that the file marks as text, so they stay text.");
  else if (/^\d\d-\d\d-\d\d$/.test(first))
    note(`stays text: nothing tells which part of ${shown(first)} is the year.`);
  return values;
}

function converted(
  cells: Cell[],
  survey: Survey,
  tableEvidence: Set<Side>,
  typing: Typing,
  note: Note,
): Value[] {
  const written = [...survey.written.values()];
  const units = [...new Set(written.map(({ unit }) => unit))].filter((unit) => unit !== undefined);
  if (units.length > 1) {
    note(`mixes ${some(units)}, and stays text.`);
    return cells.map(asItIs);
  }
  const convention = conventionOf(survey, tableEvidence, typing, note);
  if (convention === "unknown") return cells.map(asItIs);

  if (units[0])
    note(units[0] === "%" ? "has percentages, which are given as fractions." : `is in ${units[0]}.`);
  if (written.some(({ isShort }) => isShort))
    note("has years of two digits, which are read as 1930 to 2029.");
  const rounded = [...survey.written.keys()].find((text) => ROUNDED_ID.test(text));
  if (rounded) note(`has ${shown(rounded)}. If that was an id, a spreadsheet has dropped its last digits.`);
  return valuesOf(cells, survey, convention, typing.numbers, note);
}

function valuesOf(
  cells: Cell[],
  { notation, written }: Survey,
  side: Side | "either",
  rowNumbers: number[],
  note: Note,
): Value[] {
  const hasDays =
    notation.what === "dates" &&
    [...written.values()].every(({ readings }) => String(readings[0] ?? readings[1]).endsWith(MIDNIGHT));
  const [missing, strays]: [number[], number[]] = [[], []];
  const values = cells.map((cell, index) => {
    if (cell === undefined || typeof cell === notation.stored) return asItIs(cell);
    const readings = written.get(cell as string)?.readings;
    const value = side === "either" ? (readings?.[0] ?? readings?.[1]) : readings?.[side];
    if (value !== undefined) return hasDays ? String(value).slice(0, -MIDNIGHT.length) : value;
    (isMissing(cell) ? missing : strays).push(index);
    return isMissing(cell) ? null : asItIs(cell);
  });
  const listed = (indexes: number[]): string =>
    some(indexes.map((index) => `${shown(asItIs(cells[index]))} in row ${rowNumbers[index]}`));
  if (missing.length > 0) note(`has null for ${listed(missing)}.`);
  if (strays.length > 0) note(`has ${notation.what}, but for ${listed(strays)}, given as written.`);
  return values;
}
