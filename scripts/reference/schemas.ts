// Says a JSON Schema's type, range and values in a few words.

import type { z } from "zod";
import { MiB } from "../../src/base/limits.ts";
import { code } from "./markdown.ts";

export type Schema = z.core.JSONSchema.JSONSchema;

/** `true` and `false` are schemas too, and say nothing of a shape. */
export function shapeOf(schema: unknown): Schema | undefined {
  return typeof schema === "object" && schema !== null ? (schema as Schema) : undefined;
}

export function propertiesOf({ properties = {} }: Schema): [string, Schema][] {
  return Object.entries(properties).map(([key, inner]) => [key, shapeOf(inner) ?? {}]);
}

/** A description that ends in "Absent: ..." says the default in words, as for one that depends on the machine. */
export function factsOf(
  key: string,
  schema: Schema,
  isRequired = false,
): [type: string, usual: string, meaning: string] {
  const [meaning = "", absent] = (schema.description ?? "").split(/(?:^| )Absent: /);
  const isEmpty = schema.default === undefined || !/\w/.test(JSON.stringify(schema.default));
  const usual = absent?.replace(/\.$/, "") ?? (isEmpty ? "" : shown(key, schema.default));
  const type = [typeOf(schema), rangeOf(key, schema)].filter(Boolean).join(", ");
  return [type, isRequired ? "required" : usual, meaning];
}

export function typeOf(schema: Schema): string {
  const variants = schema.anyOf ?? schema.oneOf ?? [schema.type].flat().map((type) => ({ ...schema, type }));
  const names = variants.filter(({ type }) => type !== "null").map(nameOf);
  return [...new Set(names)].join(" or ");
}

function nameOf(schema: Schema): string {
  const choices = schema.const === undefined ? schema.enum : [schema.const];
  if (choices) return choices.map((choice) => code(String(choice))).join(", ");
  if (schema.anyOf ?? schema.oneOf) return typeOf(schema);
  const inner = shapeOf(schema.items ?? schema.additionalProperties);
  if (inner) return `${schema.type === "array" ? "list" : "map"} of ${typeOf(inner)}`;
  if (schema.type === "string") return schema.format === "uri" ? "URL" : "text";
  return String(schema.type ?? "any");
}

/** As in "16 to 2,000". The bounds that every count has are left out. */
function rangeOf(key: string, { minimum, maximum, exclusiveMinimum }: Schema): string {
  const least = minimum ?? (exclusiveMinimum === 0 ? 1 : 0);
  if (maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER)
    return `${amount(key, least)} to ${amount(key, maximum)}`;
  return least > 1 ? `from ${amount(key, least)}` : "";
}

function shown(key: string, value: unknown): string {
  if (typeof value === "number") return amount(key, value);
  return code(typeof value === "string" ? value : JSON.stringify(value));
}

function amount(key: string, value: number): string {
  if (key.endsWith("Bytes") && value >= MiB && value % MiB === 0) return `${value / MiB} MiB`;
  return key === "port" ? String(value) : value.toLocaleString("en");
}
