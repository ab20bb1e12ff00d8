// Vega reads each expression with an interpreter, so no code is made of a specification, and its loader loads nothing.

import { type LoggerInterface, loader, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { choices, shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import type { ChartOptions } from "../options.ts";
import { clockTimes } from "./clock-times.ts";
import { FONT, pngOf } from "./png.ts";
import { measureByLetters } from "./text-width.ts";

type Part = Record<string, unknown>;

const SIZE = { width: 560, height: 320 };
/** Vega's own limits cut a label at some 25 letters, which may be all that tells two apart. */
const LOOK = {
  font: FONT,
  padding: 12,
  axis: { labelLimit: 400 },
  axisXDiscrete: { labelAngle: -40 },
  legend: { labelLimit: 400 },
};
const LOADS_NOTHING = "A chart loads no address. Read the data first, and give it as data: { values: rows }.";

export async function drawChart(
  spec: Part,
  { format, width, height }: ChartOptions,
  timezone: string,
  meter: Meter,
): Promise<{ content: Uint8Array; notes: string[] }> {
  meter.charge(DOCUMENT_PRICES.chart);
  measureByLetters();
  const parts = partsOf(spec);
  if (parts.some(({ data }) => "url" in Object(data))) throw refusal(LOADS_NOTHING);
  const tables = [...parts.map(({ data }) => Object(data).values), ...Object.values(Object(spec.datasets))];
  const rows = tables.filter(Array.isArray).flat().filter(isPart);
  checkFields(parts, rows);
  useClockTimes(parts, rows, timezone);

  const notes = new Set<string>();
  const faults: string[] = [];
  const logger = loggerFor(notes, faults);
  const refuse = async (): Promise<never> => {
    faults.push(LOADS_NOTHING);
    throw new Error(LOADS_NOTHING);
  };
  let view: View | undefined;
  let svg = "";
  try {
    const sized = { ...spec, width: sizeOf(width ?? spec.width), height: sizeOf(height ?? spec.height) };
    const isSingle = "mark" in spec || "layer" in spec;
    const room = { continuousWidth: SIZE.width, continuousHeight: SIZE.height, step: 36 };
    const config = { ...LOOK, ...(isSingle && { view: room }) };
    const compiled = compile(sized as TopLevelSpec, { config, logger }).spec;
    const sealed = { ...loader(), load: refuse, sanitize: refuse, http: refuse, file: refuse };
    const terms = { expr: expressionInterpreter, renderer: "none", loader: sealed, logger } as const;
    view = new View(parse(compiled, undefined, { ast: true }), terms);
    svg = await view.toSVG();
  } catch (error) {
    faults.push(
      `${messageOf(error)} Give a Vega-Lite specification, such as { data: { values }, mark, encoding }.`,
    );
  } finally {
    view?.finalize();
  }
  if (faults[0]) throw refusal(`The chart cannot be drawn. ${faults[0].slice(-500)}`);
  meter.charge(svg.length * DOCUMENT_PRICES.treeByte);
  return { content: format === "svg" ? Buffer.from(svg) : await pngOf(svg, meter), notes: [...notes] };
}

function refusal(message: string): AnyrtError {
  return new AnyrtError("invalid_input", message);
}

/** There is no page for a chart to fill. */
function sizeOf(given: unknown): unknown {
  return given === "container" ? undefined : given;
}

function isPart(value: unknown): value is Part {
  return typeof value === "object" && value !== null;
}

/** Every object of the specification, but for its data. */
function partsOf(value: unknown, found: Part[] = []): Part[] {
  if (!isPart(value)) return found;
  found.push(value);
  for (const [key, inner] of Object.entries(value))
    if (key !== "values" && key !== "datasets") partsOf(inner, found);
  return found;
}

/** Vega draws an empty chart for a misspelt field. A transform may make any, so those are not checked. */
function checkFields(parts: Part[], rows: Part[]): void {
  if (rows.length === 0 || parts.some((part) => "transform" in part || "sequence" in part)) return;
  const known = new Set(rows.flatMap((row) => Object.keys(row)));
  for (const part of parts) {
    const { field } = part;
    if (typeof field !== "string" || field === "*") continue;
    // To Vega, "price.usd" is a path.
    if (known.has(field)) part.field = field.replace(/[.[\]]/g, "\\$&");
    else if (!known.has(field.replaceAll("\\", "")) && !known.has(field.split(/[.[]/, 1).join("")))
      throw refusal(`The data has no field ${shown(field)}. It has: ${choices(field, known)}.`);
  }
}

/** Vega labels times in the machine's zone. It reads a text with no zone in that too, so such a text shows as it is. */
function useClockTimes(parts: Part[], rows: Part[], timezone: string): void {
  const isUtc = ({ timeUnit, scale }: Part): boolean =>
    /utc/.test(JSON.stringify([timeUnit, Object(scale).type]));
  const temporal = parts.filter((part) => (part.type === "temporal" || part.timeUnit) && !isUtc(part));
  for (const field of new Set(temporal.map(({ field }) => String(field).replaceAll("\\", "")))) {
    const values = rows.map((row) =>
      /^\d{4}-\d\d$/.test(String(row[field])) ? `${row[field]}-01` : row[field],
    );
    for (const [index, time] of clockTimes(values, timezone).entries())
      if (time) (rows[index] as Part)[field] = time;
  }
}

function loggerFor(notes: Set<string>, faults: string[]): LoggerInterface {
  const text = (values: readonly unknown[]): string => values.map(messageOf).join(" ");
  const hearing =
    (hear?: (message: string) => unknown) =>
    (...values: readonly unknown[]): LoggerInterface => {
      hear?.(text(values));
      return logger;
    };
  const logger = {
    level: () => 0,
    error: hearing((message) => faults.push(message)),
    warn: hearing((message) => /input spec uses/i.test(message) || notes.add(message)),
    info: hearing(),
    debug: hearing(),
  } as unknown as LoggerInterface;
  return logger;
}
