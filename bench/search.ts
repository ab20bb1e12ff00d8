import { strictEqual } from "node:assert";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Bm25 } from "../src/spaces/search/bm25.ts";
import { objectsOf, searchObjects } from "../src/spaces/search/objects.ts";
import { SearchIndex } from "../src/spaces/search/search-index.ts";
import { ensureSpace, type Space } from "../src/spaces/spaces.ts";
import { openSqlite } from "../src/store/sqlite/open.ts";
import type { Store } from "../src/store/store.ts";
import { writeTo } from "../test/support/writes.ts";
import { compare, type Ratio, type Section } from "./measure.ts";
import { instantEmbedder, seeded, word, words } from "./search-corpus.ts";

const ROUNDS = 201;
const CHECKED_QUERIES = 40;
const BATCH = 1000;

interface Case {
  query(random: () => number): string;
  type?: string;
  byMeaning?: boolean;
  afterWrite?: boolean;
}

const between = (random: () => number, from: number, to: number): string =>
  word(from + Math.floor(random() * (to - from)));

const CASES: Record<string, Case> = {
  "a rare word": { query: (random) => between(random, 2000, 3000) },
  "a common word": { query: (random) => between(random, 1, 20) },
  "three words": { query: (random) => words(random, 3) },
  "a question of ten words": { query: (random) => words(random, 10) },
  "three words, in a type that 1 in 10 has": { query: (random) => words(random, 3), type: "task" },
  "three words, right after a write": { query: (random) => words(random, 3), afterWrite: true },
  "three words and their meaning": { query: (random) => words(random, 3), byMeaning: true },
};

interface Home {
  store: Store;
  space: Space;
  byWords: SearchIndex;
  byMeaning: SearchIndex;
  indexingMs: number;
}

/** The store works in this process, so processor time is the whole cost, and other programs do not blur it. */
async function cpuMs(work: () => Promise<unknown>): Promise<number> {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

function addNotes(
  { store, space }: Pick<Home, "store" | "space">,
  random: () => number,
  count: number,
): Promise<void> {
  return writeTo(store, space.name, async (writer) => {
    await writer.putType({ xKey: "task", properties: [] });
    for (let index = 0; index < count; index++) {
      const type = index % 10 === 0 ? "task" : "page";
      const markdown = words(random, 20 + Math.floor(random() * 80));
      await writer.apply({ op: "create", type, name: words(random, 3), markdown });
    }
  });
}

async function fill(file: string, objects: number): Promise<Home> {
  const store = await openSqlite(file);
  const space = await store.write((tx) => ensureSpace(tx, "home", "working"));
  const random = seeded(1);
  for (let made = 0; made < objects; made += BATCH) await addNotes({ store, space }, random, BATCH);
  const byWords = new SearchIndex(
    store,
    async () => undefined,
    () => [],
  );
  const byMeaning = new SearchIndex(
    store,
    async () => instantEmbedder,
    () => [],
  );
  const indexingMs = await cpuMs(() => byWords.update(objectsOf(space)));
  strictEqual((await byMeaning.complete(objectsOf(space))).embedded, objects);
  return { store, space, byWords, byMeaning, indexingMs };
}

/** Each home is asked the same queries, and none twice. */
function timer(home: Home, { query, type, byMeaning, afterWrite }: Case): () => Promise<number> {
  const random = seeded(123_456);
  const parts = { db: home.store.db, index: byMeaning ? home.byMeaning : home.byWords };
  return async () => {
    if (afterWrite) await addNotes(home, random, 1);
    return cpuMs(async () => {
      const { hits, notice } = await searchObjects(parts, home.space, { query: query(random), type });
      strictEqual(notice, undefined);
      strictEqual(hits.length > 0, true);
    });
  };
}

/** The percentage of hits that are among the best ten when every passage is scored. */
async function agreement({ store, space, byWords }: Home): Promise<number> {
  const collection = await byWords.update(objectsOf(space));
  const passages = await store.db.selectFrom("search_passages").select(["id", "terms"]).execute();
  const random = seeded(654_321);
  let agreeing = 0;
  for (let index = 0; index < CHECKED_QUERIES; index++) {
    const query = words(random, 10);
    const bm25 = await Bm25.of(store, collection, query);
    const tenthBest =
      Float64Array.from(passages, (passage) => bm25.score(passage))
        .sort()
        .at(-10) ?? 0;
    const { hits } = await byWords.search(objectsOf(space), query);
    agreeing += hits.filter((hit) => hit.bm25 >= tenthBest).length;
  }
  return (10 * agreeing) / CHECKED_QUERIES;
}

export async function search(): Promise<Section> {
  const folder = await mkdtemp(join(tmpdir(), "anyrt-bench-"));
  const small = await fill(join(folder, "small.db"), 10_000);
  const large = await fill(join(folder, "large.db"), 100_000);
  const ratios: Ratio[] = [];
  for (const [name, each] of Object.entries(CASES)) {
    ratios.push(await compare(name, ROUNDS, timer(large, each), timer(small, each)));
  }
  ratios.push({
    name: "building the index",
    ours: large.indexingMs / 1000,
    other: small.indexingMs / 1000,
    unit: "s",
  });
  const [ours, other] = [await agreement(large), await agreement(small)];
  ratios.push({ name: "hits for ten words that a full scan gives too", ours, other, unit: "%" });
  await Promise.all([small.store.close(), large.store.close()]);
  await rm(folder, { recursive: true });
  return { title: "Search, in processor time", columns: ["100,000 objects", "10,000"], ratios };
}
