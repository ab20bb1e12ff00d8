// What a request to `Intl` costs, by its counts alone: an answer from a cache costs what a new one does.

import { PRICES } from "../../work/prices.ts";
import type { IntlRequest } from "./intl-protocol.ts";

const OF_METHOD = new Map([
  // The guest asks this once of each formatter that it makes.
  ["resolvedOptions", PRICES.formatter],
  ["supportedValuesOf", PRICES.formatter],
  ["offsets", PRICES.zonePeriod],
]);

/** Without the segments, which are charged as they are found. `settings` is the text of the locales and options. */
export function priceOf({ kind, method, values }: IntlRequest, settings: string, texts: string[]): number {
  const [first] = values;
  let price = OF_METHOD.get(method) ?? PRICES.intlCall;
  price += settings.length * PRICES.intlSettingCharacter;
  for (const text of texts) price += text.length * PRICES.intlCharacter;
  if (method === "letters") price += first === "wide" ? PRICES.wideLetterTable : PRICES.letterTable;
  if (kind === "ListFormat") price += texts.length * segmentPrice(texts.length);
  if (kind === "Collator")
    price += texts.reduce((sum, text) => sum + pairsOfMarksIn(text) * PRICES.intlPair, 0);
  for (const value of values)
    if (typeof value === "object" && "bigint" in value) price += value.bigint.length * PRICES.intlPart;
  return price;
}

/** For each segment of a text, V8 copies the whole text. The parts of a list take as long. */
export function segmentPrice(length: number): number {
  return PRICES.intlPart + length * PRICES.intlPair;
}

export function mostForSegments(text: string): number {
  return text.length * segmentPrice(text.length);
}

/** ICU sorts the marks on one letter by insertion. */
function pairsOfMarksIn(text: string): number {
  let pairs = 0;
  for (const [marks] of text.matchAll(/\p{M}{2,}/gu)) pairs += marks.length ** 2;
  return pairs;
}
