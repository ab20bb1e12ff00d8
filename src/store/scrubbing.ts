// Takes secrets out of results, which may be large: in slices, and at the run's cost.

import { FileReference } from "../base/file-reference.ts";
import { MAX_MATCH_CHARS, type Rule, type Scrubber } from "../base/scrubber.ts";
import { joined, PIECE_BYTES } from "../work/bytes.ts";
import { CONTENT_PRICES } from "../work/prices.ts";
import type { Work } from "../work/work.ts";

interface Span {
  start: number;
  end: number;
}

/** What is left between the matches. Windows overlap, so it finds just what one search of the whole would. */
async function spansBetween(
  { pattern }: Rule,
  length: number,
  windowOf: (span: Span) => string,
  work: Work,
): Promise<Span[]> {
  const spans: Span[] = [];
  let start = 0;
  for (let at = 0; at < length; at = Math.max(at + PIECE_BYTES, start)) {
    await work.pause();
    const window = windowOf({ start: at, end: at + PIECE_BYTES + MAX_MATCH_CHARS });
    work.charge(window.length * CONTENT_PRICES.soughtCharacter);
    for (const { index, 0: match } of window.matchAll(pattern)) {
      if (index >= PIECE_BYTES) break;
      work.charge(CONTENT_PRICES.value);
      spans.push({ start, end: at + index });
      start = at + index + match.length;
    }
  }
  return [...spans, { start, end: length }];
}

/** For a task, which scrubs `chars` of JSON with `scrubbedJson`. */
export function priceOfReading(chars: number, rules: Rule[]): number {
  return chars * (CONTENT_PRICES.parsedCharacter + rules.length * CONTENT_PRICES.soughtCharacter);
}

export async function scrubText(scrubber: Scrubber, given: string, work: Work): Promise<string> {
  let text = given;
  for (const rule of scrubber.rules) {
    const slice = ({ start, end }: Span): string => text.slice(start, end);
    const spans = await spansBetween(rule, text.length, slice, work);
    if (spans.length > 1) text = spans.map(slice).join(rule.mark);
  }
  return text;
}

/** Returns `given` itself if it holds no secret. */
export async function scrubBytes(scrubber: Scrubber, given: Uint8Array, work: Work): Promise<Uint8Array> {
  let bytes = given;
  for (const rule of scrubber.rules) {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const windowOf = ({ start, end }: Span): string => buffer.toString("latin1", start, end);
    const spans = await spansBetween(rule, bytes.length, windowOf, work);
    if (spans.length === 1) continue;
    const mark = Buffer.from(rule.mark, "latin1");
    const parts: Uint8Array[] = [];
    for (const { start, end } of spans) {
      await work.pause();
      parts.push(buffer.subarray(start, end), mark);
    }
    bytes = await joined(parts.slice(0, -1), work);
  }
  return bytes;
}

/** Scrubs plain data, with the bytes and the names of files in it. */
export async function scrubValue(scrubber: Scrubber, data: unknown, work: Work): Promise<unknown> {
  const { length: rules } = scrubber.rules;

  async function ofText(text: string): Promise<string> {
    if (text.length > PIECE_BYTES / rules) return scrubText(scrubber, text, work);
    work.charge(rules * (CONTENT_PRICES.value + text.length * CONTENT_PRICES.soughtCharacter));
    return scrubber.text(text);
  }

  async function ofValue(value: unknown): Promise<unknown> {
    await work.pause();
    if (typeof value === "string") return ofText(value);
    if (typeof value === "number") {
      const digits = await ofText(String(value));
      return digits === String(value) ? value : digits;
    }
    work.charge(CONTENT_PRICES.value);
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Uint8Array) return scrubBytes(scrubber, value, work);
    if (value instanceof FileReference)
      return new FileReference({ ...value, name: await ofText(value.name), type: await ofText(value.type) });
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (const item of value) items.push(await ofValue(item));
      return items;
    }
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) entries.push([await ofText(key), await ofValue(item)]);
    return Object.fromEntries(entries);
  }

  return rules === 0 ? data : ofValue(data);
}
