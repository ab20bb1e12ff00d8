// The tables of a page, a Word file, a slide or a PDF.

import type { Element, Nodes } from "hast";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { elementsIn, wordsIn } from "../read/tree.ts";
import { cellOfText, filledOf, type Grid, type Row } from "./grid.ts";
import type { Choice } from "./sheets.ts";

/** The HTML standard's. */
const MAX_COLUMN_SPAN = 1000;

/** A table that holds others only lays a page out. */
export function tableChoices(root: Nodes, meter: Meter): Choice[] {
  const tables = elementsIn(root, "table").filter((table) => elementsIn(table, "table").length === 0);
  return tables.map((table, index) => {
    const [caption] = elementsIn(table, "caption");
    return {
      name: `Table ${index + 1}${caption ? `: ${wordsIn(caption)}` : ""}`,
      cells: elementsIn(table, "td").length,
      read: () => tableGrid(table, meter),
    };
  });
}

/** As in a workbook, a cell that spans rows is in each of them, and one that spans columns in the first. */
function tableGrid(table: Element, meter: Meter): Grid {
  const lines = elementsIn(table, "tr");
  const rows = lines.map((_, index): Row => ({ number: index + 1, cells: [] }));
  for (const [index, line] of lines.entries()) {
    const { cells } = rows[index] as Row;
    let column = 0;
    for (const cell of line.children.filter((child) => child.type === "element")) {
      while (column in cells) column++;
      const width = Math.min(Math.max(Math.trunc(Number(cell.properties.colSpan)) || 1, 1), MAX_COLUMN_SPAN);
      const covered = rows.slice(index, index + Math.max(Number(cell.properties.rowSpan) || 1, 1));
      meter.charge(width * covered.length * DOCUMENT_PRICES.treeCell);
      const value = cellOfText(wordsIn(cell));
      for (const row of covered)
        for (let step = 0; step < width; step++) row.cells[column + step] = step === 0 ? value : undefined;
    }
  }
  return { rows: rows.filter((row) => filledOf(row).length > 0), notes: [] };
}
