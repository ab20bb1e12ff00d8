// A new text is applied as the small changes that lead to it, so that a concurrent edit elsewhere survives.

import type * as Y from "yjs";
import { PRICES } from "../work/prices.ts";
import { type Meter, UNMETERED } from "../work/task.ts";
import { changesBetween, LINES, newBudget, WORDS } from "./text-difference.ts";

type Delta = ({ retain: number } | { delete: number } | { insert: string })[];

export function changeText(shared: Y.Text, next: string, meter: Meter = UNMETERED): void {
  const [before, budget] = [shared.toString(), newBudget(meter)];
  const delta: Delta = [];
  let at = 0;
  for (const lines of changesBetween(before, next, LINES, budget)) {
    const words = changesBetween(before.slice(lines.from, lines.to), lines.text, WORDS, budget);
    for (const { from, to, text } of words) {
      if (lines.from + from > at) delta.push({ retain: lines.from + from - at });
      if (to > from) delta.push({ delete: to - from });
      if (text) delta.push({ insert: text });
      at = lines.from + to;
    }
  }
  meter.charge(delta.length * PRICES.documentPiece);
  shared.applyDelta(delta);
}
