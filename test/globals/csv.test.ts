import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../support/open.ts";

const call = (method: string, ...values: unknown[]) => `csv.${method}(...${JSON.stringify(values)})`;

test("a file as people save it gives the same rows", async () => {
  const { value } = await open();
  const rows = [
    { payee: 'A "B"\nC', amount: "1,50" },
    { payee: "D", amount: "007" },
  ];
  for (const text of [
    'payee,amount\n"A ""B""\nC","1,50"\nD,007',
    '\ufeffpayee;amount\r\n"A ""B""\r\nC";1,50\r\nD;007\r\n\r\n',
    '\n payee \tamount\t\r"A ""B""\nC"\t1,50\t\n\t\t\r\nD\t007\t\n',
    'payee, amount\n"A ""B""\nC", "1,50"\nD,007',
    'payee | amount\n"A ""B""\nC"| 1,50\nD|  007',
    'sep=|\npayee|amount\n"A ""B""\nC"|1,50\nD|007\n',
  ]) {
    expect(await value(call("parse", text)), text).toEqual(rows);
  }
});

test("no cell is lost to a repeated, missing or special name, and short rows are filled", async () => {
  const { value } = await open();
  const code = `${call("parse", "a,a,a_2,,__proto__\n1,2,3,4,5\n6")}.map(Object.entries).map(String)`;
  expect(await value(code)).toEqual([
    "a,1,a_3,2,a_2,3,column_4,4,__proto__,5",
    "a,6,a_3,,a_2,,column_4,,__proto__,",
  ]);
  expect(await value(call("parse", "a\n1,2\n\n3", { header: false, delimiter: "," }))).toEqual([
    ["a"],
    ["1", "2"],
    ["3"],
  ]);
  expect(await value(call("parse", ",a\n0,x"))).toEqual([{ column_1: "0", a: "x" }]);
  expect(await value(call("parse", ""))).toEqual([]);
});

test("spaces before a value stay unless the header has them too, and always inside quotes", async () => {
  const { value } = await open();
  expect(await value(call("parse", "a,b\n1, 2"))).toEqual([{ a: "1", b: " 2" }]);
  expect(await value(call("parse", 'a, b, c\n, " x, y"'))).toEqual([{ a: "", b: " x, y", c: "" }]);
});

test("columns become numbers when asked", async () => {
  const { value } = await open();
  const text = "Statement\nid;sum\n01;-1.234,5\n02;";
  expect(await value(call("parse", text, { skipLines: 1, numbers: ["sum"], decimal: "," }))).toEqual([
    { id: "01", sum: -1234.5 },
    { id: "02", sum: null },
  ]);
});

test("what cannot be read is refused, with its line and the fix", async () => {
  const { cell } = await open();
  const refusals: [string, object, RegExp][] = [
    ['a,b\n"x\ny",1\n1,2,3', {}, /^Line 4 has 3 cells.*needs quotes/],
    ['a,b\n1,2\n"3,4\n5,6', {}, /line 3 is never closed/],
    ["Statement,,\n\na,b,c\n1,2,3", {}, /^Line 1 looks like a title.*skipLines: 2/],
    ['a\n"1,234"', { numbers: ["a"] }, /^Line 2: "1,234" in "a".*decimal/],
    ["a\n1.5", { numbers: ["a"], decimal: "," }, /^Line 2: "1.5"/],
    ["a\n12345678901234567890", { numbers: ["a"] }, /leave the column as text/],
    ["a\n1", { numbers: ["b"] }, /no column "b". There are: a/],
    ["a\nM\ufffdller", {}, /^Line 2.*windows-1252/],
    ["a\0,\0b\0", {}, /utf-16le/],
    ["a\n1", { dynamicTyping: true }, /no option "dynamicTyping".*numbers/],
  ];
  for (const [text, options, message] of refusals) {
    expect.soft((await cell(call("parse", text, options))).error?.message, text).toMatch(message);
  }
});

test("stringify keeps text from becoming a formula, and leaves numbers alone", async () => {
  const { value } = await open();
  const cells = ["=1+1", " @x", "-2+3", "+A1\nb", "a;=1", "-12.50", "-1 200", -3, "-"];
  expect(await value(call("stringify", [cells]))).toBe(
    `"'=1+1","' @x","'-2+3","'+A1\nb","a;=1",-12.50,-1 200,-3,-\r\n`,
  );
  expect(await value(call("stringify", [{ "=a": "=b" }], { formulas: true }))).toBe("=a\r\n=b\r\n");
});

test("stringify writes the keys of every row", async () => {
  const { value } = await open();
  const code = 'csv.stringify([{ a: new Date(0), b: null }, { c: { d: 1 }, a: 2n }], { delimiter: ";" })';
  expect(await value(code)).toBe('a;b;c\r\n1970-01-01T00:00:00.000Z;;\r\n2;;"{""d"":1}"\r\n');
});

test("what stringify writes, parse reads back", async () => {
  const { value } = await open();
  const cell = fc.string({ unit: fc.constantFrom(...'a1 ,;\t|"\né'), maxLength: 5 });
  const row = fc.record({ id: fc.constant("x"), a: cell, b: cell }, { noNullPrototype: true });
  const tables = fc.sample(fc.array(row, { maxLength: 5 }), { seed: 3, numRuns: 300 });
  const code = `${JSON.stringify(tables)}.map((rows, at) => csv.parse(csv.stringify(rows, { formulas: true, delimiter: ",;\\t"[at % 3] })))`;
  expect(await value(code)).toEqual(tables);
});

test("100,000 rows of a bank export fit the default limits", { timeout: 120_000 }, async () => {
  const { value } = await open();
  const code = `const line = '2026-01-02,2026-01-03,"Müller, Anna",Card payment 4711,DE89370400440532013000,-12.50,EUR,1034.20\\r\\n';
    const rows = csv.parse("date,valuta,payee,purpose,iban,amount,currency,balance\\r\\n" + line.repeat(100_000), { numbers: ["amount"] });
    [rows.length, rows.reduce((sum, row) => sum + row.amount, 0)]`;
  expect(await value(code)).toEqual([100_000, -1_250_000]);
});
