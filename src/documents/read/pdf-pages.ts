// Joins the pages of a PDF, and the parts of a table that goes on over them.

import type { Nodes } from "hast";
import { h } from "hastscript";
import { type Block, blocksOf, headingSizes } from "./pdf-blocks.ts";
import type { Line } from "./pdf-spans.ts";
import { fitsBelow, hasSameHeader, tableOf } from "./pdf-tables.ts";

export interface Page {
  number: number;
  height: number;
  lines: Line[];
  /** What was typed into its form. */
  fields: string[];
}

/** A table that ends above this share of its page's height was not cut by the page's end. */
const FOOT_OF_PAGE = 0.75;
/** Of a page's own header, above a table that goes on and repeats no names. */
const MAX_BLOCKS_ABOVE = 2;

export function treeOfPages(pages: Page[]): Nodes {
  const sizes = headingSizes(pages.flatMap(({ lines }) => lines));
  const parts: (Block | Nodes)[][] = [];
  let cut: Line[] | undefined;
  for (const { number, height, lines, fields } of pages) {
    const blocks = blocksOf(lines, sizes);
    const last = blocks.findLast((block) => Array.isArray(block));
    const reachesFoot = (last?.at(-1)?.bottom ?? 0) > FOOT_OF_PAGE * height;
    const rest = cut && restOf(cut, blocks);
    if (cut && rest) for (const line of rest.slice(hasSameHeader(cut, rest) ? 1 : 0)) cut.push(line);
    if (!reachesFoot) cut = undefined;
    else if (last !== rest) cut = last;

    if (number > 1 && lines.length > 0) parts.push([{ type: "comment", value: ` page ${number} ` }]);
    parts.push(blocks.filter((block) => block !== rest));
    parts.push(fields.map((field) => h("p", field)));
  }
  const nodes = parts.flat().map((part) => (Array.isArray(part) ? tableOf(part) : part));
  return h(null, nodes);
}

/** The table of this page that goes on with the one that the last page cut. */
function restOf(cut: Line[], blocks: Block[]): Line[] | undefined {
  const heading = blocks.findIndex((block) => !Array.isArray(block) && /^h\d$/.test(block.tagName));
  const tables = blocks.slice(0, heading < 0 ? undefined : heading).filter((block) => Array.isArray(block));
  const [first] = tables;
  if (first && blocks.indexOf(first) <= MAX_BLOCKS_ABOVE && fitsBelow(cut, first)) return first;
  return tables.find((table) => hasSameHeader(cut, table));
}
