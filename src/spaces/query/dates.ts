// Stored dates as a zone groups and sorts them. The offsets all come from the host, since PostgreSQL's own zones may
// differ or be missing.

import { sql } from "kysely";
import { DAY_CHARS, DAY_MS, isDay, offsetAt, offsetChange, startOfDay } from "../../base/local-time.ts";
import { dayOf, shifted } from "../../store/dialect.ts";
import type { Db } from "../../store/schema.ts";
import { holdsDay } from "./date-bounds.ts";
import { allOf, type Field, joinedValue, type Sql } from "./fields.ts";
import type { Selection } from "./selection.ts";

const TIME_CHARS = "2000-01-01T00:00:00.000Z".length;

/** From this value on, so many seconds are to be added. */
type Step = [from: string | number, seconds: number];

/** The local day of the field's `value`, as text that begins with it. */
export async function localDayOf(db: Db, selection: Selection, field: Field, value: Sql): Promise<Sql> {
  const { timezone } = selection;
  const isOwn = field.number === undefined;
  const days = await daysIn(db, selection, field, (each) =>
    isOwn
      ? dayOf(db, each)
      : sql`case when not ${holdsDay(each)} then substr(${each}, 1, ${sql.lit(DAY_CHARS)}) end`,
  );
  const steps = days.flatMap((day) => {
    const start = Date.parse(day);
    const change = offsetChange(start, start + DAY_MS - 1, timezone);
    return (change === undefined ? [start] : [start, change]).map(
      (time): Step => [isOwn ? time : new Date(time).toISOString(), offsetAt(time, timezone) / 1000],
    );
  });
  const seconds = stepAt(value, steps);
  if (isOwn) return dayOf(db, sql`(${value} + 1000 * ${seconds})`);
  return sql`case when ${holdsDay(value)} then ${value} else ${shifted(db, value, seconds)} end`;
}

/**
 * Gives text that sorts in the order of time, with each day where it starts in the zone. `undefined`: the field's
 * values sort so as they are, and so by an index, since they and `also` are all days or all times.
 */
export async function dateOrderOf(
  db: Db,
  selection: Selection,
  field: Field,
  also?: unknown,
): Promise<((value: Sql) => Sql) | undefined> {
  if (field.kind !== "date" || field.number === undefined) return undefined;
  const others = typeof also === "string" ? [also] : [];
  for (const chars of [DAY_CHARS, TIME_CHARS]) {
    if (!others.some(({ length }) => length === chars) && !(await hasDates(db, field, chars)))
      return undefined;
  }
  const stored = await daysIn(
    db,
    selection,
    field,
    (each) => sql`case when ${holdsDay(each)} then ${each} end`,
  );
  const steps = [...stored, ...others.filter(isDay)]
    .sort()
    .map((day): Step => [day, (startOfDay(day, selection.timezone) - Date.parse(day)) / 1000]);
  return (value) => {
    const start = shifted(db, value, stepAt(value, steps));
    return sql`(case when ${holdsDay(value)} then ${start} || ' ' || ${value} else ${value} end)`;
  };
}

/** The stored value behind what `dateOrderOf` gives. */
export function storedDate<Key>(key: Key): Key | string {
  return typeof key === "string" ? key.replace(/^\S+ (?=\d{4}-\d\d-\d\d$)/, "") : key;
}

async function hasDates(db: Db, field: Field, chars: number): Promise<boolean> {
  const { rows } = await sql`select 1 from object_values
    where field = ${field.number} and length(text) = ${chars} and text like '____-__-__%' limit 1`.execute(
    db,
  );
  return rows.length > 0;
}

/** In order, the different days that `dayIn` gives for the selected objects. */
async function daysIn(
  db: Db,
  { few, conditions }: Selection,
  field: Field,
  dayIn: (value: Sql) => Sql,
): Promise<string[]> {
  const { value, join } = joinedValue("dates", field);
  const { rows } = await sql<{ day: string | null }>`select distinct ${dayIn(value)} as day
    from ${few ?? sql``} objects ${join} where ${allOf(conditions)}`.execute(db);
  return rows.flatMap(({ day }) => (day !== null && isDay(day) ? day : [])).sort();
}

/** The seconds of the last step that `value` has reached, by a binary search. */
function stepAt(value: Sql, all: Step[]): Sql {
  const search = (steps: Step[]): Sql => {
    if (steps.length <= 1) return sql.lit(steps[0]?.[1] ?? 0);
    const half = steps.length >> 1;
    const [from] = steps[half] as Step;
    const [earlier, later] = [search(steps.slice(0, half)), search(steps.slice(half))];
    return sql`case when ${value} < ${sql.lit(from)} then ${earlier} else ${later} end`;
  };
  return sql`(${search(all.filter(([, seconds], index) => seconds !== all[index - 1]?.[1]))})`;
}
