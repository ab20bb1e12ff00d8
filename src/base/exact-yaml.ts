// This file runs on the host and in the console.

import { type Document, type ParseOptions, parseDocument, type SchemaOptions, visit } from "yaml";
import { isLongInteger } from "./exact-json.ts";

/** As a number, a postal code or an account would lose its first digit. */
const LEADING_ZERO = /^0\d+$/;

/** `parseDocument`, with text in place of each integer that would lose a digit as a number. */
export function parseExactDocument(text: string, options?: ParseOptions & SchemaOptions): Document {
  const document = parseDocument(text, options);
  visit(document, {
    Scalar(_key, scalar) {
      const { value, source = "" } = scalar;
      if (typeof value !== "number") return;
      if (isLongInteger(source) || LEADING_ZERO.test(source)) scalar.value = source;
    },
  });
  return document;
}
