import { isBlank } from "../../../../src/base/delimited.ts";
import { columnNames, refuseTitle } from "./header.ts";
import { readNumber } from "./numbers.ts";
import { checkOptions, invalidCsv } from "./options.ts";
import { readTable, type Table } from "./table.ts";

type Row = Record<string, string | number | null>;

function tooWide({ rows, delimiter, lineOf }: Table, row: number, width: number): Error {
  return invalidCsv(
    `Line ${lineOf(row)} has ${rows[row]?.length} cells, and the header has ${width}. A value with ` +
      `${JSON.stringify(delimiter)} in it needs quotes. { header: false } gives every row as an array, ` +
      "and { skipLines } passes over lines above the header.",
  );
}

function notANumber(line: number, column: string, cell: string): Error {
  return invalidCsv(
    `Line ${line}: ${JSON.stringify(cell.slice(0, 100))} in "${column}" cannot be read as a number. Pass ` +
      '{ decimal: "," } for 1.234,56 or { decimal: "." } for 1,234.56, or leave the column as text.',
  );
}

function toObjects(table: Table, first: number, { numbers = [], decimal }: CsvParseOptions): Row[] {
  const { rows } = table;
  const names = columnNames(rows, first);
  const absent = numbers.find((name) => !names.includes(name));
  if (absent !== undefined)
    throw invalidCsv(`There is no column "${absent}". There are: ${names.join(", ")}.`);
  const numberColumns = numbers.map((name) => names.indexOf(name));
  const width = names.length;
  // Assigning to "__proto__" sets a field only if the object has one by that name.
  const blank = names.includes("__proto__") ? Object.fromEntries(names.map((name) => [name, ""])) : undefined;
  const objects: Row[] = [];
  for (let row = first + 1; row < rows.length; row++) {
    const cells = rows[row] as string[];
    if (isBlank(cells)) continue;
    if (cells.length > width && !isBlank(cells.slice(width))) throw tooWide(table, row, width);
    const object: Row = blank ? { ...blank } : {};
    for (let column = 0; column < width; column++) object[names[column] as string] = cells[column] ?? "";
    for (const column of numberColumns) {
      const [name, cell] = [names[column] as string, cells[column] ?? ""];
      const number = readNumber(cell, decimal);
      if (number === undefined) throw notANumber(table.lineOf(row), name, cell);
      object[name] = number;
    }
    objects.push(object);
  }
  return objects;
}

export function parse(text: unknown, options: CsvParseOptions = {}): Row[] | string[][] {
  if (typeof text !== "string")
    throw new TypeError("csv.parse takes text, as in csv.parse(await file.text()).");
  checkOptions("csv.parse", options, ["header", "delimiter", "skipLines", "numbers", "decimal"]);
  if (options.header === false && options.numbers) {
    throw new TypeError("csv.parse: numbers names columns, so it needs a header.");
  }
  const table = readTable(text, options);
  if (options.header === false) return table.rows.filter((cells) => !isBlank(cells));
  const first = table.rows.findIndex((cells) => !isBlank(cells));
  if (first < 0) return [];
  if (options.skipLines === undefined) refuseTitle(table, first);
  return toObjects(table, first, options);
}
