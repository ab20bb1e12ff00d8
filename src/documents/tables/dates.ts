// A date as people write it. It becomes "2026-01-31T09:30:00", in no zone, since the file names none.

import type { Readings } from "./numbers.ts";

export interface WrittenDate {
  /** With the day first, and with the month first. */
  readings: Readings<string>;
  /** Its year has two digits. */
  isShort?: boolean;
}

const MAX_CHARS = 60;
const TIME = /(?:T|,? (?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([ap])?(?:\.?m\.?)?$/i;
const YEAR_FIRST = /^(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2})[.日]?$/;
/** With dots, a short year needs a full day and month, or "1.2.10" would be a date. */
const YEAR_LAST =
  /^(\d{1,2})([-/]|\. ?)(\d{1,2})\2(\d{4})$|^(\d{1,2})(\/)(\d{1,2})\/(\d\d)$|^(\d\d)(\.)(\d\d)\.(\d\d)$/;
const WEEKDAY = /^\p{L}+\.?, (?=.*\p{L})/u;
const DAY_MONTH =
  /^(\d{1,2})(?:st|nd|rd|th|er|\.)?[ /-]?(?:de |of )?(\p{L}+)\.?,?[ /-]?(?:de )?(\d{4}|\d\d)$/u;
const MONTH_DAY = /^(\p{L}+)\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})$/u;
/** Excel's rule: 29 is 2029, and 30 is 1930. */
const LAST_SHORT_YEAR = 29;

const MONTHS = new Map<string, number>([
  ["sept", 9],
  ["mrz", 3],
]);
for (const locale of ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da"]) {
  for (const month of ["long", "short"] as const) {
    const names = new Intl.DateTimeFormat(locale, { month, timeZone: "UTC" });
    for (let index = 0; index < 12; index++)
      MONTHS.set(names.format(Date.UTC(2000, index)).toLowerCase().replace(".", ""), index + 1);
  }
}

export function readDate(text: string): WrittenDate | undefined {
  if (text.length > MAX_CHARS || text.length < 6 || !/\d/.test(text)) return undefined;
  const clock = text.includes(":") ? TIME.exec(text) : null;
  const time = clock ? timeOf(clock) : "00:00:00";
  const written = time && partsOf(text.slice(0, clock?.index));
  if (!written) return undefined;
  const { year, first, second, isOrdered } = written;
  const [dayFirst, monthFirst] = [
    dayOf(year, second, first),
    isOrdered ? undefined : dayOf(year, first, second),
  ];
  if (!dayFirst && !monthFirst) return undefined;
  const timed = (day: string | undefined): string | undefined => day && `${day}T${time}`;
  return {
    readings: [timed(dayFirst), timed(isOrdered ? dayFirst : monthFirst)],
    isShort: year.length === 2,
  };
}

/** `isOrdered`: `first` is surely the day. */
function partsOf(
  text: string,
): { year: string; first: number; second: number; isOrdered: boolean } | undefined {
  const ordered = (year = "", month: number | undefined, day = ""): ReturnType<typeof partsOf> =>
    month === undefined ? undefined : { year, first: Number(day), second: month, isOrdered: true };
  const iso = YEAR_FIRST.exec(text);
  if (iso) return ordered(iso[1], Number(iso[2]), iso[3]);
  const [, first, , second, year] = YEAR_LAST.exec(text)?.filter((part) => part !== undefined) ?? [];
  if (year) return { year, first: Number(first), second: Number(second), isOrdered: false };
  const words = text.replace(WEEKDAY, "").toLowerCase();
  const dayMonth = DAY_MONTH.exec(words);
  if (dayMonth) return ordered(dayMonth[3], MONTHS.get(dayMonth[2] as string), dayMonth[1]);
  const monthDay = MONTH_DAY.exec(words);
  return monthDay ? ordered(monthDay[3], MONTHS.get(monthDay[1] as string), monthDay[2]) : undefined;
}

function dayOf(written: string, month: number, day: number): string | undefined {
  const century = Number(written) > LAST_SHORT_YEAR ? "19" : "20";
  const year = written.length === 2 ? century + written : written;
  const days = new Date(Date.UTC(Number(year), month, 0)).getUTCDate();
  return month >= 1 && month <= 12 && day >= 1 && day <= days
    ? `${year}-${two(month)}-${two(day)}`
    : undefined;
}

function timeOf([, hour, minutes, seconds = "00", fraction = "", half]: RegExpExecArray): string | undefined {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hour);
  if (Number(hour) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  return `${two(hours)}:${minutes}:${seconds}${/[1-9]/.test(fraction) ? `.${fraction.slice(1)}` : ""}`;
}

function two(number: number): string {
  return String(number).padStart(2, "0");
}
