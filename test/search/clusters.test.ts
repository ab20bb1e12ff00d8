import fc from "fast-check";
import { expect, test } from "vitest";
import { signsOf } from "../../src/spaces/search/signs.ts";
import { openIndex } from "./documents.ts";

const noise = (seed: number) =>
  fc.sample(fc.noBias(fc.integer({ min: -100, max: 100 })), { seed, numRuns: 128 });

/** "7 123" is near topic 7, and off it in a direction that 123 picks. */
function vectorOf(text: string) {
  const [topic = [], own = []] = text.split(" ").map((seed) => noise(Number(seed)));
  return topic.map((value, index) => value + (own[index] ?? 0) / 2);
}

async function withTopics(count: number, textOf = (i: number) => `${i % 16} ${1000 + i}`) {
  const opened = await openIndex({
    id: "topics",
    embedQuery: async (text) => vectorOf(text === "size" ? "0" : text),
    embedPassages: async (texts) => texts.map(vectorOf),
  });
  const notes = opened.collection();
  for (let i = 0; i < count; i++) notes.put(`n${i}`, textOf(i));
  const clusters = () => opened.store.db.selectFrom("search_clusters").selectAll().execute();
  return { ...opened, notes, clusters };
}

test("a scan of the nearest clusters finds most of what a scan of all finds", async () => {
  const { store, index, notes, clusters } = await withTopics(4000);
  await index.complete(notes.source);
  const [{ collection, model } = expect.unreachable()] = await clusters();
  let shared = 0;
  for (let topic = 0; topic < 16; topic++) {
    const query = { collection, model, signs: signsOf(vectorOf(`${topic} 99`)) };
    const all = await store.matcher.near(store.db, { ...query, scan: 4000 }, 10);
    const some = await store.matcher.near(store.db, { ...query, scan: 800 }, 4000);
    expect(some.length).toBeLessThan(1200);
    shared += all.filter((id) => some.includes(id)).length;
  }
  expect(shared / 160).toBeGreaterThan(0.9);
});

test("clusters of equal vectors are split too, and empty ones go", async () => {
  const { store, index, notes, clusters } = await withTopics(1000, () => "1 2");
  expect(await index.complete(notes.source)).toEqual({ passages: 1000, embedded: 1000, refused: 0 });
  expect(Math.max(...(await clusters()).map(({ size }) => size))).toBeLessThanOrEqual(400);
  for (let i = 1; i < 1000; i++) notes.remove(`n${i}`);
  expect(await notes.ids("1")).toEqual(["n0"]);
  expect(await clusters()).toMatchObject([{ size: 1 }]);

  await index.drop({ space: "home" });
  for (const table of ["search_clusters", "search_vectors", "search_passages", "search_terms"] as const) {
    expect(await store.db.selectFrom(table).selectAll().execute()).toEqual([]);
  }
});

test("a search embeds a bounded part of a backlog, and says what is left", async () => {
  const { index, notes } = await withTopics(1100);
  const { hits, notice } = await index.search(notes.source, "3 1003");
  expect(hits[0]?.id).toBe("n3");
  expect(notice).toMatch(/of 1,100 passages are not embedded yet/);
});

test("meaning does not cross from one collection to another", async () => {
  const { collection, notes } = await withTopics(50);
  await notes.search("3");
  const other = collection("other");
  other.put("own", "9 9");
  expect(await other.ids("3")).toEqual(["own"]);
});
