import { uniqueNames } from "../../base/delimited.ts";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import type { TableOptions } from "../options.ts";
import { openDocument } from "../read/document.ts";
import type { Source } from "../source.ts";
import { dataOf, quoted } from "./body.ts";
import { typed, type Value } from "./columns.ts";
import { csvGrid } from "./csv.ts";
import { filledOf, type Grid, type Row, some, usedColumns } from "./grid.ts";
import { type Header, headerOf } from "./header.ts";
import { tableGrid, tablesIn } from "./page-tables.ts";
import { Workbook } from "./workbook.ts";

export interface Table {
  columns: string[];
  /** In the order of the columns. */
  rows: Value[][];
  sheets: string[];
  notes: string[];
}

interface Choice {
  name: string;
  isHidden?: boolean;
  read(): Grid | Promise<Grid>;
}

const MAX_CELLS = 4_000_000;
/** Of a sheet with one column, which is then a cover and no list. */
const MAX_COVER_ROWS = 10;

export async function readTable(source: Source, options: TableOptions, meter: Meter): Promise<Table> {
  const notes: string[] = [];
  const document = await openDocument(source, { meter, notes });
  if (document.kind === "text")
    return {
      ...tableOf(csvGrid(document.text, options.delimiter, meter), options, meter, notes),
      sheets: [],
    };
  let sheets: Choice[];
  if (document.kind === "workbook") {
    const workbook = await Workbook.open(document.office);
    sheets = workbook.sheets.map((sheet) => ({ ...sheet, read: () => workbook.read(sheet) }));
  } else
    sheets = tablesIn(document.root).map(({ name, table }) => ({
      name,
      read: () => tableGrid(table, meter),
    }));
  if (sheets.length === 0) {
    const message = `${shown(source.name)} has no table. read(file) gives its text.`;
    throw new AnyrtError("unsupported_file", [message, ...notes].join(" "));
  }
  const grid = await chosenGrid(sheets, options.sheet, notes);
  return { ...tableOf(grid, options, meter, notes), sheets: sheets.map(({ name }) => name) };
}

/** Unless one is asked for, the first that shows and is more than a cover. */
async function chosenGrid(sheets: Choice[], asked: TableOptions["sheet"], notes: string[]): Promise<Grid> {
  if (asked !== undefined) {
    const plain = (name: string): string => name.normalize().trim().toLowerCase();
    const isAsked = ({ name }: Choice, index: number): boolean =>
      typeof asked === "number" ? index + 1 === asked : plain(name) === plain(asked);
    const sheet = sheets.find(({ name }) => name === String(asked)) ?? sheets.find(isAsked);
    if (sheet) return sheet.read();
    const names = choices(
      String(asked),
      sheets.map(({ name }) => name),
    );
    throw new AnyrtError(
      "invalid_input",
      `There is no sheet ${shown(asked)}. Give a number from 1, or one of: ${names}.`,
    );
  }
  const shownOnes = sheets.filter(({ isHidden }) => !isHidden);
  let chosen: { sheet: Choice; grid: Grid } | undefined;
  for (const sheet of shownOnes.length > 0 ? shownOnes : sheets) {
    const grid = await sheet.read();
    const isTable = grid.rows.some((row) => filledOf(row).length > 1) || grid.rows.length > MAX_COVER_ROWS;
    if (isTable || !chosen?.grid.rows.length) chosen = { sheet, grid };
    if (isTable) break;
  }
  const { sheet, grid } = chosen as NonNullable<typeof chosen>;
  const others = sheets.filter((other) => other !== sheet);
  const names = others.map(({ name, isHidden }) => shown(name) + (isHidden ? " (hidden)" : ""));
  if (others.length > 0) notes.push(`This is ${shown(sheet.name)}. For ${some(names)}, pass { sheet }.`);
  return grid;
}

function tableOf(grid: Grid, options: TableOptions, meter: Meter, notes: string[]): Omit<Table, "sheets"> {
  notes.push(...grid.notes);
  if (grid.rows.length === 0) return { columns: [], rows: [], notes: [...notes, "It is empty."] };
  const header = headerOf(grid.rows, options.header);
  if (header.above.length > 0) notes.push(`Skipped above the header: row ${some(header.above.map(quoted))}.`);
  const below = grid.rows.slice(header.start);
  if (!header.names && options.header === undefined)
    notes.push(
      `Row ${quoted(below[0] as Row)} is read as data. If it names the columns, pass { header: ${below[0]?.number} }.`,
    );
  const named = (header.names ?? []).flatMap((name, column) => (name ? column : []));
  const width = named.length || usedColumns(below).length;
  const rows = options.keepAll ? below : dataOf(below, header.row, width, notes);
  if (grid.delimiter) checkWidths(rows, header, grid.delimiter, notes);

  const used = [...new Set([...named, ...usedColumns(rows)])].sort((one, other) => one - other);
  if (used.length * rows.length > MAX_CELLS)
    throw new AnyrtError("too_large", `A table may have ${grouped(MAX_CELLS)} cells. Ask for it in parts.`);
  meter.charge(used.length * rows.length * DOCUMENT_PRICES.cell);
  const given = used.map((column) => header.names?.[column] ?? "");
  const columns = uniqueNames(given);
  const renamed = header.names ? columns.filter((name, index) => name !== given[index]) : [];
  if (renamed.length > 0) notes.push(`Columns with no name or a repeated one are called ${some(renamed)}.`);
  const unknown = options.text?.find((name) => !columns.includes(name));
  if (unknown !== undefined)
    throw new AnyrtError(
      "invalid_input",
      `There is no column ${shown(unknown)}. There are: ${choices(unknown, columns)}.`,
    );

  const values = typed(
    used.map((column, index) => ({
      name: columns[index] as string,
      cells: rows.map(({ cells }) => cells[column]),
    })),
    { ...options, delimiter: grid.delimiter, numbers: rows.map(({ number }) => number), notes },
  );
  const { offset = 0, limit = rows.length } = options;
  const wanted = rows.slice(offset, offset + limit);
  if (wanted.length < rows.length)
    notes.push(`These are ${grouped(wanted.length)} of ${grouped(rows.length)} rows.`);
  return {
    columns,
    rows: wanted.map((_, index) => values.map((column) => column[offset + index] as Value)),
    notes,
  };
}

/** A delimiter too many, or too few, moves each value after it into another column. */
function checkWidths(rows: Row[], { names }: Header, delimiter: string, notes: string[]): void {
  if (!names) return;
  const long = rows.find(
    (row) => row.cells.length > names.length && (filledOf(row).at(-1) as number) >= names.length,
  );
  if (long) {
    throw new AnyrtError(
      "invalid_csv",
      `Row ${quoted(long)} has ${long.cells.length} cells, and the header has ${names.length}. A value with ` +
        `${shown(delimiter)} in it needs quotes. { header: false } gives the rows as they are.`,
    );
  }
  const named = names.findLastIndex(Boolean) + 1;
  const short = rows.filter((row) => row.cells.length < named && filledOf(row).length > 1);
  if (short.length > 0)
    notes.push(
      `Row ${some(short.map(({ number }) => number))} has fewer cells than the header. The last ones are null.`,
    );
}
