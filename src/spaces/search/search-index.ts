// The way in to search, for any collection.

import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { Turnstile } from "../../base/turnstile.ts";
import { meteredStore } from "../../store/metered.ts";
import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import type { Space } from "../spaces.ts";
import { type Collection, type CollectionRow, findCollection } from "./collection.ts";
import { dropAtOnce, dropInSteps, findCollections, type Which } from "./dropping.ts";
import { catchUp } from "./indexing.ts";
import { type Query, rank, type SearchHit } from "./ranking.ts";
import {
  countUnembedded,
  countVectors,
  type Embedder,
  embedSome,
  type Meaning,
  meaningOf,
} from "./vectors.ts";

export const MAX_HITS = 1000;
/** The rest of a longer query is not read. */
const MAX_QUERY_CHARS = 10_000;
/** A search starts no further call to embed passages once it has done this many, or has waited this long. */
const EMBEDDING_PER_SEARCH = { passages: 1024, ms: 5000 };
const MAX_ATTEMPTS = 3;

/** The embedding model of a space, if it has one. A `patient` one waits out rate limits and slow servers. */
export type Embedders = (space: string, options: { patient: boolean }) => Promise<Embedder | undefined>;

export interface SearchOptions {
  /** Absent: every kind. */
  kinds?: readonly string[];
  /** What to match by words, if not the query. Meaning goes by the query all the same. */
  words?: string;
  /** The query is not sent to an embedding model. */
  isByWords?: boolean;
  /** Up to MAX_HITS. */
  limit?: number;
  /** Pays for the ranking, and ends the search. Absent: the store's own. */
  work?: Work;
}

export interface SearchResult {
  /** Best first. */
  hits: SearchHit[];
  /** Set if an embedding model is configured and could not be used in full. Show it to whoever searched. */
  notice?: string;
}

/** Call nothing but `dropIn` inside a transaction. */
export class SearchIndex {
  /** Every collection that goes with a space, for rebuilding them. */
  readonly collectionsOf: (space: Space) => Collection[];
  readonly #store: Store;
  readonly #embedders: Embedders;
  readonly #turnstile = new Turnstile();

  constructor(store: Store, embedders: Embedders, collectionsOf: (space: Space) => Collection[]) {
    this.collectionsOf = collectionsOf;
    this.#store = store;
    this.#embedders = embedders;
  }

  /** Sees every change that was in the collection's feed when it was called. */
  async search(collection: Collection, query: string, options: SearchOptions = {}): Promise<SearchResult> {
    const { kinds, limit = 10, work = this.#store.work.free() } = options;
    const { signal } = work;
    if (limit > MAX_HITS) {
      throw new AnyrtError(
        "invalid_argument",
        `A search gives at most ${grouped(MAX_HITS)} hits. Lower the limit.`,
      );
    }
    const text = query.slice(0, MAX_QUERY_CHARS).toWellFormed().trim();
    if (text === "" || kinds?.length === 0) return { hits: [] };
    const row = await this.update(collection, work);
    if (row.passages === 0) return { hits: [] };
    const byWords = { text: options.words?.slice(0, MAX_QUERY_CHARS) ?? text, kinds, limit };
    try {
      const embedder = !options.isByWords && (await this.#embedders(collection.space, { patient: false }));
      if (!embedder) return { hits: await this.#rank(collection, row, byWords, work) };
      const meaning = meaningOf(embedder, await embedder.embedQuery(text, signal));
      const notice = await this.#embedForSearch(row, embedder, meaning, work);
      const hits = await this.#rank(collection, row, { ...byWords, meaning }, work);
      return notice ? { hits, notice } : { hits };
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof AnyrtError) || error.code === "out_of_fuel") throw error;
      const hits = await this.#rank(collection, row, byWords, work);
      return { hits, notice: `This search went by words only, not by meaning: ${error.message}` };
    }
  }

  /**
   * Indexes the words of what has changed. A search does this itself; after a bulk write, it saves the wait. It costs no
   * fuel, since the writes have paid for it.
   */
  update(collection: Collection, work: Work = this.#store.work): Promise<CollectionRow> {
    return this.#inTurn(collection.name, work, () => catchUp(this.#store, collection, work.free()));
  }

  /** Indexes and embeds all that waits for it. Throws if the model fails, and keeps what was done. */
  async complete(
    collection: Collection,
    { work = this.#store.work, progress }: { work?: Work; progress?(done: number, total: number): void } = {},
  ): Promise<{ passages: number; embedded: number; refused: number }> {
    const { db } = this.#store;
    const { id, passages } = await this.update(collection, work);
    const embedder = passages > 0 && (await this.#embedders(collection.space, { patient: true }));
    if (!embedder) return { passages, embedded: 0, refused: 0 };
    // Only a reply tells the size of the model's vectors.
    const meaning = meaningOf(embedder, await embedder.embedQuery("size", work.signal));
    const total = await countUnembedded(db, id, meaning.model);
    for (let done = 0; ; progress?.(done, total)) {
      const count = await embedSome(this.#store, id, embedder, meaning, work);
      if (count === 0) break;
      done += count;
    }
    const embedded = await countVectors(db, id, meaning.model);
    return { passages, embedded, refused: Math.max(0, passages - embedded) };
  }

  /** Removes one collection's index, or those that go with a space. A later search builds it again. */
  async drop(which: Which, work: Work = this.#store.work): Promise<void> {
    for (const row of await findCollections(this.#store.db, which))
      await this.#inTurn(row.name, work, () => dropInSteps(this.#store, work, row));
  }

  /** Like `drop`, as part of a transaction. Call `drop` first where that can be done, so that little is left. */
  async dropIn(tx: Tx, which: Which): Promise<void> {
    for (const row of await findCollections(tx, which)) await dropAtOnce(tx, this.#store.matcher, row);
  }

  /** Ranking takes several reads, and an edit that is indexed between two of them could hide its document. */
  async #rank(collection: Collection, start: CollectionRow, query: Query, work: Work): Promise<SearchHit[]> {
    const store = meteredStore(this.#store, work);
    const rankUndisturbed = async (row: CollectionRow): Promise<{ hits: SearchHit[]; isSound: boolean }> => {
      const hits = await rank(store, row, query);
      const after = await findCollection(this.#store.db, row.name);
      return { hits, isSound: after?.id === row.id && after.step === row.step };
    };
    let result = await rankUndisturbed(start);
    // While it has the turn, only another process can disturb it.
    for (let attempt = 1; !result.isSound && attempt < MAX_ATTEMPTS; attempt++) {
      result = await this.#inTurn(collection.name, work, async () =>
        rankUndisturbed(await catchUp(this.#store, collection, work.free())),
      );
    }
    return result.hits;
  }

  /** Returns a notice if some passages are left. */
  async #embedForSearch(
    { id, space, passages }: CollectionRow,
    embedder: Embedder,
    meaning: Meaning,
    work: Work,
  ): Promise<string | undefined> {
    const deadline = Date.now() + EMBEDDING_PER_SEARCH.ms;
    let cause = "They are new, or the model has changed. Each search embeds more";
    try {
      await this.#inTurn(`meaning ${id}`, work, async () => {
        for (let done = 0; done < EMBEDDING_PER_SEARCH.passages && Date.now() < deadline; ) {
          const count = await embedSome(this.#store, id, embedder, meaning, work);
          if (count === 0) break;
          done += count;
        }
      });
    } catch (error) {
      work.signal.throwIfAborted();
      if (!(error instanceof AnyrtError)) throw error;
      cause = `${error.message} The next search tries again`;
    }
    const left = await countUnembedded(this.#store.db, id, meaning.model);
    if (left === 0) return undefined;
    return (
      `${grouped(left)} of ${grouped(passages)} passages are not embedded yet, and were searched by words only. ` +
      `${cause}, and \`anyrt space reindex ${space} --missing\` embeds them all.`
    );
  }

  /** Searches made side by side would otherwise each do the same work, and pay for the same vectors. */
  async #inTurn<Result>(key: string, { signal }: Work, job: () => Promise<Result>): Promise<Result> {
    const result = await this.#turnstile.pass(key, signal, job);
    signal.throwIfAborted();
    return result as Result;
  }
}
