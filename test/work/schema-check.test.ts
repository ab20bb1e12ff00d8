import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { readRecords } from "../../src/runs/stored/records.ts";
import { HostWork } from "../../src/work/host-work.ts";
import { schemaCheck } from "../../src/work/schema-check.ts";
import { open } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const T = 'const t = use("tools@v1");';

/** Each level applies the one below twice. */
function doubling(levels: number) {
  const below = (level: number) => ({ $ref: `#/$defs/d${level + 1}` });
  const defs = Array.from({ length: levels }, (_, level) => [
    `d${level}`,
    { anyOf: [below(level), below(level)] },
  ]);
  return { $defs: { ...Object.fromEntries(defs), [`d${levels}`]: { type: "object" } }, $ref: "#/$defs/d0" };
}

const listOf = (items: object, more = {}) => ({ properties: { list: { type: "array", items, ...more } } });
const withSchema = (inputSchema: object) =>
  open({ tools: { take: { inputSchema, execute: () => "taken" } } });

function newWork() {
  const host = new HostWork();
  onTestFinished(() => host.close());
  return host.begin("main", new AbortController().signal);
}

test.each([
  ["choices inside choices", doubling(60), "{}"],
  ["unique items", listOf({}, { uniqueItems: true }), "{ list: Array.from({ length: 5000 }, (_, n) => n) }"],
  [
    "a long text, many times",
    { properties: { text: { allOf: Array(1000).fill({ minLength: 1 }) } } },
    '{ text: "x".repeat(1e6) }',
  ],
])("a check of %s burns the run's fuel", async (_what, schema, input) => {
  const { cell } = await withSchema(schema);
  const result = await cell(`${T} await t.take(${input}).catch(() => {})`, { fuel: 50_000_000 });
  expect(result).toMatchObject({ error: { code: "out_of_fuel" }, rolledBack: true });
});

test("a check ends with its run", async () => {
  const { cell, value } = await withSchema(doubling(60));
  expect(await cell(`${T} await t.take({})`, { timeoutMs: 300 })).toMatchObject({
    error: { code: "timeout" },
  });
  expect(await value("1 + 1")).toBe(2);
});

test("a pattern that backtracks without end fails its call, and is paid for", async () => {
  const { cell } = await withSchema({ properties: { a: { pattern: "^(a+)+$" } } });
  const result = await cell(`${T} await t.take({ a: "a".repeat(60) + "!" })`);
  expect(result.error).toMatchObject({
    thrownCode: "invalid_argument",
    message: expect.stringContaining("a pattern takes too long"),
  });
  expect(result.fuel).toBeGreaterThan(250_000_000);
});

test("an item costs the same on the host's thread and on another, where its issue is found too", async () => {
  const check = schemaCheck(listOf({ type: "string", pattern: "^a" }));
  const fuelOf = async (count: number) => {
    const work = newWork();
    const { issues } = await check({ list: [...Array(count).fill("a"), "b"] }, work);
    expect(issues).toEqual([{ path: ["list", String(count)], message: "String does not match pattern" }]);
    return work.fuel;
  };
  const [none, one, many] = [await fuelOf(0), await fuelOf(1), await fuelOf(20_000)];
  expect(many - none).toBe(20_000 * (one - none));
});

test("long integers and bytes come through a long check", async () => {
  const check = schemaCheck(listOf({ type: "integer" }), { exactIntegers: true });
  const [bytes, list] = [new Uint8Array(5_000_000), Array(10_000).fill(1)];
  const { value, issues } = await check({ bytes, list: [...list, "12345678901234567890"] }, newWork());
  expect([issues, (value as any).list.at(-1)]).toEqual([[], 12345678901234567890n]);
  expect((value as any).bytes).toBe(bytes);
});

test("the schema of a model's data is paid for", async () => {
  const model = await scriptedModel(() => "{}");
  const { cell } = await open({ config: model.config });
  const code = `await use("llm@v1").chat([{ role: "user", parts: [{ type: "text", text: "Hi" }] }], { schema: ${JSON.stringify(doubling(60))} })`;
  expect(await cell(code, { fuel: 50_000_000 })).toMatchObject({ error: { code: "out_of_fuel" } });
});

test("an input is paid for by its items, and not by the signs in its texts", async () => {
  const { cell, system } = await withSchema(z.looseObject({ list: z.array(z.string()).optional() }));
  const chargeFor = async (input: string) => {
    const { runId, error } = await cell(`${T} await t.take(${input})`);
    const outcome = (await readRecords(system.store.db, runId)).find((record) => record.type === "outcome");
    return { fuel: outcome?.fuel ?? 0, message: error?.message };
  };
  const wrong = await chargeFor("{ list: Array(50_000).fill(1) }");
  expect(wrong.fuel).toBeGreaterThan(5_000_000);
  expect(wrong.message).toContain("list.0: Invalid input: expected string");
  expect((await chargeFor(String.raw`{ a: '\\', text: '",[{\\'.repeat(20_000) }`)).fuel).toBeLessThan(
    200_000,
  );
});
