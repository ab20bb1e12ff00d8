// A spreadsheet and a chart know no zones, so they are given what the run's clocks show.

import { DAY_CHARS, isDay, localIso, readTime } from "../../base/local-time.ts";

const ISO = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;
const UTC_MIDNIGHT = /T00:00:00(\.0+)?Z$/;
const CLOCK_CHARS = "2000-01-01T00:00:00".length;

/**
 * For each of a column's values that is ISO text, as in "2026-01-31T09:30:00". `new Date("2026-01-31")` is midnight in
 * UTC, and means that day in every zone. So a column that has only such instants has days.
 */
export function clockTimes(values: unknown[], timezone: string): (string | undefined)[] {
  const texts = values.map((value) => (typeof value === "string" && ISO.test(value) ? value : undefined));
  const hasZone = (text: string): boolean => /T.*[Z+-]/.test(text);
  const hasDays = texts.every((text) => !text || !hasZone(text) || UTC_MIDNIGHT.test(text));
  return texts.map((text) => {
    const day = text?.slice(0, DAY_CHARS);
    if (!text || !day || !isDay(day)) return undefined;
    if (text === day || (hasZone(text) && hasDays)) return `${day}T00:00:00`;
    const zone = hasZone(text) ? timezone : "UTC";
    const time = readTime(text, "UTC");
    return time === undefined ? undefined : localIso(time, zone).slice(0, CLOCK_CHARS);
  });
}
