// A file that is to be read, and what kind it is. The content decides, because names and stated types are often wrong.

import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";

export interface Source {
  content: Uint8Array;
  name: string;
  /** The media type, with its parameters. */
  type: string;
  /** Where it was fetched. Relative links start there. */
  url?: string;
  /** The caller's, which wins over what the file declares. */
  encoding?: string;
}

export type Kind = "pdf" | "zip" | "compound" | "html" | "feed" | "text" | "binary";

const HEAD_BYTES = 4096;
const COMPOUND_MARK = "\xd0\xcf\x11\xe0";
const UTF16_MARK = /^(\xff\xfe|\xfe\xff)/;
/** A byte order mark, a declaration and comments. */
const PROLOGUE = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(\s|<\?[^>]*>|<!--[\s\S]*?-->)*/;
const HTML_START = /^<(!doctype html|html|head|body|meta|table|title|div|h1|p)[\s>]/i;
const FEED_START = /^(<!doctype[^>]*>\s*)?<(rss|(\w+:)?feed|rdf:RDF)[\s>]/i;

export function bufferOf({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

export function kindOf({ content, name, type, encoding }: Source): Kind {
  const head = bufferOf(content).toString("latin1", 0, HEAD_BYTES);
  if (/^\s*%PDF-/.test(head) || (/\.pdf$/i.test(name) && head.includes("%PDF-"))) return "pdf";
  if (head.startsWith("PK\x03\x04") || head.startsWith("PK\x05\x06")) return "zip";
  if (head.startsWith(COMPOUND_MARK)) return "compound";
  const isWide = UTF16_MARK.test(head) || /utf-16/i.test(`${encoding} ${type}`);
  // Exports of fixed width leave a stray NUL in text.
  if (!isWide && [...head].filter((byte) => byte < "\t").length > 1 + head.length / 50) return "binary";
  const start = head.replaceAll("\0", "").replace(PROLOGUE, "");
  if (FEED_START.test(start)) return "feed";
  if (/\.(md|markdown)$/i.test(name) && !type.includes("html")) return "text";
  const isStated = /^(text\/html|application\/xhtml)/i.test(type) || /\.x?html?$/i.test(name);
  return HTML_START.test(start) || (isStated && /<[a-z!]/i.test(head)) ? "html" : "text";
}

export function unsupported({ name }: Pick<Source, "name">, what: string): AnyrtError {
  return new AnyrtError("unsupported_file", `${shown(name)} ${what}`);
}

export function damaged({ name }: Pick<Source, "name">, cause: string): AnyrtError {
  return new AnyrtError(
    "damaged_file",
    `${shown(name)} is damaged or cut short (${cause.slice(0, 200)}). Get another copy.`,
  );
}

export function locked({ name }: Pick<Source, "name">): AnyrtError {
  return new AnyrtError("locked_file", `${shown(name)} has a password. Ask for a copy without one.`);
}

/** Office keeps both its old formats and its encrypted files in this container. */
export function compoundRefusal(source: Source): AnyrtError {
  if (bufferOf(source.content).includes("EncryptedPackage", 0, "utf16le")) return locked(source);
  const fix = "Ask for it saved as .xlsx, .docx or .pptx.";
  return unsupported(source, `is in an old Office format, such as .xls, .doc or .ppt. ${fix}`);
}

export function binaryRefusal(source: Source): AnyrtError {
  if (/\.(xlsx|docx|pptx|pdf|zip)$/i.test(source.name)) return damaged(source, "it does not start as one");
  const fixes =
    'For an image, use show(file) or use("llm@v1").read(file, prompt). ' +
    'For UTF-16 text, pass { encoding: "utf-16le" }.';
  return unsupported(source, `is not a PDF, docx, pptx, xlsx, HTML, feed or text. ${fixes}`);
}
