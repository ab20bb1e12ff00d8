// How a value is written into a path, a query, a header or a form. The styles are those of OpenAPI 3.

import { markedInteger, withBareIntegers } from "../../base/bare-integers.ts";
import { AnyrtError } from "../../base/errors.ts";
import { FileReference } from "../../base/file-reference.ts";

export interface Place {
  name: string;
  /** Absent: "form". "json" is ours, for a parameter that is declared by its `content`. */
  style?: string;
  /** Absent: only for "form". */
  explode?: boolean;
}

export type Pair = [name: string, value: unknown];

const DELIMITERS: Record<string, string> = { spaceDelimited: "%20", pipeDelimited: "%7C" };

export function percentEncoded(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

export function isBinary(value: unknown): value is FileReference | Uint8Array {
  return value instanceof FileReference || value instanceof Uint8Array;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isBinary(value);
}

/** A BigInt is a bare number. Refuses files and bytes, of which JSON would send something else in silence. */
export function jsonOf(data: unknown): string {
  const json = JSON.stringify(data, (key, value: unknown) => {
    if (typeof value === "bigint") return markedInteger(value);
    if (!isBinary(value)) return value;
    const what = key === "" ? "A file or bytes" : `The file or bytes in "${key}"`;
    throw new AnyrtError("invalid_input", `${what} cannot be sent here. Give text.`);
  });
  return withBareIntegers(json);
}

export function textOf(value: unknown): string {
  return typeof value === "object" ? jsonOf(value) : String(value);
}

/** One argument as it stands in its place. For a query that is its whole `name=value` pairs. */
export function written(value: unknown, place: Place, encode: (text: string) => string): string {
  const { style = "form", explode = style === "form" } = place;
  const name = encode(place.name);
  const text = (item: unknown): string => encode(textOf(item));
  if (style === "json") return encode(jsonOf(value));
  if (style === "deepObject") {
    return bracketed([place.name, value])
      .map(([key, item]) => `${encode(key)}=${text(item)}`)
      .join("&");
  }
  const hasKeys = isRecord(value) && explode;
  const delimiter = DELIMITERS[style] ?? ",";
  const items = isRecord(value)
    ? Object.entries(value)
        .filter(([, item]) => item !== null)
        .map(([key, item]) => `${encode(key)}${explode ? "=" : delimiter}${text(item)}`)
    : [value].flat().map(text);
  if (style === "simple") return items.join(",");
  if (style === "label") return `.${items.join(explode ? "." : ",")}`;
  const values = explode ? items : [items.join(delimiter)];
  const pairs = hasKeys ? values : values.map((item) => `${name}=${item}`);
  return style === "matrix" ? `;${pairs.join(";")}` : pairs.join("&");
}

/** Nested data as `a[b][0]` pairs, which is how Rails, PHP and Express read a form. */
function bracketed([name, value]: Pair): Pair[] {
  if (value === null) return [];
  if (!isRecord(value) && !Array.isArray(value)) return [[name, value]];
  return Object.entries(value).flatMap(([key, item]) => bracketed([`${name}[${key}]`, item]));
}

/** An argument that nothing gives a style: a list of plain values repeats its name, and other nesting has brackets. */
export function formPairs([name, value]: Pair, place?: Place): string {
  if (value === null) return "";
  if (place?.style === "json")
    return `${percentEncoded(place.name)}=${written(value, place, percentEncoded)}`;
  const isNested = [value].flat().some((item) => isRecord(item) || Array.isArray(item));
  return written(value, place ?? { name, style: isNested ? "deepObject" : "form" }, percentEncoded);
}
