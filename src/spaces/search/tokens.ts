// What the matcher is given. A token names a list of passages, and starts with its collection's id, so no list
// is shared between two collections.

import { sha256 } from "../../base/ids.ts";

/** A term has a list for each of these: the passages that have it at least so many times. */
export const LEVELS: readonly number[] = [1, 2, 3, 4, 8];

/** Each kind has lists of its own as well, so that a search in one kind never reads past the others. */
export function prefixOf(collection: number, kind?: string): string {
  return kind === undefined ? `${collection}t` : `${collection}k${sha256(kind).slice(0, 12)}`;
}

export function tokenOf(prefix: string, term: string, level: number): string {
  return `${prefix}${level}${term}`;
}

export function tokensOf(
  collection: number,
  { kind, counts }: { kind: string; counts: Map<string, number> },
): string[] {
  const tokens: string[] = [];
  for (const prefix of [prefixOf(collection), prefixOf(collection, kind)]) {
    for (const [term, count] of counts) {
      for (let level = 0; count >= (LEVELS[level] ?? Infinity); level++)
        tokens.push(tokenOf(prefix, term, level));
    }
  }
  return tokens;
}
