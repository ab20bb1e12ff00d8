// A document is indexed as passages, each with the document's title. It scores as its best passage.

import { sha256 } from "../../base/ids.ts";
import { storable } from "../../base/text.ts";
import type { SearchDocument } from "./collection.ts";
import { termsOf } from "./terms.ts";

/** Bytes of UTF-8 follow a model's tokens more closely than characters do. */
const PASSAGE_BYTES = 1500;
const MAX_TITLE_CHARS = 1000;
/** A word in the title counts as this many in the text. */
const TITLE_WEIGHT = 3;
/** Where to end a passage, best first. */
const BREAKS = ["\n#", "\n\n", "\n", ". ", "。", " "];

const IDS_PER_LENGTH = 2 ** 40;
const MAX_LENGTH = 2 ** 12 - 1;

export interface Passage extends SearchDocument {
  hash: string;
}

/** One may come twice. */
export function* passagesOf(document: SearchDocument): Generator<Passage> {
  const { kind } = document;
  const title = storable(document.title.slice(0, MAX_TITLE_CHARS));
  const passageOf = (text: string): Passage => {
    const hash = sha256(JSON.stringify([kind, title, text])).slice(0, 20);
    return { kind, title, text, hash };
  };
  let isEmpty = true;
  for (const text of split(document.text)) {
    isEmpty = false;
    yield passageOf(text);
  }
  if (isEmpty && title.trim() !== "") yield passageOf("");
}

/** `length` is in terms. */
export function countsOf({ title, text }: Passage): { counts: Map<string, number>; length: number } {
  const [titleTerms, terms] = [termsOf(title), termsOf(text)];
  const counts = new Map<string, number>();
  for (const term of titleTerms) counts.set(term, (counts.get(term) ?? 0) + TITLE_WEIGHT);
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  return { counts, length: Math.min(titleTerms.length + terms.length, MAX_LENGTH) };
}

function* split(text: string): Generator<string> {
  const encoder = new TextEncoder();
  const room = new Uint8Array(PASSAGE_BYTES);
  for (let start = 0; start < text.length; ) {
    const ahead = text.slice(start, start + PASSAGE_BYTES);
    const fitting = ahead.slice(0, encoder.encodeInto(ahead, room).read);
    const length = start + fitting.length === text.length ? fitting.length : breakIn(fitting);
    const passage = storable(fitting.slice(0, length)).trim();
    if (passage) yield passage;
    start += length;
  }
}

function breakIn(text: string): number {
  const places = BREAKS.map((mark) => text.lastIndexOf(mark) + 1);
  return places.find((place) => place > text.length / 2) ?? text.length;
}

/**
 * Ids sort by length, and then newest first. BM25 favours short passages, so the start of a term's list holds
 * its best matches, and an id alone is enough to estimate a score.
 */
export function passageId(length: number, serial: number): number {
  return (length + 1) * IDS_PER_LENGTH - serial;
}

export function lengthOf(id: number): number {
  return Math.floor(id / IDS_PER_LENGTH);
}

/** The form of `search_passages.terms`, in which a count can be found without parsing the rest. */
export function packCounts(counts: Map<string, number>): string {
  return Array.from(counts, ([term, count]) => ` ${term}:${count}`).join("");
}

export function packedTerms(packed: string): string[] {
  return packed.match(/(?<= )[^:]+/g) ?? [];
}

export function packedCount(packed: string, term: string): number {
  const at = packed.indexOf(` ${term}:`);
  return at < 0 ? 0 : Number.parseInt(packed.slice(at + term.length + 2, at + term.length + 8), 10);
}

export function unpackCounts(packed: string): Map<string, number> {
  return new Map(
    Array.from(packed.matchAll(/ ([^ :]+):(\d+)/g), ([, term = "", count]) => [term, Number(count)]),
  );
}
