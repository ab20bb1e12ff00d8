// The changes that lead from one text to another, found within a fixed amount of work.

import { diffArrays } from "diff";

/** `text` takes the place of what lies from `from` up to `to`. */
export interface Change {
  from: number;
  to: number;
  text: string;
}

export interface Budget {
  work: number;
}

/** Scripts that put no spaces between words. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}`;
export const MAX_WORD_CHARS = 40;

export const LINES = /[^\n]*\n|[^\n]+/g;
/** A word reaches to the next space, so that "1.50" changes whole. No piece ends inside a character. */
export const WORDS = new RegExp(String.raw`[^\s${UNSPACED}]{1,${MAX_WORD_CHARS}}|[\s\S]`, "gu");

/** Diffing is quadratic at worst, and fuel does not see the host. Past this many comparisons, a part is replaced. */
const MAX_WORK = 5_000_000;
const MAX_EDITS = 1000;

export function newBudget(): Budget {
  return { work: MAX_WORK };
}

/** In order, and no two touch. Each is made of whole matches of `pieces`. */
export function changesBetween(before: string, after: string, pieces: RegExp, budget: Budget): Change[] {
  if (before === after) return [];
  if (!before || !after || budget.work <= 0) return [{ from: 0, to: before.length, text: after }];
  const changes: Change[] = [];
  let at = 0;
  for (const { value, added, removed } of partsOf(
    before.match(pieces) ?? [],
    after.match(pieces) ?? [],
    budget,
  )) {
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
  const found = diffArrays(was, is, { maxEditLength });
  const edits =
    found?.reduce((sum, part) => sum + (part.added || part.removed ? part.count : 0), 0) ?? maxEditLength;
  budget.work -= size * edits;
  const middle = found ?? [
    { value: was, removed: true },
    { value: is, added: true },
  ];
  return [{ value: before.slice(0, head) }, ...middle, { value: before.slice(before.length - tail) }];
}
