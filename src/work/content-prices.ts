// What files, bodies and source text cost a run, by the rule of `prices.ts`.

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
