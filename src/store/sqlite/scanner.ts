import { deserialize } from "node:v8";
import { CompiledQuery } from "kysely";
import { SCAN_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { TRIAL_FUEL, type Work } from "../../work/work.ts";
import { priceOfScan } from "../scanner.ts";
import type { Db } from "../schema.ts";
import type { Scanner } from "../store.ts";
import type { Connection } from "./connection.ts";
import { addScanFunctions, bytesToCopy, type PricedScan, type Source, scanOnThread } from "./scan.ts";

/** A scan that is not soon done on the host's connection is taken again on a thread. */
export function sqliteScanner(database: Connection, db: Db): Scanner {
  const metering = addScanFunctions(database);

  function readHere(scan: PricedScan, meter: Meter): Promise<unknown[]> {
    const query = CompiledQuery.raw(scan.sql, [...scan.parameters]);
    return db
      .connection()
      .execute((held) => metering(scan, meter, async () => (await held.executeQuery(query)).rows));
  }

  return async (given, work) => {
    const scan = { ...given, fuel: priceOfScan(given) };
    const copyBytes = bytesToCopy(database);
    // A thread needs a copy of a database in memory, and making that holds up the host too.
    const allowance = TRIAL_FUEL + copyBytes * SCAN_PRICES.copiedByte;
    // One trial of a space at a time waits for the connection, so another space's statement is never behind many.
    const tried = await work.inTurn(`scan ${work.space}`, () =>
      work.tryHere((meter) => readHere(scan, meter), allowance),
    );
    if (tried) return tried.output;
    if (database.file) return readOnThread(database.file, scan, work);
    return work.holding(async (take) => {
      take(copyBytes);
      const source = await db.connection().execute(async () => database.serialize());
      return readOnThread(source, scan, work);
    });
  };
}

async function readOnThread(source: Source, scan: PricedScan, work: Work): Promise<unknown[]> {
  const rows: unknown[] = [];
  for (const part of await work.run(scanOnThread, { source, scan })) {
    await work.pause();
    rows.push(...(deserialize(part) as unknown[]));
  }
  return rows;
}
