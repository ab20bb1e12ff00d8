// A number as people write it.

/** What a text means under each of two conventions. It is `undefined` under one that cannot have written it. */
export type Readings<Value> = [Value | undefined, Value | undefined];

export interface WrittenNumber {
  /** With a decimal point, and with a decimal comma. */
  readings: Readings<number>;
  /** A currency or "%". */
  unit?: string;
}

const PLAIN = /^-?\d+$/;
const CURRENCY =
  "(?:US|CA|AU|NZ|HK|MX|[RACS])?\\p{Sc}|EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|kr\\.?|zł|Kč";
const WRITTEN = new RegExp(
  `^(\\(?) ?([+-]?) ?(${CURRENCY})? ?(\\(|-?)([\\d.,][\\d.,' ]*?)(e[+-]?\\d+)?(-?)(\\)?) ?(${CURRENCY}|%)?(\\)?)$`,
  "iu",
);
const DIGITS = [
  /^(?=.*\d)(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|[1-9]\d{0,2}([ ']\d{3})+)(\.\d+)?$/,
  /^(?=.*\d)(\d*|[1-9]\d{0,2}(\.\d{3})+|[1-9]\d{0,2}([ ']\d{3})+)(,\d+)?$/,
] as const;
/** Longer than any currency. */
const WORD = /^[a-z]{4}/i;
const IP_ADDRESS = /^((1\d\d|2[0-4]\d|25[0-5]|[1-9]?\d)(\.(?!$)|$)){4}$/;
const MAX_CHARS = 60;

/** As a number it would lose a leading zero, as "01067" and the month "01.2026" would, or digits past the fifteenth. */
export function isId(text: string): boolean {
  return /^(0\d+([.,]\d+)?|-?\d{16,})$/.test(text);
}

export function readNumber(given: string): WrittenNumber | undefined {
  if (PLAIN.test(given)) return { readings: [Number(given), Number(given)] };
  if (given.length > MAX_CHARS || WORD.test(given) || IP_ADDRESS.test(given)) return undefined;
  const text = given
    .normalize("NFKC")
    .replace(/[\u2212\u2013]/g, "-")
    .replaceAll("’", "'");
  const match = WRITTEN.exec(text);
  if (!match) return undefined;
  const [, opening, sign, before, inner, digits = "", exponent = "", minus, closing, after, lastClosing] =
    match;
  const negations = [opening, sign === "-", inner, minus].filter(Boolean).length;
  const isBalanced = (opening === "(" || inner === "(") === Boolean(closing || lastClosing);
  // "12E3" is more often a code than 12,000.
  const isCode = /^E\d/.test(exponent) && PLAIN.test(digits);
  if (negations > 1 || !isBalanced || isCode || (before && after)) return undefined;
  const power = Number(exponent.slice(1)) - (after === "%" ? 2 : 0);
  const [withPoint, withComma] = [/[, ']/g, /[. ']/g].map((grouping, side) => {
    const number = Number(`${digits.trim().replace(grouping, "").replace(",", ".")}e${power}`);
    if (!DIGITS[side as 0 | 1].test(digits.trim()) || !Number.isFinite(number)) return undefined;
    return negations ? 0 - number : number;
  });
  if (withPoint === undefined && withComma === undefined) return undefined;
  return { readings: [withPoint, withComma], unit: before ?? after };
}
