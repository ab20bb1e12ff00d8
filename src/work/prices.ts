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
