// Stored dates as a zone groups and sorts them. The offsets all come from the host, since PostgreSQL's own zones may
// differ or be missing.

import { sql } from "kysely";
import { DAY_CHARS, DAY_MS, isDay, offsetAt, offsetChange, startOfDay } from "../../base/local-time.ts";
import { dayOf, shifted } from "../../store/dialect.ts";
import type { Db } from "../../store/schema.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";
import { holdsDay } from "./date-bounds.ts";
import { type Field, joinedValue, type Sql } from "./fields.ts";
import { fromSelected, type Selection, scanSelected } from "./selection.ts";

const TIME_CHARS = "2000-01-01T00:00:00.000Z".length;
const DAYS_PER_PAUSE = 32;

/** From this value on, so many seconds are to be added. */
type Step = [from: string | number, seconds: number];

/** The local day of the field's `value`, as text that begins with it. */
export async function localDayOf(selection: Selection, field: Field, value: Sql): Promise<Sql> {
  const { db, timezone } = selection;
  const isOwn = field.number === undefined;
  const days = await daysIn(selection, field, (each) =>
    isOwn
      ? dayOf(db, each)
      : sql`case when not ${holdsDay(each)} then substr(${each}, 1, ${sql.lit(DAY_CHARS)}) end`,
  );
  const steps = await stepsOf(selection.store.work, days, (day) => {
    const start = Date.parse(day);
    const change = offsetChange(start, start + DAY_MS - 1, timezone);
    return (change === undefined ? [start] : [start, change]).map(
      (time): Step => [isOwn ? time : new Date(time).toISOString(), offsetAt(time, timezone) / 1000],
    );
  });
  const seconds = stepAt(db, value, steps);
  if (isOwn) return dayOf(db, sql`(${value} + 1000 * ${seconds})`);
  return sql`case when ${holdsDay(value)} then ${value} else ${shifted(db, value, seconds)} end`;
}

/**
 * Gives text that sorts in the order of time, with each day where it starts in the zone. `undefined`: the field's
 * values sort so as they are, and so by an index, since they and `also` are all days or all times.
 */
export async function dateOrderOf(
  selection: Selection,
  field: Field,
  also?: unknown,
): Promise<((value: Sql) => Sql) | undefined> {
  if (field.kind !== "date" || field.number === undefined) return undefined;
  const { db, timezone } = selection;
  const others = typeof also === "string" ? [also] : [];
  for (const chars of [DAY_CHARS, TIME_CHARS]) {
    if (!others.some(({ length }) => length === chars) && !(await hasDates(db, field, chars)))
      return undefined;
  }
  const stored = await daysIn(selection, field, (each) => sql`case when ${holdsDay(each)} then ${each} end`);
  const days = [...stored, ...others.filter(isDay)].sort();
  const steps = await stepsOf(selection.store.work, days, (day) => [
    [day, (startOfDay(day, timezone) - Date.parse(day)) / 1000],
  ]);
  return (value) => {
    const start = shifted(db, value, stepAt(db, value, steps));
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
async function daysIn(selection: Selection, field: Field, dayIn: (value: Sql) => Sql): Promise<string[]> {
  const joined = joinedValue(selection, "dates", field);
  const rows = await scanSelected(
    selection,
    sql<{
      day: string | null;
    }>`select distinct ${dayIn(joined.value)} as day ${fromSelected(selection, [joined])}`,
  );
  return rows.flatMap(({ day }) => (day !== null && isDay(day) ? day : [])).sort();
}

/** Only the steps at which the seconds change. */
async function stepsOf(work: Work, days: string[], stepsIn: (day: string) => Step[]): Promise<Step[]> {
  work.charge(days.length * SCAN_PRICES.zonedDay);
  const steps: Step[] = [];
  for (const [index, day] of days.entries()) {
    if (index % DAYS_PER_PAUSE === DAYS_PER_PAUSE - 1) await work.pause();
    for (const step of stepsIn(day)) if (step[1] !== steps.at(-1)?.[1]) steps.push(step);
  }
  return steps;
}

/** The seconds of the last step that `value` has reached, by a binary search. */
function stepAt(db: Db, value: Sql, all: Step[]): Sql {
  // There may be thousands of steps, and text is many times quicker to put together than a builder's nodes.
  const { sql: name, parameters } = value.compile(db);
  const search = (steps: Step[]): string => {
    if (steps.length <= 1) return String(steps[0]?.[1] ?? 0);
    const half = steps.length >> 1;
    const [from] = steps[half] as Step;
    const [earlier, later] = [search(steps.slice(0, half)), search(steps.slice(half))];
    return `case when ${name} < ${typeof from === "string" ? `'${from}'` : from} then ${earlier} else ${later} end`;
  };
  if (parameters.length === 0) return sql.raw(`(${search(all)})`);
  // It is a cursor's date.
  const reached = all.findLast(([from]) => from <= String(parameters[0])) ?? all[0];
  return sql.lit(reached?.[1] ?? 0);
}
