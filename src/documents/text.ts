import { isUtf8 } from "node:buffer";
import { decodeBuffer } from "encoding-sniffer";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { bufferOf, type Source } from "./source.ts";

const MARK_BYTES = 3;
const ENCODING_FIX = 'Pass its encoding, as in { encoding: "windows-1252" }, which Excel uses in the West.';

function decode({ content, type, encoding }: Source, maxBytes: number | undefined): string {
  return decodeBuffer(bufferOf(content), {
    userEncoding: encoding,
    transportLayerEncodingLabel: /;\s*charset="?([\w-]+)/i.exec(type)?.[1],
    defaultEncoding: "utf-8",
    maxBytes,
  });
}

/** As its byte order mark, its type or its own markup declares. A page with a few wrong bytes is still of use. */
export function markupOf(source: Source, notes: string[]): string {
  const text = decode(source, undefined);
  if (text.includes("\ufffd")) notes.push(`Some characters could not be decoded. ${ENCODING_FIX}`);
  return text;
}

/** Markup inside plain text declares nothing. */
export function textOf(source: Source): string {
  const text = decode(source, MARK_BYTES);
  // Valid UTF-8 may hold the mark of a character that an earlier program lost.
  const lostAt = source.encoding === undefined && !isUtf8(source.content) ? text.indexOf("\ufffd") : -1;
  if (lostAt < 0) return text;
  const line = text.slice(0, lostAt).split("\n").length;
  throw new AnyrtError(
    "invalid_encoding",
    `Line ${line} of ${shown(source.name)} is not UTF-8. ${ENCODING_FIX}`,
  );
}
