import { describe, expect, it } from "vitest";
import type { RunOptions } from "../../src/index.ts";
import { freshKernels, T } from "../cells/fresh-kernels.ts";

const { fresh } = await freshKernels();

const DAG = "let dag = [1]; for (let i = 0; i < 50; i++) dag = [dag, dag];";
const HEALTH = "console.log([1]); await sleep(1); await t.echo({ n: state.n, fresh: typeof fresh })";

/** Runs `code` after a change to the kernel, and then a cell that needs output, timers and effects. */
async function survive(code: string, limits?: RunOptions) {
  const { cell, value } = await fresh();
  await value(`${T}const state = { n: 1 }`);
  const result = await cell(`state.n++; const fresh = 1;\n${code}`, limits);
  expect(await cell(HEALTH)).toMatchObject({
    output: ["[1]"],
    value: result.rolledBack ? { n: 1, fresh: "undefined" } : { n: 2, fresh: "number" },
  });
  return result;
}

describe("fuel stops", () => {
  it.each([
    "do try { while (1); } finally { continue } while (1)",
    'new Function("for (;;);")()',
    '"x".repeat(50).replace(/(x*)*y/, "")',
    '"x".repeat(4e5).includes("x".repeat(2e5) + "y")',
    "new Array(2 ** 32 - 1).sort()",
    "new Array(2 ** 32 - 1).join('')",
    "Array.prototype.reverse.call({ length: 2 ** 53 - 1 })",
    "for (let n = 3n; ; ) n = n ** 2n % 7n ** 99999n",
    "const floats = new Float64Array(1e6); for (;;) floats.fill(1).sort()",
    `${DAG} JSON.stringify(dag)`,
    `${DAG} dag.flat(99)`,
    `${DAG} dag`,
    "Math.max(...{ [Symbol.iterator]: () => ({ next: () => ({}) }) })",
    "({ toJSON() { for (;;); } })",
    "new Proxy({}, { ownKeys() { for (;;); } })",
    "throw { get text() { for (;;); } }",
    "console.log({ get text() { for (;;); } })",
    "const thenable = { then: (resolve) => resolve(thenable) }; await thenable",
    "const fork = () => { queueMicrotask(fork); queueMicrotask(fork) }; fork()",
    "const fork = () => { setTimeout(fork); setTimeout(fork) }; fork()",
    "for (;;) Promise.reject(1)",
    "for (;;) console.log(new Error())",
    "for (;;) use('tools@v1')",
    "await t.echo(); for (const end = Date.now() + 1e9; Date.now() < end; );",
  ])("%s", async (code) => {
    const fuel = 3_000_000;
    expect(await survive(code, { fuel })).toMatchObject({
      error: { code: "out_of_fuel" },
      rolledBack: true,
      fuel,
    });
  });
});

describe("the memory cap stops", () => {
  it.each([
    '"x".padEnd(2 ** 29)',
    "try { new ArrayBuffer(2 ** 31 - 1) } catch {}",
    "for (let list = null; ; ) list = { list }",
    "const map = new Map(); for (let i = 0; ; i++) map.set(i, i)",
    "let text = 'x'; for (let i = 0; i < 28; i++) text += text; text.at(-1) + text.trim()",
    "const nearlyAll = new Uint8Array(14.5e6)",
  ])("%s", async (code) => {
    expect(await survive(code, { memoryMiB: 16 })).toMatchObject({
      error: { code: "out_of_memory" },
      rolledBack: true,
    });
  });

  it("no cell that only makes garbage, with most of the memory held", async () => {
    const garbage = "for (let i = 0; i < 200; i++) { const o = [new Uint8Array(2e5)]; o.push(o) }";
    expect((await survive(`const held = new Uint8Array(12e6); ${garbage}`, { memoryMiB: 16 })).status).toBe(
      "ok",
    );
  });
});

describe("depth is an error in", () => {
  it.each([
    "const o = { get x() { return this.x } }; o.x",
    "async function f() { await f() } await f()",
    "function* g() { yield* g() } g().next()",
    "async function* g() { yield* g() } await g().next()",
    "let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x",
    "let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)",
    "JSON.parse('{\"a\":'.repeat(2e5))",
    "new RegExp('(?:'.repeat(1e5))",
    "let it = [1].values(); for (let i = 0; i < 3e5; i++) it = it.drop(0); it.next()",
  ])("%s", async (code) => {
    expect((await survive(code)).error).toMatchObject({
      code: "exception",
      message: expect.stringMatching(/stack overflow/),
    });
  });

  it("the cell's own text", async () => {
    const { cell } = await fresh();
    expect((await cell("[".repeat(500_000))).error.code).toBe("syntax_error");
  });

  it("no long chain that is freed or collected", async () => {
    const chain = "let head = {}, tail = head; for (let i = 0; i < 2e5; i++) head = { head };";
    expect((await survive(`${chain} tail.head = head; head = tail = null; { ${chain} }`)).status).toBe("ok");
  });
});

describe("size limits", () => {
  it.each([
    ["effects one by one", "for (;;) await t.echo()", { effects: 20 }],
    ["effects at once", "for (let i = 0; i < 21; i++) t.echo()", { effects: 20 }],
    ["an interval that is never cleared", "setInterval(() => {}, 5)", { effects: 5 }],
    ["the bytes of effects", "for (;;) await t.echo({ s: 'x'.repeat(1e5) })", { traceBytes: 1e6 }],
  ])("stop %s", async (_title, code, limits) => {
    expect(await survive(code, limits)).toMatchObject({ error: { code: "too_large" }, rolledBack: true });
  });

  it("refuse source by its bytes", async () => {
    const { cell } = await fresh();
    expect((await cell(`"${"é".repeat(49)}"`, { sourceBytes: 100 })).status).toBe("ok");
    expect((await cell(`"${"é".repeat(50)}"`, { sourceBytes: 100 })).error.code).toBe("too_large");
  });

  it("make a large input to an effect an error that the cell can catch", async () => {
    const code = "try { await t.echo({ s: 'x'.repeat(2000) }) } catch (error) { error.code }";
    expect((await survive(code, { valueBytes: 1000 })).value).toBe("too_large");
  });

  it.each([
    ["'é'.repeat(600)", /larger than 1000 bytes/],
    ["new Array(2 ** 32 - 1)", /larger than 1000/],
    ["let deep = []; for (let i = 0; i < 300; i++) deep = [deep]; deep", /more than 200 levels/],
  ])("leave out the value of %s", async (code, note) => {
    const result = await survive(code, { valueBytes: 1000 });
    expect([result.status, result.value]).toEqual(["ok", undefined]);
    expect(result.digest).toMatch(note);
  });

  it("drop the end of the output, and count it", async () => {
    const result = await survive("for (let i = 0; i < 1000; i++) console.log('é'.repeat(50))", {
      outputBytes: 1010,
    });
    expect(result.output).toHaveLength(10);
    expect(result.digest).toContain("990 more lines");
  });
});

describe("a kernel outlasts", () => {
  it.each([
    "JSON.stringify = () => '{'; console.log(1)",
    "JSON.parse = Array.prototype.push = Map.prototype.get = null",
    "Object.prototype.toJSON = Object.prototype.then = Object.prototype.get = () => {}",
    "Object.defineProperty(JSON, 'parse', { value: null, configurable: false, writable: false })",
    "Object.defineProperty(Promise, Symbol.species, { get() { throw 1 } })",
    "for (const owner of [Object.prototype, Array.prototype, Promise, globalThis]) Object.freeze(owner)",
    "globalThis.Promise = globalThis.Error = globalThis.JSON = null",
    "const { splice } = Array.prototype; Array.prototype.splice = () => {}; sleep(1); Array.prototype.splice = splice",
  ])("%s", async (code) => {
    expect((await survive(code)).status).not.toBe("suspended");
  });
});
