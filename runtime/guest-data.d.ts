// Bytes, YAML and dates.

type BufferEncoding =
  "utf8" | "utf-8" | "base64" | "base64url" | "hex" | "latin1" | "binary" | "ascii" | "utf16le";

type BufferNumber =
  "Int8" | "UInt8" | `${"Int16" | "UInt16" | "Int32" | "UInt32" | "Float" | "Double"}${"LE" | "BE"}`;
type BufferBigInt = `Big${"Int64" | "UInt64"}${"LE" | "BE"}`;

type BufferNumbers = Record<`read${BufferNumber}`, (offset?: number) => number> &
  Record<`write${BufferNumber}`, (value: number, offset?: number) => number> &
  Record<`read${BufferBigInt}`, (offset?: number) => bigint> &
  Record<`write${BufferBigInt}`, (value: bigint, offset?: number) => number>;

/** Node's Buffer. It leaves a kernel as bytes, and bytes arrive as a Uint8Array: wrap that in `Buffer.from`. */
declare const Buffer: {
  from(text: string, encoding?: BufferEncoding): Buffer;
  from(bytes: ArrayLike<number>): Buffer;
  from(memory: ArrayBufferLike, offset?: number, length?: number): Buffer;
  alloc(size: number, fill?: string | number | Uint8Array, encoding?: BufferEncoding): Buffer;
  concat(parts: readonly Uint8Array[], length?: number): Buffer;
  byteLength(value: string | BufferSource, encoding?: BufferEncoding): number;
  compare(left: Uint8Array, right: Uint8Array): number;
  isBuffer(value: unknown): value is Buffer;
  readonly prototype: Buffer;
  new (size: never): Buffer;
};

interface Buffer extends Uint8Array<ArrayBuffer>, BufferNumbers {
  toString(encoding?: BufferEncoding, start?: number, end?: number): string;
  write(text: string, offset?: number, encoding?: BufferEncoding): number;
  /** Shares its memory, as `subarray` does. */
  slice(start?: number, end?: number): Buffer;
  subarray(start?: number, end?: number): Buffer;
  equals(other: Uint8Array): boolean;
  copy(target: Uint8Array, targetStart?: number, start?: number, end?: number): number;
  indexOf(value: string | number | Uint8Array, offset?: number): number;
  includes(value: string | number | Uint8Array, offset?: number): boolean;
}

interface YamlParseOptions {
  /** Absent: a tag such as `!Ref` is an error. */
  unknownTags?: "ignore";
}

interface YamlStringifyOptions {
  indent?: number;
  /** Absent: no line is folded. */
  lineWidth?: number;
  sortMapEntries?: boolean;
}

/** Reads and writes YAML 1.2. Text that cannot be read throws `invalid_yaml`, which names the line. */
declare const yaml: {
  /** An integer beyond 2^53 or with a leading zero stays text, and so does a date. `<<` merges. */
  // biome-ignore lint/suspicious/noExplicitAny: as for JSON.parse
  parse(text: string, options?: YamlParseOptions): any;
  /** One value for each document, where `---` parts them. */
  // biome-ignore lint/suspicious/noExplicitAny: as for JSON.parse
  parseAll(text: string, options?: YamlParseOptions): any[];
  /** Quotes text that any reader might take for something else, such as "no" or "12:30". */
  stringify(value: unknown, options?: YamlStringifyOptions): string;
};

// Its members are in TypeScript's own "esnext.temporal".
/**
 * The standard's dates and times: Now, Instant, ZonedDateTime, PlainDate, PlainTime, PlainDateTime, PlainYearMonth,
 * PlainMonthDay and Duration. `Now` has the run's clock and zone. A value leaves a kernel as its ISO text.
 *
 *     Temporal.Now.plainDateISO().add({ months: 1 })
 *     Temporal.PlainDate.from("2026-01-31").until("2026-03-01").days
 *     Temporal.ZonedDateTime.from("2026-03-01T09:00[Europe/Berlin]").withTimeZone("Asia/Tokyo")
 *     days.sort(Temporal.PlainDate.compare)
 *     new Date(date.toTemporalInstant().epochMilliseconds)
 */
declare namespace Temporal {}

/**
 * Collator, DateTimeFormat, DisplayNames, ListFormat, Locale, NumberFormat, PluralRules, RelativeTimeFormat and
 * Segmenter. The default locale is en-US, and the default zone the run's.
 */
declare namespace Intl {}
