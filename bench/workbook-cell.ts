// Reads a workbook into a cell, with the default limits. Run as a program, it prints the memory that this takes.

import { equal } from "node:assert";
import { readFileSync } from "node:fs";
import { openRuntime, type Runtime } from "../dist/index.js";
import { okValue, withHome } from "./home.ts";
import { timeMs } from "./measure.ts";

export interface Book {
  path: string;
  rows: number;
}

export function openReader(home: string): Promise<Runtime> {
  const execute = ({ path }: Book): File => new File([readFileSync(path)], "a.xlsx");
  return openRuntime({ home, tools: { get: { execute, description: "A workbook.", readOnly: true } } });
}

export async function readInCell(runtime: Runtime, book: Book): Promise<{ ms: number; fuel: number }> {
  const kernel = await runtime.kernel();
  await okValue(kernel, `const file = await use("tools@v1").get(${JSON.stringify(book)})`);
  let fuel = 0;
  const ms = await timeMs(async () => {
    const code = 'const { rows } = await use("documents@v1").read_table(file); rows.length';
    const result = await kernel.runCell(code);
    equal(result.status === "ok" && result.value, book.rows, result.digest);
    fuel = result.fuel;
  });
  await kernel.close();
  return { ms, fuel };
}

/** How far the process's peak rises, once a small workbook has started the threads and loaded the libraries. */
function addedMiB(small: Book, book: Book): Promise<number> {
  return withHome(async (home) => {
    const runtime = await openReader(home);
    await readInCell(runtime, small);
    const before = process.memoryUsage.rss() / 1024;
    await readInCell(runtime, book);
    const peak = process.resourceUsage().maxRSS;
    await runtime.close();
    return (peak - before) / 1024;
  });
}

if (process.argv[1] === import.meta.filename) {
  const [small, book] = JSON.parse(process.argv[2] as string) as [Book, Book];
  console.log(await addedMiB(small, book));
}
