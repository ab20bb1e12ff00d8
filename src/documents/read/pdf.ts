import { getDocumentProxy, getResolvedPDFJS } from "unpdf";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import { damaged, locked, type Source } from "../source.ts";
import { withUnpackingLimit } from "./pdf-limit.ts";
import { linesOf } from "./pdf-lines.ts";
import { type Page, treeOfPages } from "./pdf-pages.ts";
import { type Link, type Piece, strokesOf } from "./pdf-spans.ts";
import type { Reading, Tree } from "./reading.ts";
import { elementsIn } from "./tree.ts";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

const LISTED_PAGES = 20;

export async function readPdf(source: Source, { meter, notes, pages: range }: Reading): Promise<Tree> {
  meter.charge(source.content.length * DOCUMENT_PRICES.unpackedByte);
  const { pages, title } = await withPdf(source, async (pdf) => {
    const [first, last] = range ?? [1, pdf.numPages];
    if (first > pdf.numPages)
      throw new AnyrtError("invalid_input", `${shown(source.name)} has only ${pdf.numPages} pages.`);
    const pages: Page[] = [];
    for (let number = first; number <= Math.min(last, pdf.numPages); number++) {
      const page = await readPage(pdf, number);
      meter.charge(DOCUMENT_PRICES.page + page.lines.length * DOCUMENT_PRICES.pageLine);
      pages.push(page);
    }
    return {
      pages,
      title: ((await pdf.getMetadata()).info as { Title?: string }).Title?.trim() || undefined,
    };
  });
  const root = treeOfPages(pages);
  const blank = pages.filter(({ lines }) => lines.length === 0).map(({ number }) => number);
  if (blank.length > 0) {
    const listed = `${blank.slice(0, LISTED_PAGES).join(", ")}${blank.length > LISTED_PAGES ? " and more" : ""}`;
    const where = blank.length === pages.length ? "It has no text" : `There is no text on page ${listed}`;
    notes.push(`${where}, so it may be a scan. use("llm@v1").read(file, prompt) has a model look at it.`);
  }
  if (elementsIn(root, "table").length > 0)
    notes.push("A PDF's tables are inferred from where its words stand. Check them against a total.");
  return { root, title };
}

async function withPdf<Result>(source: Source, use: (pdf: Pdf) => Promise<Result>): Promise<Result> {
  const data = new Uint8Array(source.content);
  await getResolvedPDFJS();
  return withUnpackingLimit(source, async () => {
    let pdf: Pdf | undefined;
    try {
      pdf = await getDocumentProxy(data, { verbosity: 0, useSystemFonts: false, useWasm: false });
      return await use(pdf);
    } catch (error) {
      if (error instanceof AnyrtError) throw error;
      throw (error as Error).name === "PasswordException"
        ? locked(source)
        : damaged(source, messageOf(error));
    } finally {
      await pdf?.destroy();
    }
  });
}

async function readPage(pdf: Pdf, number: number): Promise<Page> {
  const page = await pdf.getPage(number);
  const view = page.getViewport({ scale: 1 });
  const placeOf = (x: number, y: number): [number, number] =>
    view.convertToViewportPoint(x, y) as [number, number];
  const pieces = (await page.getTextContent()).items.flatMap((item): Piece[] => {
    if (!("str" in item) || item.str.trim() === "") return [];
    const [, , skew, height, x, y] = item.transform as [number, number, number, number, number, number];
    const [left, baseline] = placeOf(x, y);
    return [{ text: item.str, left, right: left + item.width, baseline, size: Math.hypot(skew, height) }];
  });
  const annotations = await page.getAnnotations();
  const links = annotations.flatMap(({ url, rect }): Link[] => {
    if (typeof url !== "string") return [];
    const [[x1, y1], [x2, y2]] = [placeOf(rect[0], rect[1]), placeOf(rect[2], rect[3])];
    return [
      {
        url,
        left: Math.min(x1, x2),
        right: Math.max(x1, x2),
        top: Math.min(y1, y2),
        bottom: Math.max(y1, y2),
      },
    ];
  });
  const fields = annotations
    .filter(({ fieldName, fieldValue }) => fieldName && fieldValue?.length > 0 && fieldValue !== "Off")
    .map(({ alternativeText, fieldName, fieldValue }) => `${alternativeText || fieldName}: ${fieldValue}`);
  page.cleanup();
  return {
    number,
    height: view.height,
    lines: linesOf(strokesOf(pieces, links)),
    fields: [...new Set(fields)],
  };
}
