import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fileOf, sample, tableOf } from "./files.ts";

const HEADER = "payee,zip,day,amount,paid";
const LINES = [
  "Café,01067,2026-01-31,1234.5,true",
  "Shop,80331,2026-02-01,-80.25,false",
  "Bar,20095,2026-03-02,7,true",
];
const CLEAN = [HEADER, ...LINES].join("\n");
const ROWS = [
  ["Café", "01067", "2026-01-31", 1234.5, true],
  ["Shop", "80331", "2026-02-01", -80.25, false],
  ["Bar", "20095", "2026-03-02", 7, true],
];
const SEMICOLONS = CLEAN.replaceAll(",", ";");
const dated = (form: string) => SEMICOLONS.replace(/20(\d\d)-(\d\d)-(\d\d)/g, form);
const amounts = (...given: string[]) => SEMICOLONS.replace(/-?[\d.]+(?=;[tf])/g, () => given.shift()!);
const column = async (cells: string[], options = {}, name = "a") => {
  const { rows, said } = await tableOf(
    [`n;${name}`, ...cells.map((cell) => `x;${cell}`)].join("\n"),
    options,
  );
  return { values: rows.map((row) => row[1]), said };
};

describe("the same rows as a clean file", () => {
  test.each<[string, string, RegExp?]>([
    ["clean", CLEAN],
    ["a mark, CRLF and blank lines", `\ufeff${CLEAN.replaceAll("\n", "\r\n\r\n")}\r\n,,,,\r\n`],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["Excel's line for the delimiter", `sep=;\n${SEMICOLONS}`],
    [
      "spaces, also around quotes",
      CLEAN.replace("Café", '"Café"').replace("true", '"true"').replaceAll(",", " , "),
    ],
    ["accents apart from their letters", CLEAN.normalize("NFD")],
    ["an empty column on each side", CLEAN.replace(/^|$/gm, ",")],
    ["text that is kept from Excel", CLEAN.replace("01067", '="01067"').replace("80331", "'80331")],
    ["a title", `Sales, in May\n\n${SEMICOLONS}`, /above the header: row 1 \("Sales, in May"\)/],
    ["a title that touches the header", `Sales,,,,\n${CLEAN}`, /above the header: row 1/],
    ["details of an export", `Account:;4711\nFrom;2026-01-01;2026-03-31\n\n${SEMICOLONS}`, /row 1 .*, 2 /],
    ["groups above the header", `Who,,When,What,\n${CLEAN}`, /above the header: row 1/],
    ["a row of units", [HEADER, ",,-,EUR,", ...LINES].join("\n"), /units: row 2/],
    ["a repeated header", [HEADER, LINES[0], HEADER, ...LINES.slice(1)].join("\n"), /repeated header: row 3/],
    ["totals", `${CLEAN}\nTotal,,,1161.25,`, /Skipped totals.*row 5 \("Total \| 1161.25"\)/],
    ["totals with no label", `${CLEAN}\n,,,1161.25,`, /Skipped totals/],
    ["subtotals", [HEADER, LINES[0], LINES[1], "Subtotal,,,1154.25,", LINES[2]].join("\n"), /totals.*row 4/],
    ["a footer", `${CLEAN}\n\nPrinted by the bank`, /below the table: row 6/],
    ["a second table", `${CLEAN}\n\nFees\nkind,zip,since,fee\ncard,1,2026-01-01,5`, /\{ header: 7 \}/],
    ["decimal commas", amounts("1.234,50", "-80,25", "7,00")],
    ["groups by spaces, and a true minus", amounts("1\u202f234,5", "−80,25", "7")],
    ["an accountant's minus", amounts("1,234.50", "(80.25)", "7")],
    ["a minus at the end", amounts("1'234.50", "80.25-", "7")],
    ["exponents and wide digits", amounts("1.2345E+03", "-8.025e1", "７")],
    ["a currency", amounts("$1,234.50", "-$80.25", "$ 7"), /is in \$/],
    ["the day first", dated("$3/$2/20$1")],
    ["the month first", dated("$2/$3/20$1")],
    ["dots", dated("$3.$2.20$1")],
    ["midnight", dated("20$1/$2/$3 00:00:00")],
    ["short years", dated("$2/$3/$1"), /years of two digits/],
    [
      "names of months",
      SEMICOLONS.replace("2026-01-31", "January 31, 2026")
        .replace("2026-02-01", "1-Feb-2026")
        .replace("2026-03-02", "2. März 2026"),
    ],
    ["capitals", CLEAN.replaceAll("true", "TRUE").replace("false", "False")],
  ])("%s", async (_, text, note) => {
    const { columns, rows, said } = await tableOf(text);
    expect({ columns, rows }).toEqual({ columns: HEADER.split(","), rows: ROWS });
    expect(said).toMatch(note ?? /^$/);
  });

  test("any mix of those forms", async () => {
    const form = fc.record({
      delimiter: fc.constantFrom(",", ";", "\t", "|"),
      locale: fc.constantFrom("en-US", "de-DE", "fr-FR"),
      above: fc.subarray(["Sales, first quarter", "Printed on Jan 5, 2026", "By: the bank", ""]),
      below: fc.subarray(["total", "", "Source: the tills, by hand"]),
      kept: fc.subarray([0, 1, 2], { minLength: 1 }),
      count: fc.constantFrom(2, 3),
      gap: fc.constantFrom("", " "),
      end: fc.constantFrom("\n", "\r\n", "\n\n"),
    });
    const property = fc.asyncProperty(
      form,
      async ({ delimiter, locale, above, below, kept, count, gap, end }) => {
        const columns = [...kept, 3];
        const format = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 });
        const textOf = (cell: unknown) => (typeof cell === "number" ? format.format(cell) : String(cell));
        const quoted = (text: string) => (text.includes(delimiter) ? `"${text}"` : text);
        const lineOf = (cells: unknown[]) =>
          cells
            .map(textOf)
            .map(quoted)
            .join(delimiter + gap);
        const rows = ROWS.slice(0, count).map((row) => columns.map((index) => row[index]));
        const sum = rows.reduce((all, row) => all + (row.at(-1) as number), 0);
        const total = lineOf(["Total", ...kept.slice(1).map(() => ""), sum]);
        const header = columns.map((index) => HEADER.split(",")[index]);
        const footer = below.map((line) => (line === "total" ? total : quoted(line)));
        const table = await tableOf(
          [...above.map(quoted), ...[header, ...rows].map(lineOf), ...footer].join(end),
        );
        expect(table).toMatchObject({ columns: header, rows });
      },
    );
    await fc.assert(property, { seed: 19, numRuns: 1500 });
  });

  test("UTF-16, as Excel saves Unicode text", async () => {
    const file = fileOf("a.txt", Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le"));
    expect((await tableOf(file)).rows).toEqual(ROWS);
  });

  test("as LibreOffice saves a sheet", async () => {
    const { rows } = await tableOf(sample("book.csv"));
    expect(rows).toEqual([
      ["North", "Café Süd", "01067", "2026-01-31", 1234.5, 0.2, 246.9],
      [null, "Books & Co 📚", "20095", "2026-02-01", 80.25, 0, 0],
      ["South", "Total", "80331", "2026-03-02", -10, 0.1, -1],
    ]);
  });

  test("any amounts, as any of these countries writes them", async () => {
    const cents = fc.array(fc.integer({ min: -1e11, max: 1e11 }), { minLength: 1, maxLength: 6 });
    const locale = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE", "pt-BR");
    const style = fc.constantFrom({}, {
      style: "currency",
      currency: "EUR",
      currencySign: "accounting",
    } as const);
    const property = fc.asyncProperty(cents, locale, style, async (all, place, more) => {
      const format = new Intl.NumberFormat(place, { minimumFractionDigits: 2, ...more });
      const { values } = await column(all.map((one) => format.format(one / 100)));
      expect(values).toEqual(all.map((one) => one / 100));
    });
    await fc.assert(property, { seed: 19, numRuns: 300 });
  });
});

describe("what could mean two things", () => {
  test.each([
    [["01/02/2026", "03/04/2026"], /may be 2026-02-01 or 2026-01-02. Pass \{ dates: "dmy" \}/],
    [["01/02/2026", "31/01/2026", "01/31/2026"], /may be/],
    [["1.234", "12"], /may be 1.234 or 1234. Pass \{ decimal/],
    [["$5", "6 €"], /mixes \$, €/],
    [["5 kg", "6 kg"], /has a unit in each cell/],
    [["100.00 CR", "25.50 DR"], /has a unit in each cell/],
    [["26-01-31", "26-02-01"], /which part/],
  ])("%j stays text, with a note", async (cells, note) => {
    expect(await column(cells)).toEqual({ values: cells, said: expect.stringMatching(note) });
  });

  test("an option settles it", async () => {
    expect(await column(["01/02/2026"], { dates: "mdy" })).toEqual({ values: ["2026-01-02"], said: "" });
    expect(await column(["1.234"], { decimal: "," })).toEqual({ values: [1234], said: "" });
    expect((await column(["1.10"], { text: ["a"] })).values).toEqual(["1.10"]);
    await expect(column(["1"], { text: ["b"] })).rejects.toThrow('no column "b"');
  });

  test("another column settles it, and a note says so", async () => {
    const { rows, said } = await tableOf("count;price\n1.200;2,5");
    expect(rows).toEqual([[1200, 2.5]]);
    expect(said).toMatch(/"count" is read as the other columns are: "1.200" is 1200/);
    expect(await tableOf("a,b\n1.200,3")).toMatchObject({ rows: [[1.2, 3]], notes: [] });
  });

  test.each([
    [["007", "12"]],
    [["12345678901234567", "1"]],
    [["+4930123456", "1"]],
    [["12E3", "5E1"]],
    [["1.2.10"]],
    [["NA", "DE"]],
    [["01.2026", "10.2026"]],
    [["192.168.100.200", "172.116.254.101"]],
    [["'90s music", "jazz"]],
    [["Caf\ufffd", "Shop"]],
  ])("%j are no numbers", async (cells) => expect(await column(cells)).toEqual({ values: cells, said: "" }));

  test("a plus among amounts is a sign, and a dash beside a currency is nothing", async () => {
    expect((await column(["+1500000", "-20"])).values).toEqual([1_500_000, -20]);
    expect((await column(["$ -", "$ -", "$ 5.00"])).values).toEqual([null, null, 5]);
  });

  test("an id that a spreadsheet has rounded is pointed out", async () => {
    expect((await column(["4.00638E+12"])).said).toMatch(/dropped its last digits/);
  });

  test("cells that do not fit their column are named", async () => {
    const { values, said } = await column(["1", "n/a", "about 3", "", "4", "#DIV/0!"]);
    expect(values).toEqual([1, null, "about 3", null, 4, null]);
    expect(said).toMatch(/null for "n\/a" in row 3, "#DIV\/0!" in row 7.*\n.*but for "about 3" in row 4/);
    expect((await column(["2026-02-30", "2026-02-28 1:05 PM"])).values).toEqual([
      "2026-02-30",
      "2026-02-28T13:05:00",
    ]);
    expect((await column(["46053"], {}, "Date")).said).toMatch(/may hold dates/);
  });

  test("a row is dropped as totals only if it is named so and adds up", async () => {
    const { rows, said } = await tableOf("firm,sales\nShell,5\nBP,4\nTotal,6");
    expect([rows.length, said]).toEqual([3, expect.stringMatching(/Row 4 .* may be totals, and is kept/)]);
    expect(await tableOf("name,n\na,1\nb,2\nc,3")).toMatchObject({ rows: { length: 3 }, notes: [] });
    expect((await tableOf("name,n\na,1\nb,2\nc,4\nCelkem,7")).said).toMatch(/Row 5 .* may be totals/);
    expect((await tableOf(`${CLEAN}\nTotal,,,1161.25,`, { keepAll: true })).rows).toHaveLength(4);
  });
});

describe("headers", () => {
  test.each([
    [",a,b\n0,x,1\n1,y,2", ["column_1", "a", "b"], 2],
    [",a\nx,1\ny,2", ["column_1", "a"], 2],
    ["region,2025,2026\nNorth,5,6", ["region", "2025", "2026"], 1],
    ["region,2026-01-01,2026-02-01\nNorth,5,6", ["region", "2026-01-01", "2026-02-01"], 1],
    ["Ann,31,2026-01-01\nBo,40,2026-01-02", ["column_1", "column_2", "column_3"], 2],
    ["a,a,__proto__\n1,2,3", ["a", "a_2", "__proto__"], 1],
    [
      "Region,Q1,,Q2,\n,Plan,Actual,Plan,Actual\nNorth,1,2,3,4",
      ["Region", "Q1 Plan", "Q1 Actual", "Q2 Plan", "Q2 Actual"],
      1,
    ],
    ["Report:,Sales\n\nname,sum\nAnn,1", ["name", "sum"], 1],
    ["Bank,Ours\nAccount,Main\n\nname,city,sum\nAnn,Oslo,1", ["name", "city", "sum"], 1],
    ["name,city\nAnn,Oslo\n\nBo,Rome\nCy,", ["name", "city"], 3],
    ["name\nAnn\nBo", ["name"], 2],
    ["a,b", ["a", "b"], 0],
    ["", [], 0],
  ])("%j", async (text, columns, length) => {
    expect(await tableOf(text)).toMatchObject({ columns, rows: { length } });
  });

  test("one column of decimal commas is not split", async () => {
    expect((await tableOf("amount\n1,5\n2,25\n3")).rows).toEqual([[1.5], [2.25], [3]]);
  });

  test("a header, and a part of the rows, can be chosen", async () => {
    expect(await tableOf("a,b\n1,2\n3,4", { header: 2 })).toMatchObject({
      columns: ["1", "2"],
      rows: [[3, 4]],
    });
    expect((await tableOf("a\nb", { header: false })).rows).toEqual([["a"], ["b"]]);
    expect(await tableOf(CLEAN, { offset: 1, limit: 1 })).toMatchObject({
      rows: [ROWS[1]],
      said: expect.stringMatching(/1 of 3/),
    });
  });
});

test("a value between tabs may start with a quote", async () => {
  const { rows, said } = await tableOf('title\tyear\n"Heroes" (single)\t1977\nLow\t1977');
  expect(rows).toEqual([
    ['"Heroes" (single)', 1977],
    ["Low", 1977],
  ]);
  expect(said).toMatch(/quotes .* are kept as text/);
});

test("what cannot be read safely is refused, with its place and the fix", async () => {
  await expect(tableOf("name,sum\nAnn,1\nBo,2\nSmith, Cy,3")).rejects.toThrow(
    /Row 4 .* has 3 cells.*needs quotes/,
  );
  await expect(tableOf('name,sum\n"Ann,1\nBo,2')).rejects.toThrow(/line 2 is never closed/);
  await expect(tableOf('[{"a": 1}]')).rejects.toThrow(/file.json\(\)/);
  await expect(tableOf('<?xml version="1.0"?>\n<Workbook/>')).rejects.toThrow(/DOMParser/);
  const western = fileOf("a.csv", Buffer.from(CLEAN, "latin1"));
  await expect(tableOf(western)).rejects.toThrow(/Line 2 .* not UTF-8.*encoding: "windows-1252"/);
  expect((await tableOf(western, { encoding: "windows-1252" })).rows).toEqual(ROWS);
});
