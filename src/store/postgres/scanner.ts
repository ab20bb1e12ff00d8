// The server does a scan's work. The host limits how many connections scans hold, cancels one whose job has stopped,
// and charges by the server's own count of the rows that it read.

import { setTimeout as sleep } from "node:timers/promises";
import { CompiledQuery, sql } from "kysely";
import pLimit, { type LimitFunction } from "p-limit";
import { randomId } from "../../base/ids.ts";
import { untilAborted } from "../../base/until-aborted.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { priceOfScan } from "../scanner.ts";
import type { Db } from "../schema.ts";
import type { Scan, Scanner } from "../store.ts";

const SCANNED_TABLES = ["objects", "object_values", "object_links", "object_updates"];
/** Of the connections that scans may hold. */
const SPACE_SHARE = 1 / 3;
const CANCEL_AGAIN_MS = 50;

interface CountedRow {
  scan_reads: number | null;
  scan_found: number | null;
}

/** Scans hold at most `atOnce` connections. */
export async function postgresScanner(db: Db, atOnce: number): Promise<Scanner> {
  const relations = await scannedRelations(db);
  const ofAll = pLimit(atOnce);
  const ofSpaces = new Map<string, { limit: LimitFunction; scans: number }>();

  async function inTurn<Result>(space: string, read: () => Promise<Result>): Promise<Result> {
    const line = ofSpaces.get(space) ?? { limit: pLimit(Math.ceil(atOnce * SPACE_SHARE)), scans: 0 };
    ofSpaces.set(space, line);
    line.scans += 1;
    try {
      return await line.limit(() => ofAll(read));
    } finally {
      if (--line.scans === 0) ofSpaces.delete(space);
    }
  }

  return async (scan, work) => {
    const { space, signal } = work;
    work.charge(priceOfScan(scan));
    const reading = inTurn(space, () => readUntilAborted(db, counting(scan, relations), signal));
    const rows = await untilAborted(reading, signal);
    work.charge(
      (Number(rows.at(-1)?.scan_reads) - Number(rows[0]?.scan_reads)) * SCAN_PRICES.rowReadByServer,
    );
    return rows.flatMap(({ scan_reads: _reads, scan_found: isFound, ...row }) => (isFound ? [row] : []));
  };
}

/** The ids of the tables that scans read, and of their indexes. */
async function scannedRelations(db: Db): Promise<number[]> {
  const { rows } = await sql<{ id: number }>`
    with tables as (select unnest(${SCANNED_TABLES}::regclass[])::oid as id)
    select id from tables union select indexrelid from pg_index join tables on id = indrelid`.execute(db);
  return rows.map(({ id }) => id);
}

/**
 * The scan between a first and a last row that have the connection's count of entries read and of index searches. In one
 * statement, that takes no further round trip. `offset 0` keeps the join a loop over the three steps, and `set_config`
 * keeps the plan from parallel workers, whose reads would not be counted.
 */
function counting(scan: Scan, relations: number[]): Scan {
  const reads = `select sum(pg_stat_get_xact_tuples_returned(id) + pg_stat_get_xact_numscans(id))
    from unnest('{${relations.join()}}'::oid[]) as id where step <> 2`;
  const text = `select case when step <> 2 then (${reads}) end as scan_reads, found.*
    from (values (1), (2), (3)) as steps (step)
    left join lateral (select 1 as scan_found, * from (${scan.sql}) as scan where step = 2 offset 0) as found on true
    where (select set_config('max_parallel_workers_per_gather', '0', true)) = '0'`;
  return { ...scan, sql: text };
}

async function readUntilAborted(db: Db, scan: Scan, signal: AbortSignal): Promise<CountedRow[]> {
  signal.throwIfAborted();
  const mark = `/* ${randomId("scan")} */`;
  return db.connection().execute(async (connection) => {
    signal.throwIfAborted();
    let isOver = false;
    const reading = connection
      .executeQuery<CountedRow>(CompiledQuery.raw(`${mark} ${scan.sql}`, [...scan.parameters]))
      .finally(() => {
        isOver = true;
      });
    await untilAborted(reading, signal).catch(() => {});
    // The connection is held meanwhile, so a cancel can hit no other statement. One may come too early, and do nothing.
    while (!isOver) {
      const cancel = sql`select pg_cancel_backend(pid) from pg_stat_activity where starts_with(query, ${mark})`;
      await cancel.execute(db).catch(() => {});
      await Promise.race([reading.catch(() => {}), sleep(CANCEL_AGAIN_MS, undefined, { ref: false })]);
    }
    return (await reading).rows;
  });
}
