// Checks a sender's signature over the bytes of a webhook, before anything reads them.

import { createHmac, createPublicKey, timingSafeEqual, verify } from "node:crypto";
import { AnyrtError } from "../base/errors.ts";
import type { Scheme } from "./definition.ts";

const TOLERANCE_SECONDS = 300;
/** A sender signs with each of its keys while it changes them. Every signature costs a check. */
const MAX_SIGNATURES = 20;
const ED25519_KEY_BYTES = 32;
const BASE64 = /^[A-Za-z0-9+/]{8,}={0,2}$/;

/** A run that saw these could deliver the webhook again, or guess at the key. */
export const SIGNATURE_HEADERS = [
  "webhook-signature",
  "svix-signature",
  "x-hub-signature",
  "x-hub-signature-256",
  "stripe-signature",
];

export interface Delivery {
  /** By name, in lower case. */
  headers: Record<string, string>;
  body: Uint8Array;
}

interface Rules {
  /** Throws unless the key made one of its signatures. */
  check(delivery: Delivery, key: string, now: number): void;
  /** What the sender repeats when it tries an event again. */
  idOf(delivery: Delivery): unknown;
}

export const RULES: Record<Scheme, Rules> = {
  standard: {
    check({ headers, body }, key, now) {
      const header = (name: string): string =>
        headers[`svix-${name}`] ?? required(headers, `webhook-${name}`);
      const signatures = header("signature").split(" ");
      const signed = Buffer.concat([Buffer.from(`${header("id")}.${header("timestamp")}.`, "latin1"), body]);
      // Anyone may know a public key, so it must never serve for an HMAC.
      if (key.startsWith("whpk_")) checkEd25519(after("v1a,", signatures), key, signed);
      else {
        const expected = standardKeys(key).map((bytes) => hmac(bytes, signed).toString("base64"));
        checkAmong(after("v1,", signatures), expected);
      }
      checkTime(header("timestamp"), now);
    },
    idOf: ({ headers }) => headers["svix-id"] ?? headers["webhook-id"],
  },
  github: {
    check({ headers, body }, key) {
      const signatures = after("sha256=", [required(headers, "x-hub-signature-256")]);
      checkAmong(signatures, [hmac(key, body).toString("hex")]);
    },
    idOf: ({ headers }) => headers["x-github-delivery"],
  },
  stripe: {
    check({ headers, body }, key, now) {
      const fields = required(headers, "stripe-signature").split(/\s*,\s*/);
      const [time = ""] = after("t=", fields);
      // Stripe's key is the whole text, with its "whsec_".
      const expected = hmac(key, Buffer.concat([Buffer.from(`${time}.`), body]));
      checkAmong(after("v1=", fields), [expected.toString("hex")]);
      checkTime(time, now);
    },
    // The content type is not signed, so it must not decide whether the id is found.
    idOf({ body }) {
      try {
        return JSON.parse(Buffer.from(body).toString()).id;
      } catch {
        return undefined;
      }
    },
  },
};

/** After "whsec_" comes base64. Without it, some senders mean base64 too, and others the text itself. */
function standardKeys(key: string): Buffer[] {
  const text = key.replace(/^whsec_/, "");
  const decoded = BASE64.test(text) ? [Buffer.from(text, "base64")] : [];
  if (text === key) return [Buffer.from(key), ...decoded];
  if (decoded.length > 0) return decoded;
  throw refused('The stored key is damaged: base64 must follow its "whsec_".');
}

function checkEd25519(signatures: string[], key: string, signed: Buffer): void {
  const bytes = Buffer.from(key.slice("whpk_".length), "base64");
  if (bytes.length !== ED25519_KEY_BYTES)
    throw refused('The stored key is damaged: 32 bytes as base64 must follow its "whpk_".');
  const jwk = { kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") };
  const publicKey = createPublicKey({ key: jwk, format: "jwk" });
  if (!signatures.some((text) => verify(null, signed, publicKey, Buffer.from(text, "base64"))))
    throw mismatch();
}

function checkAmong(signatures: string[], expected: string[]): void {
  const isSame = (one: Buffer, other: Buffer): boolean =>
    one.length === other.length && timingSafeEqual(one, other);
  const fits = (text: string): boolean =>
    expected.some((each) => isSame(Buffer.from(text), Buffer.from(each)));
  if (!signatures.some(fits)) throw mismatch();
}

function checkTime(seconds: string, now: number): void {
  if (/^\d+$/.test(seconds) && Math.abs(Math.floor(now / 1000) - Number(seconds)) <= TOLERANCE_SECONDS)
    return;
  throw refused(
    `It was not signed within ${TOLERANCE_SECONDS} seconds of this server's clock. Sign it again.`,
  );
}

function hmac(key: string | Buffer, content: Uint8Array): Buffer {
  return createHmac("sha256", key).update(content).digest();
}

/** The rest of each field that has this start. */
function after(start: string, fields: string[]): string[] {
  const found = fields.filter((field) => field.startsWith(start)).slice(0, MAX_SIGNATURES);
  return found.map((field) => field.slice(start.length));
}

function required(headers: Delivery["headers"], name: string): string {
  const value = headers[name];
  if (value) return value;
  throw refused(`It lacks the header ${name}. Have the sender sign it.`);
}

function mismatch(): AnyrtError {
  return refused(
    "No signature fits. Check that the sender has the stored key, and that nothing changes the body.",
  );
}

export function refused(why: string): AnyrtError {
  return new AnyrtError("unauthorized", `This webhook was refused. ${why}`);
}
