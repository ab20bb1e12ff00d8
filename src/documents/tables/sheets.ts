// Chooses among the sheets of a workbook, or the tables of a document.

import { AnyrtError } from "../../base/errors.ts";
import { choices, shown } from "../../base/strict.ts";
import { type Grid, some, widthOf } from "./grid.ts";

export interface Choice {
  name: string;
  isHidden?: boolean;
  /** Of a document's table. Its first is as a rule an address or a box of facts, so the largest is tried first. */
  cells?: number;
  read(): Grid | Promise<Grid>;
}

/** Of a sheet with one column, which is then a cover and no list. */
const MAX_COVER_ROWS = 10;

export function askedSheet(sheets: Choice[], asked: string | number): Choice {
  const plain = (name: string): string => name.normalize().trim().toLowerCase();
  const isAsked = ({ name }: Choice, index: number): boolean =>
    typeof asked === "number" ? index + 1 === asked : plain(name) === plain(asked);
  const sheet = sheets.find(({ name }) => name === String(asked)) ?? sheets.find(isAsked);
  if (sheet) return sheet;
  const names = sheets.map(({ name }) => name);
  const fix = `Give a number from 1, or one of: ${choices(String(asked), names)}.`;
  throw new AnyrtError("invalid_input", `There is no sheet ${shown(asked)}. ${fix}`);
}

/** The first that shows and is more than a cover. */
export async function likeliestGrid(
  sheets: Choice[],
  notes: string[],
): Promise<{ sheet: Choice; grid: Grid }> {
  const shownOnes = sheets.filter(({ isHidden }) => !isHidden);
  const tried = (shownOnes.length > 0 ? shownOnes : sheets).toSorted(
    (one, other) => (other.cells ?? 0) - (one.cells ?? 0),
  );
  let chosen: { sheet: Choice; grid: Grid } | undefined;
  for (const sheet of tried) {
    const grid = await sheet.read();
    const isTable = grid.rows.some((row) => widthOf(row) > 1) || grid.rows.length > MAX_COVER_ROWS;
    if (isTable || !chosen?.grid.rows.length) chosen = { sheet, grid };
    if (isTable) break;
  }
  const { sheet, grid } = chosen as NonNullable<typeof chosen>;
  const others = sheets.filter((other) => other !== sheet);
  const names = others.map(({ name, isHidden }) => shown(name) + (isHidden ? " (hidden)" : ""));
  if (others.length > 0) notes.push(`This is ${shown(sheet.name)}. For ${some(names)}, pass { sheet }.`);
  return { sheet, grid };
}
