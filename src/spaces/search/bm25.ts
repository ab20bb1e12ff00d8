import type { Store } from "../../store/store.ts";
import { SEARCH_PRICES } from "../../work/prices.ts";
import { type CollectionRow, slices } from "./collection.ts";
import { lengthOf, packedCount } from "./passages.ts";
import { termsOf } from "./terms.ts";

const K1 = 1.2;
const B = 0.75;
/** Of a longer query, the rarest are used. No more than the bits of an integer, which `gather` counts on. */
const MAX_TERMS = 32;

export interface QueryTerm {
  term: string;
  /** How many passages have it. */
  passages: number;
  weight: number;
}

/** Scores one query against one collection. */
export class Bm25 {
  /** Those that the collection has, rarest first. */
  readonly terms: readonly QueryTerm[];
  readonly #averageLength: number;
  readonly #totalWeight: number;

  private constructor(terms: QueryTerm[], averageLength: number, unknownWeight: number) {
    this.#totalWeight = terms.reduce((sum, { weight }) => sum + weight, unknownWeight);
    this.terms = terms;
    this.#averageLength = averageLength;
  }

  static async of({ db, work }: Store, collection: CollectionRow, query: string): Promise<Bm25> {
    work.charge(query.length * SEARCH_PRICES.termCharacter);
    const known: QueryTerm[] = [];
    const asked = [...new Set(termsOf(query))];
    // In the middle of indexing, a term may still count passages that have gone.
    const weightOf = (passages: number): number =>
      Math.log((collection.passages + 1) / (Math.min(passages, collection.passages) + 0.5));
    for (const terms of slices(asked)) {
      await work.pause();
      const rows = await db
        .selectFrom("search_terms")
        .select(["term", "passages"])
        .where("collection", "=", collection.id)
        .where("term", "in", terms)
        .execute();
      for (const row of rows) {
        known.push({ ...row, weight: weightOf(row.passages) });
      }
    }
    known.sort((a, b) => a.passages - b.passages || (a.term < b.term ? -1 : 1));
    const unknownWeight = (asked.length - known.length) * weightOf(1);
    return new Bm25(known.slice(0, MAX_TERMS), collection.length / collection.passages, unknownWeight);
  }

  /** The fuel for `score` on so many passages. */
  priceOf(passages: number): number {
    return passages * this.terms.length * SEARCH_PRICES.scoredTerm;
  }

  /** What a term adds to the score of a passage that has it `count` times. */
  part({ weight }: QueryTerm, count: number, passage: number): number {
    const damping = K1 * (1 - B + (B * lengthOf(passage)) / this.#averageLength);
    return (weight * (K1 + 1)) / (1 + damping / count);
  }

  /** The share of the query's weight that a passage has. */
  coverage({ terms }: { terms: string }): number {
    const had = this.terms.filter(({ term }) => packedCount(terms, term) > 0);
    return had.reduce((sum, { weight }) => sum + weight, 0) / this.#totalWeight || 0;
  }

  score({ id, terms }: { id: number; terms: string }): number {
    return this.terms.reduce((sum, term) => sum + this.part(term, packedCount(terms, term.term), id), 0);
  }
}
