import { expect, test } from "vitest";
import { fileOf, read, sample, tableOf } from "./files.ts";

type Words = [x: number, y: number, text: string, size?: number];

/** Each page has its words at places from the top left, in the order in which they are drawn. */
function pdfOf(...pages: Words[][]) {
  const font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Kids[${pages.map((_, n) => `${3 + 2 * n} 0 R`).join(" ")}]/Count ${pages.length}>>`,
    ...pages.flatMap((words, n) => {
      const drawn = words.map(
        ([x, y, text, size = 10]) => `BT/F ${size} Tf ${x} ${800 - y} Td(${text})Tj ET`,
      );
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources${font}/Contents ${4 + 2 * n} 0 R>>`,
        `<</Length ${drawn.join(" ").length}>>\nstream\n${drawn.join(" ")}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return fileOf("a.pdf", `%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`);
}

const rowsAt = (top: number, ...rows: string[][]) =>
  rows.flatMap((cells, row) => cells.map((text, column): Words => [50 + 100 * column, top + 20 * row, text]));

test("two justified columns are prose, one after the other", async () => {
  const sentence =
    "The committee reviewed the figures for the quarter and found that sales had grown in every region, " +
    "although the costs of transport rose faster than anyone had expected.";
  const { markdown, notes } = await read(sample("columns.pdf"));
  expect(markdown).toContain(`A ${sentence} B ${sentence}`);
  expect(markdown).toMatch(/P0 .*\n\nP1 .*\n\nP2 .*\n\nP3 /);
  expect(notes).toEqual([]);
});

test("a statement's table goes on over its pages, and is chosen before the address", async () => {
  const { columns, rows, sheets } = await tableOf(sample("statement.pdf"));
  expect([columns, sheets.length, rows.length]).toEqual([
    ["Date", "Text", "Debit", "Credit", "Balance"],
    2,
    90,
  ]);
  expect(rows.slice(-3, -1)).toEqual([
    ["2026-03-04", "Payment to shop 87", null, 1087, 5087.25],
    ["2026-03-05", "Payment to shop 88", 89.5, null, 5088.25],
  ]);
});

test("an invoice's row stays one, where a cell wraps and the others are centred", async () => {
  const { columns, rows } = await tableOf(sample("invoice.pdf"));
  expect(columns).toEqual(["Item", "Description", "Qty", "Price", "Amount"]);
  expect(rows).toEqual([
    [
      1,
      "Consulting on the migration of the warehouse system, including two workshops in 2025",
      10,
      120,
      1200,
    ],
    [2, "Travel", 1, 80.5, 80.5],
    [null, null, null, "VAT 20%", 256.1],
  ]);
});

const [HEADER, DEBIT, CREDIT] = [
  ["Text", "Debit", "Credit"],
  ["Shop", "5", ""],
  ["Pay", "", "70"],
];

test("debits and credits keep their columns on a page with no header", async () => {
  const entries = [
    ["Shop", 5, null],
    ["Pay", null, 70],
  ];
  expect((await tableOf(pdfOf(rowsAt(50, DEBIT, CREDIT)))).rows).toEqual(entries);
  const two = await tableOf(pdfOf(rowsAt(700, HEADER, DEBIT), rowsAt(50, CREDIT, DEBIT)));
  expect(two.rows).toEqual([...entries, entries[0]]);
});

test("tables stay apart if the first ends high on its page, or a heading comes between", async () => {
  const table = (top: number) => rowsAt(top, HEADER, DEBIT, CREDIT);
  expect((await tableOf(pdfOf(table(50), table(50)))).sheets).toHaveLength(2);
  expect((await tableOf(pdfOf(table(700), [[50, 40, "South", 16], ...table(90)]))).sheets).toHaveLength(2);
});

test("a first cell may wrap, and a form may draw its values last", async () => {
  const wrapped: Words[] = [
    [50, 70, "Rent for"],
    [50, 82, "the shop"],
    [150, 70, "900"],
  ];
  expect((await tableOf(pdfOf([...rowsAt(50, ["Text", "Sum"]), ...wrapped]))).rows).toEqual([
    ["Rent for the shop", 900],
  ]);
  const form: Words[] = [
    [50, 50, "Name"],
    [50, 70, "City"],
    [150, 50, "Ann"],
    [150, 70, "Oslo"],
  ];
  expect((await read(pdfOf(form))).markdown).toBe("| Name | Ann |\n| - | - |\n| City | Oslo |");
});

test("numbered headings are no table", async () => {
  const first: Words[] = [
    [50, 50, "3", 16],
    [90, 50, "Results", 16],
  ];
  const second: Words[] = [
    [50, 80, "3.1", 13],
    [90, 80, "Sales", 13],
  ];
  const { markdown } = await read(pdfOf([...first, ...second, [50, 110, "They grew in every region."]]));
  expect(markdown).toBe("# 3 Results\n\n## 3.1 Sales\n\nThey grew in every region.");
});
