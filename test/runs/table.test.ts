import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const SOURCE = new URL("../../src/", import.meta.url);
/** By Kysely, by a statement's text, or by a function that is given the table's name. */
const QUERY =
  /(From|Join|Table|Into|Insert|\bidsIn|\bkeyPages)\([^()"]*"runs["\s]|table: "runs"|`[^`]*\b(select|update|insert|delete)\b[^`]*\b(from|join|into|update) runs\b/;

test("only runs/table.ts queries the table of runs, beside the store's passes over all tables", () => {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => file.endsWith(".ts") && !file.startsWith("store/migrations"));
  const querying = files.filter((file) => QUERY.test(readFileSync(new URL(file, SOURCE), "utf8")));

  expect(querying.sort()).toEqual(["runs/table.ts", "store/stored-bytes.ts"]);
});
