// In a request, `bind` fixes a name wherever it stands. A cell could otherwise name another customer in a second
// parameter, or deeper in the body.

import { isDeepStrictEqual } from "node:util";
import { AnyrtError } from "../../base/errors.ts";
import { isRecord } from "./call-values.ts";
import { listOf, nodeOf } from "./openapi-document.ts";
import type { Input, Schema, Tool } from "./tool.ts";

interface Binding {
  tool: Tool;
  names: string[];
  /** The value of a bound name, as a field with this schema takes it. */
  valueFor(name: string, schema: Schema): unknown;
}

/** The arguments that are sent under a bound name, with its value. */
export function namesakesOf({ parameterNames = {} }: Tool, bind: Input): Input {
  const namesakes = Object.entries(parameterNames).flatMap(([key, sent]) => {
    const name = Object.keys(bind).find((each) => isSameName(each, sent));
    return name === undefined ? [] : [[key, bind[name]]];
  });
  return Object.fromEntries(namesakes);
}

/** `body`, or each item of it, with the `fixed` fields. */
export function withFixedFields(body: unknown, fixed: Input): unknown {
  if (Array.isArray(body)) return body.map((item) => withFixedFields(item, fixed));
  return isRecord(body) ? { ...body, ...fixed } : body;
}

/**
 * A field with a bound name may repeat its value, and cannot have another. One that is left out is filled in only
 * where it is required: an optional `id` deep in a body may well be something else's.
 */
export function confined(input: Input, { tool, names, valueFor }: Binding): Input {
  const root = tool.inputSchema ?? {};

  function visit(value: unknown, schemas: unknown[], path: string[]): unknown {
    if (!Array.isArray(value) && !isRecord(value)) return value;
    const variants = variantsOf(schemas, root);
    if (Array.isArray(value)) {
      const items = variants.map((variant) => variant.items);
      return value.map((item, index) => visit(item, items, [...path, String(index)]));
    }
    const schemasOf = (key: string): unknown[] =>
      variants.map((variant) => nodeOf(variant.properties)[key] ?? variant.additionalProperties);
    const fixed = (name: string): unknown =>
      valueFor(name, { type: variantsOf(schemasOf(name), root).flatMap(({ type }) => type) });
    const fields = Object.entries(value).map(([key, field]) => {
      const name = boundNameIn(key, names);
      if (name === undefined) return [key, visit(field, schemasOf(key), [...path, key])];
      if (isSameValue(field, fixed(name))) return [key, field];
      const cause = `"${[...path, key].join(".")}" is fixed for ${tool.name}, as "${name}" is`;
      throw new AnyrtError("invalid_input", `${cause}, so another value is not allowed. Leave it out.`);
    });
    // A bound argument itself is added by the caller.
    const required = path.length === 0 ? [] : variants.flatMap((variant) => listOf(variant.required));
    const missing = names.filter((name) => required.includes(name) && !Object.hasOwn(value, name));
    return Object.fromEntries([...fields, ...missing.map((name) => [name, fixed(name)])]);
  }

  return names.length === 0 ? input : (visit(input, [root], []) as Input);
}

/** Servers read `a[b]`, `a.b` and `b[]` as a field `b`. */
function boundNameIn(key: string, names: string[]): string | undefined {
  if (names.includes(key)) return key;
  const field = key.split(/[.[\]]/).findLast((part) => /\D/.test(part)) ?? key;
  return names.find((name) => isSameName(name, key) || isSameName(name, field));
}

function isSameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** Context values are text, so 17 repeats "17". */
function isSameValue(given: unknown, fixed: unknown): boolean {
  if (typeof given === "object" || typeof fixed === "object") return isDeepStrictEqual(given, fixed);
  return String(given) === String(fixed);
}

/** The schemas, with all that they refer to or combine. */
function variantsOf(schemas: unknown[], root: Schema): Schema[] {
  const variants = new Set(schemas.filter(isRecord));
  // The set grows as it is walked.
  for (const { $ref, allOf, anyOf, oneOf } of variants) {
    const steps = typeof $ref === "string" ? $ref.split("/").slice(1) : undefined;
    const target = steps?.reduce<unknown>((node, step) => nodeOf(node)[step], root);
    for (const part of [target, ...[allOf, anyOf, oneOf].flatMap(listOf)].filter(isRecord))
      variants.add(part);
  }
  return [...variants];
}
