// Rewrites what the schemas of other tools say into what the validator reads.

import { isLongInteger } from "./exact-json.ts";

/** Their keys are names, and not keywords. */
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const DATA = ["const", "enum", "default", "examples"];
const WITH_NUMBERS = ["const", "enum", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

type Keywords = Record<string, unknown>;

/** A reviver, for schemas from OpenAPI and from Python. */
export function asStandard(key: string, given: unknown): unknown {
  if (key === "pattern" && typeof given === "string") return forUnicodeMode(given);
  const { nullable, type, format } = Object(given) as Keywords;
  // A file is an object here.
  if (format === "binary" && type === "string") {
    return { type: ["string", "object", ...(nullable ? ["null"] : [])] };
  }
  const value = type === "integer" || type === "number" ? withNumbers(given as Keywords) : given;
  if (nullable !== true || typeof type !== "string") return value;
  const { enum: choices } = value as Keywords;
  const withNull = Array.isArray(choices) ? { enum: [...choices, null] } : {};
  return { ...(value as object), type: [type, "null"], ...withNull };
}

/** A schema that was read from outside has its own long integers as text. */
function withNumbers(schema: Keywords): Keywords {
  const asNumber = (value: unknown): unknown => (isLongInteger(value) ? Number(value) : value);
  for (const key of WITH_NUMBERS.filter((each) => each in schema)) {
    const value = schema[key];
    schema[key] = Array.isArray(value) ? value.map(asNumber) : asNumber(value);
  }
  return schema;
}

/** The validator sets the `u` flag, which refuses `\@`, `\_` and `[\w-.]`. */
function forUnicodeMode(pattern: string): string {
  const hex = (sign: string): string => `\\x${sign.charCodeAt(0).toString(16)}`;
  return pattern.replace(/\\([wds]-|.)/g, (whole, escaped: string) => {
    if (escaped.length === 2) return `\\${escaped[0]}${hex("-")}`;
    return /[ !"#%&',:;<=>@_`~-]/.test(escaped) ? hex(escaped) : whole;
  });
}

/** For a service's own schema, where `format` is a hint. "binary" stays, since it lets a file in. */
export function withoutFormats(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutFormats);
  if (typeof schema !== "object" || schema === null) return schema;
  const entries = Object.entries(schema).flatMap(([key, value]): [string, unknown][] => {
    if (key === "format" && value !== "binary") return [];
    if (DATA.includes(key)) return [[key, value]];
    // Choices that differed only in their format now overlap.
    if (key === "oneOf" && !("anyOf" in schema)) return [["anyOf", withoutFormats(value)]];
    if (!SCHEMA_MAPS.includes(key)) return [[key, withoutFormats(value)]];
    const named = Object.entries(Object(value)).map(([name, each]) => [name, withoutFormats(each)]);
    return [[key, Object.fromEntries(named)]];
  });
  return Object.fromEntries(entries);
}
