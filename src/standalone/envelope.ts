// The outside of a saved state: one line of ASCII, and then the content with a checksum, or sealed.
//
//   anyrt-kernel FORMAT ENGINE BOOT plain|sealed SIZE
//
// SIZE is that of the content before it was deflated. A plain state ends with the start of the SHA-256 of all before it.
// A sealed one has a salt, and then AES-256-GCM of the content, under a key that HKDF makes of the salt and the secret.

import type { webcrypto } from "node:crypto";
import { AnyrtError } from "../base/errors.ts";
import { decodeText, encodeText, hash } from "../base/platform.ts";
import { joined } from "./deflate.ts";

const FORMAT = 1;
const LINE = /^anyrt-kernel (\d+) (?:(\S+) (\S+) (plain|sealed) (\d+)\n)?/;
const MAX_LINE_BYTES = 200;
const CHECKSUM_BYTES = 8;
const SALT_BYTES = 16;
/** Each key seals one state, so the nonce need not differ. */
const NONCE = new Uint8Array(12);

export interface Label {
  engine: string;
  boot: string;
  size: number;
}

export function damaged(cause?: unknown): AnyrtError {
  const message = "The state is damaged or cut short. Store the bytes of save() as they are, or as base64.";
  return new AnyrtError("invalid_state", message, { cause });
}

export function tooNew(what: string): AnyrtError {
  return new AnyrtError(
    "state_too_new",
    `The state was saved with ${what}, which this release lacks. Upgrade @anyrt/kernel.`,
  );
}

export async function wrap(
  { engine, boot, size }: Label,
  content: Uint8Array,
  key?: string,
): Promise<Uint8Array> {
  const form = key === undefined ? "plain" : "sealed";
  const line = encodeText(`anyrt-kernel ${FORMAT} ${engine} ${boot} ${form} ${size}\n`, "latin1");
  if (key === undefined) {
    const body = joined([line, content]);
    return joined([body, checksumOf(body)]);
  }
  const salt = crypto.getRandomValues(new Uint8Array(SALT_BYTES));
  const sealed = await crypto.subtle.encrypt(cipherFor(line), await keyOf(key, salt), content);
  return joined([line, salt, new Uint8Array(sealed)]);
}

export async function unwrap(
  bytes: Uint8Array,
  key?: string,
): Promise<{ label: Label; content: Uint8Array }> {
  const [line, format, engine = "", boot = "", form, size] =
    LINE.exec(decodeText(bytes.subarray(0, MAX_LINE_BYTES), "latin1")) ?? [];
  if (line === undefined)
    throw new AnyrtError("invalid_state", "The state is not what save() gave, or is damaged.");
  if (Number(format) > FORMAT) throw tooNew(`format ${format}`);
  if (form === undefined) throw damaged();
  if (form === "sealed" && key === undefined)
    throw new AnyrtError("wrong_key", "The state is sealed. Give the key that it was saved with.");
  // Or whoever holds a sealed state could hand in a plain one of their own making.
  if (form === "plain" && key !== undefined)
    throw new AnyrtError(
      "wrong_key",
      "The state is not sealed, and a key was given. Open it only if you trust it, with no key.",
    );
  const label = { engine, boot, size: Number(size) };
  if (key !== undefined) return { label, content: await unsealed(bytes, line.length, key) };
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  if (checksumOf(body).some((byte, index) => byte !== bytes[body.length + index])) throw damaged();
  return { label, content: body.subarray(line.length) };
}

async function unsealed(bytes: Uint8Array, lineBytes: number, key: string): Promise<Uint8Array> {
  const [line, salt] = [bytes.subarray(0, lineBytes), bytes.subarray(lineBytes, lineBytes + SALT_BYTES)];
  const opening = crypto.subtle.decrypt(
    cipherFor(line),
    await keyOf(key, salt),
    bytes.subarray(lineBytes + SALT_BYTES),
  );
  const content = await opening.catch((cause: unknown) => {
    throw new AnyrtError(
      "wrong_key",
      "The state was sealed with another key, or has been changed or damaged.",
      { cause },
    );
  });
  return new Uint8Array(content);
}

function checksumOf(bytes: Uint8Array): Uint8Array {
  return hash("sha256", bytes).subarray(0, CHECKSUM_BYTES);
}

function cipherFor(line: Uint8Array): webcrypto.AesGcmParams {
  return { name: "AES-GCM", iv: NONCE, additionalData: line };
}

async function keyOf(secret: string, salt: Uint8Array): Promise<webcrypto.CryptoKey> {
  const base = await crypto.subtle.importKey("raw", encodeText(secret, "utf8"), "HKDF", false, ["deriveKey"]);
  const terms = { name: "HKDF", hash: "SHA-256", salt, info: encodeText("anyrt-kernel", "latin1") };
  return crypto.subtle.deriveKey(terms, base, { name: "AES-GCM", length: 256 }, false, [
    "encrypt",
    "decrypt",
  ]);
}
