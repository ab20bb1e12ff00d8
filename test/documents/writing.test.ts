import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { strFromU8, unzipSync } from "fflate";
import { imageDimensionsFromData } from "image-dimensions";
import { describe, expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { serve } from "../support/scripted-model.ts";

const OFFICE = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "soffice"))
  .find((file) => existsSync(file));

async function openDocs(timezone = "America/New_York") {
  const world = await open({ config: { timezone } });
  await world.cell('const docs = use("documents@v1")');
  const bytes = async (code: string) =>
    Buffer.from(await (await world.runtime.file(await world.value(code))).arrayBuffer());
  const failure = async (code: string) => (await world.cell(code)).error?.message;
  return { ...world, bytes, failure };
}

const ROWS = `[
  { zip: "01067", id: "123", sum: 1234.5, note: "=1+1", paid: true, day: new Date("2026-01-31"), at: new Date("2026-01-31T02:30Z") },
  { zip: "+49 30 1234567", id: 12345678901234567n, sum: null, note: "a_x0041_\\u0007<b>", paid: false, day: "2026-02-01", at: "2026-02-01T09:00" },
]`;
const BOOK = `await docs.write_xlsx("out", { Sales: ${ROWS}, Empty: [] })`;
const MARKDOWN = `# Report

Some **bold** and [a link](https://example.com/), <b>no HTML</b>, and [no share](file://host/x).

| Region | Sum |
| - | -: |
| North | 3 |

3. three
4. four
   - inner

![A chart](chart.png)`;
const BARS = {
  data: { values: [{ "région.nom": "Nord", sum: 3 }] },
  mark: "bar",
  encoding: { x: { field: "région.nom" }, y: { field: "sum", type: "quantitative" } },
};
const chart = (spec: object, options = {}) =>
  `await docs.chart(${JSON.stringify(spec)}, ${JSON.stringify(options)})`;
const REPORT = `await docs.write_docx("report", ${JSON.stringify(MARKDOWN)}, [${chart(BARS)}])`;

describe("a workbook", () => {
  test("reads back as it was given, with days as days and instants on the run's clocks", async () => {
    const { value, bytes } = await openDocs();
    expect(await value(`const book = ${BOOK}; [book.name, book.type]`)).toEqual([
      "out.xlsx",
      expect.stringContaining("spreadsheetml"),
    ]);
    expect(await value("(await docs.read_table(book)).rows")).toEqual([
      {
        zip: "01067",
        id: "123",
        sum: 1234.5,
        note: "=1+1",
        paid: true,
        day: "2026-01-31",
        at: "2026-01-30T21:30:00",
      },
      {
        zip: "+49 30 1234567",
        id: "12345678901234567",
        sum: null,
        note: "a_x0041_\x07<b>",
        paid: false,
        day: "2026-02-01",
        at: "2026-02-01T09:00:00",
      },
    ]);
    const sheet = strFromU8(unzipSync(await bytes("book"))["xl/worksheets/sheet1.xml"]!);
    expect(sheet).toMatch(/state="frozen".*width="16".*<v>46053<\/v>/s);
    expect(sheet).not.toContain("<f>");
    const styles = strFromU8(unzipSync(await bytes("book"))["xl/styles.xml"]!);
    const fonts = styles.match(/<font>.*?<\/font>/g)!;
    expect(fonts.map((font) => font.includes("Calibri"))).toEqual([true, true]);
  });

  test("refuses what it would lose, or Excel would not open", async () => {
    const { failure } = await openDocs();
    const write = (sheets: string) => failure(`await docs.write_xlsx("a", ${sheets})`);
    expect(await write("{ A: [{ n: 1 }, { n: 0 / 0 }] }")).toContain("A[1].n is NaN");
    expect(await write('{ "Q1/Q2": [] }')).toContain("cannot be called");
    expect(await write('{ A: [{ n: "x".repeat(40000) }] }')).toContain("32,767");
    expect(await write("{ A: [1] }")).toContain("all objects or all arrays");
  });
});

test("a Word file reads back with its structure, and an image must be given", async () => {
  const { value, failure } = await openDocs();
  const { markdown } = await value(`await docs.read(${REPORT})`);
  expect(markdown).toMatch(
    /^# Report\n\nSome \*\*bold\*\* and \[a link\]\(https:\/\/example.com\/\), \\<b>no HTML\\<\/b>, and no share\./,
  );
  expect(markdown).toMatch(/\| North \| 3 \|.*three.*four.*- inner.*image: A chart/s);
  expect(await failure('await docs.write_docx("a", "![](b.png)")')).toContain('shows the image "b.png"');
});

test.skipIf(!OFFICE)(
  "LibreOffice finds real numbers and dates, no formula, and the report's parts",
  async () => {
    const { bytes } = await openDocs();
    const folder = tempFolder({ "book.xlsx": await bytes(BOOK), "report.docx": await bytes(REPORT) });
    const convert = (file: string, ending: string) => {
      const profile = `-env:UserInstallation=${pathToFileURL(join(folder, "profile"))}`;
      execFileSync(OFFICE!, [profile, "--headless", "--convert-to", ending, file], { cwd: folder });
      return readFileSync(join(folder, file.replace(/\w+$/, ending)), "utf8");
    };
    const book = convert("book.xlsx", "fods");
    for (const part of [
      'office:value="1234.5"',
      'date-value="2026-01-31"',
      'date-value="2026-01-30T21:30:00"',
      ">=1+1<",
      ">01067<",
    ])
      expect(book).toContain(part);
    // LibreOffice keeps a truth value as a formula.
    expect(book.match(/table:formula="(?!of:(=TRUE|=FALSE))[^"]*"/g)).toBeNull();
    expect(convert("report.docx", "fodt")).toMatch(
      /<text:h [^>]*outline-level="1">Report.*https:\/\/example.com.*<table:table .*<text:list .*<draw:image/s,
    );
  },
  180_000,
);

describe("a chart", () => {
  test("is a PNG that the model is shown, or an SVG whose labels stay text", async () => {
    const { cell, bytes } = await openDocs();
    expect((await cell(`show(${chart(BARS)})`)).images).toMatchObject([
      { name: "chart.png", type: "image/png" },
    ]);
    expect(imageDimensionsFromData(await bytes(chart(BARS, { width: 400 })))!.width).toBeGreaterThan(800);
    const svg = (await bytes(chart({ ...BARS, title: "<script>東京" }, { name: "a.svg" }))).toString();
    expect(svg).toMatch(/>Nord<.*&lt;script&gt;東京/s);
  });

  test("does not cut long labels to the same few letters", async () => {
    const { bytes } = await openDocs();
    const values = ["north", "south"].map((end) => ({
      name: `Regional office of the islands, ${end}`,
      sum: 1,
    }));
    const encoding = { ...BARS.encoding, x: { field: "name" }, color: { field: "name" } };
    const svg = await bytes(chart({ ...BARS, data: { values }, encoding }, { format: "svg" }));
    expect(svg.toString().match(/>Regional office of the islands, south</g)).toHaveLength(2);
  });

  test("labels a day as that day, and an instant by the run's zone", async () => {
    const { bytes } = await openDocs();
    const x = { field: "at", timeUnit: "monthdatehours", type: "ordinal", axis: { format: "%d at %H" } };
    const labels = async (at: string) =>
      (
        await bytes(chart({ data: { values: [{ at }] }, mark: "point", encoding: { x } }, { format: "svg" }))
      ).toString();
    expect(await labels("2026-01-31")).toContain(">31 at 00<");
    expect(await labels("2026-01-31T02:00:00Z")).toContain(">30 at 21<");
  });

  test("loads no address, runs no code, and is never silently empty", async () => {
    let requests = 0;
    const url = await serve((_, response) => void response.end(`[${++requests}]`));
    const { failure } = await openDocs();
    expect(await failure(chart({ ...BARS, data: { url } }))).toContain("loads no address");
    const image = { data: { values: [{ url }] }, mark: "image", encoding: { url: { field: "url" } } };
    expect(await failure(chart(image))).toContain("loads no address");
    const transform = [{ calculate: "datum.constructor.constructor('return process')()", as: "x" }];
    expect(await failure(chart({ ...BARS, transform }))).toContain("cannot be drawn");
    expect(await failure(chart({ ...BARS, encoding: { y: { field: "sums" } } }))).toContain(
      'no field "sums". It has: sum',
    );
    expect(await failure(chart({ ...BARS, title: "東京" }))).toContain('format: "svg"');
    expect(await failure(chart({ type: "bar" }))).toContain("Vega-Lite");
    expect(requests).toBe(0);
  });
});
