// The kinds of property, and the values that each takes.

import { z } from "zod";
import type { Json } from "../base/codec.ts";
import { AnyrtError, fieldError } from "../base/errors.ts";
import { FileReference } from "../base/file-reference.ts";
import { isDay, readTime } from "../base/local-time.ts";
import { grouped } from "../base/measure.ts";
import { choices, shown, strict } from "../base/strict.ts";
import { OBJECT_ID } from "./link-targets.ts";

const KINDS = ["text", "number", "boolean", "date", "select", "tags", "link", "links", "json"] as const;
export type Kind = (typeof KINDS)[number];

/** What filters and sorts call an object's own fields. No property may take one of these. */
export const OWN_FIELDS = ["id", "type", "name", "createdAt", "updatedAt"] as const;

const MAX_TEXT_CHARS = 20_000;
const MAX_LIST_ITEMS = 1000;

/** What other databases call each kind. */
const OTHER_NAMES: Partial<Record<Kind, RegExp>> = {
  text: /^(str|string|varchar|(long|rich)_?text|url|email|phone)$/i,
  number: /^(int|integer|float|double|decimal|numeric|currency|money)$/i,
  boolean: /^(bool|checkbox)$/i,
  date: /^(date_?time|timestamp|time)$/i,
  select: /^(enum|status|choice)$/i,
  tags: /^(multi[_-]?select|array|list|tag)$/i,
  link: /^(relation|ref|reference)$/i,
  json: /^(object|map)$/i,
};

function wrongKind(given: unknown): string {
  const meant = KINDS.find((kind) => OTHER_NAMES[kind]?.test(String(given)));
  const problem = given === undefined ? "a property needs a kind" : `there is no kind ${shown(given)}`;
  const example = `{ xKey: "key", kind: "${meant ?? "text"}"${meant === "select" ? ', options: ["a", "b"]' : ""} }`;
  return `${problem}. Write it as in ${example}. The kinds are: ${KINDS.join(", ")}`;
}

export const xKeySchema = z
  .string()
  .regex(
    /^(?!__proto__$)[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ -]{0,63}$/u,
    "expected up to 64 letters, digits, _, - or spaces",
  );

export const definitionSchema = strict({
  kind: z.enum(KINDS, { error: ({ input }) => wrongKind(input) }),
  name: z.string().max(200).optional(),
  description: z.string().max(2000).optional(),
  /** For `select` and `tags`. Absent: any text. */
  options: z.array(z.string().min(1).max(200)).max(MAX_LIST_ITEMS).optional(),
  required: z.boolean().optional(),
});

export type Property = z.output<typeof definitionSchema> & { xKey: string };

export function isRecord(value: Json | undefined): value is Record<string, Json> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList({ kind }: Pick<Property, "kind">): boolean {
  return kind === "tags" || kind === "links";
}

/** A day stays `YYYY-MM-DD`, and a time becomes UTC. One with no offset needs `timezone`, and is read in it. */
export function normalDate(value: unknown, timezone?: string): string | undefined {
  if (typeof value !== "string") return undefined;
  if (isDay(value)) return value;
  const time = readTime(value, timezone);
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** The value as it is stored. Throws if the property cannot have it. */
export function checkedValue(property: Property, value: Json, timezone?: string): Json {
  if (!isList(property)) return checkedItem(property, value, timezone);
  if (!Array.isArray(value) || value.length > MAX_LIST_ITEMS) {
    throw wrongValue(property, value, `a list of up to ${grouped(MAX_LIST_ITEMS)} items`);
  }
  return [...new Set(value.map((item) => checkedItem(property, item)))];
}

/** The same for one item, if the property is a list. */
export function checkedItem(property: Property, value: Json, timezone?: string): Json {
  const { kind, options } = property;
  const expect = <Value extends Json>(checked: Value | undefined, what: string): Value => {
    if (checked === undefined) throw wrongValue(property, value, what);
    return checked;
  };
  const text = typeof value === "string" && value.length <= MAX_TEXT_CHARS ? value.toWellFormed() : undefined;
  switch (kind) {
    case "json":
      if (isPlain(value)) return value;
      throw new AnyrtError(
        "invalid_value",
        `"${property.xKey}" (json) cannot hold bytes or a file. Use attach_file.`,
      );
    case "number":
    case "boolean":
      return expect(typeof value === kind ? value : undefined, `a ${kind}`);
    case "date":
      return expect(
        normalDate(value, timezone),
        'a Date, a day such as "2026-03-01", or a time such as "2026-03-01T09:00"',
      );
    case "link":
    case "links":
      return expect(text && OBJECT_ID.test(text) ? text : undefined, "an object's id");
    default:
      if (!options) return expect(text, `text of up to ${grouped(MAX_TEXT_CHARS)} characters`);
      if (text !== undefined && options.includes(text)) return text;
      throw wrongValue(property, value, `one of: ${choices(String(value), options)}`);
  }
}

/** Bytes and files cross the boundary as themselves, and would not come back from JSON. */
function isPlain(value: unknown): boolean {
  if (value instanceof Uint8Array || value instanceof FileReference) return false;
  return typeof value !== "object" || Object.values(value ?? {}).every(isPlain);
}

function wrongValue({ xKey, kind }: Property, value: Json, expected: string): AnyrtError {
  const message = `"${xKey}" (${kind}) cannot be ${shown(value)}. It takes ${expected}.`;
  return fieldError("invalid_value", `properties.${xKey}`, message);
}
