// A formatted time is the fields of its day, the fields of its hour, and digits for minutes and seconds.
// So in a long loop the host formats one time for each day and for each hour, and the rest are put together here.
import { OFFSETS_PERIOD_MS, type ZoneOffsets } from "../../../../src/effects/guest/intl-protocol.ts";
import {
  localeList,
  numeric,
  type Options,
  plainOptions,
  Remote,
  remembered,
  shared,
  timeZone,
} from "./remote.ts";

type Part = { type: string; value: string };

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const DAY_MS = 86_400_000;
/** The years 1900 to 2200. */
const [EARLIEST, LATEST] = [-2_208_988_800_000, 7_258_118_400_000];
/** A few times cost less to ask for than their fields do. */
const DIRECT_CALLS = 10;
const MAX_DAYS = 40_000;
const MAX_PERIODS = 400;

const OF_THE_DAY = new Set(["era", "year", "month", "day", "weekday"]);
const OF_THE_HOUR = new Set(["hour", "dayPeriod", "minute", "second"]);

/** How a formatter's output is made up. */
interface Layout {
  hasDay: boolean;
  hasHour: boolean;
  /** Some versions of V8 give a plain space in `format` where `formatToParts` has a narrow one. */
  widensSpaces: boolean;
}

export function timeOf(date: unknown): number {
  return date === undefined ? Date.now() : +(date as number);
}

function twoDigits(count: number): string {
  return count < 10 ? `0${count}` : `${count}`;
}

function joined(parts: Part[]): string {
  let text = "";
  for (let index = 0; index < parts.length; index++) text += (parts[index] as Part).value;
  return text;
}

export class Dates {
  readonly remote: Remote;
  readonly #isUtc: boolean;
  readonly #offsets = new Map<number, ZoneOffsets>();
  readonly #days = new Map<number, Record<string, string>>();
  readonly #hours = new Map<number, Part[]>();
  #calls = 0;
  #layout: Layout | undefined;

  constructor(locales: unknown, options: unknown) {
    this.remote = new Remote("DateTimeFormat", locales, options);
    this.#isUtc = this.remote.resolved.timeZone === "UTC";
  }

  format(time: number): string {
    const parts = this.#assemble(time);
    if (!parts) return this.remote.ask("format", numeric(time));
    return this.#layout?.widensSpaces ? joined(parts).replaceAll("\u202f", " ") : joined(parts);
  }

  formatToParts(time: number): Part[] {
    return (
      this.#assemble(time) ??
      this.remote.ask<Part[]>("formatToParts", numeric(time)).map((part) => ({ ...part }))
    );
  }

  #assemble(time: number): Part[] | undefined {
    if (++this.#calls === DIRECT_CALLS) this.#layout = this.#probe();
    const layout = this.#layout;
    if (!layout || !Number.isInteger(time) || time < EARLIEST || time > LATEST) return undefined;
    const local = time + this.#offsetAt(time);
    const day = Math.floor(local / DAY_MS);
    const sinceMidnight = local - day * DAY_MS;
    const hour = Math.floor(sinceMidnight / HOUR_MS);
    const minute = Math.floor(sinceMidnight / MINUTE_MS) % 60;
    const second = Math.floor(sinceMidnight / 1000) % 60;
    // Twelve o'clock sharp may be "noon", where a moment later is not.
    const slot = !layout.hasHour ? 0 : hour * 3 + (minute > 0 ? 2 : Math.sign(second));
    const frame = this.#hours.get(slot) ?? this.#learnHour(slot, time);
    const fields = layout.hasDay ? (this.#days.get(day) ?? this.#learnDay(day, time)) : undefined;
    const parts: Part[] = [];
    for (let index = 0; index < frame.length; index++) {
      const { type, value } = frame[index] as Part;
      if (type === "minute" || type === "second") {
        parts.push({ type, value: twoDigits(type === "minute" ? minute : second) });
      } else parts.push({ type, value: fields?.[type] ?? value });
    }
    return parts;
  }

  #partsAt(time: number): Part[] {
    return this.remote.askOnce("formatToParts", numeric(time));
  }

  #learnHour(slot: number, time: number): Part[] {
    const parts = this.#partsAt(time);
    this.#hours.set(slot, parts);
    return parts;
  }

  #learnDay(day: number, time: number): Record<string, string> {
    const parts = this.#partsAt(time).filter(({ type }) => OF_THE_DAY.has(type));
    const fields = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
    return remembered(this.#days, day, MAX_DAYS, () => fields);
  }

  #offsetAt(time: number): number {
    if (this.#isUtc) return 0;
    const start = Math.floor(time / OFFSETS_PERIOD_MS) * OFFSETS_PERIOD_MS;
    const offsets =
      this.#offsets.get(start) ??
      remembered(this.#offsets, start, MAX_PERIODS, () => this.remote.askOnce("offsets", numeric(start)));
    return offsets.findLast(([since]) => since <= time)?.[1] ?? 0;
  }

  /** `undefined` if the output has more to it than this file knows of, such as a zone's name or other digits. */
  #probe(): Layout | undefined {
    if (this.remote.resolved.calendar !== "gregory") return undefined;
    const local = Date.UTC(2021, 0, 15, 16, 5, 6);
    const time = local - this.#offsetAt(local);
    const parts = this.#partsAt(time);
    const fields = parts.filter(({ type }) => type !== "literal");
    const digits: Record<string, string> = { minute: "05", second: "06" };
    const isKnown = ({ type, value }: Part): boolean =>
      (OF_THE_DAY.has(type) || OF_THE_HOUR.has(type)) && value === (digits[type] ?? value);
    if (!fields.every(isKnown) || new Set(fields.map(({ type }) => type)).size < fields.length)
      return undefined;
    const text = this.remote.askOnce("format", numeric(time));
    const widensSpaces = text !== joined(parts);
    if (widensSpaces && text !== joined(parts).replaceAll("\u202f", " ")) return undefined;
    return {
      hasDay: fields.some(({ type }) => OF_THE_DAY.has(type)),
      hasHour: fields.some(({ type }) => OF_THE_HOUR.has(type)),
      widensSpaces,
    };
  }
}

export const datesFor: (locales: unknown, options: unknown) => Dates = shared(
  (locales, options) => new Dates(locales, options),
  true,
);

/** Behind an `Intl.DateTimeFormat`. A kernel may keep it for a run of another zone, and it then follows, as `Date` does. */
export class KeptDates {
  readonly #locales: string[];
  readonly #options: Options | undefined;
  /** Absent if the options name one. */
  #zone: string | undefined;
  #dates: Dates;

  constructor(locales: unknown, options: unknown) {
    this.#locales = localeList(locales);
    this.#options = plainOptions(options);
    this.#zone = this.#options?.timeZone === undefined ? timeZone() : undefined;
    this.#dates = datesFor(this.#locales, this.#options);
  }

  get remote(): Remote {
    return this.dates.remote;
  }

  format(date: unknown): string {
    const isTemporal = (date as Temporal.Instant | undefined)?.[Symbol.toStringTag]?.startsWith("Temporal.");
    if (!isTemporal) return this.dates.format(timeOf(date));
    return (date as Date).toLocaleString(this.#locales, this.#options);
  }

  get dates(): Dates {
    if (this.#zone !== undefined && this.#zone !== timeZone()) {
      this.#dates = datesFor(this.#locales, this.#options);
      this.#zone = timeZone();
    }
    return this.#dates;
  }
}
