import type { Fault } from "./errors.ts";

export const NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8.";

/** A file's text without its byte order mark, or `undefined` if it is not UTF-8. */
export function decodeUtf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** A file's text with LF line ends, or the fault at the first line that is not UTF-8. */
export function textOfFile(file: string, bytes: Uint8Array): string | Fault {
  const text = decodeUtf8(bytes);
  // UTF-16 without a byte order mark passes as UTF-8 that is full of NULs.
  if (text !== undefined && !text.includes("\0")) return text.replace(/\r\n?/g, "\n");
  const [before = ""] = new TextDecoder().decode(bytes).split(/[\0\ufffd]/, 1);
  return { file, line: before.split(/\r\n?|\n/).length, message: `The file ${NOT_UTF8}` };
}

/** At most `maxChars`, with one space for each run of white space. The rest of a long text is not looked at. */
export function startOnOneLine(text: string, maxChars: number): string {
  const words: string[] = [];
  let length = 0;
  for (const [word] of text.matchAll(/\S+/g)) {
    words.push(word);
    length += word.length + 1;
    if (length > maxChars) break;
  }
  return words.join(" ").slice(0, maxChars).toWellFormed();
}

/** Every database takes it, and its lines end in one way. */
export function storable(text: string): string {
  return text.toWellFormed().replace(/\r\n?/g, "\n").replaceAll("\0", " ");
}
