// The passages that an edit changed, and how to take them back in a text that others have edited since.

import { PRICES } from "../work/prices.ts";
import { defineTask, type Meter, UNMETERED } from "../work/task.ts";
import { changesBetween, LINES } from "./text-difference.ts";
import { mergeTexts } from "./text-merge.ts";

const CONTEXT_CHARS = 120;
/** Passages are found inside a transaction. Past this many comparisons, all from the first to the last is one. */
const MAX_WORK = 200_000;
/** A shorter passage is not known by its own text alone. */
const DISTINCT_CHARS = 40;

/** Whole lines: `was` became `is`, at `at` of the new text. `before` and `after` are unchanged text around it. */
export interface Passage {
  at: number;
  was: string;
  is: string;
  before: string;
  after: string;
}

export function passagesBetween(old: string, next: string): Passage[] {
  const changes = changesBetween(old, next, LINES, { work: MAX_WORK, meter: UNMETERED });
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
      let shift = 0;
      for (const passage of passages) {
        meter.charge(text.length * PRICES.scannedCharacter);
        const found = reversed(text, passage, passage.at + shift, meter);
        if (found) {
          text = text.slice(0, found.from) + found.text + text.slice(found.to);
          shift = found.from + found.text.length - passage.at - passage.is.length;
        } else conflicts += 1;
      }
    }
    return { text, conflicts };
  },
});

/** What to put in place of which part of the text. `expected` is where the passage would be if nothing had moved. */
function reversed(
  text: string,
  passage: Passage,
  expected: number,
  meter: Meter,
): { from: number; to: number; text: string } | undefined {
  const { was, is, before, after } = passage;
  const between = (left: string, middle: string, right: string): number[] =>
    placesOf(text, left + middle + right, meter)
      .map((place) => place + left.length)
      .filter((from) => isWholeLines(text, from, middle));
  const swap = (from: number): ReturnType<typeof reversed> => ({ from, to: from + is.length, text: was });

  const start = expected - before.length;
  if (
    start >= 0 &&
    text.startsWith(before + is + after, start) &&
    isWholeLines(text, expected, is) &&
    (is || before || after || !text)
  )
    return swap(expected);
  const whole = before || after || is ? nearest(between(before, is, after), expected) : undefined;
  if (whole !== undefined) return swap(whole);
  // Someone has taken it back already.
  const restored = before && after ? nearest(between(before, was, after), expected) : undefined;
  if (restored !== undefined) return { from: restored, to: restored + was.length, text: was };

  const halves = [before && between(before, is, ""), after && between("", is, after)];
  for (const places of is ? [...halves, is.length >= DISTINCT_CHARS && between("", is, "")] : [])
    if (places && places.length === 1) return swap(places[0] as number);
  return merged(text, passage, expected, meter);
}

/** The passage itself has been edited: whatever now lies between its neighbouring lines is merged, word by word. */
function merged(text: string, passage: Passage, expected: number, meter: Meter): ReturnType<typeof reversed> {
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
