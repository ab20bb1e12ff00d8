import { bufferOf, decodeText, encodeText } from "../../bytes.ts";
import { kit } from "../../kit.ts";

function argumentOf(values: unknown[]): string {
  if (values.length === 0) throw new TypeError('The "input" argument must be specified');
  return `${values[0]}`;
}

export function btoa(...values: unknown[]): string {
  const text = argumentOf(values);
  if (/[\u0100-\uffff]/.test(text)) {
    const fix = 'Buffer.from(text).toString("base64")';
    throw new DOMException(
      `Invalid character: btoa takes Latin-1. For UTF-8: ${fix}`,
      "InvalidCharacterError",
    );
  }
  return text && kit.native("toBase64", bufferOf(encodeText(text, "latin1")));
}

export function atob(...values: unknown[]): string {
  const padded = argumentOf(values).replace(/[\t\n\f\r ]+/g, "");
  const padding = padded.length % 4 === 0 ? Number(padded.endsWith("=")) + Number(padded.endsWith("==")) : 0;
  const base64 = padded.slice(0, padded.length - padding);
  const [stray] = /[^A-Za-z0-9+/]/.exec(base64) ?? [];
  if (stray !== undefined) {
    const advice = "-_".includes(stray) ? ' For base64url, replace "-" with "+" and "_" with "/".' : "";
    throw new DOMException(
      `Invalid character ${JSON.stringify(stray)} in base64.${advice}`,
      "InvalidCharacterError",
    );
  }
  if (base64.length % 4 === 1) {
    throw new DOMException("The string to be decoded is not correctly encoded.", "InvalidCharacterError");
  }
  return base64 && decodeText(new Uint8Array(kit.native<ArrayBuffer>("fromBase64", base64)), "latin1");
}

interface Base64Options {
  alphabet?: string;
  omitPadding?: boolean;
  lastChunkHandling?: string;
}

function isUrlSafe({ alphabet = "base64" }: Base64Options): boolean {
  if (alphabet === "base64" || alphabet === "base64url") return alphabet === "base64url";
  throw new TypeError('The alphabet is "base64" or "base64url".');
}

export function toBase64(bytes: Uint8Array, options: Base64Options = {}): string {
  const padded: string = bytes.length === 0 ? "" : kit.native("toBase64", bufferOf(bytes));
  const text = options.omitPadding ? padded.slice(0, Math.ceil((bytes.length * 4) / 3)) : padded;
  return isUrlSafe(options) ? text.replaceAll("+", "-").replaceAll("/", "_") : text;
}

export function fromBase64(text: string, options: Base64Options = {}): Uint8Array {
  if (typeof text !== "string") throw new TypeError("Uint8Array.fromBase64 takes a string.");
  if ((options.lastChunkHandling ?? "loose") !== "loose")
    throw new TypeError('The only lastChunkHandling is "loose".');
  const bytes = new Uint8Array(text ? kit.native<ArrayBuffer>("fromBase64", text).slice(0) : []);
  // The host passes over what is not base64. Encoding it again costs far less fuel than a look at each character.
  if (text === toBase64(bytes, { ...options, omitPadding: !text.endsWith("=") })) return bytes;
  const digit = isUrlSafe(options) ? "[\\w-]" : "[A-Za-z0-9+/]";
  const compact = text.replace(/[\t\n\f\r ]+/g, "");
  const isWhole = compact.endsWith("=") ? compact.length % 4 === 0 : compact.length % 4 !== 1;
  if (isWhole && new RegExp(`^${digit}*={0,2}$`).test(compact)) return bytes;
  throw new SyntaxError(`The text is not ${options.alphabet ?? "base64"}.`);
}
