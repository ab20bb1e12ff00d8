import { openKernel } from "@anyrt/kernel";
import { describe, expect, onTestFinished, test } from "vitest";
import { okValue, open } from "../support/open.ts";

async function small(options = {}) {
  const kernel = await openKernel(options);
  onTestFinished(() => kernel.close());
  const cell = (code: string): Promise<any> => kernel.runCell(code);
  return { cell, value: async (code: string) => okValue(await cell(code)) };
}

describe.each([
  ["anyrt", open],
  ["the small package", small],
])("in %s", (_, opened) => {
  test("help describes every global", async () => {
    const { value } = await opened();
    const texts: Record<string, string> = await value(`Object.fromEntries(
      Object.getOwnPropertyNames(globalThis).filter((name) => name !== "__anyrt").map((name) => [name, help(name)]))`);
    const own = Object.keys(texts).filter((name) => !texts[name]!.startsWith(`${name} is JavaScript's own.`));
    for (const name of own) {
      const declaration = `\\*/\\n(const|class|function|namespace) ${name.replace("$", "\\$")}\\b`;
      expect.soft(texts[name], name).toMatch(new RegExp(declaration));
    }
    expect(own).toEqual(
      expect.arrayContaining(["Buffer", "DOMParser", "Temporal", "yaml", "fetch", "space"]),
    );
    expect(await value('help("globals")')).toContain(`: ${own.sort().join(", ")}.`);
  });

  test("help describes a member with its types, also by its value", async () => {
    const { value } = await opened();
    const parse = await value('help("csv.parse")');
    expect(parse).toMatch(/parse\(text.*interface CsvParseOptions.*delimiter/s);
    expect(parse).not.toMatch(/stringify|biome/);
    expect(await value('help("fetch")')).toMatch(
      /interface RequestInit.*type FetchAuth.*describes: .*Response/s,
    );
    expect(
      await value('[help(csv.parse), help(sleep) === help("sleep"), help(csv) === help("csv")]'),
    ).toEqual([parse, true, true]);
  });

  test("a global hides no tool of its name", async () => {
    const { value } = await opened({ tools: { export_csv: { description: "Saves.", execute: () => 1 } } });
    expect(await value('help("csv")')).toMatch(/export_csv.*also a global.*stringify/s);
  });

  test("an error names what to use", async () => {
    const { cell } = await opened();
    for (const [code, advice] of [
      ['require("xlsx")', /no packages.*help\("globals"\)/],
      ['fs.readFileSync("a")', /file\.text\(\)/],
      ["document.title", /DOMParser/],
      ['cheerio.load("")', /DOMParser/],
      ["new XMLHttpRequest()", /fetch/],
      ["pd.read_csv()", /csv\.parse/],
      ["moment()", /Temporal/],
      ["_.groupBy([])", /Object\.groupBy/],
      ["new ReadableStream()", /response\.bytes/],
      ["Math.max(...Array(70000).fill(1))", /rows\.reduce\(\(a, b\) => Math\.max/],
      ["mine", /^'mine' is not defined$/],
    ] as const)
      expect.soft((await cell(code)).error.message, code).toMatch(advice);
  });
});

test("documents@v1 is named only where it is", async () => {
  const { cell } = await open();
  expect((await cell("XLSX.read()")).error.message).toMatch(/use\("documents@v1"\) has read_table/);
  const bare = await small();
  for (const name of ["XLSX", "JSZip", "require"])
    expect((await bare.cell(name)).error.message).toMatch(/^(?!.*documents@v1).*defined\. \w/);
});

test("a wrong kind of property and a wrong metric show the right form", async () => {
  const { cell, value } = await open();
  await value('const any = use("any@v1")');
  const kindError = async (property: string) =>
    (await cell(`await any.create_type(space, { xKey: "sale", properties: [{ xKey: "a", ${property} }] })`))
      .error.message;
  expect(await kindError('kind: "multi_select"')).toMatch(
    /no kind "multi_select".*kind: "tags".*text, number/,
  );
  expect(await kindError('type: "number"')).toMatch(/needs a kind.*kind: "text"/);
  for (const metrics of [
    '["sum"]',
    '{ a: "sum" }',
    '{ a: { sum: "a" } }',
    '{ $sum: "a" }',
    "{ a: {} }",
    "{ a: { $avg: 1 } }",
  ]) {
    const { error } = await cell(`await any.aggregate(space, { metrics: ${metrics} })`);
    expect.soft(error.message.split('{ total: { $sum: "amount" } }'), metrics).toHaveLength(2);
  }
});
