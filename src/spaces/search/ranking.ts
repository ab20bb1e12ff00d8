// One ranking from words and meaning.

import type { Store } from "../../store/store.ts";
import { SEARCH_PRICES } from "../../work/prices.ts";
import { Bm25 } from "./bm25.ts";
import { bestOfEachDocument, findByWords, type Scope, type Scored } from "./by-words.ts";
import { type CollectionRow, slices } from "./collection.ts";
import { snippetOf } from "./snippet.ts";
import { cosines, findByMeaning, type Meaning } from "./vectors.ts";

/** Each side offers at least this many documents, so that one that is fair on both can come first. */
const MIN_POOL = 50;
const WORDS_SHARE = 0.5;
const PASSAGES_PER_READ = 200;

export interface SearchHit {
  id: string;
  kind: string;
  title: string;
  /** From 0 to 1. It compares hits of one search only. */
  score: number;
  /** 0 if it has no word of the query. */
  bm25: number;
  /** How much of the query its passage has, from 0 to 1, with rare words counting more. */
  coverage: number;
  /** Absent if it was not compared by meaning. */
  cosine?: number;
  /** The part of the document that matched best. */
  passage: string;
  snippet: string;
}

export interface Query extends Omit<Scope, "collection" | "salt"> {
  text: string;
  meaning?: Meaning;
}

export async function rank(store: Store, collection: CollectionRow, query: Query): Promise<SearchHit[]> {
  const { meaning, kinds, limit } = query;
  const { id, salt } = collection;
  const scope = { collection: id, salt, kinds, limit: meaning ? Math.max(limit, MIN_POOL) : limit };
  const bm25 = await Bm25.of(store, collection, query.text);
  const byWords = await findByWords(store, scope, bm25);
  const byMeaning = meaning ? await findByMeaning(store, scope, meaning) : [];
  const ids = [...new Set([...byWords, ...byMeaning].map(({ id }) => id))];
  if (ids.length === 0) return [];

  const words = await scoredPassages(store, bm25, ids);
  const meanings = meaning ? await cosines(store, meaning, ids) : [];
  const [bestWords, bestMeaning] = [scoreOfEachDocument(words), scoreOfEachDocument(meanings)];
  const passageOf = new Map(words.map((passage) => [passage.id, passage]));
  const best = bestOfEachDocument(fuse(words, meanings))
    .sort((a, b) => b.score - a.score || (bestWords.get(b.document) ?? 0) - (bestWords.get(a.document) ?? 0))
    .slice(0, limit);
  const hits: SearchHit[] = [];
  for (const { id, document, score } of best) {
    const { kind, title, text, terms } = passageOf.get(id) as ScoredPassage;
    await store.work.pause();
    store.work.charge(text.length * SEARCH_PRICES.termCharacter + bm25.priceOf(1));
    hits.push({
      id: document,
      kind,
      title,
      score,
      bm25: bestWords.get(document) ?? 0,
      coverage: bm25.coverage({ terms }),
      cosine: bestMeaning.get(document),
      passage: text,
      snippet: snippetOf(text, bm25.terms),
    });
  }
  return hits;
}

type ScoredPassage = Scored & Record<"kind" | "terms" | "title" | "text", string>;

async function scoredPassages({ db, work }: Store, bm25: Bm25, ids: number[]): Promise<ScoredPassage[]> {
  const passages: ScoredPassage[] = [];
  for (const some of slices(ids, PASSAGES_PER_READ)) {
    await work.pause();
    work.charge(bm25.priceOf(some.length));
    const rows = await db
      .selectFrom("search_passages")
      .select(["id", "document", "kind", "terms", "title", "text"])
      .where("id", "in", some)
      .execute();
    for (const row of rows) passages.push({ ...row, score: bm25.score(row) });
  }
  return passages;
}

function scoreOfEachDocument(passages: Scored[]): Map<string, number> {
  return new Map(bestOfEachDocument(passages).map(({ document, score }) => [document, score]));
}

/**
 * A weighted mean of both scores, each scaled to the range that it has here. Unlike a fusion of ranks, it keeps
 * the lead of the one passage that has a rare word. A passage with no vector yet is judged by its words.
 */
function fuse(words: Scored[], meanings: Scored[]): Scored[] {
  const mostWords = Math.max(...words.map(({ score }) => score));
  const least = Math.min(...meanings.map(({ score }) => score));
  const range = Math.max(...meanings.map(({ score }) => score)) - least;
  const scaled = new Map(meanings.map(({ id, score }) => [id, range > 0 ? (score - least) / range : 1]));
  return words.map(({ id, document, score }) => {
    const byWords = score / mostWords || 0;
    return { id, document, score: WORDS_SHARE * byWords + (1 - WORDS_SHARE) * (scaled.get(id) ?? byWords) };
  });
}
