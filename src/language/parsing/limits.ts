// A parser's time grows faster than its text where code is nested deeply, and doubles with each level at which it has
// to guess. These limits are counts, so a text that one machine refuses, all do.

import { grouped } from "../../base/measure.ts";

export const MAX_BRACKET_DEPTH = 500;
/** Of the syntax tree, where each link of a chain is a level. */
export const MAX_TREE_DEPTH = 10_000;
const MIN_REREAD_CHARS = 1_000_000;
const REREADS_PER_CHAR = 4;

/** How many characters a parser may read again, after it has guessed wrong. */
export function rereadLimitOf(source: string): number {
  return MIN_REREAD_CHARS + REREADS_PER_CHAR * source.length;
}

/** `pos` is an offset in the text, as on the errors of the parsers themselves. */
export class TooComplex extends Error {
  readonly pos: number;

  constructor(message: string, pos: number) {
    super(message);
    this.pos = pos;
  }
}

export function nestedTooDeeply(pos: number): TooComplex {
  const limit = `Brackets and functions may be ${MAX_BRACKET_DEPTH} deep`;
  return new TooComplex(`The code is nested too deeply. ${limit}: move inner parts into variables.`, pos);
}

export function chainedTooLong(pos: number): TooComplex {
  const limit = `A chain of operators, calls or branches may have ${grouped(MAX_TREE_DEPTH)} links`;
  return new TooComplex(`The code is nested too deeply. ${limit}: split it, or use a list and a loop.`, pos);
}

export function tooAmbiguous(pos: number): TooComplex {
  const advice = "Nest generics, casts and arrow functions less, and put comparisons in parentheses.";
  return new TooComplex(`The code can be read in too many ways here. ${advice}`, pos);
}
