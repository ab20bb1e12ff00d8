// How the guest's `Intl` and `Date` talk to the host. Stored kernels and traces depend on it: add, but never change.

export const INTL_KINDS = [
  "Collator",
  "DateTimeFormat",
  "DisplayNames",
  "ListFormat",
  "NumberFormat",
  "PluralRules",
  "RelativeTimeFormat",
  "Segmenter",
] as const;

export type IntlKind = (typeof INTL_KINDS)[number];

/** A number goes as text, since JSON has no NaN, Infinity or -0. */
export type IntlArgument = string | string[] | { number: string } | { bigint: string };

export interface IntlRequest {
  /** "Intl": a function that needs no formatter. */
  kind: IntlKind | "Intl";
  locales: string[];
  options?: Record<string, string | number | boolean | null>;
  method: string;
  values: IntlArgument[];
}

export type IntlAnswer = { value?: unknown } | { thrown: "RangeError" | "TypeError"; message: string };

/** What orders text by its base letters, for one collator. */
export interface LetterTable {
  /** For each character, units that compare as it does. One that is absent can only be compared by the host. */
  keys: Record<string, string>;
  /** Pairs in lower case that sort as one letter, like "ch" in Czech. */
  contractions: string[];
}

/** A zone's offsets from UTC in a period, earliest first. */
export type ZoneOffsets = [since: number, offsetMs: number][];

/** One such offset, with the zone's name as `Date` prints it. */
export type ZoneSpan = [since: number, offsetMs: number, name: string];

export const OFFSETS_PERIOD_MS = 360 * 86_400_000;
