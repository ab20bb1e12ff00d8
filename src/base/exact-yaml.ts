// This file runs on the host, in the guest and in the console.

import {
  type Document,
  type ParseOptions,
  parseAllDocuments,
  parseDocument,
  type SchemaOptions,
  visit,
} from "yaml";

/** As a number, a postal code or an account would lose its first digit. */
const LEADING_ZERO = /^0\d+$/;
const INTEGER = /^([-+]?\d+|0x[\da-f]+|0o[0-7]+)$/i;

/** `parseDocument`, with text in place of each integer that would lose a digit as a number. */
export function parseExactDocument(text: string, options?: ParseOptions & SchemaOptions): Document {
  return withExactIntegers(parseDocument(text, options));
}

export function parseExactDocuments(text: string, options?: ParseOptions & SchemaOptions): Document[] {
  return parseAllDocuments(text, options).map(withExactIntegers);
}

function withExactIntegers(document: Document): Document {
  visit(document, {
    Scalar(_key, scalar) {
      const { value, source = "" } = scalar;
      if (typeof value !== "number") return;
      const isLong = !Number.isSafeInteger(value) && INTEGER.test(source);
      if (isLong || LEADING_ZERO.test(source)) scalar.value = source;
    },
  });
  return document;
}
