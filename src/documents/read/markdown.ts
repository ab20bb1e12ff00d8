import type { Element, Nodes } from "hast";
import { toMdast } from "hast-util-to-mdast";
import { h } from "hastscript";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { grouped } from "../../base/measure.ts";
import { shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import type { Office } from "../office.ts";
import type { Source } from "../source.ts";
import { textOfCell, usedColumns } from "../tables/grid.ts";
import { Workbook } from "../tables/workbook.ts";
import { openDocument } from "./document.ts";
import type { Reading, Tree } from "./reading.ts";
import { elementsIn } from "./tree.ts";

const MAX_SHEET_ROWS = 1000;
const TABLE_PARTS = /^(table|thead|tbody|tfoot|tr|td|th)$/;

export interface Markdown {
  markdown: string;
  title?: string;
  notes: string[];
}

export async function readMarkdown(source: Source, pages: Reading["pages"], meter: Meter): Promise<Markdown> {
  const notes: string[] = [];
  const document = await openDocument(source, { meter, notes, pages });
  if (document.kind === "text") return { markdown: document.text.replace(/\r\n?/g, "\n"), notes };
  const { root, title } = document.kind === "tree" ? document : await sheetsOf(document.office, notes);
  for (const table of elementsIn(root, "table")) prepare(table, meter);
  const markdown = toMarkdown(toMdast(root), {
    bullet: "-",
    extensions: [gfmToMarkdown({ tablePipeAlign: false })],
  }).trim();
  if (!markdown && notes.length === 0) notes.push("It has no text. A page that scripts draw reads as empty.");
  return { markdown, title, notes };
}

/** A table that holds others only lays a page out. Any other gets its first row as the header that markdown needs. */
function prepare(table: Element, meter: Meter): void {
  const unwrap = (element: Element): void => {
    element.tagName = "div";
    for (const child of element.children)
      if (child.type === "element" && child.tagName !== "table" && TABLE_PARTS.test(child.tagName))
        unwrap(child);
  };
  if (elementsIn(table, "table").length > 0) {
    unwrap(table);
    return;
  }
  for (const { properties } of [...elementsIn(table, "td"), ...elementsIn(table, "th")])
    meter.charge(
      (Number(properties.colSpan) || 1) * (Number(properties.rowSpan) || 1) * DOCUMENT_PRICES.treeCell,
    );
  for (const cell of elementsIn(table, "tr")[0]?.children ?? [])
    if (cell.type === "element") cell.tagName = "th";
  const [caption] = elementsIn(table, "caption");
  if (!caption) return;
  const rest = table.children.filter((child) => child !== caption);
  Object.assign(table, h("div", h("p", caption.children), h("table", rest)));
}

async function sheetsOf(office: Office, notes: string[]): Promise<Tree> {
  const workbook = await Workbook.open(office);
  const parts: Nodes[] = [];
  for (const sheet of workbook.sheets) {
    const grid = await workbook.read(sheet);
    const rows = grid.rows.slice(0, MAX_SHEET_ROWS);
    const columns = usedColumns(rows);
    const cut = `Only ${grouped(rows.length)} of its ${grouped(grid.rows.length)} rows are given. read_table gives all.`;
    for (const note of [...grid.notes, ...(rows.length < grid.rows.length ? [cut] : [])])
      notes.push(`Sheet ${shown(sheet.name)}: ${note}`);
    // A title above the table would become its header.
    const first = Math.max(
      0,
      rows.findIndex(({ cells }) => cells.filter((cell) => cell !== undefined).length > 1),
    );
    const texts = rows.map(({ cells }) => columns.map((column) => textOfCell(cells[column])));
    const lines = texts.slice(first).map((cells) =>
      h(
        "tr",
        cells.map((text) => h("td", text)),
      ),
    );
    parts.push(h("h2", sheet.name), ...texts.slice(0, first).map((cells) => h("p", cells.join(""))));
    if (lines.length > 0) parts.push(h("table", lines));
  }
  return { root: h(null, parts) };
}
