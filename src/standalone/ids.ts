import { encodeText, hash } from "../base/platform.ts";

function hexOf(bytes: Uint8Array): string {
  return bytes.reduce((hex, byte) => hex + byte.toString(16).padStart(2, "0"), "");
}

/** `crypto.randomUUID` is missing from a page that is not served over HTTPS. */
export function randomHex(): string {
  return hexOf(crypto.getRandomValues(new Uint8Array(16)));
}

export function shortHash(text: string): string {
  return hexOf(hash("sha256", encodeText(text, "utf8")).subarray(0, 8));
}
