import { readdirSync, readFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { createCompiler } from "../../src/language/program/compiler.ts";
import { complexityFaults } from "../../src/language/program/complexity.ts";
import { open } from "../support/open.ts";

const nest = (open: string, middle: string, close: string, depth: number) =>
  open.repeat(depth) + middle + close.repeat(depth);
const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index)).join("");

const [TOO_DEEP, TOO_LONG, TOO_MANY_WAYS] = ["may be 500 deep", "may have 10,000 links", "in too many ways"];
const FIRST_LINES = { JavaScript: "let n = 1;\n", TypeScript: "let n: number = 1;\n" };

const AMBIGUOUS = {
  casts: nest("<T>(", "1", ")", 40),
  "default values": nest("(a = ", "1", ") => 1", 40),
  "async arrows": nest("async <T>(a = ", "1", ")", 40),
  "arrows in ternaries": nest("a ? (b) : c => ", "1", "", 40),
  "conditional types": `type X = A extends ${nest("(infer U extends ", "B", " ? 1 : 2)", 40)} ? 1 : 2`,
  "what may be generics": nest("a < ", "b", "", 1500),
};

describe("a cell", { timeout: 120_000 }, () => {
  test.each([
    ["parentheses", nest("(", "1", ")", 501), TOO_DEEP],
    ["parentheses that never close", "(".repeat(1_000_000), TOO_DEEP],
    ["arrays", nest("[", "1", "]", 100_000), TOO_DEEP],
    ["objects", `n = ${nest("{ a: ", "1", " }", 50_000)}`, TOO_DEEP],
    ["templates", nest("`$".concat("{"), "1", "}`", 50_000), TOO_DEEP],
    ["arrows", nest("a => ", "1", "", 2000), TOO_DEEP],
    ["ternaries", nest("n ? 1 : ", "1", "", 20_000), TOO_LONG],
    ["operators", nest("n + ", "1", "", 20_000), TOO_LONG],
    ["calls", `n${".f()".repeat(20_000)}`, TOO_LONG],
  ])("with too many %s is refused at their line", async (_name, code, reason) => {
    const { cell } = await open();
    for (const first of Object.values(FIRST_LINES)) {
      const error = { code: "syntax_error", line: 2, message: expect.stringContaining(reason) };
      expect(await cell(first + code)).toMatchObject({ error, fuel: 0 });
    }
  });

  test.each(Object.entries(AMBIGUOUS))("with nested %s is refused by a count", async (_name, code) => {
    const { cell } = await open();
    expect(await cell(FIRST_LINES.TypeScript + code)).toMatchObject({
      error: { code: "syntax_error", line: 2, message: expect.stringContaining(TOO_MANY_WAYS) },
    });
  });

  test.each([
    ["brackets up to the limit", nest("(", "7", ")", 500), 7],
    ["brackets in a string", `"${"(".repeat(900)}".length`, 900],
    ["brackets in a template", `\`${"[{".repeat(900)}\`.length`, 1800],
    ["brackets in comments", `/* ${"(".repeat(900)} */ 7 // ${"{".repeat(900)}`, 7],
    ["brackets in a pattern", `/${"\\([{(]".repeat(900)}/.test("")`, false],
    ["a long else-if chain", `${times(1000, (i) => `if (n < ${-i}) { n = 0 } else `)} n = 7; n`, 7],
    ["a long sum", nest("n + ", "n", "", 5000), 5001],
    ["many comparisons", `${times(5000, (i) => `if (n < ${i} && n > ${i}) n = 0;\n`)} n`, 1],
    ["a list of comparisons", `[${times(200, (i) => `n < ${i}, `)}].filter((is) => is).length`, 198],
    [
      "a large literal",
      `[${times(12_000, (i) => `{ id: ${i}, tags: ["a", { at: [n < 2] }] },\n`)}].length`,
      12_000,
    ],
    ["nested callbacks", nest("[1].map((a) => n ? (", "7", ") : 0)[0]", 40), 7],
  ])("runs with %s", async (_name, code, expected) => {
    const { value } = await open();
    for (const first of Object.values(FIRST_LINES)) expect(await value(first + code)).toEqual(expected);
  });
});

describe("a program", { timeout: 120_000 }, () => {
  // The counts are reached on the compiler's own thread. The test's smaller stack can overflow first.
  const compiler = createCompiler();
  afterAll(() => compiler.close());

  test.each([
    ...Object.entries(AMBIGUOUS).map(([name, code]) => [name, code, TOO_MANY_WAYS]),
    ["calls that only TypeScript guesses at", nest("async(", "1", ")", 40), TOO_MANY_WAYS],
    ["arrays", nest("[", "1", "]", 100_000), TOO_DEEP],
    ["operators", nest("n + ", "1", "", 20_000), TOO_LONG],
    ["calls after another fault", `let 1; ${nest("async(", "1", ")", 40)}`, TOO_MANY_WAYS],
  ])("with nested %s is refused at their line", async (_name, code, reason) => {
    const files = { "p@v1.ts": `/** A program. */\n${code}` };
    expect(await compiler.compile({ spec: "p@v1", entry: "p@v1.ts", files })).toEqual({
      faults: [{ file: "p@v1.ts", line: 2, message: expect.stringContaining(reason as string) }],
    });
  });

  test("may be any source file of this project", () => {
    const root = new URL("../../src/", import.meta.url);
    const paths = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((path) =>
      path.endsWith(".ts"),
    );
    const files = Object.fromEntries(paths.map((path) => [path, readFileSync(new URL(path, root), "utf8")]));
    expect(paths.length).toBeGreaterThan(100);
    expect(complexityFaults(files)).toEqual([]);
  });
});
