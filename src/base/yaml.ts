import { type Document, isMap, isNode, isScalar, LineCounter } from "yaml";
import type { z } from "zod";
import { type Fault, messageOf } from "./errors.ts";
import { parseExactDocument } from "./exact-yaml.ts";
import { textOfFile } from "./text.ts";
import { syntaxAdvice, valueAdvice } from "./yaml-advice.ts";
import { slipsIn } from "./yaml-slips.ts";

interface ParsedYaml<Data> {
  data: Data;
  text: string;
  /** The value before the schema has added or changed anything. */
  written: unknown;
  /** For what is found to be wrong later. */
  faultAt(path: PropertyKey[], message: string): Fault;
}

/**
 * Parses a YAML file against `schema`. Each fault names its line and key. An empty file is `{}`.
 * A file that `isForeign` was written for other programs, so its likely slips are not the user's to mend.
 */
export function parseYaml<Data>(
  file: string,
  bytes: Uint8Array,
  schema: z.ZodType<Data>,
  { isForeign = false, hasProse = true }: { isForeign?: boolean; hasProse?: boolean } = {},
): ParsedYaml<Data> | { faults: Fault[] } {
  // The parser takes a lone CR for text, so an opening comment would swallow the whole file.
  const text = textOfFile(file, bytes);
  if (typeof text !== "string") return { faults: [text] };
  const lineCounter = new LineCounter();
  const document = parseExactDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number, message: string): Fault => ({
    file,
    line: Math.max(1, lineCounter.linePos(offset).line),
    message,
  });
  // What comes after a syntax error usually follows from it.
  const [first] = document.errors;
  if (first) {
    const fault = at(first.pos[0], first.message);
    return {
      faults: [{ ...fault, message: syntaxAdvice(text.split("\n")[fault.line - 1] ?? "") ?? first.message }],
    };
  }

  const slips = isForeign ? [] : slipsIn(document, text, hasProse);
  if (slips.length > 0) return { faults: slips.map(({ offset, message }) => at(offset, message)) };

  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    return { faults: [at(0, messageOf(error))] };
  }
  const faultAt = (path: PropertyKey[], message: string): Fault =>
    at(offsetOf(document, path), path.length > 0 ? `${path.join(".")}: ${message}` : message);
  const parsed = schema.safeParse(value ?? {});
  if (parsed.success) return { data: parsed.data, text, written: value, faultAt };
  const faults = parsed.error.issues.map((issue) => {
    const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    const advice = valueAdvice(
      issue,
      path.reduce((parent, key) => Object(parent)[key], value),
    );
    return faultAt(path, advice ? `${issue.message.replace(/\.$/, "")}. ${advice}` : issue.message);
  });
  return { faults };
}

/** Where the key at `path` is written, or else its nearest ancestor. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
