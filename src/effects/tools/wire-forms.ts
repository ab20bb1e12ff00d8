// A Date, BigInt, Set or Map leaves a kernel as JSON. A zod schema that asks for one gets it back.

import { z } from "zod";
import { allIssues, type Checked } from "./issues.ts";

/** Each round reaches one level further, as into a Map of Dates. */
const MAX_ROUNDS = 4;
/** A `Temporal.ZonedDateTime` has its zone's name in brackets, after the offset. */
const ISO_DATE = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d)(\[[\w/:+-]+\])?)?$/;

/** `new Date` alone would read 30 February as a day in March. */
function isIsoDate(text: string): boolean {
  const day = text.slice(0, "yyyy-mm-dd".length);
  return ISO_DATE.test(text) && String(new Date(day).toJSON()).startsWith(day);
}

/** The value of the `expected` type that `value` stands for, or else `value` itself. */
function revived(value: unknown, expected: unknown): unknown {
  if (expected === "date" && typeof value === "string" && isIsoDate(value))
    return new Date(value.replace(/\[.*/, ""));
  const isWhole = Number.isSafeInteger(value) || (typeof value === "string" && /^-?\d{1,1000}$/.test(value));
  if (expected === "bigint" && isWhole) return BigInt(value as string | number);
  if (expected === "set" && Array.isArray(value)) return new Set(value);
  const isRecord = value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
  if (expected === "map" && isRecord) return new Map(Object.entries(value));
  const isPairs = Array.isArray(value) && value.every((pair) => Array.isArray(pair) && pair.length === 2);
  if (expected === "map" && isPairs) return new Map(value);
  // A call with no input arrives as {}.
  const wantsNothing = expected === "void" || expected === "undefined";
  return wantsNothing && isRecord && Object.keys(value).length === 0 ? undefined : value;
}

/** Replaces the value at `path`, and says whether that changed it. */
function revive(root: object, path: PropertyKey[], expected: unknown): boolean {
  const read = (holder: unknown, key: PropertyKey): unknown => {
    if (holder instanceof Map) return holder.get(key);
    return holder instanceof Object && Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
  };
  const write = (holder: unknown, key: PropertyKey, value: unknown): unknown =>
    holder instanceof Map ? holder.set(key, value) : Reflect.set(holder as object, key, value);
  const holder = path.slice(0, -1).reduce<unknown>(read, root);
  const key = path.at(-1) as PropertyKey;
  const before = read(holder, key);
  const after = revived(before, expected);
  if (Object.is(after, before)) return false;
  write(holder, key, after);
  return true;
}

/** `check`, tried again for as long as its issues point at values that can be revived. */
export function reviving(check: (value: unknown) => Promise<Checked>): (value: unknown) => Promise<Checked> {
  return async (value) => {
    const root = { value };
    for (let round = 1; ; round++) {
      const checked = await check(root.value);
      if ("value" in checked || round === MAX_ROUNDS) return checked;
      const changes = allIssues(checked.issues).map(({ path, expected }) =>
        revive(root, ["value", ...path], expected),
      );
      if (!changes.includes(true)) return checked;
    }
  };
}

/** Gives these types a JSON Schema, which zod leaves empty. */
export function describeWireForm(found: { zodSchema: z.core.$ZodTypes; jsonSchema: object }): void {
  const { def, bag } = found.zodSchema._zod;
  const inner = (schema: z.core.$ZodType): unknown => z.toJSONSchema(schema, { unrepresentable: "any" }).type;
  const describe = (form: object): unknown => Object.assign(found.jsonSchema, form);
  if (def.type === "date") describe({ type: "string", format: "date-time" });
  if (def.type === "bigint") describe({ type: "string", format: "bigint" });
  if (def.type === "set") describe({ type: "array", items: { type: inner(def.valueType) } });
  if (def.type === "map") describe({ type: "object", additionalProperties: { type: inner(def.valueType) } });
  if ("Class" in bag && bag.Class === Uint8Array) describe({ tsType: "Uint8Array" });
  if ("Class" in bag && (bag.Class === File || bag.Class === Blob))
    describe({ type: "string", format: "binary" });
}
