import { jsonSchema, zodSchema } from "ai";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { decode, encode } from "../../src/base/codec.ts";
import { likeliestIssues } from "../../src/effects/tools/issues.ts";
import { readSchema } from "../../src/effects/tools/schemas.ts";
import { signatureOf } from "../../src/language/schema-type.ts";
import { HostWork } from "../../src/work/host-work.ts";

const field = (schema: object, rest = {}): any => ({
  type: "object",
  properties: { a: schema },
  required: ["a"],
  ...rest,
});
const rendered = async (schema: unknown) => signatureOf((await readSchema(schema, "input")).json, undefined);

/** What the tool would get, or else the issues, for a value that left a kernel. */
async function checked(schema: unknown, value: unknown) {
  const work = new HostWork();
  onTestFinished(() => work.close());
  const result = await (await readSchema(schema, "input")).check(decode(encode(value)), work.own);
  if ("value" in result) return result.value;
  return likeliestIssues(result.issues)
    .map(({ path, message }) => `${path.join(".")}: ${message}`)
    .join("; ");
}

const standard = {
  "~standard": {
    version: 1,
    vendor: "test",
    validate: (value: any) =>
      typeof value.a === "string" ? { value } : { issues: [{ message: "a string", path: [{ key: "a" }] }] },
    jsonSchema: { input: () => field({ type: "string" }) },
  },
};

test.each([
  ["zod", z.object({ a: z.string() })],
  ["zod/mini", mini.object({ a: mini.string() })],
  ["zod 3", z3.object({ a: z3.string() })],
  ["JSON Schema", field({ type: "string" })],
  ["jsonSchema()", jsonSchema(field({ type: "string" }))],
  ["zodSchema()", zodSchema(z.object({ a: z.string() }))],
  ["a lazy schema", () => jsonSchema(field({ type: "string" }))],
  ["a Standard Schema", standard],
])("%s is shown and checked", async (_form, schema) => {
  expect((await rendered(schema)).signatures).toEqual(["(input: { a: string }): Promise<unknown>"]);
  expect(await checked(schema, { a: "x" })).toEqual({ a: "x" });
  expect(await checked(schema, { a: 1 })).toMatch(/^a: .*string/);
});

test.each([
  ['"x" | "y" | null', z.enum(["x", "y"]).nullable()],
  ["(string | number)[]", z.array(z.union([z.string(), z.number()]))],
  ["[string, ...boolean[]]", z.tuple([z.string()], z.boolean())],
  ["Record<string, number>", z.record(z.string(), z.int())],
  [
    '{ k: "a" } | { k: 1 }',
    z.discriminatedUnion("k", [z.object({ k: z.literal("a") }), z.object({ k: z.literal(1) })]),
  ],
  ["string", z.string().transform(Number)],
  ["string", z.date()],
  ["string[]", z.set(z.string())],
  ["Uint8Array", z.instanceof(Uint8Array)],
  ["string | null", { type: "string", nullable: true }],
  ["[string, number]", { type: "array", items: [{ type: "string" }, { type: "number" }] }],
  ["Record<string, number>", { type: "object", patternProperties: { "^x": { type: "number" } } }],
  [
    '{ "b-c"?: unknown } & { a: null }',
    { allOf: [{ properties: { "b-c": true } }, field({ type: "null" })] },
  ],
  ["unknown", { $ref: "#/$defs/Missing" }],
])("a field is shown as %s", async (type, schema) => {
  const whole = schema instanceof z.ZodType ? z.object({ a: schema }) : field(schema);
  expect((await rendered(whole)).signatures).toEqual([`(input: { a: ${type} }): Promise<unknown>`]);
});

test("the input is optional only where {} would do", async () => {
  expect((await rendered(z.object({ a: z.string().optional() }))).signatures[0]).toMatch(/^\(input\?: /);
  expect((await rendered(z.string())).signatures[0]).toMatch(/^\(input: string/);
  expect(await checked(z.void(), {})).toBeUndefined();
});

test("help has descriptions, bounds and named types, and the listing has an enum's choices", async () => {
  const tree = { properties: { kids: { items: { $ref: "#/$defs/Tree" } } } };
  const { signatures, detailedSignatures, types } = await rendered({
    properties: {
      root: { $ref: "#/$defs/Tree" },
      size: { $ref: "#/$defs/Size" },
      n: { type: "integer", description: "How\nmany */", default: 5, minimum: 1 },
    },
    $defs: { Tree: tree, Size: { enum: ["s", "m"] } },
  });
  expect(signatures).toEqual(['(input?: { root?: Tree; size?: "s" | "m"; n?: number }): Promise<unknown>']);
  expect(detailedSignatures?.[0]).toContain("/** How many * / @default 5 @minimum 1 */\n  n?: number;");
  expect(types).toEqual(["type Tree = { kids?: Tree[] };", 'type Size = "s" | "m";']);
});

test("a wide schema keeps its required fields on a short line, and all of them in help", async () => {
  const properties = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`f${n}`, { type: "string" }]));
  const { signatures, detailedSignatures } = await rendered({ properties, required: ["f150"] });
  expect(signatures[0]).toMatch(/^\(input: \{ f150: string; .{1,270}… \}/);
  expect(detailedSignatures?.[0]).toContain("f199?: string");
});

test.each([
  [z.date(), new Date(5)],
  [z.union([z.number(), z.date()]).array(), [1, new Date(5)]],
  [z.bigint(), 2n ** 70n],
  [z.set(z.string()), new Set(["x"])],
  [z.map(z.string(), z.date()), new Map([["x", new Date(5)]])],
  [z.map(z.number(), z.string()), new Map([[1, "x"]])],
  [z.instanceof(Uint8Array), Uint8Array.of(1)],
  [z.string(), "1970-01-01T00:00:00.000Z"],
])("a zod schema gets back the type that it asks for (%#)", async (schema, a) => {
  expect(await checked(z.object({ a: schema }), { a })).toEqual({ a });
});

test.each(["01/02/2024", "2024-02-30", "2024-13-01", "2024-01-02T10:00"])("%s is no date", async (a) => {
  expect(await checked(z.object({ a: z.date() }), { a })).toMatch(/^a: .*expected date/);
});

test.each([
  [{ type: "string", nullable: true, enum: ["x"] }, null, "y"],
  [{ pattern: "^[\\w-.]+\\@x\\_\\-$" }, "a-b.c@x_-", "a b@x_-"],
  [{ pattern: "^\\\\_\\d-\\p{L}$" }, "\\_1-é", "_1-é"],
])("%j is read as OpenAPI and Python mean it", async (schema, good, bad) => {
  expect(await checked(field(schema), { a: good })).toEqual({ a: good });
  expect(await checked(field(schema), { a: bad })).toMatch(/^a: /);
});

test.each([
  [z.object({ a: z.union([z.string(), z.object({ id: z.int() })]) }), { a: { id: "x" } }, /^a\.id: .*number/],
  [z.object({ a: z.union([z.string(), z.boolean()]) }), { a: 1 }, /^a: .*string.*, or .*boolean/],
  [z.object({ a: z.string().refine(async () => false, "taken") }), { a: "x" }, /^a: taken$/],
  [field({ type: "string" }), {}, /^: missing the required property "a"$/],
  [field({}, { additionalProperties: false }), { a: 1, b: 1 }, /^: the property "b" is not allowed$/],
  [
    field({ type: "null" }, { additionalProperties: false }),
    { a: 1 },
    /^a: expected "null", received number$/,
  ],
  [{ additionalProperties: { type: "null" } }, { "x/y": 1 }, /^x\/y: expected "null", received number$/],
])("an issue names the field and what it wants (%#)", async (schema, input, issue) => {
  expect(await checked(schema, input)).toMatch(issue);
});

test("a JSON Schema pattern that backtracks without end is stopped", async () => {
  await expect(checked(field({ pattern: "^(a+)+$" }), { a: `${"a".repeat(60)}!` })).rejects.toThrow(
    "cannot be checked",
  );
});
