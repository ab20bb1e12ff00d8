// Any document but a workbook or plain text is first read as an HTML tree, which gives both its markdown and its tables.

import { DOCUMENT_PRICES } from "../../work/prices.ts";
import { Office } from "../office.ts";
import { binaryRefusal, compoundRefusal, kindOf, type Source } from "../source.ts";
import { markupOf, textOf } from "../text.ts";
import type { Reading, Tree } from "./reading.ts";

export type Document =
  ({ kind: "tree" } & Tree) | { kind: "workbook"; office: Office } | { kind: "text"; text: string };

export async function openDocument(source: Source, reading: Reading): Promise<Document> {
  const { meter, notes } = reading;
  const kind = kindOf(source);
  if (kind === "compound") throw compoundRefusal(source);
  if (kind === "binary") throw binaryRefusal(source);
  if (kind === "pdf") return { kind: "tree", ...(await (await import("./pdf.ts")).readPdf(source, reading)) };
  if (kind === "zip") {
    const office = await Office.open(source, meter);
    if (office.kind === "xlsx") return { kind: "workbook", office };
    const read =
      office.kind === "docx" ? (await import("./docx.ts")).readDocx : (await import("./pptx.ts")).readPptx;
    return { kind: "tree", ...(await read(office, notes)) };
  }
  if (kind === "text") {
    // As a rule this is the sign-in page or the error that came in place of the file.
    if (/\.(xlsx|docx|pptx|pdf)$/i.test(source.name))
      notes.push("The file is plain text, whatever its name says.");
    return { kind, text: textOf(source) };
  }
  meter.charge(source.content.length * DOCUMENT_PRICES.treeByte);
  const read = kind === "feed" ? (await import("./feed.ts")).readFeed : (await import("./html.ts")).readHtml;
  return { kind: "tree", ...read(markupOf(source, notes), source.url) };
}
