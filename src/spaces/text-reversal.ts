// The passages that an edit changed, and how to take them back in a text that others have edited since.

import { PRICES } from "../work/prices.ts";
import { defineTask, type Meter, UNMETERED } from "../work/task.ts";
import { type Change, changesBetween, LINES } from "./text-difference.ts";
import { mergeTexts } from "./text-merge.ts";

const CONTEXT_CHARS = 120;
/** Passages are found inside a transaction. Past this many comparisons, all from the first to the last is one. */
const MAX_WORK = 200_000;
/** A shorter passage is not known by its own text alone. */
const DISTINCT_CHARS = 40;
/** Past so many characters of searching for twins, every passage is taken to have one. */
const MAX_SEARCHED_CHARS = 10_000_000;

/**
 * Whole lines: `was` became `is`, at `at` of the new text. `before` and `after` are unchanged text around it, and are
 * empty only at the text's start and end.
 */
export interface Passage {
  at: number;
  was: string;
  is: string;
  before: string;
  after: string;
  /** The same lines were elsewhere too, so finding them somewhere does not mean that they are the edit's. */
  hasTwin?: true;
}

export function passagesBetween(old: string, next: string): Passage[] {
  const changes = changesBetween(old, next, LINES, { work: MAX_WORK, meter: UNMETERED });
  const maySearch = changes.length * (old.length + next.length) <= MAX_SEARCHED_CHARS;
  const [oldLines, nextLines] = [`\n${old}`, `\n${next}`];
  const isRepeated = (lines: string, at: number): boolean =>
    oldLines.includes(lines) || nextLines.indexOf(lines) < at || nextLines.includes(lines, at + 1);
  let growth = 0;
  return changes.map(({ from, to, text }, index) => {
    const at = from + growth;
    growth += text.length - (to - from);
    const start = Math.max(changes[index - 1]?.to ?? 0, from - CONTEXT_CHARS);
    const end = Math.min(changes[index + 1]?.from ?? old.length, to + CONTEXT_CHARS);
    return {
      at,
      was: old.slice(from, to),
      is: text,
      before: old.slice(start, from),
      after: old.slice(to, end),
      hasTwin: text && (!maySearch || isRepeated(`\n${text}`, at)) ? true : undefined,
    };
  });
}

interface Reversal {
  text: string;
  /** How many passages stay, since they have been changed again. */
  conflicts: number;
}

/** `edits` come newest first. */
export const reverseTask = defineTask<{ text: string; edits: Passage[][] }, Reversal>({
  file: "spaces/text-reversal",
  name: "reverseTask",
  chargesAhead: () => true,
  run({ text, edits }, meter) {
    let conflicts = 0;
    for (const passages of edits) {
      const reversal = reverseEdit(text, passages, meter);
      text = reversal.text;
      conflicts += reversal.conflicts;
    }
    return { text, conflicts };
  },
});

/** A line that the edit moved is in two passages. If such a line would be lost, all that were moved stay. */
function reverseEdit(text: string, passages: Passage[], meter: Meter): Reversal {
  const whole = reversePassages(text, passages, meter);
  if (passages.length < 2) return whole;
  const taken = new Set(passages.flatMap(({ was }) => linesOf(was, meter)));
  const moved = new Set(passages.flatMap(({ is }) => linesOf(is, meter)).filter((line) => taken.has(line)));
  if (moved.size === 0) return whole;
  const left = new Set(linesOf(whole.text, meter));
  if (!linesOf(text, meter).some((line) => moved.has(line) && !left.has(line))) return whole;
  const others = passages.filter(
    ({ was, is }) => !linesOf(`${was}\n${is}`, meter).some((line) => moved.has(line)),
  );
  const part = reversePassages(text, others, meter);
  return { text: part.text, conflicts: part.conflicts + passages.length - others.length };
}

function reversePassages(text: string, passages: Passage[], meter: Meter): Reversal {
  let [conflicts, shift] = [0, 0];
  for (const passage of passages) {
    meter.charge(text.length * PRICES.scannedCharacter);
    const found = reversed(text, passage, passage.at + shift, meter);
    if (found) {
      text = text.slice(0, found.from) + found.text + text.slice(found.to);
      shift = found.from + found.text.length - passage.at - passage.is.length;
    } else conflicts += 1;
  }
  return { text, conflicts };
}

/** `expected` is where the passage would be if nothing had moved. `undefined`: it stays, as a conflict. */
function reversed(text: string, passage: Passage, expected: number, meter: Meter): Change | undefined {
  const { was, is, before, after, hasTwin } = passage;
  const between = (left: string, lines: string, right: string): number[] =>
    placesOf(text, left + lines + right, meter)
      .map((place) => place + left.length)
      .filter((from) => isWholeLines(text, from, lines));
  const swap = (from: number): Change => ({ from, to: from + is.length, text: was });
  if (isUntouched(text, passage, expected)) return swap(expected);

  const standing = nearest(between(before, is, after), expected);
  const gone = between(before, was, after).filter((from) => showsReversal(text, passage, from));
  const restored = nearest(gone, expected);
  const distance = (from: number | undefined): number => Math.abs((from ?? Infinity) - expected);
  // Where the one version is the start of the other, both are found at one place.
  const stands = standing === restored ? is.length > was.length : distance(standing) <= distance(restored);
  if (standing !== undefined && stands) return swap(standing);

  const unlessMoved = (change: Change | undefined): Change | undefined =>
    change && !missesLine(text, change, passage, meter) ? change : undefined;
  if (restored !== undefined) return unlessMoved({ from: restored, to: restored + was.length, text: was });

  const places = hasTwin || isBlank(is) ? [] : between("", is, "");
  const hasNeighbour = (from: number): boolean =>
    (!isBlank(before) && text.endsWith(before, from)) ||
    (!isBlank(after) && text.startsWith(after, from + is.length));
  const known = places.length === 1 && is.length >= DISTINCT_CHARS ? places : places.filter(hasNeighbour);
  if (known.length === 1) return swap(known[0] as number);
  return unlessMoved(merged(text, passage, expected, meter));
}

function isUntouched(text: string, { is, before, after }: Passage, at: number): boolean {
  return (
    at >= before.length &&
    text.startsWith(before + is + after, at - before.length) &&
    isWholeLines(text, at, is) &&
    (after !== "" || at + is.length === text.length)
  );
}

/** Whether the old version at `from` means that someone has taken the edit back. Blank text is found anywhere. */
function showsReversal(text: string, { was, is, before, after }: Passage, from: number): boolean {
  const isMarkedAbove = before ? !isBlank(before) : from === 0;
  const isMarkedBelow = after ? !isBlank(after) : from + was.length === text.length;
  const isTelling = !isBlank(was) && !is.startsWith(was);
  return isTelling ? isMarkedAbove || isMarkedBelow : isMarkedAbove && isMarkedBelow;
}

/** Whether the change would pass over a line that the edit brought, since that has been moved. */
function missesLine(text: string, change: Change, { was, is, hasTwin }: Passage, meter: Meter): boolean {
  if (hasTwin) return false;
  const kept = new Set(linesOf(change.text, meter));
  const removed = linesOf(text.slice(change.from, change.to), meter).filter((line) => !kept.has(line));
  const missed = new Set(linesOf(is, meter));
  for (const line of [...linesOf(was, meter), ...removed]) missed.delete(line);
  return missed.size > 0 && linesOf(text, meter).some((line) => missed.has(line));
}

/** Those that are not blank. */
function linesOf(text: string, meter: Meter): string[] {
  const lines = text.split(/\r?\n/);
  meter.charge(text.length * PRICES.scannedCharacter + lines.length * PRICES.textPiece);
  return lines.filter((line) => !isBlank(line));
}

function isBlank(text: string): boolean {
  return text.trim() === "";
}

/** The passage itself has been edited: whatever now lies between its neighbouring lines is merged, word by word. */
function merged(text: string, passage: Passage, expected: number, meter: Meter): Change | undefined {
  const { was, is, before, after } = passage;
  const above = /[^\n]*\S\s*$/.exec(before)?.[0];
  const below = /^\s*\S[^\n]*/.exec(after)?.[0];
  const ends = above === undefined ? [0] : placesOf(text, above, meter).map((place) => place + above.length);
  const from = nearest(ends, expected);
  if (from === undefined) return undefined;
  const to = below === undefined ? text.length : text.indexOf(below, from);
  if (to < 0) return undefined;
  // Blank neighbours mark no place, so they are merged along.
  const [left, right] = [above === undefined ? before : "", below === undefined ? after : ""];
  const outcome = mergeTexts(left + is + right, text.slice(from, to), left + was + right, false, meter);
  return outcome.conflicts === 0 ? { from, to, text: outcome.markdown } : undefined;
}

function isWholeLines(text: string, from: number, lines: string): boolean {
  const next = text[from + lines.length] ?? "\n";
  return (text[from - 1] ?? "\n") === "\n" && (lines === "" || lines.endsWith("\n") || /[\r\n]/.test(next));
}

function placesOf(text: string, part: string, meter: Meter): number[] {
  const places: number[] = [];
  for (let place = text.indexOf(part); place >= 0 && part !== ""; place = text.indexOf(part, place + 1)) {
    meter.charge(part.length * PRICES.scannedCharacter + PRICES.textPiece);
    places.push(place);
  }
  return places;
}

function nearest(places: number[], expected: number): number | undefined {
  return places.reduce<number | undefined>(
    (best, place) =>
      best === undefined || Math.abs(place - expected) < Math.abs(best - expected) ? place : best,
    undefined,
  );
}
