import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Work } from "../../work/work.ts";
import { defineEffect, type Effect } from "../effect.ts";
import { answerIntl, type Formatter, intlAnswer, MAX_CHARS, newFormatter } from "./intl-answer.ts";
import { mostForSegments, priceOf } from "./intl-prices.ts";
import { INTL_KINDS, type IntlAnswer, type IntlRequest } from "./intl-protocol.ts";

const MAX_FORMATTERS = 200;
const MAX_KEY_CHARS = 10_000;
const MAX_LETTER_TABLES = 8;
const MAX_DIGITS = 1000;
/** About 3 ms. What may cost more is done on a thread. */
const FUEL_HERE = 750_000;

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

/** Behind `Intl` and the `toLocale...` methods. It is recorded, because the answers follow the host's ICU. */
export function intlEffect(): Effect {
  const formatters = new LRUCache<string, Formatter>({ max: MAX_FORMATTERS });
  const letterTables = new LRUCache<string, IntlAnswer>({ max: MAX_LETTER_TABLES });

  async function answer(asked: IntlRequest, work: Work): Promise<IntlAnswer> {
    const { kind, locales, options, method, values } = asked;
    const key = JSON.stringify([kind, locales, options]);
    const texts = values.flat().filter((value) => typeof value === "string");
    const isRefused = values.some((value) => String(value).length > MAX_CHARS);
    const price = priceOf(asked, key, isRefused ? [] : texts);
    work.charge(price);
    if (method === "letters" && key.length <= MAX_KEY_CHARS) return letterTable(asked, key, work);
    const most = price + (method === "segment" && !isRefused ? mostForSegments(String(values[0])) : 0);
    if (most > FUEL_HERE) return work.run(answerIntl, asked);
    return intlAnswer(asked, work, () => {
      const formatter = formatters.get(key) ?? newFormatter(asked);
      if (key.length <= MAX_KEY_CHARS) formatters.set(key, formatter);
      return formatter;
    });
  }

  async function letterTable(asked: IntlRequest, formatterKey: string, work: Work): Promise<IntlAnswer> {
    const key = JSON.stringify([formatterKey, asked.values[0] === "wide"]);
    const table = letterTables.get(key) ?? (await work.run(answerIntl, asked));
    if ("value" in table) letterTables.set(key, table);
    return table;
  }

  return defineEffect({
    name: "guest.intl",
    class: "read",
    cost: "metered",
    sync: true,
    input: request,
    label: ({ kind, method }) => `${kind}.${method}`,
    run: (asked, { work }) => answer(asked, work),
  });
}
