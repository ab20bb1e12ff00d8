/**
 * Read and write documents, tables, archives and charts. show(file) gives one.
 */
export const __any_tool__ = true;

export interface ReadOptions {
  /** The first and the last page of a PDF, from 1. */
  pages?: [number, number];
  /** Such as "windows-1252", for text that is not UTF-8 and does not say so. */
  encoding?: string;
  /** In characters, for a text that is too long for one call. */
  offset?: number;
}

export interface Text {
  markdown: string;
  title?: string;
  /** What was skipped, or is in doubt. */
  notes: string[];
}

export interface TableOptions {
  /** A name, or a number from 1. The default is the first that holds a table, or a document's largest table. */
  sheet?: string | number;
  /** The number of the row that names the columns, or false for none. The default is to find it. */
  header?: number | false;
  /** "," for 1.234,5. It is needed only where a note asks for it, as is `dates`. */
  decimal?: "." | ",";
  dates?: "dmy" | "mdy";
  /** The columns that are to stay text, such as ids. */
  text?: string[];
  /** Keep totals, footers and all else below the header. */
  keepAll?: boolean;
  delimiter?: string;
  encoding?: string;
  /** In rows, for a table that is too large for one call. */
  offset?: number;
  limit?: number;
}

export interface Table {
  columns: string[];
  /** Keyed by column. A value is text, a number, a boolean or null. A date is ISO text, such as "2026-01-31". */
  // biome-ignore lint/suspicious/noExplicitAny: only the file knows the types
  rows: Record<string, any>[];
  sheets: string[];
  /** What was skipped, or is in doubt. */
  notes: string[];
}

export interface ChartOptions {
  /** The default is "chart.png". */
  name?: string;
  /** You can look only at a PNG. */
  format?: "png" | "svg";
  width?: number;
  height?: number;
}

/**
 * A PDF, docx, pptx, xlsx, page, feed or text as { markdown, title, notes }.
 *
 * It keeps headings, tables and links. An address is fetched. For one that needs a secret, pass the response of fetch.
 * @span getter
 */
export async function read(fileOrUrl: File | string, options?: ReadOptions): Promise<Text> {
  return effect("documents.read", { ...(await sourceOf(fileOrUrl)), options: options ?? {} });
}

/**
 * An xlsx, CSV or page's table as { columns, rows, sheets, notes }, typed.
 *
 * It finds the header, and reads numbers and dates as people write them. Leading zeros and long ids stay text. Read the
 * notes: they say what was skipped, and what could mean two things. Each table of a page or a document is a sheet.
 * @span getter
 */
export async function read_table(fileOrUrl: File | string, options?: TableOptions): Promise<Table> {
  const input = { ...(await sourceOf(fileOrUrl)), options: options ?? {} };
  const table = await effect<Table>("documents.read_table", input);
  const { columns, rows } = table;
  // A copy has its keys already, which is quicker to fill, and right for a column called "__proto__".
  const blank = Object.fromEntries(columns.map((name) => [name, null]));
  for (let index = 0; index < rows.length; index++) {
    const values = rows[index] as unknown[];
    const row: Record<string, unknown> = { ...blank };
    for (let column = 0; column < columns.length; column++) row[columns[column] as string] = values[column];
    rows[index] = row;
  }
  return table;
}

/**
 * A workbook from { SheetName: rows }.
 *
 * Rows are objects, or arrays with the header first. A Date or ISO text becomes a date. No text becomes a formula.
 * @span getter
 */
export async function write_xlsx(name: string, sheets: Record<string, object[]>): Promise<File> {
  const entries = Array.isArray(sheets) ? [["Sheet1", sheets] as const] : Object.entries(sheets ?? {});
  if (entries.length === 0 || !entries.every(([, rows]) => Array.isArray(rows)))
    throw invalid('Give a name and the rows of each sheet, as in write_xlsx("sales.xlsx", { Sales: rows }).');
  const json = JSON.stringify(entries.map(([sheet, rows]) => [sheet, gridOf(sheet, rows)]));
  return effect("documents.write_xlsx", { name, json });
}

/**
 * A Word file from markdown.
 *
 * `![](chart.png)` shows the one of `images` that has that name.
 * @span getter
 */
export async function write_docx(name: string, markdown: string, images?: File[]): Promise<File> {
  return effect("documents.write_docx", { name, markdown, images: images ?? [] });
}

/**
 * Pack files.
 *
 * A file's name may have folders, as in "2026/may.csv".
 * @span getter
 */
export async function zip(name: string, files: File[]): Promise<File> {
  return effect("documents.zip", { name, files });
}

/**
 * Unpack a zip file.
 *
 * Each file is named by its path in the archive.
 * @span getter
 */
export async function unzip(file: File): Promise<File[]> {
  return effect("documents.unzip", { file: (await sourceOf(file)).file });
}

/**
 * Draw a Vega-Lite specification, with data: { values }, as a PNG.
 *
 * ```ts
 * const rows = [{ region: "North", sum: 12 }, { region: "South", sum: 7 }];
 * const encoding = { x: { field: "region" }, y: { field: "sum", type: "quantitative" } };
 * show(await use("documents@v1").chart({ title: "Sales", data: { values: rows }, mark: "bar", encoding }));
 * ```
 * @span getter
 */
export async function chart(spec: object, options?: ChartOptions): Promise<File> {
  if (typeof spec !== "object" || spec === null || Array.isArray(spec))
    throw invalid("Give a Vega-Lite specification, such as { data: { values }, mark, encoding }.");
  return effect("documents.chart", { json: JSON.stringify(spec), options: options ?? {} });
}

async function sourceOf(given: unknown): Promise<{ file: Blob; url?: string }> {
  if (given instanceof Blob) return { file: given };
  if (given instanceof Uint8Array || given instanceof ArrayBuffer)
    return { file: new File([given as BlobPart], "file") };
  const response =
    given instanceof Response ? given : /^https?:\/\//i.test(String(given)) && (await fetch(String(given)));
  if (!response) {
    const ways =
      'await chatFile("name") gives one that the user sent, and new File([text], "name.csv") makes one.';
    throw invalid(`Give a File or an address that starts with https://. ${ways}`);
  }
  if (response.ok) return { url: response.url || undefined, file: await response.file() };
  const message = `${response.url} answered ${response.status}, so there is nothing to read.`;
  throw Object.assign(new Error(message), { code: "http_error", status: response.status });
}

/** The header, and then each row's values in its order. */
function gridOf(sheet: string, rows: object[]): unknown[][] {
  const areLists = Array.isArray(rows[0]);
  const odd = rows.findIndex(
    (row) => typeof row !== "object" || !row || row instanceof Map || Array.isArray(row) !== areLists,
  );
  if (odd >= 0) throw invalid(`Rows must be all objects or all arrays. See ${sheet}[${odd}].`);
  const keys = new Set<string>();
  if (!areLists) for (const row of rows) for (const key of Object.keys(row)) keys.add(key);
  const header = [...keys];
  const grid = rows.map((row, index) => {
    const values = areLists
      ? [...(row as unknown[])]
      : header.map((key) => (row as Record<string, unknown>)[key]);
    for (let column = 0; column < values.length; column++) {
      const value = values[column];
      if (typeof value === "string" || (typeof value === "number" && value - value === 0)) continue;
      values[column] = checked(value, `${sheet}[${index}].${header[column] ?? column}`);
    }
    return values;
  });
  return areLists ? grid : [header, ...grid];
}

/** JSON would quietly make an empty cell of these. */
function checked(value: unknown, place: string): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  const isWrong = typeof value === "number" || (value instanceof Date && Number.isNaN(value.getTime()));
  if (isWrong || value instanceof Promise)
    throw invalid(`${place} is ${value}. Give a value, or null for an empty cell.`);
  return value instanceof Set ? [...value] : value instanceof Map ? Object.fromEntries(value) : value;
}

function invalid(message: string): Error {
  return Object.assign(new TypeError(message), { code: "invalid_input" });
}
