// All of it is derived, and can be built again from each collection's source.

import { addedIn, bigint, blob, integer, nullable, table, text, unsortedText } from "./declare.ts";

export const SEARCH_TABLES = {
  search_collections: table({
    since: 6,
    columns: {
      /** Never used again, so nothing of a dropped collection can show in a new one. */
      id: bigint,
      name: text,
      /** The name of the space that it goes with. */
      space: text,
      version: text,
      /** How far its source's change feed has been read. */
      cursor: bigint,
      passages: bigint,
      /** The sum of the passages' lengths, in terms. */
      length: bigint,
      /** Rises with each transaction that changes its passages or terms. */
      step: addedIn(20, bigint, 0),
      /** About how many tokens the passages in `search_uncounted` have. 0: it has no row there. */
      uncounted: addedIn(20, bigint, 0),
      /** While those are being counted, the last term that is done. */
      counted: addedIn(20, unsortedText, ""),
      /** Of the hashes in its tokens. Empty: it is from before those, and the matcher has none of its passages. */
      salt: addedIn(21, text, ""),
      /** While the matcher is being given its passages again, the last one that is done. */
      listed: addedIn(21, nullable(text)),
    },
    key: ["name"],
  }),
  /** The `terms` of the passages that one step added and removed, until `search_terms` has counted them. */
  search_uncounted: table({
    since: 20,
    columns: { collection: bigint, step: bigint, added: text, removed: text },
    key: ["collection", "step"],
  }),
  search_passages: table({
    since: 6,
    columns: {
      id: bigint,
      collection: bigint,
      document: text,
      /** Of the kind, the title and the text. */
      hash: text,
      /** Stands for the model that has embedded it. "": none has. */
      model: text,
      kind: text,
      /** ` term:count` for each of its terms. */
      terms: text,
      title: text,
      text,
    },
    key: ["id"],
    indexes: [
      { on: ["collection", "document"], droppedIn: 20 },
      { on: ["collection", "model"] },
      { on: ["collection", "document", "hash", "id"], since: 20 },
    ],
  }),
  /** How many of a collection's passages have each term. */
  search_terms: table({
    since: 6,
    columns: { collection: bigint, term: text, passages: bigint },
    key: ["collection", "term"],
  }),
  /** Vectors of one kind that are alike. `signs` is their centre. */
  search_clusters: table({
    since: 6,
    columns: { id: bigint, collection: bigint, model: text, kind: text, size: integer, signs: blob },
    key: ["id"],
    indexes: [{ on: ["collection", "model"] }],
  }),
  /** `vector` has a signed byte for each dimension, and `signs` a bit. */
  search_vectors: table({
    since: 6,
    columns: { passage: bigint, cluster: bigint, signs: blob, vector: blob },
    key: ["passage"],
    // A scan for near vectors reads this index alone.
    indexes: [{ on: ["cluster", "passage", "signs"] }],
  }),
};
