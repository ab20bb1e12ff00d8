import { type RawBuilder, sql } from "kysely";
import { z } from "zod";
import type { Json } from "../../base/codec.ts";
import { timeZoneSchema } from "../../base/time-zone.ts";
import { isPostgres } from "../../store/dialect.ts";
import type { Pattern } from "../../store/patterns.ts";
import { examined, scan } from "../../store/scanner.ts";
import type { Store } from "../../store/store.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { isRecord } from "../properties.ts";
import { allOf, type Joined, type Scope, type Sql, scopeOf } from "./fields.ts";
import { compileFilter } from "./filter.ts";
import { matchOnHost } from "./host-patterns.ts";

/** With fewer matches than this, it is quicker to fetch and sort them than to scan in order. */
const FEW = 500;

export const selectionShape = {
  type: z.string().optional(),
  filter: z.custom<Json>().optional(),
  /** Selects the deleted objects instead. */
  deleted: z.boolean().optional(),
  /** Whose days are meant. Absent: the run's, or else the configured one. */
  timezone: timeZoneSchema.optional(),
};

export interface Selection extends Scope {
  store: Store;
  /** What finding and testing one object costs. */
  fuel: number;
  patterns: Pattern[];
  /** Set if an index gives few candidates: the start of a `from`, which has the query begin with those. */
  few?: Sql;
}

/** SQLite has no statistics for one property among all the others, so the count is taken here. */
export async function select(
  store: Store,
  spaceId: string,
  { filter = {}, ...query }: z.output<z.ZodObject<typeof selectionShape>>,
  defaultZone: string,
): Promise<Selection> {
  const { timezone = defaultZone } = query;
  const inFilter = isRecord(filter) && typeof filter.type === "string" ? filter.type : undefined;
  const scope = await scopeOf(store.db, spaceId, { ...query, type: query.type ?? inFilter, timezone });
  const { selection, candidates: all } = await narrow(store, scope, filter);
  for (const candidates of all) {
    const counting = sql<{
      count: number;
    }>`select count(*) as count from (${candidates} limit ${FEW}) as probe`;
    if (((await scan(store, counting))[0]?.count ?? 0) >= FEW) continue;
    return {
      ...selection,
      few: sql`(select distinct object_id from (${candidates}) as found) as few cross join`,
      conditions: [sql`objects.id = few.object_id`, ...selection.conditions],
    };
  }
  return selection;
}

/**
 * The objects of the scope that meet the filter, and the filter's `candidates`. The caller will ask only about objects
 * that meet `askedAbout`, so PostgreSQL's patterns are matched with no others.
 */
export async function narrow(
  store: Store,
  scope: Scope,
  filter: Json,
  askedAbout: Sql[] = [],
): Promise<{ selection: Selection; candidates: Sql[] }> {
  const { sql: condition, fuel, candidates, patterns } = compileFilter(scope, filter);
  const isMatchedAhead = isPostgres(store.db);
  if (isMatchedAhead)
    await matchOnHost(store, { ...scope, conditions: [...scope.conditions, ...askedAbout] }, patterns);
  const selection = {
    ...scope,
    store,
    conditions: [...scope.conditions, condition],
    fuel: SCAN_PRICES.examinedRow + fuel,
    patterns: isMatchedAhead ? [] : patterns.map(({ pattern }) => pattern),
  };
  return { selection, candidates };
}

/** The `where` of a statement about the selection. It pays before any condition can refuse a row. */
export function whereOf(selection: Selection, joined: Joined[], more: Sql[] = []): Sql {
  const fuel = joined.reduce((sum, each) => sum + each.fuel, selection.fuel);
  const paid = [examined(selection.db, "objects", fuel), ...joined.flatMap((each) => each.paid ?? [])];
  return allOf([...paid, ...selection.conditions, ...more]);
}

/** The `from` and the `where` that give a row for each selected object, or for each item of its joined lists. */
export function fromSelected(selection: Selection, joined: Joined[]): Sql {
  const joins = sql.join(
    joined.map(({ join }) => join),
    sql` `,
  );
  return sql`from ${selection.few ?? sql``} objects ${joins} where ${whereOf(selection, joined)}`;
}

export function scanSelected<Row>(
  { store, patterns }: Selection,
  statement: RawBuilder<Row>,
): Promise<Row[]> {
  return scan(store, statement, patterns);
}

/**
 * The first rows of `statement`, up to the one with which their `bytes` pass `maxBytes`, so that no more than that
 * reaches the host. `order` is the statement's, by the names of its columns.
 */
export function upToBytes<Row>(
  statement: RawBuilder<Row>,
  order: Sql,
  bytes: Sql,
  maxBytes: number,
): RawBuilder<Row> {
  return sql<Row>`select * from (
      select *, sum(${bytes}) over (order by ${order} rows unbounded preceding) - (${bytes}) as bytes_before
      from (${statement}) as all_rows
    ) as sized where bytes_before <= ${maxBytes} order by ${order}`;
}
