// Sucrase's parser has no hooks. But all its state is in one object that is made for each text, so the limits go there.

import type { Token } from "sucrase/dist/parser/index.js";
import { TokenType } from "sucrase/dist/parser/tokenizer/types.js";
import base, { type State } from "sucrase/dist/parser/traverser/base.js";
import { parseFile } from "sucrase/dist/parser/traverser/index.js";
import { chainedTooLong, MAX_BRACKET_DEPTH, nestedTooDeeply, rereadLimitOf, tooAmbiguous } from "./limits.ts";

/** A guess that fails makes an error, which takes as long as reading several tokens. */
const FAILED_GUESS_CHARS = 16;

const { parenL, bracketL, braceL, dollarBraceL, parenR, bracketR, braceR } = TokenType;
const OPENING = new Set([parenL, bracketL, braceL, dollarBraceL]);
const CLOSING = new Set([parenR, bracketR, braceR]);

/** The tokens of a TypeScript text. Throws a syntax error with `pos`, or `TooComplex`. */
export function tokensOf(source: string): Token[] {
  base.initParser(source, false, true, false);
  const { state } = base;
  limitDepth(state);
  limitRereading(state, rereadLimitOf(source));
  try {
    parseFile();
  } catch (error) {
    // The stack holds far more than the limit, which the next parser applies.
    throw error instanceof RangeError ? chainedTooLong(state.start) : error;
  }
  if (state.error) throw state.error;
  return state.tokens;
}

function limitDepth({ tokens }: State): void {
  /** After each token. The parser drops the tokens of a wrong guess, and theirs are then overwritten. */
  const depths: number[] = [];
  tokens.push = (token: Token): number => {
    const index = tokens.length;
    const before = index === 0 ? 0 : (depths[index - 1] as number);
    const depth = before + Number(OPENING.has(token.type)) - Number(CLOSING.has(token.type));
    if (depth > MAX_BRACKET_DEPTH) throw nestedTooDeeply(token.start);
    depths[index] = depth;
    tokens[index] = token;
    return index + 1;
  };
}

function limitRereading(state: State, limit: number): void {
  const restore = state.restoreFromSnapshot.bind(state);
  let reread = 0;
  state.restoreFromSnapshot = (snapshot): void => {
    // At an error the parser jumps to the end of the text.
    const reached = state.error ? (state.tokens.at(-1)?.end ?? 0) : state.pos;
    reread += Math.max(0, reached - snapshot.pos) + (state.error ? FAILED_GUESS_CHARS : 0);
    if (reread > limit) throw tooAmbiguous(snapshot.pos);
    restore(snapshot);
  };
}
