import fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactly } from "../../src/base/exact-json.ts";
import { openWithServer } from "./server.ts";

const ID = "725653563933458432";

test("any JSON is read as JSON.parse reads it, but for the integers that a number cannot hold", () => {
  const integer = fc.oneof(fc.bigInt(), fc.bigInt(2n ** 53n - 3n, 2n ** 53n + 3n), fc.bigInt(-99n, 99n));
  const same = (json: string): [string, unknown] => [json, JSON.parse(json)];
  const item = fc.oneof(
    integer.map((n): [string, unknown] => [`${n}`, Number.isSafeInteger(Number(n)) ? Number(n) : `${n}`]),
    fc
      .string({ unit: fc.constantFrom(ID, '"', "\\", " ", ",", ":", "-") })
      .map((s) => same(JSON.stringify(s))),
    fc.constantFrom(`0.${ID}`, `${ID}.5`, `${ID}e2`, `1e-${ID}`, `{"${ID}":null}`).map(same),
  );
  const property = fc.property(fc.array(item), fc.constantFrom(",", " ,\n"), (items, comma) => {
    expect(parseExactly(`[${items.map(([json]) => json).join(comma)}]`)).toEqual(
      items.map(([, data]) => data),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(parseExactly(`-${ID}`)).toBe(`-${ID}`);
  expect(() => parseExactly(`{ ${ID} : 1 }`)).toThrow(SyntaxError);
});

test("a response, a request and a file keep a long integer's digits", async () => {
  const json = `{"id":${ID},"price":0.1,"safe":9007199254740991}`;
  const { value } = await openWithServer(({ url }, response) =>
    response.end(url === "/large" ? json.padStart(300_000) : json),
  );
  const read = await value(`await Promise.all([
    await fetch(base), await fetch(base + "/large"), await (await fetch(base + "/large")).file(),
    new Request(base, { method: "POST", body: '${json}' }), new Blob(['${json}']),
  ].map((each) => each.json()))`);
  expect(read).toEqual(Array(5).fill({ id: ID, price: 0.1, safe: Number.MAX_SAFE_INTEGER }));
});

test.each([
  [
    "words",
    '{ id: n, title: "Fix the thing that broke", user: { url: "https://example.com/users/ann" } }',
    1.6,
  ],
  [
    "digits",
    `{ id: 1e9 + n, key: "${ID}", name: "Row number " + n, at: new Date(n * 1e9), price: n / 8 }`,
    3,
  ],
])(
  "in JSON of %s, looking for long integers costs fuel in proportion to the parse",
  async (_, row, times) => {
    const { cell, value } = await openWithServer();
    await value(`const text = JSON.stringify(Array.from({ length: 2000 }, (_, n) => (${row})));
    await new Response("1").json()`);
    const plain = await cell("JSON.parse(text).length");
    const exact = await cell("(await new Response(text).json()).length");
    expect(exact.value).toBe(2000);
    expect(exact.fuel).toBeLessThan(times * plain.fuel);
  },
);
