import { transform } from "sucrase";
import type { Token } from "sucrase/dist/parser/index.js";
import { tokensOf } from "../parsing/sucrase.ts";
import { Refusal } from "./refusal.ts";

const MAY_DECLARE_TYPES = /\b(type|interface|declare|namespace|module|function)\b/;
const TYPE_STATEMENT = /^(type|interface|declare|import|export|function|async)$/;
const CANNOT_END_STATEMENT = /^([;{,:(<[|&=?.]|=>|export)$/;

/** The JavaScript in a TypeScript text, on the same lines, with source map mappings if columns moved. */
export function stripTypes(source: string): { code: string; mappings?: string } {
  // This parse has limits, and the one in `transform` only repeats it.
  const tokens = tokensOf(source);
  const separated = MAY_DECLARE_TYPES.test(source) ? separateTypeStatements(source, tokens) : source;
  const { code, sourceMap } = transform(separated, {
    transforms: ["typescript"],
    disableESTransforms: true,
    keepUnusedImports: true,
    filePath: "cell",
    sourceMapOptions: { compiledFilename: "cell" },
  });
  return code === source ? { code } : { code, mappings: sourceMap?.mappings };
}

/**
 * Sucrase removes a type statement together with its semicolon, which can join its neighbours into one
 * statement. So end the statement before it. Sucrase also removes a namespace, values and all.
 */
function separateTypeStatements(source: string, tokens: Token[]): string {
  let separated = "";
  let copied = 0;
  for (const [index, token] of tokens.entries()) {
    if (!token.isType) continue;
    const word = source.slice(token.start, token.end);
    const previous = tokens[index - 1];
    const before = previous ? source.slice(previous.start, previous.end) : ";";
    const startsLine = source.slice(previous?.end, token.start).includes("\n");
    const startsStatement = startsLine || [";", "{", "}", "export"].includes(before);
    const opensBlock = /^\s+[\w$.]+\s*\{/.test(source.slice(token.end, token.end + 200));
    if (startsStatement && opensBlock && (word === "namespace" || word === "module")) {
      throw new Refusal("A cell cannot have a namespace. Use a plain object.", token.start);
    }
    if (previous && startsLine && TYPE_STATEMENT.test(word) && !CANNOT_END_STATEMENT.test(before)) {
      separated += `${source.slice(copied, previous.end)};`;
      copied = previous.end;
    }
  }
  return separated + source.slice(copied);
}
