// A property holds a day as "2030-03-01" and a time as ISO text in UTC, and an object's own fields hold milliseconds.

import { sql } from "kysely";
import { DAY_CHARS, endOfDay, isDay, localDay, startOfDay } from "../../base/local-time.ts";
import type { Sql } from "./fields.ts";

/** Outside these years, ISO text begins with a sign, and no longer sorts by time. */
const [FIRST_TIME, LAST_TIME] = [Date.parse("0000-01-01"), Date.parse("9999-12-31T23:59:59.999Z")];

export type Comparison = ">" | ">=" | "<" | "<=";

/**
 * What a comparison with `date` means for stored times, and for stored days. A day that is asked for stands for all
 * of its times. A stored day that is compared with a time stands for its start.
 */
export function boundsOf(
  comparison: Comparison,
  date: string,
  timezone: string,
): { time: number; day: [Comparison, string] } {
  const isToEnd = comparison === ">" || comparison === "<=";
  if (isDay(date)) {
    const time = isToEnd ? endOfDay(date, timezone) - 1 : startOfDay(date, timezone);
    return { time: clamped(time), day: [comparison, date] };
  }
  const time = Date.parse(date);
  const day = localDay(Math.min(time, endOfDay("9999-12-31", timezone) - 1), timezone);
  const isStart = time === startOfDay(day, timezone);
  return { time, day: [isStart ? comparison : comparison.startsWith(">") ? ">" : "<=", day] };
}

export function holdsDay(value: Sql): Sql {
  return sql`length(${value}) = ${sql.lit(DAY_CHARS)}`;
}

function clamped(time: number): number {
  return Math.min(Math.max(time, FIRST_TIME), LAST_TIME);
}
