import { FileReference } from "./file-reference.ts";
import { decodeText, encodeText } from "./platform.ts";
import { decodeWire, encodeWire, ValueTooLarge, type WirePlatform } from "./wire.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

const host: WirePlatform = {
  toBase64: (bytes) => decodeText(bytes, "base64"),
  fromBase64: (text) => new Uint8Array(encodeText(text, "base64")),
  fileReference(value) {
    if (value instanceof FileReference) return { ...value };
    if (value instanceof Blob)
      throw new TypeError("A Blob is not stored here. Give its bytes, as a Uint8Array.");
    return undefined;
  },
  fileFrom: (reference) => new FileReference(reference),
};

/** A whole result that a task has encoded already, so that the host's thread never walks through it. */
export class Encoded {
  readonly text: string | undefined;

  constructor(text: string | undefined) {
    this.text = text;
  }
}

export function encode(value: unknown, maxChars: number = Number.POSITIVE_INFINITY): string | undefined {
  if (!(value instanceof Encoded)) return encodeWire(value, maxChars, host);
  if ((value.text?.length ?? 0) <= maxChars) return value.text;
  throw new ValueTooLarge(`The value is larger than ${maxChars} characters as JSON.`);
}

export function decode(text: string | undefined): unknown {
  return decodeWire(text, host);
}

/** Decodes to plain JSON data: bytes become an array of numbers, and a file the fields of its reference. */
export function decodeAsJson(text: string): Json {
  return decodeWire(text, {
    fromBase64: (base64) => [...encodeText(base64, "base64")] as unknown as Uint8Array,
    fileFrom: (reference) => reference,
  }) as Json;
}

/** For a decoded value. It is many times quicker than `z.json()`. */
export function isJson(value: unknown): value is Json {
  if (typeof value !== "object" || value === null) return value !== undefined;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value).every(isJson);
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}
