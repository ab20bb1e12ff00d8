import { expect, test } from "vitest";
import { readRecords } from "../../src/runs/stored/records.ts";
import { okValue, open } from "../support/open.ts";

/** What the host charged for the synchronous effects of one name, in each of two fresh kernels. */
async function charges(code: string, name: string, timezone = "UTC") {
  const { runtime, system } = await open({ config: { timezone } });
  const sums: number[] = [];
  for (const _ of ["cold", "cached"]) {
    const result = await (await runtime.kernel()).runCell(code);
    okValue(result);
    const records = await readRecords(system.store.db, result.runId);
    const events = records.flatMap((record) => (record.type === "step" ? record.events : []));
    const answers = events.flatMap((event) =>
      event.type === "call" && event.name === name ? event.answer : [],
    );
    sums.push(answers.reduce((sum, { fuel = 0 }) => sum + fuel, 0));
    expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
  }
  return sums as [number, number];
}

test.each([
  ["a new formatter", "guest.intl", 'new Intl.DateTimeFormat("ja", { era: "long" }).format(0)', 150_000],
  ["many segments", "guest.intl", '[...new Intl.Segmenter().segment("a".repeat(5000))].length', 5_000_000],
  ["many marks", "guest.intl", '("a" + "\\u0301\\u0316".repeat(2000)).localeCompare("a\\u0301")', 4_000_000],
  [
    "a long list",
    "guest.intl",
    'new Intl.ListFormat().formatToParts(Array(3000).fill("a")).length',
    3_000_000,
  ],
  [
    "a table of letters",
    "guest.intl",
    'Array.from({ length: 500 }, (_, n) => "é" + (n * 7919) % 500).sort((a, b) => a.localeCompare(b)).length',
    1_000_000,
  ],
  [
    "a zone's years",
    "guest.zone",
    "[1950, 1990, 2020].map((year) => new Date(year, 5).getHours())",
    1_600_000,
  ],
  ["a long domain", "guest.domain", 'URL.canParse("http://" + "ü".repeat(1000))', 1_000_000],
  ["a library", "guest.library", 'new URL("a:b").href', 50_000],
  ["a program", "catalog.use", 'typeof use("any@v1")', 50_000],
  ["a search of the programs", "catalog.help", 'help("send a message ".repeat(60))', 1_000_000],
])("the host charges for %s, the same from its cache", async (_what, name, code, least) => {
  const [cold, cached] = await charges(code, name, "Europe/London");
  expect(cold).toBeGreaterThanOrEqual(least);
  expect(cached).toBe(cold);
});

test.each([
  [
    "segments",
    'for (;;) try { [...new Intl.Segmenter().segment(Math.random() + "a".repeat(19_000))] } catch {}',
  ],
  ["searches", 'for (;;) try { help("word " + Math.random()) } catch {}'],
])("a loop of %s runs out of fuel, and cannot catch that", async (_what, code) => {
  const { cell } = await open();
  expect(await cell(code, { fuel: 30_000_000 })).toMatchObject({ error: { code: "out_of_fuel" } });
});

test("what a thread answers is what the host's ICU says", async () => {
  const { value } = await open();
  const text = "Ein Satz, ภาษาไทย 👩‍👩‍👧. ".repeat(100);
  const words = [...new Intl.Segmenter("th", { granularity: "word" }).segment(text)].map(
    ({ segment }) => segment,
  );
  const segmenter = 'new Intl.Segmenter("th", { granularity: "word" })';
  expect(await value(`[...${segmenter}.segment(${JSON.stringify(text)})].map((s) => s.segment)`)).toEqual(
    words,
  );
});
