// The package has no base64url, and converts a byte at a time. So the host does the common encodings.
import { Buffer } from "buffer/index.js";
import { bufferOf, decodeText, encodeText } from "../bytes.ts";
import { kit } from "../kit.ts";

type Method = (this: unknown, ...values: unknown[]) => unknown;

interface Codec {
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
}

function toBase64(bytes: Uint8Array): string {
  return bytes.length === 0 ? "" : kit.native("toBase64", bufferOf(bytes));
}

/** Of either alphabet. */
function fromBase64(text: string): Uint8Array {
  return new Uint8Array(text ? kit.native<ArrayBuffer>("fromBase64", text).slice(0) : []);
}

function toBase64Url(bytes: Uint8Array): string {
  return toBase64(bytes).replaceAll("=", "").replaceAll("+", "-").replaceAll("/", "_");
}

function textCodec(encoding: "utf8" | "latin1"): Codec {
  return { encode: (text) => encodeText(text, encoding), decode: (bytes) => decodeText(bytes, encoding) };
}

const CODECS = new Map<string, Codec>([
  ["utf8", textCodec("utf8")],
  ["utf-8", textCodec("utf8")],
  ["latin1", textCodec("latin1")],
  ["binary", textCodec("latin1")],
  ["base64", { encode: fromBase64, decode: toBase64 }],
  ["base64url", { encode: fromBase64, decode: toBase64Url }],
]);

function codecOf(encoding: unknown): Codec | undefined {
  return CODECS.get(typeof encoding === "string" && encoding ? encoding.toLowerCase() : "utf8");
}

function extend(owner: object, name: string, make: (original: Method) => Method): void {
  const methods = owner as Record<string, Method>;
  methods[name] = make(methods[name] as Method);
}

extend(Buffer, "from", (original) => (value, encoding, length) => {
  const bytes = typeof value === "string" && codecOf(encoding)?.encode(value);
  return bytes ? Object.setPrototypeOf(bytes, Buffer.prototype) : original(value, encoding, length);
});

extend(
  Buffer,
  "byteLength",
  (original) => (value, encoding) =>
    (typeof value === "string" ? codecOf(encoding)?.encode(value).length : undefined) ??
    original(value, encoding),
);

extend(Buffer, "isEncoding", (original) => (name) => original(name) || CODECS.has(`${name}`.toLowerCase()));

extend(
  Buffer.prototype,
  "toString",
  (original) =>
    function (encoding, start = 0, end = Number.POSITIVE_INFINITY) {
      const codec = codecOf(encoding);
      if (!codec) return original.call(this, encoding, start, end);
      return codec.decode(
        (this as Uint8Array).subarray(Math.max(0, Number(start)), Math.max(0, Number(end))),
      );
    },
);

extend(
  Buffer.prototype,
  "write",
  (original) =>
    function (text, ...rest) {
      return original.call(this, text, ...rest.map((value) => (value === "base64url" ? "base64" : value)));
    },
);

export { Buffer };
