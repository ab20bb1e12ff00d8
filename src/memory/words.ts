// The words of a question or a statement that say what it is about. Only English has a list of the others.

const FUNCTION_WORDS: ReadonlySet<string> = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could did do
  does doing done during each for from had has have having he her here hers him his how i if in into is it its just me
  more most my no not of off on once only or other our out over own please same she should so some such than that the
  their them then there these they this those through to too under until up us very was we were what when where which
  while who whom whose why will with would you your`.split(/\s+/),
);

const WORD = /[\p{L}\p{N}\p{M}\p{Extended_Pictographic}]+(?:['’]\p{L}+)?/gu;

/** In lower case, and without an ending such as 's. */
export function wordsOf(text: string): string[] {
  const words = text.normalize("NFC").toLowerCase().match(WORD) ?? [];
  return words.map((word) => word.replace(/['’](s|m|d|ll|re|ve)$/, ""));
}

export function keyWords(text: string, without: readonly string[] = []): string[] {
  const unwanted = new Set(without);
  const isKey = (word: string): boolean => !FUNCTION_WORDS.has(word) && !/n['’]t$/.test(word);
  return wordsOf(text).filter((word) => isKey(word) && !unwanted.has(word));
}

/** Nearly every memory is about the user. */
export function memoryWords(text: string): string[] {
  return keyWords(text, ["user"]);
}
