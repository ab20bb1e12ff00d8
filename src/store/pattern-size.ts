// What compiling a pattern will take, told from its text. Compiling cannot be stopped, and `(...){1000}` makes a
// thousand copies, so this must be known first. It never tells too little of a pattern that compiles.

import { SCAN_PRICES } from "../work/prices.ts";

/** A class such as `\pL` has up to 700 ranges, and each copy of it is gone through. */
const STEPS_OF_UNICODE_CLASS = 30;
/** Those of every program, and of a group or an operator. */
const OWN_STEPS = { program: 8, group: 3, operator: 2 };

const TOKEN = new RegExp(
  [
    String.raw`\\Q(?<quoted>.*?)(?:\\E|$)`,
    String.raw`(?<flags>\(\?[a-zA-Z-]*\))`,
    String.raw`(?<open>\((?:\?[a-zA-Z-]*:)?)`,
    String.raw`\{(?<least>0|[1-9]\d*)(?:,(?<most>0|[1-9]\d*)?)?\}`,
    String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*(?:\]|\\?$)`,
    String.raw`\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\.|.`,
  ].join("|"),
  "gsu",
);
const UNICODE_CLASS = /\\[pP]/g;
const RANGE_END = /(?<=-)(?:\\x\{(?<hex>[0-9a-fA-F]+)\}|.)/gsu;
const FOLDS_CASE = /\(\?[a-zA-Z]*i/;
const LAST_CODE_POINT = 0x10ffff;

interface PatternSize {
  /** Of the compiled program. */
  steps: number;
  fuel: number;
}

export function sizeOfPattern(source: string): PatternSize {
  const outer: number[] = [];
  /** Of the innermost open group so far, and of its last part, which is what a count repeats. */
  let [steps, last] = [OWN_STEPS.program, 0];
  let fuel = 0;
  const foldsCase = FOLDS_CASE.test(source);
  for (const { 0: token, groups = {} } of source.matchAll(TOKEN)) {
    if (groups.flags !== undefined || groups.quoted === "") continue;
    if (groups.open !== undefined) {
      outer.push(steps);
      [steps, last] = [0, 0];
    } else if (token === ")") {
      last = steps + OWN_STEPS.group;
      steps = (outer.pop() ?? 0) + last;
    } else if (groups.least !== undefined || "*+?|".includes(token)) {
      const copies = Math.max(1, Number(groups.most ?? groups.least ?? 1));
      const growth = last * (copies - 1) + copies + OWN_STEPS.operator;
      [steps, last] = [steps + growth, last + growth];
    } else {
      const classes = token.match(UNICODE_CLASS)?.length ?? 0;
      last = groups.quoted?.length ?? 1 + classes * STEPS_OF_UNICODE_CLASS;
      steps += last;
      fuel += classes * SCAN_PRICES.patternClass;
      if (foldsCase && token.startsWith("[")) fuel += foldedIn(token) * SCAN_PRICES.patternFold;
    }
  }
  steps = outer.reduce((sum, each) => sum + each, steps);
  return { steps, fuel: fuel + steps * SCAN_PRICES.patternStep };
}

/** To ignore case, the compiler looks at each character of a range. */
function foldedIn(set: string): number {
  let characters = 0;
  for (const { 0: end, groups } of set.matchAll(RANGE_END)) {
    const codePoint = groups?.hex ? Number.parseInt(groups.hex, 16) : (end.codePointAt(0) as number);
    characters += Math.min(codePoint, LAST_CODE_POINT);
  }
  return characters;
}
