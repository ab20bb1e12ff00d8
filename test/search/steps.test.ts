import { join } from "node:path";
import { expect, test } from "vitest";
import { sortedSlices } from "../../src/spaces/search/sorting.ts";
import type { Store, Write } from "../../src/store/store.ts";
import { tempFolder } from "../support/folders.ts";
import { openIndex, workUntil } from "./documents.ts";

/** About 200 passages, with 8,000 distinct terms. */
const longText = (letter: string) =>
  Array.from({ length: 50_000 }, (_, i) => `${i % 9 ? letter : "both"}${(i * 7919) % 8000}`).join(" ");

/** Calls `after` at the end of each of the index's transactions. */
function watchWrites(store: Store, after: () => unknown) {
  const { writeUnflushed } = store;
  const watched: Write = async (change, lanes) => {
    const result = await writeUnflushed(change, lanes);
    await after();
    return result;
  };
  store.writeUnflushed = watched;
}

async function contents({ db }: Store) {
  return {
    totals: await db.selectFrom("search_collections").select(["passages", "length", "uncounted"]).execute(),
    hashes: await db.selectFrom("search_passages").select("hash").orderBy("hash").execute(),
    terms: await db.selectFrom("search_terms").select(["term", "passages"]).orderBy("term").execute(),
    waiting: await db.selectFrom("search_uncounted").select("step").execute(),
  };
}

async function builtAtOnce(text: string) {
  const { store, index, collection } = await openIndex();
  const notes = collection();
  notes.put("long", text);
  await index.update(notes.source);
  return contents(store);
}

test("no transaction holds much of a long document, as it is added, replaced, deleted or dropped", async () => {
  const { store, index, collection } = await openIndex();
  const notes = collection();
  const most = { search_passages: 0, search_terms: 0 };
  const last = { ...most };
  watchWrites(store, async () => {
    for (const table of ["search_passages", "search_terms"] as const) {
      const rows = store.db.selectFrom(table).select(({ fn }) => fn.countAll<number>().as("count"));
      const { count } = await rows.executeTakeFirstOrThrow();
      most[table] = Math.max(most[table], Math.abs(count - last[table]));
      last[table] = count;
    }
  });
  for (const letter of ["a", "b"]) {
    notes.put("long", longText(letter));
    expect(await notes.ids(`${letter}7919`)).toEqual(["long"]);
  }
  notes.remove("long");
  notes.put("other", longText("c"));
  expect(await notes.ids("a7919 b7919 c7919")).toEqual(["other"]);
  await index.drop({ space: "home" });
  expect(last).toEqual({ search_passages: 0, search_terms: 0 });
  expect(most.search_passages).toBeLessThanOrEqual(50);
  expect(most.search_terms).toBeLessThanOrEqual(1000);
});

test("indexing that is stopped after every step, while the document changes, ends as if it were not", async () => {
  const { store, index, collection } = await openIndex();
  const notes = collection();
  let controller = new AbortController();
  watchWrites(store, () => controller.abort());
  const attempt = () => {
    controller = new AbortController();
    return index.update(notes.source, workUntil(controller.signal)).catch(() => undefined);
  };
  notes.put("long", longText("a"));
  for (let step = 0; step < 5; step++) expect(await attempt()).toBeUndefined();
  notes.put("long", longText("b"));
  const counted = store.db.selectFrom("search_collections").select("counted");
  while ((await counted.executeTakeFirst())?.counted === "") await attempt();
  notes.put("long", longText("c"));
  while (!(await attempt()));
  expect(await contents(store)).toEqual(await builtAtOnce(longText("c")));
});

test("two connections index one long document together", async () => {
  const file = join(tempFolder(), "anyrt.db");
  const [one, other] = [await openIndex(undefined, file), await openIndex(undefined, file)];
  const first = one.collection();
  const second = other.collection("notes", first.feed);
  for (const letter of ["a", "b"]) {
    first.put("long", longText(letter));
    const found = await Promise.all([first, second].map((notes) => notes.ids(`${letter}7919`)));
    expect(found).toEqual([["long"], ["long"]]);
  }
  expect(await contents(one.store)).toEqual(await builtAtOnce(longText("b")));
});

test("an index that was half dropped is built again whole", async () => {
  const { store, index, collection } = await openIndex();
  const notes = collection();
  notes.put("long", longText("a"));
  await index.update(notes.source);
  const controller = new AbortController();
  watchWrites(store, () => controller.abort());
  await expect(index.drop({ space: "home" }, workUntil(controller.signal))).rejects.toThrow(/abort/);
  await index.update(notes.source);
  expect(await contents(store)).toEqual(await builtAtOnce(longText("a")));
});

test("of searches that wait for one catch-up, each ends at its own signal alone", async () => {
  const { store, collection } = await openIndex();
  const notes = collection();
  notes.put("long", longText("a"));
  const [working, waiting] = [new AbortController(), new AbortController()];
  const search = (signal: AbortSignal) =>
    notes.ids("a7919", { work: workUntil(signal) }).catch(() => "stopped");
  let writes = 0;
  watchWrites(store, async () => {
    if (++writes !== 3) return;
    waiting.abort();
    // The first search cannot go on before the second has ended.
    await searches[1];
    working.abort();
  });
  const searches = [working, waiting, new AbortController()].map(({ signal }) => search(signal));
  expect(await Promise.all(searches)).toEqual(["stopped", "stopped", ["long"]]);
});

test("a search pays for its ranking, and not for catching up", async () => {
  const notes = (await openIndex()).collection();
  for (let i = 0; i < 500; i++) notes.put(`n${i}`, `common w${i} ${"filler ".repeat(50)}`);
  const { signal } = new AbortController();
  const fuelOf = async (limit: number) => {
    const work = workUntil(signal);
    await notes.search("common", { limit, work });
    return work.fuel;
  };
  const first = await fuelOf(1);
  expect(await fuelOf(1)).toBe(first);
  expect(await fuelOf(500)).toBeGreaterThan(10 * first);
  const work = workUntil(signal, { left: () => first - work.fuel, draw: () => {} });
  await expect(notes.search("common", { limit: 500, work })).rejects.toMatchObject({ code: "out_of_fuel" });
});

test("a document behind thousands of better passages of another is found", async () => {
  const notes = (await openIndex()).collection();
  const passages = Array.from({ length: 5500 }, (_, i) => `needle w${i} ${".".repeat(760)}`);
  notes.put("many", passages.join("\n\n"));
  notes.put("one", "a needle among a good many other words");
  expect(await notes.ids("needle", { limit: 2 })).toEqual(["many", "one"]);
});

test("a long list is sorted in slices of the size asked for", async () => {
  const numbers = Array.from({ length: 25_000 }, (_, i) => (i * 7919) % 25_000);
  const work = workUntil(new AbortController().signal);
  const slices: number[][] = [];
  for await (const slice of sortedSlices(numbers, (a, b) => a - b, 7000, work)) slices.push(slice);
  expect(slices.map(({ length }) => length)).toEqual([7000, 7000, 7000, 4000]);
  expect(slices.flat()).toEqual(numbers.toSorted((a, b) => a - b));
});
