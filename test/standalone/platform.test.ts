import fc from "fast-check";
import { expect, test } from "vitest";
import * as node from "../../src/base/platform.ts";
import * as web from "../../src/standalone/platform.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const units = fc.array(fc.integer({ min: 0, max: 0xffff })).map((codes) => String.fromCharCode(...codes));
const from = (signs: string) => fc.string({ unit: fc.constantFrom(...signs) });

function agree<Input>(inputs: fc.Arbitrary<Input>, call: (platform: typeof node, input: Input) => unknown) {
  const plain = (value: unknown) => (value instanceof Uint8Array ? [...value] : value);
  fc.assert(
    fc.property(inputs, (input) => void expect(plain(call(web, input))).toEqual(plain(call(node, input)))),
    SEEDED,
  );
}

test.each(["utf8", "utf16le", "latin1", "base64"] as const)("both platforms decode %s alike", (encoding) => {
  const bytes = fc.oneof(
    fc.uint8Array(),
    units.map((text) => Buffer.from(`\ufeff${text}`)),
  );
  agree(bytes, (platform, given) => [
    platform.decodeText(given.subarray(1), encoding),
    platform.decodeText(given, encoding),
    platform.isUtf8(given),
  ]);
});

test("both encode, hash and convert domains alike", () => {
  for (const encoding of ["utf8", "latin1"] as const)
    agree(units, (platform, text) => platform.encodeText(text, encoding));
  agree(from("aZ09+/-_= \n"), (platform, text) => platform.encodeText(text, "base64"));
  for (const name of ["sha1", "sha256", "sha384", "sha512"] as const)
    agree(fc.uint8Array(), (platform, bytes) => platform.hash(name, bytes));
  agree(fc.tuple(units, fc.nat(300)), (platform, [text, length]) => platform.shake256(text, length));
  agree(from("aAüß.-1ｘ％%\u00ad\u200d日"), (platform, domain) => platform.domainToAscii(domain));
});
