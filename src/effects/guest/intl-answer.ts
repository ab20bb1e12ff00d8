// Asks the host's ICU what a guest's `Intl` wants to know.

import { grouped } from "../../base/measure.ts";
import { defineTask, type Meter } from "../../work/task.ts";
import { segmentPrice } from "./intl-prices.ts";
import type { IntlAnswer, IntlArgument, IntlRequest } from "./intl-protocol.ts";
import { letterTable } from "./letter-table.ts";
import { zoneOffsets } from "./zone.ts";

const DEFAULT_LOCALE = "en-US";
/** Some of ICU's work is quadratic. */
export const MAX_CHARS = 20_000;

export type Formatter = Record<string, (...values: unknown[]) => unknown>;

interface FormatterClass {
  new (locales: string[], options: unknown): Formatter;
  supportedLocalesOf(locales: string[], options: unknown): string[];
}

/** The methods that are passed on as they are. */
const METHOD =
  /^(resolvedOptions|compare|of|select|selectRange|format|formatToParts|formatRange|formatRangeToParts)$/;

const LOCALE_FIELDS = [
  "baseName",
  "language",
  "script",
  "region",
  "calendar",
  "caseFirst",
  "collation",
  "hourCycle",
  "numberingSystem",
  "numeric",
] as const;

function revive(value: IntlArgument): unknown {
  if (typeof value === "object" && "number" in value) return Number(value.number);
  if (typeof value === "object" && "bigint" in value) return BigInt(value.bigint);
  if (String(value).length <= MAX_CHARS) return value;
  throw new RangeError(`Intl takes at most ${grouped(MAX_CHARS)} characters at a time. Pass shorter text.`);
}

function describeLocale(locale: Intl.Locale): object {
  return {
    tag: locale.toString(),
    maximal: locale.maximize().toString(),
    minimal: locale.minimize().toString(),
    fields: Object.fromEntries(LOCALE_FIELDS.map((field) => [field, locale[field]])),
  };
}

function callFunction({ method, locales, options }: IntlRequest, text: string): unknown {
  if (method === "getCanonicalLocales") return Intl.getCanonicalLocales(locales);
  if (method === "supportedValuesOf") return Intl.supportedValuesOf(text as "unit");
  if (method === "toLocaleLowerCase" || method === "toLocaleUpperCase") return text[method](locales);
  if (method === "locale") return describeLocale(new Intl.Locale(text, options));
  throw new TypeError(`Intl has no "${method}".`);
}

function callMethod(formatter: Formatter, method: string, values: unknown[], meter: Meter): unknown {
  const [first] = values;
  if (METHOD.test(method) && formatter[method]) return formatter[method](...values);
  if (method === "segment" && formatter instanceof Intl.Segmenter) {
    const text = String(first);
    return Array.from(formatter.segment(text), ({ segment, isWordLike }) => {
      meter.charge(segmentPrice(text.length));
      return { segment, isWordLike };
    });
  }
  if (method === "letters" && formatter instanceof Intl.Collator)
    return letterTable(formatter, first === "wide");
  if (method === "offsets" && formatter instanceof Intl.DateTimeFormat) {
    return zoneOffsets(formatter.resolvedOptions().timeZone, Number(first));
  }
  throw new TypeError(`This formatter has no "${method}".`);
}

function classOf(kind: IntlRequest["kind"]): FormatterClass {
  return Reflect.get(Intl, kind) as FormatterClass;
}

export function newFormatter({ kind, locales, options }: IntlRequest): Formatter {
  // Neither the machine's locale nor its zone may show through. Kernels of format 11 name no zone.
  const settings = kind === "DateTimeFormat" ? { timeZone: "UTC", ...options } : options;
  return new (classOf(kind))([...locales, DEFAULT_LOCALE], settings);
}

export function intlAnswer(asked: IntlRequest, meter: Meter, formatterOf: typeof newFormatter): IntlAnswer {
  const { kind, locales, options, method } = asked;
  try {
    const values = asked.values.map(revive);
    if (kind === "Intl") return { value: callFunction(asked, String(values[0])) };
    if (method === "supportedLocalesOf") return { value: classOf(kind).supportedLocalesOf(locales, options) };
    return { value: callMethod(formatterOf(asked), method, values, meter) };
  } catch (error) {
    if (error instanceof RangeError) return { thrown: "RangeError", message: error.message };
    if (error instanceof TypeError) return { thrown: "TypeError", message: error.message };
    throw error;
  }
}

export const answerIntl = defineTask({
  file: "effects/guest/intl-answer",
  name: "answerIntl",
  run: (asked: IntlRequest, meter: Meter) => intlAnswer(asked, meter, newFormatter),
});
