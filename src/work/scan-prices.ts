// What filters, sorts, aggregates and links cost, beyond the rows that they give. The unit is that of `prices.ts`.

export const SCAN_PRICES = {
  /** Of a statement that is prepared. */
  sqlCharacter: 15,
  sqlValue: 200,

  /** An object, a value or a link that SQLite looks at. */
  examinedRow: 200,
  /** Of an object's values for one property. */
  lookUp: 300,
  condition: 50,
  /** With one of a select's options, to find a value's rank. */
  comparison: 10,
  comparedByte: 0.125,
  /** That is sorted by, grouped by or computed with. */
  sortedValue: 100,
  /** More than its time, since a large sort fills a temporary file. */
  sortedByte: 2,
  /** Of a group in an aggregate's result. */
  groupValue: 200,
  /** Of a database in memory, which a thread gets a copy of. It is not charged, and only sets when to make one. */
  copiedByte: 0.25,

  /** A row or an index entry that PostgreSQL reads, or a search of an index. */
  rowReadByServer: 200,
  /** Whose id goes to PostgreSQL, as one that a pattern matches. */
  matchedObject: 1000,

  pattern: 15_000,
  /** Of a pattern's program, to compile it. */
  patternStep: 150,
  /** Such as `\pL`. */
  patternClass: 75_000,
  /** A character of a range whose case is ignored. */
  patternFold: 10,
  /** That a pattern is tried on. */
  patternText: 100,
  patternCharacter: 2,
  /** A path through the program, in a new state of the automaton. */
  patternState: 25,
  /** A step of the program for a character, where no automaton is used. */
  patternPath: 2,

  /** Whose offset is looked up in a zone's rules. */
  zonedDay: 10_000,
  link: 1000,
  /** An object that a link may mean. */
  linkCandidate: 200,
} as const;
