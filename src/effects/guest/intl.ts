import { LRUCache } from "lru-cache";
import { z } from "zod";
import { grouped } from "../../base/measure.ts";
import { defineEffect, type Effect } from "../../runs/effect.ts";
import { INTL_KINDS, type IntlAnswer, type IntlArgument, type IntlRequest } from "./intl-protocol.ts";
import { letterTable } from "./letter-table.ts";
import { zoneOffsets } from "./zone.ts";

const DEFAULT_LOCALE = "en-US";
const MAX_FORMATTERS = 200;
/** ICU works on the host's own thread, unseen by fuel, and some of its work is quadratic. */
const MAX_CHARS = 20_000;
const MAX_DIGITS = 1000;

type Formatter = Record<string, (...values: unknown[]) => unknown>;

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

const short = z.string().max(200);

const request: z.ZodType<IntlRequest> = z.object({
  kind: z.enum([...INTL_KINDS, "Intl"]),
  locales: z.array(short).max(100),
  options: z.record(short, z.union([short, z.number(), z.boolean(), z.null()])).optional(),
  method: short,
  values: z
    .array(
      z.union([
        z.string(),
        z.array(z.string()),
        z.object({ number: short }),
        z.object({ bigint: z.string().max(MAX_DIGITS) }),
      ]),
    )
    .max(2),
});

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

function callMethod(formatter: Formatter, method: string, values: unknown[]): unknown {
  const [first] = values;
  if (METHOD.test(method) && formatter[method]) return formatter[method](...values);
  if (method === "segment" && formatter instanceof Intl.Segmenter) {
    return Array.from(formatter.segment(String(first)), ({ segment, isWordLike }) => ({
      segment,
      isWordLike,
    }));
  }
  if (method === "letters" && formatter instanceof Intl.Collator)
    return letterTable(formatter, first === "wide");
  if (method === "offsets" && formatter instanceof Intl.DateTimeFormat) {
    return zoneOffsets(formatter.resolvedOptions().timeZone, Number(first));
  }
  throw new TypeError(`This formatter has no "${method}".`);
}

/** Behind `Intl` and the `toLocale...` methods. It is recorded, because the answers follow the host's ICU. */
export function intlEffect(): Effect {
  const formatters = new LRUCache<string, Formatter>({ max: MAX_FORMATTERS });

  function answer(asked: IntlRequest): unknown {
    const { kind, locales, options, method } = asked;
    const values = asked.values.map(revive);
    if (kind === "Intl") return callFunction(asked, String(values[0]));
    const Kind = Intl[kind] as unknown as FormatterClass;
    if (method === "supportedLocalesOf") return Kind.supportedLocalesOf(locales, options);
    const key = JSON.stringify([kind, locales, options]);
    // Neither the machine's locale nor its zone may show through. Kernels of format 11 name no zone.
    const settings = kind === "DateTimeFormat" ? { timeZone: "UTC", ...options } : options;
    const formatter = formatters.get(key) ?? new Kind([...locales, DEFAULT_LOCALE], settings);
    formatters.set(key, formatter);
    return callMethod(formatter, method, values);
  }

  return defineEffect({
    name: "guest.intl",
    class: "read",
    cost: "metered",
    sync: true,
    input: request,
    label: ({ kind, method }) => `${kind}.${method}`,
    run(asked): IntlAnswer {
      try {
        return { value: answer(asked) };
      } catch (error) {
        if (error instanceof RangeError) return { thrown: "RangeError", message: error.message };
        if (error instanceof TypeError) return { thrown: "TypeError", message: error.message };
        throw error;
      }
    },
  });
}
