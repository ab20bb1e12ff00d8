// Yjs puts what two homes wrote at one place side by side, so two edits of "150" would read "200175". This
// parts such rivals with a mark, and keeps one of two that are equal. Any home may do so, and several at once:
// a mark at one place is the same Yjs item whoever writes it, and of equal rivals it is always the second that goes.

import * as Y from "yjs";
import { sha256 } from "../base/ids.ts";
import { markdownOf } from "../spaces/documents.ts";
import { MAX_WORD_CHARS, UNSPACED } from "../spaces/text-difference.ts";

const MARK = " <<< conflict >>> ";
/** Homes write as clients below this number, and each mark as one above it. */
const FIRST_MARK_CLIENT = 2 ** 48;
const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{N}]`;
const [ENDS_IN_LETTER, STARTS_WITH_LETTER] = [new RegExp(`${LETTER}$`, "u"), new RegExp(`^${LETTER}`, "u")];

/** A Yjs item. `text` is empty if it is deleted. */
interface Piece {
  item: Y.Item;
  text: string;
  /** In the body. */
  offset: number;
  /** Its own place among the pieces, and those of its two neighbours when it was written. */
  place: number;
  after: number;
  before: number;
}

/** The pieces on either side of a point in the body. */
interface Joint {
  left: Piece;
  right: Piece;
}

type Mend = { mark: Piece } | { drop: Piece[] };

export function hasRivals(document: Y.Doc): boolean {
  return mendsOf(document).length > 0;
}

/** Call it in a transaction that has applied no update, as it writes under other clients' numbers. */
export function partRivals(document: Y.Doc): void {
  const body = markdownOf(document);
  const own = document.clientID;
  // From the end, so that the offsets hold.
  for (const mend of mendsOf(document).reverse()) {
    if ("drop" in mend) body.delete(mend.drop[0]?.offset ?? 0, textOf(mend.drop).length);
    else {
      const { item, offset } = mend.mark;
      const place = sha256(JSON.stringify([item.left?.lastId, item.id]));
      document.clientID = FIRST_MARK_CLIENT + Number.parseInt(place.slice(0, 12), 16);
      body.insert(offset, MARK);
    }
  }
  document.clientID = own;
}

function mendsOf(document: Y.Doc): Mend[] {
  const [pieces, body] = [piecesOf(document), markdownOf(document).toString()];
  const mends: Mend[] = [];
  let left: Piece | undefined;
  for (let place = 0; place < pieces.length; place++) {
    const right = pieces[place] as Piece;
    // A mark counts when it is deleted too: someone has then settled that conflict.
    if (right.item.id.client >= FIRST_MARK_CLIENT) left = undefined;
    else if (right.text) {
      const mend = left && mendOf({ left, right }, pieces, body);
      if (mend) mends.push(mend);
      if (mend && "drop" in mend) place = mend.drop.at(-1)?.place ?? place;
      else left = right;
    }
  }
  return mends;
}

function mendOf({ left, right }: Joint, pieces: Piece[], body: string): Mend | undefined {
  const isOneWriter = left.item.id.client === right.item.id.client;
  const knewEachOther = isOneWriter || left.before <= right.place || right.after >= left.place;
  if (knewEachOther) return isInsideWord(body, right.offset) ? { mark: right } : undefined;
  const ofLeft = pieces.slice(right.after + 1, right.place);
  const ofRight = pieces.slice(right.place, left.before);
  const second = ofRight.filter(({ item }) => item.id.client === right.item.id.client);
  const first = ofLeft.filter(({ item }) => item.id.client === left.item.id.client);
  const isUnbroken = textOf(ofRight).startsWith(textOf(second));
  if (isUnbroken && textOf(first) === textOf(second)) return { drop: second };
  const areOnOneLine = !left.text.endsWith("\n") && !/^\r?\n/.test(right.text);
  return areOnOneLine ? { mark: right } : undefined;
}

/** A change replaces whole words, so two pieces meet inside one only after changes that did not see each other. */
function isInsideWord(body: string, offset: number): boolean {
  // In UTF-16 units, of which a character may have two.
  const reach = 2 * MAX_WORD_CHARS;
  const before = body.slice(Math.max(0, offset - reach), offset);
  const after = body.slice(offset, offset + reach);
  if (!ENDS_IN_LETTER.test(before) || !STARTS_WITH_LETTER.test(after)) return false;
  // A longer word changes in parts.
  return `${before.split(/\s/).at(-1)}${after.split(/\s/)[0]}`.length <= MAX_WORD_CHARS;
}

function piecesOf(document: Y.Doc): Piece[] {
  const places = new Map<Y.Item, number>();
  for (let item = markdownOf(document)._start; item; item = item.right) places.set(item, places.size);
  const placeOf = (id: Y.ID | null): number | undefined =>
    id ? places.get(Y.getItem(document.store, id)) : undefined;
  let end = 0;
  return Array.from(places, ([item, place]): Piece => {
    const text = !item.deleted && item.content instanceof Y.ContentString ? item.content.str : "";
    end += text.length;
    const [after = -1, before = places.size] = [placeOf(item.origin), placeOf(item.rightOrigin)];
    return { item, text, offset: end - text.length, place, after, before };
  });
}

function textOf(pieces: Piece[]): string {
  return pieces.map(({ text }) => text).join("");
}
