import { sql } from "kysely";
import { z } from "zod";
import type { Json } from "../../base/codec.ts";
import { timeZoneSchema } from "../../base/time-zone.ts";
import type { Db } from "../../store/schema.ts";
import { isRecord } from "../properties.ts";
import { type Scope, type Sql, scopeOf } from "./fields.ts";
import { compileFilter } from "./filter.ts";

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
  /** Set if an index gives few candidates: the start of a `from`, which has the query begin with those. */
  few?: Sql;
}

/** SQLite has no statistics for one property among all the others, so the count is taken here. */
export async function select(
  db: Db,
  spaceId: string,
  { filter = {}, ...query }: z.output<z.ZodObject<typeof selectionShape>>,
  defaultZone: string,
): Promise<Selection> {
  const { timezone = defaultZone } = query;
  const inFilter = isRecord(filter) && typeof filter.type === "string" ? filter.type : undefined;
  const scope = await scopeOf(db, spaceId, { ...query, type: query.type ?? inFilter, timezone });
  const compiled = await compileFilter(db, scope, filter);
  const conditions = [...scope.conditions, compiled.sql];
  for (const candidates of compiled.candidates) {
    const counting = sql<{
      count: number;
    }>`select count(*) as count from (${candidates} limit ${FEW}) as probe`;
    if (((await counting.execute(db)).rows[0]?.count ?? 0) >= FEW) continue;
    return {
      ...scope,
      few: sql`(select distinct object_id from (${candidates}) as found) as few cross join`,
      conditions: [sql`objects.id = few.object_id`, ...conditions],
    };
  }
  return { ...scope, conditions };
}
