import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Meter } from "../../work/task.ts";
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

export const intlRequest: z.ZodType<IntlRequest> = z.object({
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

/** What may take long goes to `onThread`, if there is one, and only then is the answer a promise. */
export function intlAnswers(): (
  asked: IntlRequest,
  meter: Meter,
  onThread?: () => Promise<IntlAnswer>,
) => IntlAnswer | Promise<IntlAnswer> {
  const formatters = new LRUCache<string, Formatter>({ max: MAX_FORMATTERS });
  const letterTables = new LRUCache<string, IntlAnswer>({ max: MAX_LETTER_TABLES });

  return (asked, meter, onThread) => {
    const { kind, locales, options, method, values } = asked;
    const key = JSON.stringify([kind, locales, options]);
    const texts = values.flat().filter((value) => typeof value === "string");
    const isRefused = values.some((value) => String(value).length > MAX_CHARS);
    const price = priceOf(asked, key, isRefused ? [] : texts);
    meter.charge(price);
    const here = (): IntlAnswer =>
      intlAnswer(asked, meter, () => {
        const formatter = formatters.get(key) ?? newFormatter(asked);
        if (key.length <= MAX_KEY_CHARS) formatters.set(key, formatter);
        return formatter;
      });
    if (method === "letters" && key.length <= MAX_KEY_CHARS) {
      const tableKey = JSON.stringify([key, values[0] === "wide"]);
      const keep = (table: IntlAnswer): IntlAnswer => {
        if ("value" in table) letterTables.set(tableKey, table);
        return table;
      };
      return letterTables.get(tableKey) ?? onThread?.().then(keep) ?? keep(here());
    }
    const most = price + (method === "segment" && !isRefused ? mostForSegments(String(values[0])) : 0);
    return onThread && most > FUEL_HERE ? onThread() : here();
  };
}

/** Behind `Intl` and the `toLocale...` methods. It is recorded, because the answers follow the host's ICU. */
export function intlEffect(): Effect {
  const answer = intlAnswers();
  return defineEffect({
    name: "guest.intl",
    class: "read",
    cost: "metered",
    sync: true,
    input: intlRequest,
    label: ({ kind, method }) => `${kind}.${method}`,
    run: (asked, { work }) => answer(asked, work, () => work.run(answerIntl, asked)),
  });
}
