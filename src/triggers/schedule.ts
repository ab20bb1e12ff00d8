import { Cron } from "croner";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { readTime } from "../base/local-time.ts";
import { shown } from "../base/strict.ts";
import type { Timing } from "./definition.ts";

type Schedule = Pick<Extract<Timing, { kind: "cron" }>, "cron" | "timezone">;

/** With "no-wildcard", "30 2,14 * * *" keeps both its times on the days when clocks change. */
function cronOf({ cron, timezone }: Schedule): Cron {
  return new Cron(cron, { timezone, mode: "5-part", fixedTimeRule: "no-wildcard" });
}

export function checkSchedule(schedule: Schedule, now: number): void {
  const fix = 'Give minute, hour, day, month and weekday, as in "30 9 * * MON-FRI".';
  const refuse = (cause: string): AnyrtError =>
    new AnyrtError("invalid_schedule", `${shown(schedule.cron)} is no schedule: ${cause} ${fix}`);
  // Croner takes any text with a colon for a date.
  if (schedule.cron.includes(":")) throw refuse("it has a colon.");
  let next: number | null;
  try {
    next = nextTime(schedule, now);
  } catch (error) {
    const fields = schedule.cron.trim().split(/\s+/).length;
    const isMiscounted = fields !== 5 && !schedule.cron.includes("@");
    const cause = isMiscounted ? `it needs 5 fields, and has ${fields}` : messageOf(error);
    throw refuse(cause.replace(/^Cron\w+: /, "").replace(/\.?$/, "."));
  }
  if (next === null) throw refuse("that day never comes.");
}

/** The first due time after `time`. */
export function nextTime(schedule: Schedule, time: number): number | null {
  return cronOf(schedule).nextRun(new Date(time))?.getTime() ?? null;
}

/** Of all due times from `first` up to `now`, the last. */
export function latestTime(schedule: Schedule, first: number, now: number): number {
  const [latest] = cronOf(schedule).previousRuns(1, new Date(now + 1));
  return Math.max(first, latest?.getTime() ?? first);
}

/** A time with no offset is read in `timezone`. */
export function parseTime(text: string, timezone: string): number {
  const time = readTime(text, timezone);
  if (time !== undefined) return time;
  const fix = `Give a Date, or a day and a time as in "2030-03-01T09:00", which is read in ${timezone}.`;
  throw new AnyrtError("invalid_schedule", `${shown(text)} is no time. ${fix}`);
}
