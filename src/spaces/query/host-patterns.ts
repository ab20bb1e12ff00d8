// PostgreSQL's regular expressions are another language, and can backtrack. So on that store the host reads the
// values and matches them itself, as it does for SQLite, and the query gets the ids of the objects that match.

import { sql } from "kysely";
import { MiB } from "../../base/limits.ts";
import { scan } from "../../store/scanner.ts";
import type { Store } from "../../store/store.ts";
import { allOf, type Field, joinedValue, type Scope } from "./fields.ts";
import type { FieldPattern } from "./filter-patterns.ts";
import { matchValues, type Value } from "./match-values.ts";

/** A read ends with the object that passes either. */
const PER_READ = { values: 2000, bytes: 2 * MiB };

/** Fills the `found` of each pattern. */
export async function matchOnHost(store: Store, scope: Scope, all: FieldPattern[]): Promise<void> {
  for (const xKey of new Set(all.map(({ field }) => field.xKey))) {
    const ofField = all.filter(({ field }) => field.xKey === xKey);
    const patterns = ofField.map(({ pattern }) => pattern);
    for await (const values of valuesOf(store, scope, (ofField[0] as FieldPattern).field)) {
      const lists = await store.work.run(matchValues, { patterns, values });
      for (const [index, list] of lists.entries()) if (list !== "") ofField[index]?.found.push(list);
    }
  }
}

async function* valuesOf(store: Store, scope: Scope, field: Field): AsyncGenerator<Value[]> {
  const { value, join } = joinedValue(scope, "v", field);
  for (let after: string | undefined = ""; after !== undefined; ) {
    const next = sql`select objects.id, ${value} as text, coalesce(octet_length(${value}), 0) as bytes from (
        select id, type, name from objects where ${allOf(scope.conditions)} and id > ${after}
        order by id limit ${PER_READ.values}) as objects ${join}
      order by objects.id fetch first ${sql.lit(PER_READ.values)} rows with ties`;
    const rows: (Value & { bytes: number })[] = await scan(
      store,
      sql<Value & { bytes: number }>`select id, text, bytes from (
          select *, sum(bytes) over (order by id) - sum(bytes) over (partition by id) as earlier from (${next}) as next
        ) as sized where earlier < ${PER_READ.bytes} order by id`,
    );
    yield rows;
    const bytes = rows.reduce((sum, row) => sum + row.bytes, 0);
    after = rows.length < PER_READ.values && bytes < PER_READ.bytes ? undefined : rows.at(-1)?.id;
  }
}
