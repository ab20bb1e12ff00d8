// With no canvas, Vega takes every letter for a wide one. It then cuts labels early and leaves gaps beside them.

import * as vega from "vega";

interface TextMark {
  fontSize?: number;
  limit?: number;
}

/** Roughly those of DejaVu Sans, in font sizes. */
const WIDTHS: [RegExp, number][] = [
  [/[ijlI.,:;'|! ]/, 0.32],
  [/[frt()-]/, 0.42],
  [/[mwMW%@\u2e80-\uffff]/, 1],
  [/\p{Lu}/u, 0.75],
];
const USUAL_WIDTH = 0.64;
const USUAL_SIZE = 11;

function widthOf({ fontSize = USUAL_SIZE, limit }: TextMark, text: unknown): number {
  let width = 0;
  for (const letter of String(text ?? "").slice(0, 1000))
    width += fontSize * (WIDTHS.find(([letters]) => letters.test(letter))?.[1] ?? USUAL_WIDTH);
  return limit && limit > 0 ? Math.min(width, limit) : width;
}

export function measureByLetters(): void {
  // Vega's types lack this export.
  (vega as unknown as { textMetrics: { width: typeof widthOf } }).textMetrics.width = widthOf;
}
