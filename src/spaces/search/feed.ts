// Reads a table as a collection's feed, a handy amount at a time.

import { type SelectQueryBuilder, sql } from "kysely";
import { MiB } from "../../base/limits.ts";
import type { Tables } from "../../store/schema.ts";

const BATCH = { rows: 1000, bytes: MiB / 2 };

/** The first of `rows` whose `seq` is past `after`, and none only at the end. `sized` are the columns that can be long. */
export async function nextRows<Table extends "objects" | "turns", Row>(
  rows: SelectQueryBuilder<Tables, Table, Row>,
  sized: readonly (keyof Tables[Table] & string)[],
  after: number,
): Promise<Row[]> {
  const changed = rows.where(sql`seq`, ">", after).orderBy(sql`seq`);
  const lengths = sized.map((column) => sql`octet_length(${sql.id(column)})`);
  for (;;) {
    const sizes = await changed
      .clearSelect()
      .select([sql`seq`.as("seq"), sql.join(lengths, sql` + `).as("bytes")])
      .limit(BATCH.rows)
      .$castTo<{ seq: number; bytes: number }>()
      .execute();
    if (sizes.length === 0) return [];
    let [bytes, last] = [0, after];
    for (const size of sizes) {
      if (bytes >= BATCH.bytes) break;
      bytes += size.bytes;
      last = size.seq;
    }
    const found = await changed.where(sql`seq`, "<=", last).execute();
    // All of them may have changed again between the two reads.
    if (found.length > 0) return found as Row[];
  }
}
