import { RE2JS } from "re2js";
import { expect, test } from "vitest";
import { containsPattern } from "../../src/spaces/query/filter-patterns.ts";
import { sizeOfPattern } from "../../src/store/pattern-size.ts";
import { compilePatterns, type TextTest } from "../../src/store/patterns.ts";

/** Gives the same strings in every run. */
function strings(seed: number) {
  let state = seed;
  const below = (count: number): number => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state >>> 8) % count;
  };
  return (pieces: string[], most: number): string =>
    Array.from({ length: below(most + 1) }, () => pieces[below(pieces.length)]).join("");
}

function metered(source: string, maxFuel = Number.POSITIVE_INFINITY) {
  const meter = {
    fuel: 0,
    charge(fuel: number): void {
      this.fuel += fuel;
      if (this.fuel > maxFuel) throw new Error("stopped");
    },
  };
  return { meter, has: compilePatterns([{ source, shown: source }], meter)[0] as TextTest };
}

test("several parts at once match what each matches alone, in any case and spelling", () => {
  const random = strings(1);
  const letters = [..."aAkK\u212asS\u017fßẞσςΣiIİıéÉe\u0301.|(\\\n\0\u{10400}\u{10428}"];
  let found = 0;
  for (let round = 0; round < 1000; round++) {
    const parts = Array.from({ length: 1 + (round % 5) }, () => random(letters, 3) || "a");
    const { has } = metered(containsPattern(parts).source);
    const alone = parts
      .flatMap((part) => [part, part.normalize("NFC"), part.normalize("NFD")])
      .map((part) => RE2JS.compile(RE2JS.quote(part), RE2JS.CASE_INSENSITIVE));
    for (let count = 0; count < 10; count++) {
      const text = random(letters, 12);
      const expected = alone.some((engine) => engine.matcher(text).find());
      expect(has(text), JSON.stringify({ parts, text })).toBe(expected);
      found += Number(expected);
    }
  }
  expect(found).toBeGreaterThan(1000);
});

test("a metered pattern is valid and matches just when the engine's own does, and is no larger than foretold", () => {
  const random = strings(2);
  const pieces =
    String.raw`a b A . ^ $ \b \B \z \n \x00 \pL \Q \E ( ( ) ) (?: (?i) (?m) (?s) | * + ? [ ] [^a] [[:word:]]
    [)] \) {2} {0,9} {7,} {0} {30} { \x{41}`.split(/\s+/);
  let valid = 0;
  for (let round = 0; round < 8000; round++) {
    const source = random(pieces, 9);
    let engine: RE2JS;
    try {
      engine = RE2JS.compile(source);
    } catch {
      expect(() => metered(source), source).toThrow(/cannot be used/);
      continue;
    }
    valid += 1;
    expect(sizeOfPattern(source).steps, source).toBeGreaterThanOrEqual(engine.programSize());
    const { has } = metered(source);
    for (let count = 0; count < 5; count++) {
      const text = random([..."aabA \n\0é)"], 10);
      expect(has(text), JSON.stringify({ source, text })).toBe(engine.matcher(text).find());
    }
  }
  expect(valid).toBeGreaterThan(1000);
});

test.each([
  "(?:abcdefgh)(?i){1000}",
  "(abcdefgh)\\Q\\E{1000}",
  "((ab[)]\\)cdef){10}){100}",
  "(a[]()]bcdefg){1000,}",
])("the size of %s is foretold", (source) => {
  const size = RE2JS.compile(source).programSize();
  expect(size).toBeGreaterThan(8000);
  expect(sizeOfPattern(source).steps).toBeGreaterThanOrEqual(size);
  expect(sizeOfPattern(source).steps).toBeLessThan(2 * size);
});

test("a pattern with endless states still matches rightly, and is stopped within one text", () => {
  const text = strings(3)(["a", "c"], 2_000_000);
  expect(text.length).toBeGreaterThan(100_000);
  const { has } = metered("a.{40}b");
  expect([has(text), has(`${text}a${"c".repeat(40)}b`), has("ab")]).toEqual([false, true, false]);

  for (const limit of [10_000_000, 100_000_000]) {
    const wide = metered("a.{900}b", limit);
    expect(() => [wide.has(text.slice(0, 2000)), wide.has(text)]).toThrow("stopped");
    expect(wide.meter.fuel).toBeLessThan(limit + 100_000);
  }
});
