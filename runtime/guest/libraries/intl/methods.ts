import type { LocaleMethod } from "../../additions.ts";
import { collationFor } from "./collation.ts";
import { type Dates, datesFor } from "./dates.ts";
import { numbersFor } from "./numbers.ts";
import { type Options, Remote, shared } from "./remote.ts";

const DATE_FIELDS = ["weekday", "year", "month", "day", "dateStyle"];
const TIME_FIELDS = ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits", "timeStyle"];
const DATE = { year: "numeric", month: "numeric", day: "numeric" };
const TIME = { hour: "numeric", minute: "numeric", second: "numeric" };

/** The languages with rules of their own for upper and lower case. */
const SPECIAL_CASING = /^(az|el|lt|tr)\b/;

/** `defaults` apply unless one of `fields` is asked for. */
function dateMethod(fields: string[], defaults: Options, refused?: string): LocaleMethod {
  const formatterFor = shared((locales, given = {}): Dates => {
    const options = given as Options;
    if (refused && options[refused] !== undefined) throw new TypeError(`Invalid option : ${refused}`);
    const hasFields = fields.some((field) => options[field] !== undefined);
    return datesFor(locales, hasFields ? options : { ...options, ...defaults });
  }, true);
  return (date, locales, options) => {
    const time = Date.prototype.getTime.call(date);
    return Number.isNaN(time) ? "Invalid Date" : formatterFor(locales, options).format(time);
  };
}

const functionsFor = shared((locales) => new Remote("Intl", locales));

function caseMethod(method: string, plain: "toLowerCase" | "toUpperCase"): LocaleMethod {
  return (text, locales) => {
    if (locales === undefined) return String.prototype[plain].call(text);
    const remote = functionsFor(locales, undefined);
    const [locale = ""] = remote.ask<string[]>("getCanonicalLocales");
    return SPECIAL_CASING.test(locale) ? remote.ask(method, `${text}`) : String.prototype[plain].call(text);
  };
}

type Localizable = { toLocaleString(locales: unknown, options: unknown): string } | null | undefined;

/** The prelude's `toLocale...` methods and `localeCompare` call these. */
export const methods: Record<string, LocaleMethod> = {
  "Number.toLocaleString": (number, locales, options) =>
    numbersFor(locales, options).format(Number.prototype.valueOf.call(number)),
  "BigInt.toLocaleString": (number, locales, options) =>
    numbersFor(locales, options).format(BigInt.prototype.valueOf.call(number)),
  "Date.toLocaleString": dateMethod([...DATE_FIELDS, ...TIME_FIELDS], { ...DATE, ...TIME }),
  "Date.toLocaleDateString": dateMethod(DATE_FIELDS, DATE, "timeStyle"),
  "Date.toLocaleTimeString": dateMethod(TIME_FIELDS, TIME, "dateStyle"),
  "String.localeCompare": (text, other, locales, options) =>
    collationFor(locales, options).compare(
      typeof text === "string" ? text : String.prototype.concat.call(text),
      typeof other === "string" ? other : `${other}`,
    ),
  "String.toLocaleLowerCase": caseMethod("toLocaleLowerCase", "toLowerCase"),
  "String.toLocaleUpperCase": caseMethod("toLocaleUpperCase", "toUpperCase"),
  "Array.toLocaleString": (items, locales, options) =>
    Array.from(items as Localizable[], (item) => item?.toLocaleString(locales, options)).join(),
};
