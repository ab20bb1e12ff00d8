// Between a zone's clocks and instants, which are in milliseconds.

import { LRUCache } from "lru-cache";

export const DAY_MS = 86_400_000;
export const DAY_CHARS = "2000-01-01".length;

/** A `Temporal.ZonedDateTime` has its zone's name in brackets, after the offset. */
const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:(Z|[+-]\d\d:?\d\d)(?:\[[\w/:+-]+\])?)?$/i;

/** Making a format costs as much as using it a hundred times. */
const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod: (timeZone) => new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }),
});

/** How many milliseconds the zone's clocks are ahead of UTC. */
export function offsetAt(time: number, timezone: string): number {
  const text = formats.memo(timezone).format(time);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  return (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === "-" ? -1000 : 1000);
}

/** The first instant after `from` with another offset, if `to` has another. The clocks change once at most. */
export function offsetChange(from: number, to: number, timezone: string): number | undefined {
  const first = offsetAt(from, timezone);
  if (offsetAt(to, timezone) === first) return undefined;
  let [before, after] = [from, to];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (offsetAt(middle, timezone) === first) before = middle;
    else after = middle;
  }
  return after;
}

/**
 * When the clocks show `clock`, which is given as if in UTC. As for a `Date`, a time that comes twice is the first,
 * and one that is skipped moves on by the length of the gap.
 */
function instantOf(clock: number, timezone: string): number {
  const [before, after] = [offsetAt(clock - DAY_MS, timezone), offsetAt(clock + DAY_MS, timezone)];
  const fits = (offset: number): boolean => offsetAt(clock - offset, timezone) === offset;
  return clock - (before === after || fits(before) || !fits(after) ? before : after);
}

export function startOfDay(day: string, timezone: string): number {
  return instantOf(Date.parse(day), timezone);
}

/** The start of the next day. */
export function endOfDay(day: string, timezone: string): number {
  return instantOf(Date.parse(day) + DAY_MS, timezone);
}

/** As in "2030-03-01T09:00:00-08:00". */
export function localIso(time: number, timezone: string): string {
  // ISO text has no room for the seconds that old offsets had.
  const offset = Math.round(offsetAt(time, timezone) / 60_000) * 60_000;
  const [, hoursAndMinutes] = /T(.{5})/.exec(new Date(Math.abs(offset)).toISOString()) ?? [];
  const clock = new Date(time + offset).toISOString().replace(/\.\d+Z$/, "");
  return `${clock}${offset < 0 ? "-" : "+"}${hoursAndMinutes}`;
}

export function localDay(time: number, timezone: string): string {
  return new Date(time + offsetAt(time, timezone)).toISOString().replace(/T.*/, "");
}

/** Whether it is a day of the calendar, such as "2030-03-01". `Date` takes 30 February for a day in March. */
export function isDay(text: string): boolean {
  return text.length === DAY_CHARS && new Date(text).toJSON()?.slice(0, DAY_CHARS) === text;
}

/** Reads an ISO day and time. One with no offset is read in `timezone`, and with no `timezone` it is no time. */
export function readTime(text: string, timezone?: string): number | undefined {
  const [, day = "", minute, seconds = ":00", offset] = ISO_TIME.exec(text.trim()) ?? [];
  const time = Date.parse(`${day}T${minute}${seconds}${offset?.toUpperCase() ?? "Z"}`);
  if (!isDay(day) || Number.isNaN(time) || minute === "24:00") return undefined;
  if (offset) return time;
  return timezone === undefined ? undefined : instantOf(time, timezone);
}
