// Places where QuickJS, or the lifting of a cell's variables, would silently give another result than Node.

import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { open } from "../support/open.ts";

describe("leaving a for await", () => {
  const START = `const log = [];
    async function* rows(fails) {
      try { yield 1; yield 2 } finally { await sleep(1); log.push("closed"); if (fails) throw new Error("commit") }
    }`;
  const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

  test.each([
    "for await (const row of rows()) break",
    "for await (const row of rows(true)) break",
    'for await (const row of rows(true)) throw new Error("body")',
    "log.push(await (async () => { for await (const row of rows()) return row })())",
    "outer: for await (const a of rows()) { for await (const b of rows()) continue outer }",
    "a: for await (const row of (0, rows())) { log.push(row); continue a }",
    "for await (const row of (async function* () { for await (const each of rows()) yield each })()) break",
    "for await (const row of [Promise.resolve(1), 2]) { log.push(row); break }",
    "for await (const row of { [Symbol.asyncIterator]: () => ({ next: async () => ({ value: 1 }) }) }) break",
    'for await (const row of Object.assign(rows(), { return: () => log.push("closed again") })) log.push(row)',
  ])("waits for its iterator as Node does, in a cell and in a program: %s", async (loop) => {
    const body = `${START}\ntry {\n${loop}\n} catch (error) { log.push(error.message) }\nreturn [...log, "after"]`;
    const expected = [...(await runInNewContext(`(async () => {${body}})()`, { sleep }))];
    const { value, deploy } = await open();
    expect(await value(body)).toEqual(expected);
    await deploy({ "programs/loop@v1.js": `/** Loops. */\nexport async function main() {${body}}` });
    expect(await value('use("loop@v1").main()')).toEqual(expected);
  });
});

describe("a read before the declaration", () => {
  test.each([
    "const gross = 100 * rate\nconst rate = 1.2",
    "const all = [1].map((net) => net * rate); let rate = 1.2",
    "const row = { rate }; export const rate = 1.2",
    "const rate = rate + 1",
    "const sum = total(); const rate = 1.2; function total() { return gross() } function gross() { return 5 * rate }",
    "const gross = () => 5 * rate\ngross()\nconst { rate } = { rate: 1.2 }",
  ])("throws: %s", async (code) => {
    const { error } = await (await open()).cell(code);
    expect(error).toMatchObject({ name: "ReferenceError", line: 1 });
    expect(error.message).toContain("'rate' is read before its declaration");
  });

  test("gives the value from an earlier cell, and a cell may ask whether there is one", async () => {
    const { value } = await open();
    await value("const rows = [1, 2]");
    expect(await value("const rows = rows.map((row) => row * 2); rows")).toEqual([2, 4]);
    const counting = 'const a = (a ?? 0) + 1, b = typeof b === "undefined" ? 1 : b + 1; [a, b]';
    expect(await value(counting)).toEqual([1, 1]);
    expect(await value(counting)).toEqual([2, 2]);
  });

  test.each([
    "const shop = { Cart: class { size = 1 }, open: () => new shop.Cart() }; shop.open().size",
    'const a = { b: { C: class { size = 1 } }, open: () => new a.b["C"] }; a.open().size',
    "const peek = [() => unset]; let unset, name = () => {}, seen = await peek[0](); seen ?? name.name.length - 3",
    "const peek = [() => a ? b : 1]; export const a = undefined, b = 2, seen = peek[0](); seen",
    "const peek = [() => unset]\nlet unset, { seen } = ({ seen: peek[0]() ?? 1 })\nseen",
  ])("does not stop what is correct: %s", async (code) => {
    expect(await (await open()).value(code)).toBe(1);
  });

  test("is not seen where the read comes later, or means another variable", async () => {
    const { value } = await open();
    const code = `const peek = [() => last]
      const twice = [1].map((last) => last * 2)
      let last
      return [peek[0]() === undefined, twice, early]
      var early`;
    expect(await value(code)).toEqual([true, [2], null]);
  });
});
