// Puts `Date` in the run's zone. QuickJS's own conversion has whole minutes only, and is an hour off for some
// hours around a change of the clocks, so it is left only with reading the constructor's arguments.
import { CYCLE_MS, offsetAt, offsetOfWall, spanAt, zoneName } from "./zone.ts";

type Method = (this: Date, ...values: unknown[]) => unknown;

const MINUTE_MS = 60_000;
/** Past this, the time on the wall may be one that no `Date` can hold. */
const NEAR_THE_END = 8.6e15;
const UNITS = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];

const EngineDate = Date;
const { apply, construct, defineProperty } = Reflect;
const { isNaN: isInvalid } = Number;
const { parse, prototype } = EngineDate;
const engine = prototype as unknown as Record<string, Method>;
const { getTime, setTime, getUTCFullYear, toUTCString } = prototype;
const scratch = new EngineDate(0);

/** What the engine was told for the time that it has just read as local. */
let toldMs: number | undefined;

/** Answers the engine, in seconds. It is rounded down, so that midnight never becomes the day before. */
export function offsetForEngine(wallSeconds: string): string {
  toldMs = Math.floor(offsetOfWall(Number(wallSeconds) * 1000) / MINUTE_MS) * MINUTE_MS;
  return String(toldMs / 1000);
}

function instantOf(wall: number): number {
  return isInvalid(wall) ? wall : wall - offsetOfWall(wall);
}

/** The time that the engine has just read, with the seconds of its offset. */
function corrected(time: number): number {
  const told = toldMs;
  toldMs = undefined;
  return told === undefined ? time : instantOf(time + told);
}

function cyclesPastTheEnd(time: number): number {
  return time > NEAR_THE_END ? 1 : time < -NEAR_THE_END ? -1 : 0;
}

/** A date whose UTC fields are the local ones of `time`, but for the year near the ends of time. */
function onTheWall(time: number): Date {
  setTime.call(scratch, isInvalid(time) ? time : time - cyclesPastTheEnd(time) * CYCLE_MS + offsetAt(time));
  return scratch;
}

function yearOf(time: number): number {
  return getUTCFullYear.call(onTheWall(time)) + cyclesPastTheEnd(time) * 400;
}

function padded(count: number, digits: number): string {
  return String(count).padStart(digits, "0");
}

function dateText(time: number): string {
  const [weekday = "", day, month] = toUTCString.call(onTheWall(time)).split(" ");
  const year = yearOf(time);
  return `${weekday.slice(0, 3)} ${month} ${day} ${year < 0 ? "-" : ""}${padded(Math.abs(year), 4)}`;
}

function timeText(time: number): string {
  const [, offset, name] = spanAt(time);
  const minutes = Math.trunc(Math.abs(offset) / MINUTE_MS);
  const fromUtc = `${offset < 0 ? "-" : "+"}${padded(Math.trunc(minutes / 60) * 100 + (minutes % 60), 4)}`;
  const text = `${toUTCString.call(onTheWall(time)).split(" ")[4]} GMT${fromUtc}`;
  return zoneName() === "" ? text : `${text} (${name})`;
}

function wholeText(time: number): string {
  return `${dateText(time)} ${timeText(time)}`;
}

function textMethod(textOf: (time: number) => string): Method {
  return function () {
    const time = getTime.call(this);
    return isInvalid(time) ? "Invalid Date" : textOf(time);
  };
}

function getter(inUtc: Method): Method {
  return function () {
    return inUtc.call(onTheWall(getTime.call(this)));
  };
}

function setter(inUtc: Method): Method {
  return function (...values) {
    const time = getTime.call(this);
    const wall = new EngineDate(isInvalid(time) ? time : time + offsetAt(time));
    return setTime.call(this, instantOf(apply(inUtc, wall, values) as number));
  };
}

function localMethods(): Record<string, Method> {
  const setFullYear = setter(engine.setUTCFullYear as Method);
  return {
    ...Object.fromEntries(
      [...UNITS, "Day"].map((unit) => [`get${unit}`, getter(engine[`getUTC${unit}`] as Method)]),
    ),
    ...Object.fromEntries(UNITS.map((unit) => [`set${unit}`, setter(engine[`setUTC${unit}`] as Method)])),
    getFullYear() {
      return yearOf(getTime.call(this));
    },
    getYear() {
      return yearOf(getTime.call(this)) - 1900;
    },
    setYear(given) {
      const year = Math.trunc(Number(given));
      return setFullYear.call(this, year >= 0 && year < 100 ? 1900 + year : year);
    },
    getTimezoneOffset() {
      const time = getTime.call(this);
      return isInvalid(time) ? time : Math.trunc(-offsetAt(time) / MINUTE_MS) + 0;
    },
    toString: textMethod(wholeText),
    toDateString: textMethod(dateText),
    toTimeString: textMethod(timeText),
  };
}

function replace(owner: object, key: string, value: Method): void {
  const { length } = (owner as Record<string, Method>)[key] as Method;
  Object.defineProperties(value, { name: { value: key }, length: { value: length } });
  Object.defineProperty(owner, key, { value });
}

/** Changes the methods in place, and returns the class to use as `Date`. */
export function localiseDates(): DateConstructor {
  for (const [key, method] of Object.entries(localMethods())) replace(prototype, key, method);
  replace(EngineDate, "parse", (text) => {
    toldMs = undefined;
    return corrected(parse(text as string));
  });
  const traps: ProxyHandler<DateConstructor> = {
    apply: () => wholeText(EngineDate.now()),
    construct(_, values, newTarget): Date {
      toldMs = undefined;
      const date: Date = construct(EngineDate, values, newTarget);
      if (toldMs !== undefined) setTime.call(date, corrected(getTime.call(date)));
      return date;
    },
  };
  const LocalDate = new Proxy(EngineDate, Object.setPrototypeOf(traps, null));
  defineProperty(prototype, "constructor", { value: LocalDate });
  return LocalDate;
}
