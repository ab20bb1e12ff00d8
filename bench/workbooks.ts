import { equal } from "node:assert";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readSheet } from "read-excel-file/node";
import writeExcelFile from "write-excel-file/node";
import { withHome } from "./home.ts";
import { compare, type Ratio, type Section, timeMs } from "./measure.ts";
import { type Book, openReader, readInCell } from "./workbook-cell.ts";

const HEADER = ["id", "customer", "region", "day", "units", "price", "paid", "remark"];
const DAY_MS = 86_400_000;

async function writeBook(folder: string, count: number): Promise<Book> {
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
  const path = join(folder, `${count}.xlsx`);
  await writeExcelFile([HEADER, ...rows], { dateFormat: "yyyy-mm-dd" }).toFile(path);
  return { path, rows: count };
}

/** A process keeps what it once took, so each figure comes from a new one. */
function memoryOf(small: Book, book: Book): number {
  const program = join(import.meta.dirname, "workbook-cell.ts");
  const args = [...process.execArgv, program, JSON.stringify([small, book])];
  return Number(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

export function workbooks(): Promise<Section> {
  return withHome(async (home) => {
    const small = await writeBook(home, 100);
    const quarter = await writeBook(home, 25_000);
    const whole = await writeBook(home, 100_000);
    const memory = { ours: memoryOf(small, whole), other: memoryOf(small, quarter) };

    const runtime = await openReader(home);
    const fuel = { ours: 0, other: 0 };
    const inCell = (book: Book) => async (): Promise<number> => {
      const used = await readInCell(runtime, book);
      fuel[book === whole ? "ours" : "other"] = used.fuel / 1e6;
      return used.ms;
    };
    const content = readFileSync(whole.path);
    const inNode = (): Promise<number> =>
      timeMs(async () => equal((await readSheet(content)).length, whole.rows + 1));
    const ratios: Ratio[] = [
      await compare("100,000 rows: a cell, and read-excel-file", 3, inCell(whole), inNode),
      await compare("100,000 rows, and 25,000", 3, inCell(whole), inCell(quarter)),
      { name: "their fuel", ...fuel, unit: "million" },
      { name: "their memory", ...memory, unit: "MiB" },
    ];
    await runtime.close();
    return { title: "Workbooks of 8 columns", columns: ["first", "second"], ratios };
  });
}
