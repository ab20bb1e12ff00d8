import { type Document, stringify as write, type YAMLError } from "yaml";
import { parseExactDocument, parseExactDocuments } from "../../../src/base/exact-yaml.ts";

/** A key stays as it is written, so that 1.10 is not 1.1, and two long ids are not one. */
const READING = { merge: true, stringKeys: true, logLevel: "error" } as const;

const ADVICE: Record<string, string> = {
  MULTIPLE_DOCS: "The text has several documents. yaml.parseAll gives them as a list.",
  TAG_RESOLVE_FAILED: 'Pass { unknownTags: "ignore" } to get the values without their tags.',
};

function invalidYaml({ code, message }: YAMLError): Error {
  const text = code === "MULTIPLE_DOCS" ? "" : `The YAML cannot be read: ${message.trimEnd()}\n`;
  return Object.assign(new SyntaxError(`${text}${ADVICE[code] ?? ""}`.trim()), { code: "invalid_yaml" });
}

function checked(text: unknown, options: unknown): string {
  if (typeof options === "function") throw new TypeError("yaml.parse takes no reviver.");
  if (typeof text === "string") return text;
  throw new TypeError("yaml.parse takes text, as in yaml.parse(await file.text()).");
}

function dataOf(document: Document, options?: YamlParseOptions): unknown {
  // Without its tag, `!Ref bucket` would pass for the text "bucket".
  const lost = options?.unknownTags === "ignore" ? [] : document.warnings;
  const fault = document.errors[0] ?? lost.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (fault) throw invalidYaml(fault);
  // Fuel bounds what aliases expand to.
  return document.toJS({ maxAliasCount: -1 });
}

function parse(text: unknown, options?: YamlParseOptions): unknown {
  return dataOf(parseExactDocument(checked(text, options), READING), options);
}

function parseAll(text: unknown, options?: YamlParseOptions): unknown[] {
  return parseExactDocuments(checked(text, options), READING).map((document) => dataOf(document, options));
}

function stringify(value: unknown, options?: YamlStringifyOptions): string {
  // Much software reads YAML 1.1, in which a bare `no` is false and `12:30` a number.
  const defaults = { compat: "yaml-1.1", lineWidth: 0, aliasDuplicateObjects: false };
  return write(value, { ...defaults, customTags: ["binary"], ...options });
}

export const yaml: object = { parse, parseAll, stringify };

// The engine's "not a function" names nothing, and these are the names in js-yaml.
for (const [guess, name] of Object.entries({ load: "parse", loadAll: "parseAll", dump: "stringify" })) {
  Object.defineProperty(yaml, guess, {
    value(): never {
      throw new TypeError(`There is no yaml.${guess}. Use yaml.${name}.`);
    },
  });
}
