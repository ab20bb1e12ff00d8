import writeExcelFile, { type Cell, type Sheet } from "write-excel-file/node";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { isMissing, isValue } from "../tables/kinds.ts";
import { clockTimes } from "./clock-times.ts";

/** The first row is the header. */
export type Rows = unknown[][];

/** Excel's own limits. It refuses or repairs a file that passes one. */
const MAX = { rows: 1_048_576, columns: 16_384, chars: 32_767, digits: 1e15 };
const SHEET_NAME = /^(?!'|history$)[^\\/?*[\]:\p{Cc}]{1,31}(?<!')$/iu;
/** Excel has no earlier dates, or counts them a day off. */
const FIRST_DAY = "1900-03-01";
/** Unless one is named, the bold header has no font, and each program picks its own. */
const FONT = { fontFamily: "Calibri", fontSize: 11 };
const WIDTH = { least: 8, most: 60, sampled: 1000 };

export async function writeXlsx(
  sheets: [string, Rows][],
  timezone: string,
  meter: Meter,
): Promise<Uint8Array> {
  const names = new Set<string>();
  for (const [name] of sheets) {
    if (!SHEET_NAME.test(name) || name.length > 31 || names.has(name.toLowerCase()))
      throw refusal(
        `A sheet cannot be called ${shown(name)}. Give each its own name, of up to 31 characters, with none of \\ / ? * [ ] :`,
      );
    names.add(name.toLowerCase());
  }
  const written = sheets.map(([name, rows]) => sheetOf(name, rows, timezone, meter));
  return writeExcelFile(written, FONT).toBuffer();
}

function refusal(message: string): AnyrtError {
  return new AnyrtError("invalid_input", message);
}

function sheetOf(name: string, [header = [], ...rows]: Rows, timezone: string, meter: Meter): Sheet<never> {
  const width = rows.reduce((most, { length }) => Math.max(most, length), header.length);
  if (rows.length >= MAX.rows || width > MAX.columns)
    throw refusal(
      `A sheet may have ${grouped(MAX.rows)} rows and ${grouped(MAX.columns)} columns. Split ${shown(name)}.`,
    );
  meter.charge((rows.length + 1) * width * DOCUMENT_PRICES.writtenCell);
  const columns = Array.from({ length: width }, (_, index) => {
    const place = `column ${shown(header[index] ?? index + 1)} of ${shown(name)}`;
    const cells = cellsOf(
      rows.map((row) => row[index]),
      timezone,
      place,
    );
    const title = {
      value: escaped(String(header[index] ?? ""), place),
      type: String,
      fontWeight: "bold" as const,
      ...(rows.slice(0, WIDTH.sampled).some((row) => typeof row[index] === "number") && {
        align: "right" as const,
      }),
    };
    return { cells: [title, ...cells], width: widthOf([title, ...cells.slice(0, WIDTH.sampled)]) };
  });
  return {
    sheet: name,
    data: Array.from({ length: rows.length + 1 }, (_, row) => columns.map(({ cells }) => cells[row])),
    columns: columns.map(({ width }) => ({ width })),
    stickyRowsCount: 1,
  };
}

function cellsOf(values: unknown[], timezone: string, place: string): Cell[] {
  const times = clockTimes(values, timezone);
  const format = times.every((time) => !time || time.endsWith("T00:00:00"))
    ? "yyyy-mm-dd"
    : "yyyy-mm-dd hh:mm:ss";
  return values.map((value, index): Cell => {
    const time = times[index];
    if (time && time >= FIRST_DAY) return { value: new Date(`${time}Z`), type: Date, format };
    if (value === null || value === undefined || typeof value === "boolean") return value;
    // Excel keeps 15 digits, and shows a number of 12 with an exponent.
    const isLong = Number.isSafeInteger(value) && Math.abs(value as number) >= MAX.digits;
    if (typeof value === "number" && !isLong)
      return Number.isInteger(value) && Math.abs(value) >= 1e11 ? { value, format: "0" } : value;
    const text = escaped(typeof value === "object" ? JSON.stringify(value) : String(value), place);
    // In a cell of another format, it would turn into a number or a formula once someone edits it.
    const isMistakable = /^[=+\-@]/.test(text) || isValue(text) || isMissing(text);
    return isMistakable ? { value: text, type: String, format: "@" } : text;
  });
}

/** XML has no control characters, so a workbook writes them as `_x0007_`. */
function escaped(text: string, place: string): string {
  if (text.length > MAX.chars)
    throw refusal(
      `A cell holds ${grouped(MAX.chars)} characters, and one in ${place} has ${grouped(text.length)}. Cut it.`,
    );
  const code = (character: string): string =>
    `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
  return text.toWellFormed().replace(/_(?=x[0-9a-f]{4}_)|[^\P{Cc}\t\n]|[\ufffd-\uffff]/giu, code);
}

function widthOf(cells: Cell[]): number {
  const charsOf = (cell: Cell): number => {
    const { value, format = "" } = (typeof cell === "object" && cell ? cell : { value: cell }) as {
      value?: unknown;
      format?: string;
    };
    if (value instanceof Date) return format.length;
    if (typeof value === "number") return Math.min(String(value).length, format ? 16 : 12);
    // A character of East Asia takes two places.
    return String(value ?? "").replace(/[\u2e80-\ud7a3]/g, "..").length;
  };
  return Math.min(Math.max(WIDTH.least, ...cells.map(charsOf)) + 2, WIDTH.most);
}
