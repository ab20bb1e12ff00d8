import { parseExactly } from "../../../../src/base/exact-json.ts";

const CHARS_SHOWN = 100;

/** `what` names the text's source, as in "The body". */
export function jsonIn(text: string, what: string): unknown {
  try {
    return parseExactly(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const seen = text ? `It starts with ${JSON.stringify(text.slice(0, CHARS_SHOWN))}` : "It is empty";
    throw new SyntaxError(`${what} is not valid JSON (${error.message}). ${seen}.`);
  }
}
