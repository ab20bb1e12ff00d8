// A scan is a read that may examine far more rows than it gives. It is charged by what it examines, leaves the host's
// thread free, and ends at its job's signal. It sees only what is committed, so no transaction may wait for one.

import { type CompiledQuery, type RawBuilder, sql } from "kysely";
import { PRICES, SCAN_PRICES } from "../work/prices.ts";
import { isPostgres } from "./dialect.ts";
import { priceOf } from "./metered.ts";
import type { Pattern } from "./patterns.ts";
import type { Db } from "./schema.ts";
import type { Scan, Store } from "./store.ts";

type Sql = RawBuilder<unknown>;

export async function scan<Row>(
  { db, scanner, work }: Store,
  statement: { compile(db: Db): CompiledQuery<Row> },
  patterns: Pattern[] = [],
): Promise<Row[]> {
  const { sql: text, parameters } = statement.compile(db);
  const rows = await scanner({ sql: text, parameters, patterns }, work);
  work.charge(priceOf({ rows: rows as Record<string, unknown>[] }));
  return rows as Row[];
}

/** Of preparing the statement. */
export function priceOfScan({ sql: text, parameters }: Scan): number {
  let characters = 0;
  for (const value of parameters) if (typeof value === "string") characters += value.length;
  return (
    text.length * SCAN_PRICES.sqlCharacter +
    parameters.length * SCAN_PRICES.sqlValue +
    characters * PRICES.character
  );
}

/**
 * A condition that always holds, by which SQLite pays for each row of the table `alias`, and for the bytes of its
 * `text`. Put it before the conditions that may refuse the row. PostgreSQL counts rows by itself.
 */
export function examined(db: Db, alias: string, fuel: number, text?: { value: Sql; price: number }): Sql {
  if (isPostgres(db)) return sql`true`;
  const forText = text ? sql` + coalesce(octet_length(${text.value}), 0) * ${sql.lit(text.price)}` : sql``;
  // The second argument has SQLite call it in the loop over that table.
  return sql`examined(${fuel}${forText}, ${sql.id(alias, "rowid")})`;
}

/** For `having`. SQLite sorts rows before it groups them, and this lets it be stopped after the sort too. */
export function paidPerGroupedRow(db: Db): Sql {
  return isPostgres(db) ? sql`true` : sql`count(examined(${sql.lit(SCAN_PRICES.sortedValue)}, null)) > 0`;
}

/** In SQLite: whether the text has the scan's pattern with this index. */
export function matches(text: Sql, index: number): Sql {
  // The driver would give the function a text only up to its first NUL, so such a text goes as bytes.
  const whole = sql`case when typeof(${text}) <> 'text' then null
    when instr(${text}, char(0)) then cast(${text} as blob) else ${text} end`;
  return sql`matches(${whole}, ${sql.lit(index)})`;
}
