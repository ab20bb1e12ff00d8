import { AnyrtError } from "../base/errors.ts";
import { endOfDay, isDay, readTime, startOfDay } from "../base/local-time.ts";
import { shown } from "../base/strict.ts";

/** The year 9999 ends here. */
const MAX_TIME = 253_402_300_799_999;

type GivenTime = string | number | Date;

/** Text with no offset is read in `timezone`, and a day begins or ends at its midnight. */
export function timeOf(given: GivenTime, timezone: string, edge: "start" | "end" = "start"): number {
  const time = typeof given === "string" ? readText(given.trim(), timezone, edge) : readNumber(given);
  if (time !== undefined && time >= 0 && time <= MAX_TIME) return time;
  const fix = `Give a Date, milliseconds, or text such as "2030-03-01" or "2030-03-01T09:00", which is read in ${timezone}.`;
  throw new AnyrtError("invalid_argument", `${shown(given)} is no time from 1970 on. ${fix}`);
}

function readText(text: string, timezone: string, edge: "start" | "end"): number | undefined {
  if (!isDay(text)) return readTime(text, timezone);
  return edge === "start" ? startOfDay(text, timezone) : endOfDay(text, timezone);
}

/** Exports often count in seconds. As milliseconds, all of 2001 to 2286 would fall in the spring of 1970. */
function readNumber(given: number | Date): number {
  const isSeconds = typeof given === "number" && given >= 1e9 && given < 1e10;
  return Math.floor(isSeconds ? given * 1000 : Number(given));
}
