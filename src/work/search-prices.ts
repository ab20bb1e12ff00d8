// What search and recall cost beyond the rows that they read. The unit is that of `PRICES`.

export const SEARCH_PRICES = {
  /** Of a query, of a passage that a snippet comes from, or of a speaker's name. */
  termCharacter: 40,
  /** Of a text that is compared with forgotten memories. */
  hashedCharacter: 150,
  /** A passage that is taken from a term's list. */
  listed: 75,
  /** A passage in the shortest of several lists that are intersected, for each list. */
  intersected: 5,
  /** One term of the query, in one passage. */
  scoredTerm: 75,
  /** The signs of one vector or cluster. */
  comparedSigns: 75,
  /** Of a vector whose cosine is taken. */
  dimension: 1,
  /** A word of a forgotten memory that is looked for in a text. */
  comparedWord: 15,
  /** A memory's row that is parsed, and then each of its characters. */
  memory: 5000,
  memoryCharacter: 4,
  /** A row that a statement passes over. */
  passedRow: 400,
} as const;
