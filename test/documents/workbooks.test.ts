import { expect, test } from "vitest";
import { read, rowsOf, sample, tableOf, workbookOf } from "./files.ts";

test("a sheet with a title, merged cells, formats, formulas and totals gives the rows of a clean one", async () => {
  const table = await tableOf(sample("book.xlsx"));
  expect(table).toMatchObject({
    sheets: ["Sales", "Targets", "Old"],
    columns: ["Region", "Shop", "Zip", "Day", "Amount", "Rate", "Tax"],
    rows: [
      ["North", "Café Süd", "01067", "2026-01-31", 1234.5, 0.2, 246.9],
      ["North", "Books & Co 📚", "20095", "2026-02-01", 80.25, 0, 0],
      ["South", "Total", "80331", "2026-03-02", -10, 0.1, -1],
    ],
  });
  expect(table.notes).toEqual([
    'This is "Sales". For "Targets", "Old" (hidden), pass { sheet }.',
    'Skipped above the header: row 1 ("Sales, first quarter").',
    'Skipped below the table: row 10 ("Source: the tills").',
    'Skipped totals, which are the sums of other rows: row 8 ("Total | 1304.75 | 245.9").',
  ]);
});

test("a header of two levels, and an error", async () => {
  for (const sheet of ["targets", 2]) {
    expect(await tableOf(sample("book.xlsx"), { sheet })).toMatchObject({
      columns: ["Region", "Q1 Plan", "Q1 Actual", "Q2 Plan", "Q2 Actual"],
      rows: [
        ["North", 10, 12, 11, null],
        ["South", 7, 5, 8, 9],
      ],
      notes: ["Errors read as empty: #DIV/0! in E3."],
    });
  }
  await expect(tableOf(sample("book.xlsx"), { sheet: "Target" })).rejects.toThrow(/one of: Targets, Sales/);
});

test("a formula with no stored value is pointed out, also where its writer stored 0 for all", async () => {
  const sheet = (value: string) => rowsOf(["a", "b"], [1, `<c><f>A2*2</f>${value}</c>`]);
  const unstored = { rows: [[1, null]], said: expect.stringMatching(/no stored value.*B2/) };
  expect(await tableOf(workbookOf(sheet("<v/>")))).toMatchObject(unstored);
  expect(
    await tableOf(workbookOf(sheet("<v>0</v>"), { settings: '<calcPr fullCalcOnLoad="1"/>' })),
  ).toMatchObject(unstored);
  expect(await tableOf(workbookOf(sheet("<v>0</v>")))).toMatchObject({ rows: [[1, 0]], notes: [] });
});

test("dates and times, from either origin", async () => {
  const cell = (style: number, serial: number) => `<c s="${style}"><v>${serial}</v></c>`;
  const sheet = rowsOf(
    ["day", "at", "time", "took"],
    [cell(1, 46053), cell(1, 46053.395833333328), cell(2, 0.75), cell(3, 1.5)],
    ["1 Feb 2026", cell(1, 46053.999999999), cell(2, 0), cell(3, 100)],
  );
  expect((await tableOf(workbookOf(sheet))).rows).toEqual([
    ["2026-01-31", "2026-01-31T09:30:00", "18:00:00", "36:00:00"],
    ["2026-02-01", "2026-02-01T00:00:00", "00:00:00", "2400:00:00"],
  ]);
  const { rows } = await tableOf(workbookOf(sheet, { settings: '<workbookPr date1904="1"/>' }));
  expect(rows[0]![0]).toBe("2030-02-01");
});

test("numbers that were typed as text join their column, and ids stay text throughout", async () => {
  const sheet = rowsOf(
    ["sum", "zip", "card"],
    [1.5, 10115, "<c><v>12345678901234567</v></c>"],
    ["1.234,50", "01067", 1],
  );
  expect((await tableOf(workbookOf(sheet))).rows).toEqual([
    [1.5, "10115", "12345678901234567"],
    [1234.5, "01067", "1"],
  ]);
});

test("text in runs, with readings and escapes", async () => {
  const strings = "<si><r><t>a &amp;</t></r><r><t> b_x000D_\n&#128512;</t></r><rPh><t>エー</t></rPh></si>";
  const { rows } = await tableOf(workbookOf(rowsOf(["text"], ['<c t="s"><v>0</v></c>']), { strings }));
  expect(rows).toEqual([["a & b\n😀"]]);
});

test("hidden rows and merged numbers are pointed out, and a merge of a whole sheet costs only its rows", async () => {
  const rows = rowsOf(["n", "fee"], [1, 5], [2]).replace(/<row>(?=<c><v>2)/, '<row hidden="1">');
  const table = await tableOf(workbookOf(`${rows}<mergeCells><mergeCell ref="B2:XFD1048576"/></mergeCells>`));
  expect(table.rows).toEqual([
    [1, 5],
    [2, 5],
  ]);
  expect(table.said).toMatch(/merged over several rows.*B2:.*\nHidden or filtered rows are included: 3/);
});

test("as markdown, each sheet is a table below its name", async () => {
  const { markdown } = await read(sample("book.xlsx"));
  expect(markdown).toContain("## Sales\n\nSales, first quarter\n\n| Region | Shop | Zip |");
  expect(markdown).toContain("| North | Café Süd | 01067 | 2026-01-31 | 1234.5 | 0.2 | 246.9 |");
  const long = await read(workbookOf(rowsOf(...Array.from({ length: 1200 }, (_, index) => [index, "a"]))));
  expect(long.notes).toEqual([expect.stringMatching(/Only 1,000 of its 1,200 rows.*read_table/)]);
});
