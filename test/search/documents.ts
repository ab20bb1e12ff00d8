import { onTestFinished } from "vitest";
import type { Change, Collection, SearchDocument } from "../../src/spaces/search/collection.ts";
import { SearchIndex, type SearchOptions } from "../../src/spaces/search/search-index.ts";
import type { Embedder } from "../../src/spaces/search/vectors.ts";
import { openStore } from "../../src/store/open.ts";
import { HostWork } from "../../src/work/host-work.ts";
import type { Tank } from "../../src/work/work.ts";
import { suiteEnv } from "../support/postgres.ts";

export const workUntil = (signal: AbortSignal, tank?: Tank) => new HostWork().begin("home", signal, tank);

/** An index on a store of its own, with collections whose feed is an array. */
export async function openIndex(embedder?: Embedder, file = ":memory:") {
  const store = await openStore({ file, databaseUrl: suiteEnv(file).ANYRT_DATABASE_URL });
  onTestFinished(() => store.close());
  const index = new SearchIndex(
    store,
    async () => embedder,
    () => [],
  );

  function collection(name = "notes", feed: Change[] = []) {
    const source: Collection = {
      name,
      space: "home",
      changesAfter: async (_db, seq) => feed.slice(seq, seq + 700),
    };
    const search = async (query: string, options?: SearchOptions) =>
      (await index.search(source, query, options)).hits;
    return {
      source,
      feed,
      search,
      ids: async (query: string, options?: SearchOptions) =>
        (await search(query, options)).map(({ id }) => id),
      put(id: string, text: string, rest: Partial<SearchDocument> = {}) {
        feed.push({ seq: feed.length + 1, id, document: { kind: "note", title: "", text, ...rest } });
      },
      remove: (id: string) => void feed.push({ seq: feed.length + 1, id }),
    };
  }
  return { store, index, collection };
}
