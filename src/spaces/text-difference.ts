// The changes that lead from one text to another, found within a fixed amount of work.

import { diffArrays } from "diff";
import { PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";

/** `text` takes the place of what lies from `from` up to `to`. */
export interface Change {
  from: number;
  to: number;
  text: string;
}

export interface Budget {
  work: number;
  meter: Meter;
}

/** Scripts that put no spaces between words. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}`;
export const MAX_WORD_CHARS = 40;

export const LINES = /[^\n]*\n|[^\n]+/g;
/** A word reaches to the next space, so that "1.50" changes whole. No piece ends inside a character. */
export const WORDS = new RegExp(String.raw`[^\s${UNSPACED}]{1,${MAX_WORD_CHARS}}|[\s\S]`, "gu");

/** Diffing is quadratic at worst. Past this many comparisons, a part is replaced. */
const MAX_WORK = 5_000_000;
const MAX_EDITS = 1000;
/** Comparing so many characters at once is far quicker than one by one. */
const BLOCK_CHARS = 1024;

export function newBudget(meter: Meter): Budget {
  return { work: MAX_WORK, meter };
}

/** In order, and no two touch. Each is made of whole matches of `pieces`. */
export function changesBetween(before: string, after: string, pieces: RegExp, budget: Budget): Change[] {
  if (before === after) return [];
  if (!before || !after || budget.work <= 0) return [{ from: 0, to: before.length, text: after }];
  const changes: Change[] = [];
  const { head, tail } = commonLines(before, after);
  const piecesOf = (text: string): string[] => {
    const part = text.slice(head, text.length - tail);
    budget.meter.charge(part.length * PRICES.scannedCharacter);
    const found = part.match(pieces) ?? [];
    budget.meter.charge(found.length * PRICES.textPiece);
    return found;
  };
  let at = head;
  for (const { value, added, removed } of partsOf(piecesOf(before), piecesOf(after), budget)) {
    const text = value.join("");
    if (added || removed) {
      if (changes.at(-1)?.to !== at) changes.push({ from: at, to: at, text: "" });
      const change = changes.at(-1) as Change;
      if (added) change.text += text;
      else change.to += text.length;
    }
    if (!added) at += text.length;
  }
  return changes;
}

/** The lengths of the whole lines that both texts start with, and end with. No piece reaches across a line's end. */
function commonLines(one: string, other: string): { head: number; tail: number } {
  const shorter = Math.min(one.length, other.length);
  const start = commonLength(shorter, (from, to) => one.slice(from, to) === other.slice(from, to));
  const fromEnd = (text: string, from: number, to: number): string =>
    text.slice(text.length - to, text.length - from);
  const end = commonLength(
    shorter - start,
    (from, to) => fromEnd(one, from, to) === fromEnd(other, from, to),
  );
  const lineEnd = one.indexOf("\n", one.length - end);
  return {
    head: start === 0 ? 0 : one.lastIndexOf("\n", start - 1) + 1,
    tail: lineEnd < 0 ? 0 : one.length - lineEnd - 1,
  };
}

function commonLength(most: number, isSame: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let step = BLOCK_CHARS; step >= 1; step /= 4)
    while (length + step <= most && isSame(length, length + step)) length += step;
  return length;
}

interface Part {
  value: string[];
  added?: boolean;
  removed?: boolean;
}

function partsOf(before: string[], after: string[], budget: Budget): Part[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head += 1;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const [was, is] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];

  const size = was.length + is.length;
  const maxEditLength = Math.min(MAX_EDITS, Math.floor(budget.work / (size + 1)));
  const comparator = (one: string, other: string): boolean => {
    budget.meter.charge(one === other ? PRICES.scannedCharacter : PRICES.textPiece);
    return one === other;
  };
  const found = maxEditLength > 0 ? diffArrays(was, is, { maxEditLength, comparator }) : undefined;
  const edits =
    found?.reduce((sum, part) => sum + (part.added || part.removed ? part.count : 0), 0) ?? maxEditLength;
  budget.work -= size * edits;
  const middle = found ?? [
    { value: was, removed: true },
    { value: is, added: true },
  ];
  return [{ value: before.slice(0, head) }, ...middle, { value: before.slice(before.length - tail) }];
}
