// What the host's work costs a run. A price is set so that a unit of fuel takes the host about as long as it takes a
// kernel. Charges are recorded, so a change here leaves old traces as they are.

export const PRICES = {
  effect: 2000,
  /** Of an effect's input or result, or of a value that the store gives. */
  character: 1,
  statement: 10_000,
  /** That a statement gives or changes. */
  row: 500,

  /** Of an effect's input that has thousands of them, to decode and check it. */
  inputItem: 100,
  /** Each time that a JSON Schema, or one inside it, is applied to a part of a value. */
  appliedSchema: 400,
  /** An item or a key that a check reads. */
  checkedMember: 50,
  /** Of a JSON Schema that a cell gives. */
  schemaCharacter: 25,
  /** A check that is stopped for the time that a pattern takes. */
  stoppedPattern: 250_000_000,

  intlCall: 10_000,
  formatter: 150_000,
  intlSettingCharacter: 25,
  intlCharacter: 2,
  /** A segment, an item of a list, or a digit of a BigInt. */
  intlPart: 300,
  /** Where ICU's work grows with the square of a length. */
  intlPair: 0.3,
  letterTable: 1_000_000,
  wideLetterTable: 50_000_000,
  /** The offsets of a zone in 360 days. */
  zonePeriod: 400_000,
  /** Of characters in a domain name that is not ASCII. */
  domainPair: 1,
  /** Of a stored program, to parse it, beyond reading it. */
  programCharacter: 1,
  /** Of the names and docs that `help` searches. */
  helpCharacter: 50,

  /** To open an object's document for a change, and derive its row. */
  document: 25_000,
  /** Of a document that is opened, or of text or JSON that goes into one. */
  documentCharacter: 1,
  /** A run of text or an entry, which a document keeps apart from the others. */
  documentPiece: 150,
  /** Of a list that is set. */
  listItem: 1000,
  /** Of text that is searched for links, or cut up for a diff. */
  scannedCharacter: 4,
  /** A line or a word that is cut out for a diff, or that differs from the one that it is compared with. */
  textPiece: 25,
  /** A value or a link that is found in a document. */
  derivedRow: 200,
  /** A changed object's rows, with their indexes. */
  storedObject: 10_000,
  storedRow: 1000,
  /** Of a changed object, all of which is stored again, and is read again by the search index. */
  storedCharacter: 4,
  /** Of what a change adds. A write pays for its indexing, so that a search need not. */
  indexedCharacter: 16,
} as const;

/** Files, bodies and source text. */
export const CONTENT_PRICES = {
  /** Of a file that is stored, or read from the store. */
  storedByte: 2,
  readByte: 1,
  /** That is sent or received, or comes out of a decompression or a command. */
  bodyByte: 0.5,
  /** That is turned into text. */
  decodedByte: 1,
  /** That is searched for one spelling of a secret, or for the text of an edit. */
  soughtCharacter: 0.25,
  /** That a walk through data meets. */
  value: 50,
  /** Of a reply that is parsed as JSON and encoded for the kernel. */
  parsedCharacter: 10,
  signedCharacter: 10,
  comparedLine: 20,
  /** That is compiled, or has its types checked. */
  compiledCharacter: 500,
  process: 200_000,
} as const;

/** Documents, tables and charts, beyond reading and storing their files. */
export const DOCUMENT_PRICES = {
  /** Of an archive. */
  entry: 50_000,
  unpackedByte: 1,
  packedByte: 15,
  /** Of XML that is read event by event. */
  streamedByte: 8,
  /** Of markup that becomes a tree. */
  treeByte: 100,
  treeCell: 2000,
  delimitedCharacter: 10,
  /** Of a table, once to read it and once to type it. */
  cell: 100,
  writtenCell: 800,
  /** Of markdown that becomes a Word file. */
  writtenCharacter: 1000,
  /** Of a PDF. */
  page: 1_000_000,
  pageLine: 30_000,
  chart: 30_000_000,
  pixel: 10,
} as const;

/** Filters, sorts, aggregates and links, beyond the rows that they give. */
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

/** Search and recall, beyond the rows that they read. */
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
