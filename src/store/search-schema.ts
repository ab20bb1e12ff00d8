// All of it is derived, and can be built again from each collection's source.

export interface SearchTables {
  search_collections: {
    /** Never used again, so nothing of a dropped collection can show in a new one. */
    id: number;
    name: string;
    /** The name of the space that it goes with. */
    space: string;
    version: string;
    /** How far its source's change feed has been read. */
    cursor: number;
    passages: number;
    /** The sum of the passages' lengths, in terms. */
    length: number;
    /** Rises with each transaction that changes its passages or terms. */
    step: number;
    /** About how many tokens the passages in `search_uncounted` have. 0: it has no row there. */
    uncounted: number;
    /** While those are being counted, the last term that is done. */
    counted: string;
  };
  /** The `terms` of the passages that one step added and removed, until `search_terms` has counted them. */
  search_uncounted: { collection: number; step: number; added: string; removed: string };
  search_passages: {
    id: number;
    collection: number;
    document: string;
    /** Of the kind, the title and the text. */
    hash: string;
    /** Stands for the model that has embedded it. "": none has. */
    model: string;
    kind: string;
    /** ` term:count` for each of its terms. */
    terms: string;
    title: string;
    text: string;
  };
  /** How many of a collection's passages have each term. */
  search_terms: { collection: number; term: string; passages: number };
  /** Vectors of one kind that are alike. `signs` is their centre. */
  search_clusters: {
    id: number;
    collection: number;
    model: string;
    kind: string;
    size: number;
    signs: Uint8Array;
  };
  /** `vector` has a signed byte for each dimension, and `signs` a bit. */
  search_vectors: { passage: number; cluster: number; signs: Uint8Array; vector: Uint8Array };
}
