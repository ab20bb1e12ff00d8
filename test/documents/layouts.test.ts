// Tables as reports and pivots lay them out. A "/" ends a line.

import { expect, test } from "vitest";
import { tableOf } from "./files.ts";

async function linesOf(text: string) {
  const { columns, rows, said } = await tableOf(text.replaceAll(" / ", "\n"));
  return { lines: [columns, ...rows].map((row) => row.join()).join(" / "), said };
}

test.each<[string, string, string, RegExp]>([
  [
    "years below their groups",
    "Region,Sales,,Costs, / ,2025,2026,2025,2026 / North,1,2,3,4",
    "Region,Sales 2025,Sales 2026,Costs 2025,Costs 2026 / North,1,2,3,4",
    /^$/,
  ],
  [
    "years as groups",
    ",2025,,2026, / Region,Plan,Actual,Plan,Actual / North,1,2,3,4",
    "Region,2025 Plan,2025 Actual,2026 Plan,2026 Actual / North,1,2,3,4",
    /^$/,
  ],
  [
    "no header, and a gap in the second row",
    "Ann,31 / Bo,n/a / Cy,40",
    "column_1,column_2 / Ann,31 / Bo, / Cy,40",
    /Row 1 .* as data/,
  ],
  ["no header, and one row", "Ann,31", "column_1,column_2 / Ann,31", /Row 1 .* as data/],
  [
    "a year that may be an amount",
    "Rent,2000 / Food,350",
    "Rent,2000 / Food,350",
    /Row 1 .* as the header.*header: false/,
  ],
  [
    "a sum at the side",
    "name,sum,,, / Ann,1,,Budget:,9 / Bo,2,,, / Cy,4,,,",
    "name,sum,column_3,column_4 / Ann,1,Budget:,9 / Bo,2,, / Cy,4,,",
    /from "column_3" on stand apart/,
  ],
  [
    "two tables side by side",
    "a,b,,c,d / x,1,,p,5 / y,2,,,",
    "a,b,c,d / x,1,p,5 / y,2,,",
    /from "c" on stand apart/,
  ],
  [
    "a second table with years",
    "Sales,2025,2026 / North,1,2 / South,5,7 /  / Costs,2025,2026 / Rent,3,4",
    "Sales,2025,2026 / North,1,2 / South,5,7",
    /Another table starts at row 5/,
  ],
  ["a unit for each column", "time,way / s,m / 1,20", "time,way / 1,20", /units: row 2/],
  ["a rule below the header", "a|b / ---|--- / x|1", "a,b / x,1", /line below the header/],
  [
    "subtotals in the second column, and a group of one",
    "land,city,n / DE,Bonn,10 / DE,Ulm,25 / DE,Total,35 / FR,Nice,7 / FR,Total,7 / Grand Total,,42",
    "land,city,n / DE,Bonn,10 / DE,Ulm,25 / FR,Nice,7",
    /^Skipped totals.*row 4 .*, 6 .*, 7 [^\n]*$/,
  ],
  [
    "subtotals of subtotals",
    "k,n / a,1 / b,5 / X Total,6 / c,2 / d,9 / Y Total,11 / e,30 / f,40 / Z Total,70 / YZ Total,81 / Total,87",
    "k,n / a,1 / b,5 / c,2 / d,9 / e,30 / f,40",
    /^Skipped totals[^\n]*$/,
  ],
  [
    "an outline, whose subtotals have no such name",
    "k,n / North,30 / Tea,10 / Cake,20 / South,5 / Tea,5 / Grand Total,35",
    "k,n / North,30 / Tea,10 / Cake,20 / South,5 / Tea,5 / Grand Total,35",
    /add up to 2 times the last/,
  ],
  ["a total on top", "k,n / Total,15 / a,4 / b,5 / c,6", "k,n / a,4 / b,5 / c,6", /Skipped totals.*row 2/],
  [
    "a firm called Total, whose rank adds up",
    "firm,rank,sales / Shell,1,50 / BP,2,40 / Total,3,30",
    "firm,rank,sales / Shell,1,50 / BP,2,40 / Total,3,30",
    /Row 4 .* may be totals/,
  ],
  [
    "a payee called Total",
    "day,payee,n / 2026-01-01,Bar,20 / 2026-01-02,Inn,30 / 2026-01-03,Total,50",
    "day,payee,n / 2026-01-01,Bar,20 / 2026-01-02,Inn,30 / 2026-01-03,Total,50",
    /^$/,
  ],
  [
    "an average",
    "k,n / a,4 / b,6 / Total,10 / Average,5",
    "k,n / a,4 / b,6 / Average,5",
    /Row 5 .* may be totals/,
  ],
  [
    "a total whose formula has no value",
    "k,n / a,4 / b,6 / Total,",
    "k,n / a,4 / b,6",
    /below the table: row 4/,
  ],
  [
    "a balance below a statement",
    "day,payee,n / 2026-01-01,Bar,20 /  / Balance,,980 / Rows:,1,",
    "day,payee,n / 2026-01-01,Bar,20",
    /below the table: row 4 .*, 5 /,
  ],
  ["a footnote", "k,n / a,4 / * estimated,", "k,n / a,4", /below the table: row 3/],
  [
    "last rows that lack a value",
    "task,h / a,4 / Report writing, / #4711,",
    "task,h / a,4 / Report writing, / #4711,",
    /^$/,
  ],
])("%s", async (_, text, lines, note) => {
  expect(await linesOf(text)).toEqual({ lines, said: expect.stringMatching(note) });
});

test("where Total is a category, the row that adds up by chance stays", async () => {
  const rows = [8, 3, 8, 7, 7, 8].flatMap((total, land) => [
    `L${land},F,1`,
    `L${land},M,2`,
    `L${land},Total,${total}`,
  ]);
  const table = await tableOf(["land,sex,n", ...rows].join("\n"));
  expect(table.rows).toHaveLength(18);
  expect(table.said).toMatch(/may be totals/);
});
