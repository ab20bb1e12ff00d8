import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeTexts } from "../../src/spaces/text-merge.ts";

const both = (stored: string, edited: string) =>
  `<<<<<<< stored\n${stored}=======\n${edited}>>>>>>> edited\n`;
const SEEDED = { seed: 13, numRuns: 2000 };

test.each([
  ["a number", "Pay 150\n", "Pay 200\n", "Pay 175\n"],
  ["two parts of a number", "1.50\n", "2.50\n", "1.75\n"],
  ["two parts of a date", "2026-03-01\n", "2026-04-01\n", "2026-03-31\n"],
  ["an amount and its unit", "150 USD\n", "200 USD\n", "150 EUR\n"],
  ["a number with no spaces around it", "一百五十元\n", "二百五十元\n", "一百六十元\n"],
  ["a number and a longer one", "Pay\n", "Pay 15\n", "Pay 150\n"],
  ["a new line and a longer one", "", "Pay 15\n", "Pay 150\n"],
  ["a line that one side deleted", "Pay 150\n", "", "Pay 175\n"],
])("both versions stay, marked, after two edits of %s", (_, base, stored, edited) => {
  const framed = (text: string) => `# Plan\n${text}End`;
  expect(mergeTexts(framed(base), framed(stored), framed(edited))).toEqual({
    markdown: framed(both(stored, edited)),
    conflicts: 1,
  });
});

test.each([
  ["changes far apart in a line", "Tea at five", "Tea at six", "Milk at five", "Milk at six"],
  ["neighbouring lines", "a\nb", "A\nb", "a\nB", "A\nB"],
  ["lines that both appended", "a", "a\nb", "a\nc", "a\nb\nc"],
  ["a line after one that is edited", "a", "a\nb", "a c", "a c\nb"],
  ["more typed after a save with no reply", "Hi", "Hi there", "Hi there, Ann", "Hi there, Ann"],
  ["the same on a new line", "a\n", "A\nBuy tea", "a\nBuy tea", "A\nBuy tea"],
  ["the same in an empty body", "", "Buy tea", "Buy tea now\nand cake", "Buy tea now\nand cake"],
  [
    "more typed inside a conflict",
    "x 175\n",
    both("x 200\n", "x 175\n"),
    "x 175 y\n",
    both("x 200\n", "x 175 y\n"),
  ],
])("a merge takes %s", (_, base, stored, edited, markdown) => {
  expect(mergeTexts(base, stored, edited)).toEqual({ markdown, conflicts: 0 });
});

test("marks follow the text's line ends", () => {
  expect(mergeTexts("a\r\n1", "a\r\n2", "a\r\n3").markdown).toBe(
    `a\n${both("2\n", "3\n")}`.trimEnd().replaceAll("\n", "\r\n"),
  );
});

const edits = fc.array(
  fc.record({
    kind: fc.constantFrom("replace", "add", "remove", "addLine", "removeLine"),
    line: fc.nat(7),
    word: fc.nat(4),
  }),
  { maxLength: 4 },
);
type Edits = typeof edits extends fc.Arbitrary<infer Value> ? Value : never;

/** Every word occurs once, and starts with the name of who wrote it. */
const BASE = Array.from({ length: 8 }, (_, line) => [0, 1, 2, 3, 4].map((word) => `o${line}${word}`));
const textOf = (lines: string[][]) => lines.map((words) => `${words.join(" ")}\n`).join("");
const wordsIn = (text: string): string[] => text.split(/\s+/).filter((word) => /^[a-z]\d/.test(word));

function edited(writer: string, changes: Edits): string {
  const lines = structuredClone(BASE);
  for (const [index, { kind, line, word }] of changes.entries()) {
    const written = `${writer}${index}`;
    if (kind === "addLine") lines.splice(line, 0, [written]);
    else if (kind === "removeLine") lines.splice(line, 1);
    else lines[line]?.splice(word, kind === "add" ? 0 : 1, ...(kind === "remove" ? [] : [written]));
  }
  return textOf(lines);
}

test.each([
  ["a longer number", "Pay\n", "Pay 200\n", "Pay 200 000\n"],
  ["a longer new line", "", "- milk\n", "- milk chocolate\n"],
  ["a line that the other has in another place", "1\n2\n", "3\n4\n", "1\n3\n"],
])("a save that is known to be new is not taken for a repeat because of %s", (_, base, stored, edited) => {
  expect(mergeTexts(base, stored, edited, false)).toEqual({ markdown: both(stored, edited), conflicts: 1 });
});

test.each([true, false])("no word is lost, made up or doubled, or comes back unmarked (%s)", (mayRepeat) => {
  const seen = { clean: 0, marked: 0 };
  const property = fc.property(edits, edits, (ours, theirs) => {
    const [base, stored, mine] = [textOf(BASE), edited("s", ours), edited("e", theirs)];
    const { markdown, conflicts } = mergeTexts(base, stored, mine, mayRepeat);
    const [ofStored, ofMine, merged] = [wordsIn(stored), wordsIn(mine), wordsIn(markdown)];
    const isWanted = (word: string) => word[0] !== "o" || (ofStored.includes(word) && ofMine.includes(word));
    const wanted = [...new Set([...ofStored, ...ofMine])].filter(isWanted).sort();
    expect(markdown.split("<<<<<<<")).toHaveLength(conflicts + 1);
    expect([...new Set(merged)].filter(isWanted).sort()).toEqual(wanted);
    expect(merged.filter((word) => word[0] !== "o")).toHaveLength(wanted.filter((w) => w[0] !== "o").length);
    if (conflicts === 0) expect(merged.sort()).toEqual(wanted);
    seen[conflicts > 0 ? "marked" : "clean"] += 1;
  });
  fc.assert(property, SEEDED);
  expect(Math.min(seen.clean, seen.marked)).toBeGreaterThan(200);
});

test("changes to separate parts merge exactly, and merging one of them again changes nothing", () => {
  const property = fc.property(edits, edits, (ours, theirs) => {
    const joined = (top: string, bottom: string) => `${top}\n# Part two\n\n${bottom.replaceAll("o", "p")}`;
    const [part, top, bottom] = [textOf(BASE), edited("s", ours), edited("e", theirs)];
    const [base, mine] = [joined(part, part), joined(part, bottom)];
    const merged = mergeTexts(base, joined(top, part), mine);
    expect(merged).toEqual({ markdown: joined(top, bottom), conflicts: 0 });
    expect(mergeTexts(base, merged.markdown, mine)).toEqual(merged);
  });
  fc.assert(property, SEEDED);
});

test("two rewrites of a long body end as one conflict", () => {
  const lines = (word: string) => Array.from({ length: 50_000 }, (_, index) => `${word} ${index}\n`).join("");
  expect(mergeTexts(lines("a"), lines("b"), lines("c")).markdown).toBe(both(lines("b"), lines("c")));
});
