// What the matcher is given. A token names a list of passages, and starts with its collection's id, so no list
// is shared between two collections.
//
// A token has a salted hash in place of its term. FTS5 keeps a removed passage's tokens until it has merged them away,
// and to force that would rewrite the index of the whole home. The salt goes with its collection.

import { sha256 } from "../../base/ids.ts";
import type { CollectionRow } from "./collection.ts";

/** A term has a list for each of these: the passages that have it at least so many times. */
export const LEVELS: readonly number[] = [1, 2, 3, 4, 8];
/** Two terms with one hash only share their candidates: a score comes from the passage's own terms. */
const HASH_CHARS = 10;

/** The tokens of one collection. It remembers each hash, so keep it only for one query or one batch. */
export class Tokens {
  readonly #collection: Pick<CollectionRow, "id" | "salt">;
  readonly #hashes = new Map<string, string>();

  constructor(collection: Pick<CollectionRow, "id" | "salt">) {
    this.#collection = collection;
  }

  /** Each kind has lists of its own as well, so that a search in one kind never reads past the others. */
  prefixOf(kind?: string): string {
    const { id } = this.#collection;
    return kind === undefined ? `${id}t` : `${id}k${this.#hashOf(` ${kind}`)}`;
  }

  tokenOf(prefix: string, term: string, level: number): string {
    return `${prefix}${level}${this.#hashOf(term)}`;
  }

  ofPassage(kind: string, counts: Map<string, number>): string[] {
    const tokens: string[] = [];
    for (const prefix of [this.prefixOf(), this.prefixOf(kind)]) {
      for (const [term, count] of counts) {
        for (let level = 0; count >= (LEVELS[level] ?? Infinity); level++)
          tokens.push(this.tokenOf(prefix, term, level));
      }
    }
    return tokens;
  }

  #hashOf(text: string): string {
    const known = this.#hashes.get(text);
    if (known) return known;
    const hash = sha256(this.#collection.salt + text).slice(0, HASH_CHARS);
    this.#hashes.set(text, hash);
    return hash;
  }
}
