import MagicString from "magic-string";
import { expect, test } from "vitest";
import { joinMaps } from "../../src/language/join-maps.ts";
import { traceBack } from "../../src/language/positions.ts";

test("a joined map leads every position where the chain of maps does", () => {
  const first = new MagicString("const a = f(1);\n\nawait g(a, 'x');\nreturn a + 2;").prepend("// head\n");
  first.overwrite(10, 11, "longer");
  const second = new MagicString(first.toString()).appendLeft(14, "wrap(").prepend("start; ").append("\nend");
  const maps = [second.generateMap({ hires: true }), first.generateMap({ hires: "boundary" })];
  const chain = { maps: maps.map(({ mappings }) => mappings), sources: ["p"], astral: [] };
  const joined = joinMaps(chain);
  const placesBy = (positions: typeof joined) =>
    second
      .toString()
      .split("\n")
      .flatMap((text, line) => [...`${text} `].map((_, column) => traceBack(positions, line + 1, column)));
  expect(placesBy(joined)).toEqual(placesBy(chain));
  expect(new Set(placesBy(joined).map((place) => place?.line))).toEqual(new Set([undefined, 1, 3, 4]));
  expect(joined.maps.join().length).toBeLessThan(chain.maps.join().length / 2);
});
