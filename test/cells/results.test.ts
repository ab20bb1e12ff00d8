import { describe, expect, it } from "vitest";
import { open } from "../support/open.ts";
import { freshKernels, T } from "./fresh-kernels.ts";

const { fresh } = await freshKernels();

it.each([
  [
    "[NaN, undefined, , () => 1]",
    [null, null, null, null],
    "[NaN, undefined, undefined, [Function (anonymous)]]",
  ],
  ["-(10n ** 20n)", "-100000000000000000000", "-100000000000000000000n"],
  [
    "[new Date(1000), new Date(NaN)]",
    ["1970-01-01T00:00:01.000Z", null],
    "[1970-01-01T00:00:01.000Z, Invalid Date]",
  ],
  ["new Map([[1, new Set('a')]])", [[1, ["a"]]], 'Map(1) {1 => Set(1) {"a"}}'],
  ["Uint8Array.of(1, 255)", [1, 255], "Uint8Array(2) [1, 255]"],
  ["/a/g", "/a/g", "/a/g"],
  ["new (class Point { x = 1; #y = 2 })()", { x: 1 }, "Point {x: 1}"],
  ["({ constructor: { name: 'x' } })", { constructor: { name: "x" } }, '{constructor: {name: "x"}}'],
  ["({ $bytes: 'AA', $$file: 1 })", { $bytes: "AA", $$file: 1 }, '{$bytes: "AA", $$file: 1}'],
  ["const m = new Map(); m.set('m', m)", { m: "[Circular]" }, 'Map(1) {"m" => [Circular]}'],
  ["[Promise.resolve()]", [{}], "[[Promise: await it]]"],
  ["Symbol('s')", undefined, "Symbol(s)"],
  ["''", "", '""'],
  ["'a\\0\\ud800'", "a\0\ud800", "a\0\ufffd"],
])("gives %s as data and as text", async (code, value, text) => {
  const result = await (await fresh()).cell(code);
  expect(result.value).toEqual(value);
  expect(result.digest).toBe(`Value:\n${text}`);
});

it("keeps a key called __proto__ a key, through a tool and back", async () => {
  const { value } = await fresh();
  const echoed = await value(`${T}(await t.echo({ o: JSON.parse('{"__proto__":{"a":1},"$bytes":2}') })).o`);
  expect(JSON.stringify(echoed)).toBe('{"__proto__":{"a":1},"$bytes":2}');
});

it.each([
  ["console.log(); console.warn('a\\nb', null)", ["", "a\nb null"]],
  ["console.log('%s is %d%%', 'it', '5', [1])", ["it is 5% [1]"]],
  ["console.log({ get a() { throw 1 }, b: 2 })", ["{a: [Getter that throws], b: 2}"]],
  [
    "console.error(Object.assign(new TypeError('t'), { code: 1 }))",
    [expect.stringMatching(/^TypeError: t at cell:1:\d+ \{code: 1\}$/)],
  ],
  [
    "console.count(); console.count(); console.countReset(); console.count()",
    ["default: 1", "default: 2", "default: 1"],
  ],
  ["console.groupCollapsed('g'); console.groupEnd(); console.assert(1); console.clear()", ["g"]],
  ["const o = { n: 1 }; console.log(o); o.n = 2", ["{n: 1}"]],
])("prints %s", async (code, output) => {
  expect(await (await fresh()).cell(code)).toMatchObject({ status: "ok", output });
});

describe("the digest", () => {
  it("shows output, error and writes, in that order", async () => {
    const { cell } = await fresh();
    const { digest } = await cell(`${T}console.log("hi"); await t.note({ text: "a" })\nmissing`);
    expect(digest.split("\n\n")).toEqual([
      "Output:\nhi",
      "Error (exception) at line 2, column 1: ReferenceError: 'missing' is not defined\n  | missing\n  | ^",
      'Writes:\n- tools.note({"text":"a"})',
    ]);
  });

  const LARGE = [
    ["a long list", "Array.from({ length: 9000 }, (_, id) => ({ id }))", ".value.length", 9000],
    [
      "a wide object",
      "Object.fromEntries(Array.from({ length: 9000 }, (_, n) => ['k' + n, n]))",
      ".value.k8999",
      8999,
    ],
    ["a long text", "'🙂'.repeat(50_000)", ".value.length", 100_000],
    ["much output", "for (let n = 0; n < 5000; n++) console.log('line', n)", ".output[2500]", "line 2500"],
    ["a long error", "throw new Error('e'.repeat(200_000))", ".error.message.length", 200_000],
    ["an error over half of it", "throw new Error('e'.repeat(BUDGET * 0.6))", ".error.message[0]", "e"],
    [
      "all at once",
      `${T}for (let n = 0; n < 60; n++) console.log(await t.echo({ n, s: "s".repeat(400) })); "v".repeat(1e5)`,
      ".output.length",
      60,
    ],
  ] as const;

  describe.each([16_000, 1000])("within %i characters", (digestChars) => {
    it.each(LARGE)("says where the rest of %s is", async (_title, code, path, expected) => {
      const { cell, value } = await fresh();
      const { digest } = await cell(code.replace("BUDGET", String(digestChars)), { digestChars });
      expect(digest.length).toBeLessThanOrEqual(digestChars);
      expect(digest.isWellFormed()).toBe(true);
      expect(await value(`${/\$cut\[\d+\]/.exec(digest)}${path}`)).toBe(expected);
    });
  });

  it("keeps the last five cuts", async () => {
    const { value } = await fresh();
    for (let n = 0; n < 7; n++) await value("'x'.repeat(20_000)");
    expect(await value("Object.keys($cut)")).toEqual(["3", "4", "5", "6", "7"]);
  });
});

it.each([
  ["{ order: { total: 0 / 0 } }", "order.total is NaN"],
  ["{ limits: [1, 1 / 0] }", "limits.1 is Infinity"],
  ['{ due: new Date("soon") }', "due is an invalid date"],
  ["{ who: Promise.resolve(1) }", "who is a promise. Await it first"],
  ["Promise.resolve({})", "the input is a promise"],
])("%s is not sent to a tool as null or {}", async (input, cause) => {
  const sent: unknown[] = [];
  const { cell } = await open({ tools: { save: { execute: (given) => void sent.push(given) } } });
  const { error } = await cell(`await use("tools@v1").save(${input})`);
  expect(error).toMatchObject({ name: "TypeError", message: expect.stringContaining(cause), line: 1 });
  expect(sent).toEqual([]);
});
