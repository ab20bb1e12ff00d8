import { expect, test } from "vitest";
import { createCompiler } from "../../src/language/program/compiler.ts";
import { faultsOf, GETTER, TOOL } from "./sources.ts";

const docstring = (lines: string[]) => `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */\n`;

test.each([
  ["", /:1: .*no docstring/],
  ["// Only a remark.\nexport const a = 1;", /:1: .*no docstring/],
  [`${GETTER}export function f() {}`, /:1: .*no docstring/],
  [
    'import type { A } from "a";\n/** Row. */\ntype R = A;\nexport const __any_tool__ = true;',
    /no docstring/,
  ],
  ["/** Doc. */\nconst __any_tool__ = true;", /:2: .*not exported/],
  ["/** Doc. */\nexport const __any_tool__ = 1 > 0;", /:2: .*must be true or false/],
])("%j is refused", async (source, fault) => {
  expect(await faultsOf(source)).toEqual([expect.stringMatching(fault)]);
});

test.each([
  ["const a = 1 +;", /Syntax error/],
  ["export const a = /(/;", /Syntax error.*regular expression/],
  ["let a; let a;", /already been declared/],
  ["const a = await 1;", /top level is synchronous/],
  ["export function f() {}", /f\(\) is a public method with no kind/],
  ["const o = { f() {} }; export const g = o.f.bind(o);", /g\(\) is a public method with no kind/],
  ["/** @span reader */ export function f() {}", /"@span reader"/],
  ["/** @span getter @span mutator */ export function f() {}", /"@span getter" and "@span mutator"/],
  ["export const api = { /** @span getter */ list() {} };", /api\.list\(\) is inside an object/],
  ["export default function () {}", /no default export/],
  ["export const then = 1;", /look like a promise/],
  ["module.exports = {};", /ES module/],
  ["const here = import.meta.url;", /no import\.meta/],
  ['import fs from "node:fs";', /"node:fs" is a Node built-in/],
  ['import "fs/promises";', /"fs\/promises" is a Node built-in/],
  ['const os = require("os");', /"os" is a Node built-in/],
  ['const load = () => import("path");', /"path" is a Node built-in/],
  ["const load = (name) => import(name);", /plain string/],
  ['import "../other.ts";', /outside the program's folder/],
  ['import "/tmp/other.ts";', /cannot be imported/],
  ['import "other@v1";', /use\("other@v1"\)/],
  ['import "./other.ts";', /move it to p@v1\/program\.ts/],
  ['import "zod";', /can import only types/],
])("%s is refused at its line", async (code, message) => {
  const faults = await faultsOf(TOOL + code);
  expect(faults).toEqual([expect.stringMatching(message)]);
  expect(faults[0]).toMatch(/^p@v1\.ts:3: /);
});

test.each([
  'import type { Stats } from "node:fs";',
  'import { type ZodType } from "zod";',
  'const require = (name) => name; require("fs");',
  "const text = \"import fs from 'node:fs'\";",
])("%s is allowed", async (code) => {
  expect(await faultsOf(TOOL + code)).toEqual([]);
});

test.each([
  ["first line has 81", ["🙂".repeat(80)], ["x".repeat(81)]],
  ["13 lines", Array(12).fill("x"), Array(13).fill("x")],
  ["801 characters", ["x", "x".repeat(798)], ["x", "x".repeat(799)]],
])("a docstring may reach its cap and not pass it: %s", async (message, atCap, pastCap) => {
  expect(await faultsOf(docstring(atCap))).toEqual([]);
  expect(await faultsOf(docstring(pastCap))).toEqual([expect.stringContaining(message)]);
});

test("a program that is no tool needs no kinds", async () => {
  expect(await faultsOf("/** Doc. */\nexport function f() {}\nexport default 1;")).toEqual([]);
});

test("a fault in a folder names the file that has it", async () => {
  const faults = await faultsOf({
    "program.ts": `${TOOL}export * from "./lib/a.ts";\nimport "./lib/aa.ts";`,
    "lib/a.ts": "\nexport function a() {}",
  });
  expect(faults).toEqual([
    expect.stringMatching(/^lib\/a\.ts:2: a\(\) is a public method/),
    expect.stringMatching(/^program\.ts:4: .*Nearest: lib\/a\.ts/),
  ]);
});

test("a source that takes too long to compile is given up as a fault", async ({ onTestFinished }) => {
  const compiler = createCompiler(1);
  onTestFinished(() => compiler.close());
  const files = { "p@v1.ts": `${TOOL}${"void [1, 2, 3];".repeat(10_000)}` };
  expect(await compiler.compile({ spec: "p@v1", files, entry: "p@v1.ts" })).toEqual({
    faults: [{ file: "p@v1.ts", line: 1, message: expect.stringContaining("took more than 0.001 s") }],
  });
});
