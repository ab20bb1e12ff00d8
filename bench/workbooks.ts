import { equal } from "node:assert";
import { readSheet } from "read-excel-file/node";
import writeExcelFile from "write-excel-file/node";
import { openRuntime } from "../dist/index.js";
import { okValue, withHome } from "./home.ts";
import { compare, type Ratio, type Section, timeMs } from "./measure.ts";

const ROWS = 100_000;
const HEADER = ["id", "customer", "region", "day", "units", "price", "paid", "remark"];
const DAY_MS = 86_400_000;

function workbookOf(count: number): Promise<Buffer> {
  const rows = Array.from({ length: count }, (_, n) => [
    n,
    `Customer ${n % 5000}`,
    ["North", "South", "East", "West"][n % 4],
    new Date(Date.UTC(2026, 0) + (n % 365) * DAY_MS),
    n % 97,
    ((n * 7919) % 100_000) / 100,
    n % 3 === 0,
    `Order ${n}, sent by post`,
  ]);
  return writeExcelFile([HEADER, ...rows], { dateFormat: "yyyy-mm-dd" }).toBuffer();
}

/** With the default limits. */
export function workbooks(): Promise<Section> {
  return withHome(async (home) => {
    const books = new Map([
      [ROWS, await workbookOf(ROWS)],
      [ROWS / 4, await workbookOf(ROWS / 4)],
    ]);
    const get = {
      run: ({ rows }: { rows: number }): File => new File([books.get(rows) as Buffer<ArrayBuffer>], "a.xlsx"),
    };
    const runtime = await openRuntime({
      home,
      tools: { get: { ...get, description: "A workbook.", readOnly: true } },
    });
    const fuel = new Map<number, number>();
    async function inCell(rows: number): Promise<number> {
      const kernel = await runtime.kernel();
      await okValue(
        kernel,
        `const file = await use("tools@v1").get({ rows: ${rows} }), docs = use("documents@v1")`,
      );
      const ms = await timeMs(async () => {
        const result = await kernel.runCell("const { rows } = await docs.read_table(file); rows.length");
        equal(result.status === "ok" && result.value, rows, result.digest);
        fuel.set(rows, result.fuel / 1e6);
      });
      await kernel.close();
      return ms;
    }
    const inNode = (): Promise<number> =>
      timeMs(async () => equal((await readSheet(books.get(ROWS) as Buffer)).length, ROWS + 1));
    const ratios: Ratio[] = [
      await compare("100,000 rows: a cell, and read-excel-file", 3, () => inCell(ROWS), inNode),
      await compare(
        "100,000 rows, and 25,000",
        3,
        () => inCell(ROWS),
        () => inCell(ROWS / 4),
      ),
      {
        name: "their fuel",
        ours: fuel.get(ROWS) as number,
        other: fuel.get(ROWS / 4) as number,
        unit: "million",
      },
    ];
    await runtime.close();
    return { title: "Workbooks of 8 columns", columns: ["first", "second"], ratios };
  });
}
