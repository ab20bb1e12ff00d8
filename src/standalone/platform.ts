// Takes the place of base/platform.ts in the small package, with nothing but the web's standards.

import { sha1 } from "@noble/hashes/legacy.js";
import { sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import { shake256 as shake } from "@noble/hashes/sha3.js";
import type * as node from "../base/platform.ts";

const HASHES = { sha1, sha256, sha384, sha512 };
/** As many arguments as a call takes on any stack. */
const UNITS_PER_CALL = 4096;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const hash: typeof node.hash = (name, bytes) => HASHES[name](bytes);

export const shake256: typeof node.shake256 = (text, dkLen) => shake(encoder.encode(text), { dkLen });

export const encodeText: typeof node.encodeText = (text, encoding) => {
  if (encoding === "utf8") return encoder.encode(text);
  const units = encoding === "base64" ? atob(strictBase64(text)) : text;
  const bytes = new Uint8Array(units.length);
  for (let index = 0; index < units.length; index++) bytes[index] = units.charCodeAt(index);
  return bytes;
};

export const decodeText: typeof node.decodeText = (bytes, encoding) => {
  if (encoding === "utf8") return decoder.decode(bytes);
  if (encoding === "utf16le")
    return textOf(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1));
  return encoding === "base64" ? btoa(textOf(bytes)) : textOf(bytes);
};

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch (error) {
    if (error instanceof RangeError) throw error;
    return false;
  }
}

export function domainToAscii(domain: string): string {
  const url = new URL("ws://a");
  url.hostname = domain;
  // A host that is refused leaves the one before it.
  return url.hostname === "a" && URL.parse(`ws://${domain}`)?.host !== "a" ? "" : url.hostname;
}

/** A browser holds back nested timers by 4 ms, and those of a hidden tab by a second. It does not hold back messages. */
export const inNextTurn: typeof node.inNextTurn = (then) => {
  if (typeof setImmediate === "function") return void setImmediate(then);
  if (typeof MessageChannel !== "function") return void setTimeout(then);
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => {
    port1.close();
    then();
  });
  port1.start();
  port2.postMessage(undefined);
};

/** Nothing on the web stops a pattern. Those of a small kernel are its application's, as its tools are. */
export const within: typeof node.within = (_timeoutMs, work) => work();

function textOf(units: Uint8Array | Uint16Array): string {
  let text = "";
  for (let start = 0; start < units.length; start += UNITS_PER_CALL)
    text += Reflect.apply(String.fromCharCode, undefined, units.subarray(start, start + UNITS_PER_CALL));
  return text;
}

/** Node takes both alphabets, ends at the padding, and passes over anything else. */
function strictBase64(text: string): string {
  const [unpadded = ""] = text.split("=", 1);
  const digits = unpadded
    .replaceAll("-", "+")
    .replaceAll("_", "/")
    .replace(/[^A-Za-z\d+/]/g, "");
  return digits.length % 4 === 1 ? digits.slice(0, -1) : digits;
}
