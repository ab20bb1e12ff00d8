import { describe, expect, it } from "vitest";
import { okValue } from "../support/open.ts";
import { freshKernels, T } from "./fresh-kernels.ts";

const { fresh } = await freshKernels();

/** A title, cells to run in turn, and the value of the last. */
type Row = [string, string[], unknown];

function check(rows: Row[]) {
  it.each(rows)("%s", async (_title, cells, expected) => {
    const { cell } = await fresh();
    let value: unknown;
    for (const code of cells) value = okValue(await cell(code));
    expect(value).toEqual(expected);
  });
}

describe("the value of a cell", () => {
  check([
    ["is its last expression", ["1; 2 /* two */ ; ;"], 2],
    ["is absent after a declaration", ["1; let a = 2"], undefined],
    ["is absent after a loop", ["for (const n of [1]) n"], undefined],
    ["comes from an early return", ["for (const n of [4, 5]) if (n > 4) return n\n0"], 5],
    ["comes from the branch taken", ["if (0) 'a'; else if (1) { 'b' } else 'c'"], "b"],
    ["comes from a catch, and not a finally", ['try{throw"x"}catch(e){e}finally{0}'], "x"],
    ["is awaited", ["(async () => { await sleep(1); return 3 })()"], 3],
    ["may be a lone string", ['"use strict"'], "use strict"],
    ["may be a shorthand object", ["const a = 1, b = 2\n{ a, b }"], { a: 1, b: 2 }],
    ["may be bare JSON", ['{\n  "a": { "b": 1 },\n  "c": 2\n}; // done'], { a: { b: 1 }, c: 2 }],
    ["may be a spread object", ["const a: object = { x: 1 }; { ...a, y: await 2 }"], { x: 1, y: 2 }],
    ["comes from a closing block", ["{ let q = 1; q + 1 }"], 2],
    ["ignores a fence", ["\n~~~typescript\r\n6 * 7\r\n~~~\r\n"], 42],
    ["ignores a BOM and a shebang", ["\uFEFF#!/usr/bin/env node\n8"], 8],
  ]);
});

describe("variables", () => {
  check([
    [
      "last through patterns",
      ["const { a = 1, ...r } = { b: 2 }, [, c] = [0, 3]", "[a, r, c]"],
      [1, { b: 2 }, 3],
    ],
    ["last from loop heads", ["for (var k in { a: 1 }); for (var [p] of [[2]]);", "[k, p]"], ["a", 2]],
    ["may change their kind", ["class A {}", "function A() {}", "let A = 1", "const A = 2", "A"], 2],
    [
      "are seen anew by old functions",
      ["function f() { return 1 } const g = () => f()", "function f() { return 2 } g()"],
      2,
    ],
    ["keep their value through a bare var", ["var v = 1", "var v; v"], 1],
    ["start again at a bare let", ["let v = 1", "let v; typeof v"], "undefined"],
    ["may be assigned after their const's cell", ["const n = 1", "n += 1"], 2],
    ["may be assigned where a const is shadowed", ["const n = 1; ((n) => ++n)(5)"], 6],
    ["need no declaration", ["loose = 4", "loose"], 4],
    ["are not properties of globalThis", ["var v = 1; 'v' in globalThis"], false],
    [
      "stay in their block",
      ["{ let a; class B {} function c() {} }", "typeof a + typeof B + typeof c"],
      "undefined".repeat(3),
    ],
    [
      "are fresh in each turn of a loop",
      ["const fs = []; for (let i = 0; i < 2; i++) fs.push(() => i)", "fs.map((f) => f())"],
      [0, 1],
    ],
    [
      "name their functions",
      ["const a = () => {}; function b() {} class C {} [a.name, b.name, C.name]"],
      ["a", "b", "C"],
    ],
    [
      "may have any identifier",
      ["const é = 1, 𠮷 = 2, async = 3, of = 4, type = 5", "é + 𠮷 + async + of + type"],
      15,
    ],
    [
      "may hide what the kernel uses",
      ["const Object = 1, Map = 2, Error = 3, Symbol = 4, globalThis = 5", `${T}await t.echo({ Map })`],
      { Map: 2 },
    ],
    ["may be exported", ["export const a = 1; export function f() { return 2 }", "a + f()"], 3],
    ["may hold a promise", [`${T}const p = t.echo({ n: 1 })`, "await p"], { n: 1 }],
    [
      "may hold a paused generator",
      ["function* g() { yield 1; yield 2 } const it = g(); it.next()", "it.next().value"],
      2,
    ],
  ]);

  it("leave a global as it was when their declaration fails", async () => {
    const { cell, value } = await fresh();
    await value('Object.defineProperty(globalThis, "lazy", { get: () => 7, configurable: true }); 0');
    expect((await cell('const { lazy, Math } = require("things")')).status).toBe("error");
    expect(await value("Math.abs(lazy)")).toBe(7);
  });
});

describe("TypeScript", () => {
  check([
    ["drops type imports", ['import type { A } from "a"\nconst a: A = 1; a'], 1],
    ["is not checked", ['const n: number = "text"; n'], "text"],
    [
      "has overloads",
      ["function f(a: string): 1\nfunction f(a: number): 1\nfunction f(a: any) { return a }\nf(2)"],
      2,
    ],
    ["has generics and casts", ["const id = <T,>(x: T): T => x; id<number>(<any>3 as number)!"], 3],
    [
      "has class modifiers",
      [
        "abstract class A { abstract f(): void; constructor(private readonly n = 1) {} }\nclass B extends A { override f() {} }\nnew B()",
      ],
      { n: 1 },
    ],
    [
      "has ambient declarations",
      ["declare const a: 1\ndeclare global { interface W {} }\ndeclare namespace N {}\n2"],
      2,
    ],
    ["keeps statements apart around a type", ["const a = [1]\ntype T = 1;\n[2]"], [2]],
    [
      "lets a type be called type",
      ["function f(a:\n  type, b: {\n  type: 1\n  async: 2 }) { return a }\nf(1)"],
      1,
    ],
    [
      "starts an enum afresh in a later cell",
      ['const enum E { A = "a" }', 'enum E { B = "b" }\nE'],
      { B: "b" },
    ],
    ["merges enums within a cell", ['enum E { A = "a" }\nenum E { B = "b" }\nE'], { A: "a", B: "b" }],
  ]);
});

describe("a cell ends", () => {
  check([
    [
      "after its timers, in order",
      ["const seen = []; setTimeout(() => seen.push(2), 9); setTimeout(() => seen.push(1), 1)", "seen"],
      [1, 2],
    ],
    [
      "when its interval is cleared",
      ["let n = 0; const h = setInterval(() => ++n === 3 && clearInterval(h), 1)", "n"],
      3,
    ],
    ["without a cleared timer", ["clearTimeout(setTimeout(() => {}, 1e9)); 1"], 1],
    [
      "after effects that nothing awaits",
      [`${T}let got; t.echo({ n: 1 }).then((r) => t.echo(r)).then((r) => (got = r)); 0`, "got"],
      { n: 1 },
    ],
    [
      "well if a rejection is handled late",
      [`${T}const p = t.refuse(); await t.echo(); await p.catch(() => "late")`],
      "late",
    ],
    ["though it has replaced the clock", ["Date.now = () => 0; await sleep(2); Date.now()"], 0],
  ]);
});

it("moves the clock with work and with waiting", async () => {
  const { value } = await fresh();
  const code = "const a = Date.now(); for (let i = 0; i < 1e6; i++); const b = Date.now(); await sleep(5);";
  expect(await value(`${code} [b > a, Date.now() - b >= 5]`)).toEqual([true, true]);
});
