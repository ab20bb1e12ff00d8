// The files in samples/ were saved by LibreOffice 7.4, but for locked.zip, which is Info-ZIP's.

import { readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import type { TableOptions } from "../../src/documents/options.ts";
import { readMarkdown } from "../../src/documents/read/markdown.ts";
import type { Source } from "../../src/documents/source.ts";
import { readTable } from "../../src/documents/tables/table.ts";
import { UNMETERED } from "../../src/work/task.ts";

export const fileOf = (name: string, content: string | Uint8Array, type = ""): Source => ({
  name,
  type,
  content: Buffer.from(content),
});

export const sample = (name: string) =>
  fileOf(name, readFileSync(new URL(`samples/${name}`, import.meta.url)));

export const read = (source: Source, pages?: [number, number]) => readMarkdown(source, pages, UNMETERED);

/** Text is taken for a CSV file. `said` is all the notes. */
export async function tableOf(source: Source | string, options: TableOptions = {}) {
  const file = typeof source === "string" ? fileOf("a.csv", source) : source;
  const table = await readTable({ ...file, encoding: options.encoding }, options, UNMETERED);
  return { ...table, said: table.notes.join("\n") };
}

export const zipOf = (parts: Record<string, string | Uint8Array>) =>
  zipSync(
    Object.fromEntries(
      Object.entries(parts).map(([name, part]) => [name, typeof part === "string" ? strToU8(part) : part]),
    ),
  );

const relations = (...all: [type: string, target: string][]) =>
  `<Relationships>${all.map(([type, target], id) => `<Relationship Id="r${id}" Type="x/${type}" Target="${target}"/>`).join("")}</Relationships>`;

/** A workbook of one sheet. Style 1 is a date, 2 a time of day and 3 a duration. */
export function workbookOf(sheet: string, { settings = "", strings = "" } = {}) {
  const styles = [0, 14, 20, 46].map((id) => `<xf numFmtId="${id}"/>`).join("");
  return fileOf(
    "a.xlsx",
    zipOf({
      "_rels/.rels": relations(["officeDocument", "xl/workbook.xml"]),
      "xl/workbook.xml": `<x:workbook>${settings}<x:sheets><x:sheet name="One" r:id="r0"/></x:sheets></x:workbook>`,
      "xl/_rels/workbook.xml.rels": relations(
        ["worksheet", "/xl/s.xml"],
        ["styles", "styles.xml"],
        ["sharedStrings", "strings.xml"],
      ),
      "xl/styles.xml": `<styleSheet><cellXfs>${styles}</cellXfs></styleSheet>`,
      "xl/strings.xml": `<sst>${strings}</sst>`,
      "xl/s.xml": `<worksheet>${sheet}</worksheet>`,
    }),
  );
}

/** A text that starts with "<c" is a cell's XML. */
export function rowsOf(...rows: (string | number)[][]) {
  const cellOf = (cell: string | number) => {
    if (typeof cell === "number") return `<c><v>${cell}</v></c>`;
    return cell.startsWith("<c") ? cell : `<c t="inlineStr"><is><t>${cell}</t></is></c>`;
  };
  return `<sheetData>${rows.map((cells) => `<row>${cells.map(cellOf).join("")}</row>`).join("")}</sheetData>`;
}
