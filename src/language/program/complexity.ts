// Finds the files of a program that are past the limits on parsing, before TypeScript or esbuild are let loose on them.

import ts from "typescript";
import type { Fault } from "../../base/errors.ts";
import {
  chainedTooLong,
  MAX_TREE_DEPTH,
  rereadLimitOf,
  TooComplex,
  tooAmbiguous,
} from "../parsing/limits.ts";
import { tokensOf } from "../parsing/sucrase.ts";
import { CODE_FILE } from "./paths.ts";

/** TypeScript's scanner looks at most characters more than once. */
const LOOKS_PER_CHAR = 4;

export function complexityFaults(files: Record<string, string>): Fault[] {
  return Object.entries(files).flatMap(([file, text]) => {
    if (!CODE_FILE.test(file)) return [];
    const excess = excessIn(() => tokensOf(text)) ?? excessIn(() => limitDepth(parseCounting(file, text)));
    return excess
      ? { file, line: text.slice(0, excess.pos).split("\n").length, message: excess.message }
      : [];
  });
}

/** TypeScript words the other faults better. */
function excessIn(parse: () => unknown): TooComplex | undefined {
  try {
    parse();
    return undefined;
  } catch (error) {
    return error instanceof TooComplex ? error : undefined;
  }
}

/** TypeScript guesses in other places than sucrase, and goes on after a fault. So it gets a text that counts its looks. */
function parseCounting(file: string, text: string): ts.SourceFile {
  let looksLeft = LOOKS_PER_CHAR * (text.length + rereadLimitOf(text));
  let reached = 0;
  function look(index: number): number {
    if (--looksLeft < 0) throw tooAmbiguous(index);
    reached = index;
    return index;
  }
  const counting = Object.assign(Object(text) as string, {
    charCodeAt: (index: number) => text.charCodeAt(look(index)),
    codePointAt: (index: number) => text.codePointAt(look(index)),
  });
  try {
    return ts.createSourceFile(file, counting, ts.ScriptTarget.ESNext);
  } catch (error) {
    // The parser keeps some of its state until a parse ends.
    ts.createSourceFile(file, "", ts.ScriptTarget.ESNext);
    throw error instanceof RangeError ? chainedTooLong(reached) : error;
  }
}

function limitDepth(node: ts.Node, depth = 0): void {
  if (depth > MAX_TREE_DEPTH) throw chainedTooLong(node.end);
  ts.forEachChild(node, (child) => limitDepth(child, depth + 1));
}
