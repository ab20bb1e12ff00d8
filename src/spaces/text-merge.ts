// A three-way merge: by lines, and by words where both sides changed the same lines. The diff3 packages put no
// bound on their work, and this runs for texts of millions of characters.

import { PRICES } from "../work/prices.ts";
import { defineTask, type Meter, UNMETERED } from "../work/task.ts";
import { type Budget, type Change, changesBetween, LINES, newBudget, WORDS } from "./text-difference.ts";

/** Changes with only spaces between them, or within one word, may be two halves of one value: "150 USD". */
const NO_DISTANCE = /^(?:[ \t]*|[^\s、。，！？]*)$/u;
const GOES_ON_WITH_WORD = /^[.,:]?[\p{L}\p{N}]/u;

type Side = "stored" | "edited";

/** A stretch of the base, and what each side that changed it has in its place. */
interface Region extends Partial<Record<Side, string>> {
  from: number;
  to: number;
}

export interface Merged {
  markdown: string;
  /** How many passages now have both versions, between conflict markers. */
  conflicts: number;
}

interface Terms {
  eol: string;
  budget: Budget;
  mayRepeat: boolean;
}

export const mergeTask = defineTask<Record<"base" | Side, string> & { mayRepeat: boolean }, Merged>({
  file: "spaces/text-merge",
  name: "mergeTask",
  chargesAhead: () => true,
  run({ base, stored, edited, mayRepeat }, meter) {
    meter.charge((base.length + stored.length + edited.length) * PRICES.scannedCharacter);
    return mergeTexts(base, stored, edited, mayRepeat, meter);
  },
});

/**
 * `base` with the changes of both. A change that both have is made once.
 * `mayRepeat`: `stored` may hold an earlier save of this edit. Text that one side has as a part of the other's is then
 * taken for that, where it would otherwise be another writer's version.
 */
export function mergeTexts(
  base: string,
  stored: string,
  edited: string,
  mayRepeat: boolean = true,
  meter: Meter = UNMETERED,
): Merged {
  if (stored === base || stored === edited) return { markdown: edited, conflicts: 0 };
  if (edited === base) return { markdown: stored, conflicts: 0 };
  const eol = stored.includes("\r\n") ? "\r\n" : "\n";
  const isOpen = (text: string): boolean => text !== "" && !text.endsWith("\n");
  // A last line that lacks its break would differ from itself once another line follows it.
  const closed = (text: string): string => (isOpen(text) ? text + eol : text);
  const terms = { eol, budget: newBudget(meter), mayRepeat };
  const { markdown, conflicts } = mergeLines(closed(base), closed(stored), closed(edited), terms);
  const endsOpen = isOpen(edited) === isOpen(base) ? isOpen(stored) : isOpen(edited);
  return { markdown: endsOpen ? markdown.replace(/\r?\n$/, "") : markdown, conflicts };
}

function mergeLines(base: string, stored: string, edited: string, terms: Terms): Merged {
  const { eol, budget } = terms;
  const ofStored = changesBetween(base, stored, LINES, budget);
  const ofEdited = notCovered(changesBetween(base, edited, LINES, budget), ofStored, terms);
  const regions = regionsOf(
    base,
    { stored: notCovered(ofStored, ofEdited, terms), edited: ofEdited },
    (region, next) => next.from < region.to || next.to === region.from,
  );
  let conflicts = 0;
  const changes = regions.map(({ from, to, stored, edited }): Change => {
    if (stored === undefined || edited === undefined) return { from, to, text: stored ?? edited ?? "" };
    const text =
      from === to
        ? mergeNewLines(stored, edited, terms)
        : mergeWords(base.slice(from, to), stored, edited, terms);
    if (text === undefined) conflicts += 1;
    return { from, to, text: text ?? marked(stored, edited, eol) };
  });
  return { markdown: applied(base, changes, 0, base.length), conflicts };
}

/** Leaves out the changes of lines that the other side has made too, as part of its own. */
function notCovered(changes: Change[], others: Change[], { mayRepeat, budget }: Terms): Change[] {
  budget.meter.charge(changes.length * others.length * PRICES.scannedCharacter);
  const covers = (other: Change, { from, to, text }: Change): boolean =>
    other.from <= from && to <= other.to && text !== "" && `\n${other.text}`.includes(`\n${text}`);
  // A line that was replaced may turn up in the other's text by chance, in the place of another line.
  const mayBeCovered = ({ from, to }: Change): boolean => mayRepeat || from === to;
  return changes.filter((change) => !mayBeCovered(change) || !others.some((other) => covers(other, change)));
}

/** Lines that both added at one place follow each other, unless they look like two versions of one text. */
function mergeNewLines(stored: string, edited: string, { mayRepeat }: Terms): string | undefined {
  const [shorter, longer] = byLength(stored, edited);
  if (!longer.startsWith(shorter.trimEnd()) || shorter.trim() === "") return stored + edited;
  return mayRepeat ? continuation(stored, edited) : undefined;
}

/** `undefined`: the changes clash. */
function mergeWords(
  base: string,
  stored: string,
  edited: string,
  { budget, mayRepeat }: Terms,
): string | undefined {
  const sides = {
    stored: changesBetween(base, stored, WORDS, budget),
    edited: changesBetween(base, edited, WORDS, budget),
  };
  const isNear = (region: Region, next: Change): boolean =>
    NO_DISTANCE.test(base.slice(region.to, next.from));
  const changes: Change[] = [];
  for (const { from, to, stored, edited } of regionsOf(base, sides, isNear)) {
    let text = stored ?? edited;
    if (stored !== undefined && edited !== undefined && stored !== edited)
      text = from === to && mayRepeat ? continuation(stored, edited) : undefined;
    if (text === undefined) return undefined;
    changes.push({ from, to, text });
  }
  return applied(base, changes, 0, base.length);
}

/** The longer, if it is the other with more words after it. So looks a save that follows one with no reply. */
function continuation(stored: string, edited: string): string | undefined {
  const [shorter, longer] = byLength(stored, edited);
  const start = shorter.trimEnd();
  return longer.startsWith(start) && !GOES_ON_WITH_WORD.test(longer.slice(start.length)) ? longer : undefined;
}

function byLength(one: string, other: string): [string, string] {
  return one.length <= other.length ? [one, other] : [other, one];
}

/** As git marks a conflict, which people and models both know. */
function marked(stored: string, edited: string, eol: string): string {
  return `<<<<<<< stored${eol}${stored}=======${eol}${edited}>>>>>>> edited${eol}`;
}

function regionsOf(
  base: string,
  sides: Record<Side, Change[]>,
  belongsTo: (region: Region, next: Change) => boolean,
): Region[] {
  const all = (["stored", "edited"] as const)
    .flatMap((side) => sides[side].map((change) => ({ side, change })))
    .sort((a, b) => a.change.from - b.change.from || a.change.to - b.change.to);
  const groups: { region: Region; changes: Record<Side, Change[]> }[] = [];
  for (const { side, change } of all) {
    let group = groups.at(-1);
    if (!group || !belongsTo(group.region, change)) {
      group = { region: { from: change.from, to: change.to }, changes: { stored: [], edited: [] } };
      groups.push(group);
    }
    group.region.to = Math.max(group.region.to, change.to);
    group.changes[side].push(change);
  }
  return groups.map(({ region: { from, to }, changes }) => {
    const textOf = (side: Side): string | undefined =>
      changes[side].length > 0 ? applied(base, changes[side], from, to) : undefined;
    return { from, to, stored: textOf("stored"), edited: textOf("edited") };
  });
}

/** The part of `base` from `start` up to `end`, with the changes, which lie within it. */
function applied(base: string, changes: Change[], start: number, end: number): string {
  let [result, at] = ["", start];
  for (const { from, to, text } of changes) {
    result += base.slice(at, from) + text;
    at = to;
  }
  return result + base.slice(at, end);
}
