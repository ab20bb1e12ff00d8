// Passages by meaning. A scan of one bit for each dimension makes a shortlist, and the cosine ranks that.

import { AnyrtError } from "../../base/errors.ts";
import { derivedId } from "../../base/ids.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { SEARCH_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";
import { bestOfEachDocument, type Scope, type Scored } from "./by-words.ts";
import { addVectors, removeVectors, split, type Vector } from "./clusters.ts";
import { slices } from "./collection.ts";
import { signsOf } from "./signs.ts";

const SCAN = 20_000;
const SHORTLIST = 1000;
const PASSAGES_PER_CALL = 32;
const VECTORS_PER_READ = 250;

/** An embedding model. Its methods throw an `AnyrtError` when it fails. */
export interface Embedder {
  /** Differs between models whose vectors cannot be compared. */
  id: string;
  embedQuery(text: string, signal?: AbortSignal): Promise<number[]>;
  /** `undefined` for a text that the model will not take. */
  embedPassages(texts: string[], signal?: AbortSignal): Promise<(number[] | undefined)[]>;
}

export interface Meaning {
  /** The value of the `model` columns. It covers the size, since a server can swap the model behind a name. */
  model: string;
  vector: number[];
}

export function meaningOf(embedder: Embedder, vector: number[]): Meaning {
  return { model: derivedId("m", embedder.id, vector.length), vector };
}

/** Two ranges of the index, because `!=` would read all of it. */
async function unembedded(
  db: Db,
  collection: number,
  model: string,
  limit: number,
): Promise<{ id: number; title: string; text: string }[]> {
  const all = db
    .selectFrom("search_passages")
    .select(["id", "title", "text"])
    .where("collection", "=", collection);
  const lower = await all.where("model", "<", model).limit(limit).execute();
  return lower.length > 0 ? lower : all.where("model", ">", model).limit(limit).execute();
}

export async function countUnembedded(db: Db, collection: number, model: string): Promise<number> {
  if ((await unembedded(db, collection, model, 1)).length === 0) return 0;
  const { count } = await db
    .selectFrom("search_passages")
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .where("collection", "=", collection)
    .where("model", "!=", model)
    .executeTakeFirstOrThrow();
  return count;
}

export async function countVectors(db: Db, collection: number, model: string): Promise<number> {
  const { count } = await db
    .selectFrom("search_clusters")
    .select(({ fn }) => fn.sum<number | null>("size").as("count"))
    .where("collection", "=", collection)
    .where("model", "=", model)
    .executeTakeFirstOrThrow();
  return count ?? 0;
}

/** Embeds one batch of the passages that this model has not seen, and returns how many. */
export async function embedSome(
  store: Store,
  collection: number,
  embedder: Embedder,
  { model, vector: sample }: Meaning,
  work: Work,
): Promise<number> {
  const passages = await unembedded(store.db, collection, model, PASSAGES_PER_CALL);
  if (passages.length === 0) return 0;
  const texts = passages.map(({ title, text }) => `${title}\n\n${text}`.trim());
  const vectors = await embedder.embedPassages(texts, work.signal);
  if (vectors.some((vector) => vector && vector.length !== sample.length)) {
    throw new AnyrtError("model_unavailable", "The embedding model gave vectors of different sizes.");
  }
  const vectorOf = new Map<number, Vector | undefined>();
  for (const [index, { id }] of passages.entries()) {
    const vector = vectors[index];
    await work.pause();
    vectorOf.set(id, vector && { signs: signsOf(vector), vector: bytesOf(vector) });
  }
  const oversized = await store.writeUnflushed(
    async (tx) => {
      const ids = [...vectorOf.keys()];
      // Some may have been deleted during the call.
      const kept = await tx
        .updateTable("search_passages")
        .set({ model })
        .where("id", "in", ids)
        .returning(["id", "kind"])
        .execute();
      await removeVectors(tx, ids);
      const rows = kept.flatMap(({ id, kind }) => {
        const vector = vectorOf.get(id);
        return vector ? [{ passage: id, kind, ...vector }] : [];
      });
      return addVectors(tx, { collection, model }, rows);
    },
    [`search ${collection}`],
  );
  for (const cluster of oversized) await split(store, work, cluster);
  return passages.length;
}

export async function findByMeaning(store: Store, scope: Scope, meaning: Meaning): Promise<Scored[]> {
  const query = { ...scope, model: meaning.model, signs: signsOf(meaning.vector), work: store.work };
  // A few long documents can fill the shortlist.
  for (let reach = 1; ; reach *= 8) {
    const size = (SHORTLIST + scope.limit) * reach;
    const shortlist = await store.matcher.near(store.db, { ...query, scan: SCAN * reach }, size);
    const best = bestOfEachDocument(await cosines(store, meaning, shortlist));
    if (shortlist.length < size || best.length >= scope.limit) return best.slice(0, scope.limit);
  }
}

/** Leaves out the passages that have no vector from this model. */
export async function cosines(
  { db, work }: Store,
  { model, vector }: Meaning,
  passages: number[],
): Promise<Scored[]> {
  const scored: Scored[] = [];
  for (const ids of slices(passages, VECTORS_PER_READ)) {
    await work.pause();
    work.charge(ids.length * vector.length * SEARCH_PRICES.dimension);
    const rows = await db
      .selectFrom("search_vectors")
      .innerJoin("search_passages", "id", "passage")
      .select(["id", "document", "vector"])
      .where("passage", "in", ids)
      .where("model", "=", model)
      .execute();
    for (const { id, document, vector: bytes } of rows) {
      const score = cosine(vector, new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length));
      scored.push({ id, document, score });
    }
  }
  return scored;
}

function cosine(a: number[], b: Int8Array): number {
  let [product, squaresOfA, squaresOfB] = [0, 0, 0];
  for (let index = 0; index < a.length; index++) {
    const x = a[index] as number;
    const y = b[index] as number;
    product += x * y;
    squaresOfA += x * x;
    squaresOfB += y * y;
  }
  return product / Math.sqrt(squaresOfA * squaresOfB) || 0;
}

/** The cosine ignores scale, so the largest component may take a byte's whole range. */
function bytesOf(vector: number[]): Uint8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return new Uint8Array(Int8Array.from(vector, (value) => Math.round((127 * value) / largest)).buffer);
}
