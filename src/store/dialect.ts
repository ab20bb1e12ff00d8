// The few things that are said differently to SQLite and to PostgreSQL.

import { PostgresAdapter, type RawBuilder, sql } from "kysely";
import type { Db } from "./schema.ts";

/** Four bytes each, and a few ids beside them, stay under the 2,704 bytes of a PostgreSQL index entry. */
const INDEXED_CHARS = 256;
/** A cast that fails ends the query. A replica may have stored any text as a date, and there is no year 0. */
const CASTABLE_DATE = "^(?!0000)[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])(T[0-9:.]{12}Z)?$";

export function isPostgres(db: Db): boolean {
  return db.getExecutor().adapter instanceof PostgresAdapter;
}

/** What PostgreSQL's indexes hold of text that may be long. It sorts as the text does, with more ties. */
export function startOf(text: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`left(${text}, ${sql.lit(INDEXED_CHARS)})`;
}

/** A time in milliseconds as its ISO date, in UTC. */
export function dayOf(db: Db, time: RawBuilder<unknown>): RawBuilder<unknown> {
  return isPostgres(db)
    ? sql`to_char(to_timestamp(${time} / 1000) at time zone 'UTC', 'YYYY-MM-DD')`
    : sql`date(${time} / 1000, 'unixepoch')`;
}

/** An ISO day or time in UTC, so many seconds later, as in "2030-03-01T09:00:00". Any other text stays as it is. */
export function shifted(
  db: Db,
  date: RawBuilder<unknown>,
  seconds: RawBuilder<unknown>,
): RawBuilder<unknown> {
  if (!isPostgres(db))
    return sql`coalesce(strftime('%Y-%m-%dT%H:%M:%S', ${date}, ${seconds} || ' seconds'), ${date})`;
  const later = sql`cast(${date} as timestamp) + make_interval(secs => ${seconds})`;
  return sql`case when ${date} ~ ${sql.lit(CASTABLE_DATE)}
    then to_char(${later}, 'YYYY-MM-DD"T"HH24:MI:SS') else ${date} end`;
}
