import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Db, Tables } from "./schema.ts";

const ROWS_PER_PAGE = 500;

interface KeyPage {
  after: string;
  /** Absent in the last page. */
  upTo: string | undefined;
  /** Whether a row is in this page. */
  has: RawBuilder<SqlBool>;
}

/** Cuts a table into ranges of an indexed column, so that a search of all its rows is many short queries. */
export async function* keyPages(
  db: Db,
  table: keyof Tables,
  column: string,
  start: string,
): AsyncGenerator<KeyPage> {
  const key = sql.id(table, column);
  for (let after: string | undefined = start; after !== undefined; ) {
    const isLater: RawBuilder<SqlBool> = sql`${key} > ${after}`;
    const { rows } = await sql<{ last: string }>`select ${key} as last from ${sql.id(table)}
      where ${isLater} order by ${key} limit 1 offset ${sql.lit(ROWS_PER_PAGE - 1)}`.execute(db);
    const upTo = rows[0]?.last;
    yield { after, upTo, has: upTo === undefined ? isLater : sql`${isLater} and ${key} <= ${upTo}` };
    after = upTo;
  }
}
