// A scan as SQLite's driver runs it, on the host's connection or on one of a thread's own.

import { serialize } from "node:v8";
import { defineTask, type Meter } from "../../work/task.ts";
import { compilePatterns, type TextTest } from "../patterns.ts";
import type { Scan } from "../store.ts";
import { Connection } from "./connection.ts";

/** The host takes in so many rows in about a slice. */
const ROWS_PER_PART = 500;

/** Has the functions `examined` and `matches` serve one scan, until `read` has settled. */
type Metering = <Rows>(scan: PricedScan, meter: Meter, read: () => Promise<Rows>) => Promise<Rows>;

export interface PricedScan extends Scan {
  /** Paid before it starts. */
  fuel: number;
}

/** The database's file, or a copy of one that has none. */
export type Source = string | Uint8Array;

export function addScanFunctions(database: Connection): Metering {
  let current: { meter: Meter; tests: TextTest[] } | undefined;
  database.addFunction("examined", (fuel: number, _row: unknown) => {
    current?.meter.charge(fuel);
    return 1;
  });
  database.addFunction("matches", (value: string | Uint8Array | null, index: number) => {
    const text = value instanceof Uint8Array ? Buffer.from(value).toString() : value;
    return Number(text !== null && current?.tests[index]?.(text));
  });
  return async ({ fuel, patterns }, meter, read) => {
    meter.charge(fuel);
    current = { meter, tests: compilePatterns(patterns, meter) };
    try {
      return await read();
    } finally {
      current = undefined;
    }
  };
}

/** Of a database in memory. One in a file needs no copy. */
export function bytesToCopy(database: Connection): number {
  const read = (pragma: string): number => database.pragma(pragma) as number;
  return database.file ? 0 : read("page_count") * read("page_size");
}

/**
 * Gives the rows in serialized parts. Opening takes under a millisecond, so no connection outlives its scan: one that
 * stayed would keep the log from being removed when the store closes.
 */
export const scanOnThread = defineTask<{ source: Source; scan: PricedScan }, Uint8Array[]>({
  file: "store/sqlite/scan",
  name: "scanOnThread",
  endsItself: true,
  async run({ source, scan }, meter) {
    const database = new Connection(source, { readOnly: true });
    try {
      database.enlargeCache();
      const metering = addScanFunctions(database);
      const rows = await metering(scan, meter, async () => database.prepare(scan.sql).all(scan.parameters));
      return Array.from({ length: Math.ceil(rows.length / ROWS_PER_PART) }, (_, part) =>
        serialize(rows.slice(part * ROWS_PER_PART, (part + 1) * ROWS_PER_PART)),
      );
    } finally {
      database.close();
    }
  },
});
