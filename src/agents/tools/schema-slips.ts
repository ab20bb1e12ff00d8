// A validator passes over what it does not know, so a mistyped limit would let every value through. These are checked
// when a definition is saved, and never when a stored one is loaded.

import { shown } from "../../base/strict.ts";
import { isRecord } from "./call-values.ts";
import type { Finding } from "./tool.ts";

const BOUNDS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "multipleOf"];
const CONSTRAINTS = [...BOUNDS, "properties", "required", "enum", "pattern", "additionalProperties"];
/** Other libraries' words, in lower case. */
const MEANT = new Map([
  ["min", "minimum"],
  ["max", "maximum"],
  ["choices", "enum"],
  ["regex", "pattern"],
  ...CONSTRAINTS.map((keyword) => [keyword.toLowerCase(), keyword] as const),
]);
/** The keywords whose value may be an object with a `type`. */
const NESTING =
  /^(\$|x-|(\w*[pP]roperties|\w*[iI]tems|not|if|then|else|contains|propertyNames|contentSchema|default|const|examples?|definitions|dependen(cies|tRequired|tSchemas))$)/;

/** `declaring` is a definition, or one of its tools. */
export function schemaSlips(declaring: object): Finding[] {
  return ["input_schema", "output_schema"].flatMap((key) => slipsIn(Reflect.get(declaring, key), [key]));
}

function slipsIn(schema: unknown, path: string[]): Finding[] {
  if (!isRecord(schema)) return [];
  const own = Object.entries(schema).flatMap(([key, value]) => {
    const message = slipOf(key, value);
    return message ? [{ path: [...path, key], message }] : [];
  });
  const fields = Object.entries(isRecord(schema.properties) ? schema.properties : {});
  return [
    ...own,
    ...fields.flatMap(([name, field]) => slipsIn(field, [...path, "properties", name])),
    ...slipsIn(schema.items, [...path, "items"]),
  ];
}

function slipOf(key: string, value: unknown): string | undefined {
  if (isRecord(value) && "type" in value && !NESTING.test(key))
    return `A schema has no such keyword. To declare ${shown(key)}, put it under "properties".`;
  const meant = MEANT.get(key.toLowerCase().replace(/[_-]/g, ""));
  if (meant && meant !== key) return `A schema has no such keyword, so it limits nothing. Write "${meant}".`;
  if (BOUNDS.includes(key) && Number.isNaN(Number(value)))
    return `Write ${shown(value)} in digits, with no separators or unit.`;
  return undefined;
}
