// The first rows of a table, for a person to look at. They are as the file has them: none is skipped or given a type.

import type { Meter } from "../../work/task.ts";
import type { Source } from "../source.ts";
import { type Cell, textOfCell, usedColumns } from "./grid.ts";
import { openGrid } from "./table.ts";

const MAX_ROWS = 11;
const MAX_COLUMNS = 30;
const MAX_CELL_CHARS = 200;
/** As many as a spreadsheet shows, so that 0.1 + 0.2 reads as 0.3. */
const DIGITS = 15;

export interface TableTop {
  rows: string[][];
  rowCount: number;
  columnCount: number;
  sheet?: string;
  sheets: string[];
}

export async function readTop(source: Source, asked: string | undefined, meter: Meter): Promise<TableTop> {
  const { grid, ...sheets } = await openGrid(source, { sheet: asked }, meter, []);
  const used = usedColumns(grid.rows);
  const columns = used.slice(0, MAX_COLUMNS);
  const rows = grid.rows.slice(0, MAX_ROWS).map(({ cells }) => columns.map((at) => shortText(cells[at])));
  return { rows, rowCount: grid.rows.length, columnCount: used.length, ...sheets };
}

function shortText(cell: Cell): string {
  const isFraction = typeof cell === "number" && !Number.isInteger(cell);
  const text = textOfCell(isFraction ? Number(cell.toPrecision(DIGITS)) : cell);
  return text.length > MAX_CELL_CHARS ? `${text.slice(0, MAX_CELL_CHARS).toWellFormed()}…` : text;
}
