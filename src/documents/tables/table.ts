import { uniqueNames } from "../../base/delimited.ts";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import type { TableOptions } from "../options.ts";
import { openDocument } from "../read/document.ts";
import type { Source } from "../source.ts";
import { dataOf } from "./body.ts";
import { typed } from "./columns.ts";
import { csvGrid } from "./csv.ts";
import { filledOf, type Grid, quoted, type Row, some, usedColumns, widthOf } from "./grid.ts";
import { type Header, headerOf } from "./header.ts";
import type { Value } from "./notations.ts";
import { tableChoices } from "./page-tables.ts";
import { askedSheet, type Choice, likeliestGrid } from "./sheets.ts";
import { Workbook } from "./workbook.ts";

export interface Table {
  columns: string[];
  /** In the order of the columns. */
  rows: Value[][];
  sheets: string[];
  notes: string[];
}

const MAX_CELLS = 4_000_000;

export async function readTable(source: Source, options: TableOptions, meter: Meter): Promise<Table> {
  const notes: string[] = [];
  const { grid, sheets } = await openGrid(source, options, meter, notes);
  return { ...tableOf(grid, options, meter, notes), sheets };
}

/** `sheet` is the one of `sheets` that the grid is. A text file has none. */
export async function openGrid(
  source: Source,
  options: TableOptions,
  meter: Meter,
  notes: string[],
): Promise<{ grid: Grid; sheet?: string; sheets: string[] }> {
  const document = await openDocument(source, { meter, notes });
  if (document.kind === "text") return { grid: csvGrid(document.text, options.delimiter, meter), sheets: [] };
  let sheets: Choice[];
  if (document.kind === "workbook") {
    const workbook = await Workbook.open(document.office);
    sheets = workbook.sheets.map((sheet) => ({ ...sheet, read: () => workbook.read(sheet) }));
  } else sheets = tableChoices(document.root, meter);
  if (sheets.length === 0) {
    const message = `${shown(source.name)} has no table. read(file) gives its text.`;
    throw new AnyrtError("unsupported_file", [message, ...notes].join(" "));
  }
  const asked = options.sheet === undefined ? undefined : askedSheet(sheets, options.sheet);
  const { sheet, grid } = asked
    ? { sheet: asked, grid: await asked.read() }
    : await likeliestGrid(sheets, notes);
  return { grid, sheet: sheet.name, sheets: sheets.map(({ name }) => name) };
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
  if (header.isDoubtful)
    notes.push(
      `Row ${quoted(header.row as Row)} is read as the header. If it is data, pass { header: false }.`,
    );
  const named = (header.names ?? []).flatMap((name, column) => (name ? column : []));
  const width = named.length || usedColumns(below).length;
  const rows = options.keepAll ? below : dataOf(below, header.row, width, notes);
  if (grid.delimiter) checkWidths(rows, header, grid.delimiter, notes);

  const used = [...new Set([...named, ...usedColumns(rows)])].sort((one, other) => one - other);
  if (used.length * rows.length > MAX_CELLS)
    throw new AnyrtError("too_large", `A table may have ${grouped(MAX_CELLS)} cells. Ask for smaller files.`);
  meter.charge(used.length * rows.length * DOCUMENT_PRICES.cell);
  const given = used.map((column) => header.names?.[column] ?? "");
  const columns = uniqueNames(given);
  const renamed = header.names ? columns.filter((name, index) => name !== given[index]) : [];
  if (renamed.length > 0) notes.push(`Columns with no name or a repeated one are called ${some(renamed)}.`);
  checkGaps(rows, used, columns, notes);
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

/** What lies beyond an empty column, and ends at another row, may be a table of its own. */
function checkGaps(rows: Row[], used: number[], names: string[], notes: string[]): void {
  const filled = rows.length > 0 ? filledOf(rows.at(-1) as Row) : [];
  const [left = 0, right = 0] = [filled[0], filled.at(-1)];
  const index = used.findIndex(
    (column, place) => column > (used[place - 1] ?? column) + 1 && (right < column || left >= column),
  );
  if (index > 0 && filled.length > 0)
    notes.push(`The columns from ${shown(names[index])} on stand apart, and may be another table.`);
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
  const short = rows.filter((row) => row.cells.length < named && widthOf(row) > 1);
  if (short.length > 0)
    notes.push(
      `Row ${some(short.map(({ number }) => number))} has fewer cells than the header. The last ones are null.`,
    );
}
