// The way into this layer. Each task loads its libraries when it first runs, and runs only on a thread.

import { AnyrtError } from "../base/errors.ts";
import { grouped } from "../base/measure.ts";
import { DOCUMENT_PRICES } from "../work/prices.ts";
import { defineTask, type Meter, type Task } from "../work/task.ts";
import type { ChartOptions, ReadOptions, TableOptions } from "./options.ts";
import type { Source } from "./source.ts";
import type { Packed } from "./zip.ts";

/** A result that may be large is encoded where it is made. */
interface Wire {
  text: string;
  notes: string[];
}

interface Reading<Options> {
  source: Source;
  options: Options;
  maxChars: number;
}

/** As JSON, most text grows by far less. */
const MARKDOWN_SHARE = 0.25;

function task<Input, Output>(
  name: string,
  run: (input: Input, meter: Meter) => Promise<Output>,
): Task<Input, Output> {
  return defineTask({ file: "documents/tasks", name, isOpaque: true, run });
}

export const read = task(
  "read",
  async ({ source, options, maxChars }: Reading<ReadOptions>, meter): Promise<Wire> => {
    const { readMarkdown } = await import("./read/markdown.ts");
    const { markdown: whole, title, notes } = await readMarkdown(source, options.pages, meter);
    const { offset = 0 } = options;
    const end = offset + Math.floor(maxChars * MARKDOWN_SHARE);
    if (end < whole.length)
      notes.push(`It has ${grouped(whole.length)} characters. { offset: ${end} } gives the next.`);
    return { text: JSON.stringify({ markdown: whole.slice(offset, end), title, notes }), notes };
  },
);

export const table = task(
  "table",
  async ({ source, options, maxChars }: Reading<TableOptions>, meter): Promise<Wire> => {
    const result = await (await import("./tables/table.ts")).readTable(source, options, meter);
    const text = JSON.stringify(result);
    if (text.length <= maxChars) return { text, notes: result.notes };
    const limit = Math.max(1, Math.floor((0.8 * result.rows.length * maxChars) / text.length));
    const message = `${grouped(result.rows.length)} rows of this table are more than a cell takes at once.`;
    throw new AnyrtError("too_large", `${message} Read it in parts, as with { offset: 0, limit: ${limit} }.`);
  },
);

export const top = task("top", async ({ source, sheet }: { source: Source; sheet?: string }, meter) =>
  (await import("./tables/top.ts")).readTop(source, sheet, meter),
);

export const xlsx = task("xlsx", async ({ json, timezone }: { json: string; timezone: string }, meter) =>
  (await import("./write/xlsx.ts")).writeXlsx(JSON.parse(json), timezone, meter),
);

export const docx = task(
  "docx",
  async ({ markdown, images }: { markdown: string; images: Packed[] }, meter) =>
    (await import("./write/docx.ts")).writeDocx(markdown, images, meter),
);

export const zip = task("zip", async (files: Packed[], meter) =>
  (await import("./zip.ts")).zip(files, meter),
);

export const unzip = task("unzip", async (source: Source, meter) =>
  (await import("./zip.ts")).unzip(source, meter),
);

export const chart = task(
  "chart",
  async (input: { json: string; options: ChartOptions; timezone: string }, meter) => {
    meter.charge(input.json.length * DOCUMENT_PRICES.treeByte);
    return (await import("./write/chart.ts")).drawChart(
      JSON.parse(input.json),
      input.options,
      input.timezone,
      meter,
    );
  },
);
