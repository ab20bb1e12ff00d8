// The patterns of one filter. `$contains` is one too: an automaton finds any number of parts in one pass.

import type { Json } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { shown } from "../../base/strict.ts";
import { sizeOfPattern } from "../../store/pattern-size.ts";
import type { Pattern } from "../../store/patterns.ts";
import type { Field } from "./fields.ts";

const MAX_PATTERN_CHARS = 1000;
/** Compiled, a step takes about 250 bytes. */
const MAX_STEPS = 100_000;

export interface FieldPattern {
  field: Field;
  pattern: Pattern;
  /** For PostgreSQL: see `matchOnHost`. */
  found: string[];
}

export class FilterPatterns {
  readonly all: FieldPattern[] = [];
  private steps = 0;

  /** Returns its index in `all`. */
  add(field: Field, pattern: Pattern): number {
    this.steps += sizeOfPattern(pattern.source).steps;
    if (this.steps > MAX_STEPS) {
      const limit = `With each repetition written out, a filter's patterns may have ${grouped(MAX_STEPS)} steps`;
      throw invalid(`${pattern.shown} cannot be used. ${limit}. Use smaller counts, or * and +.`);
    }
    return this.all.push({ field, pattern, found: [] }) - 1;
  }
}

export function regexPattern(text: string, options: Json = ""): Pattern {
  if (typeof options !== "string" || !/^[ims]*$/.test(options))
    throw invalid("$options takes the letters i, m and s.");
  return { source: checked(text, `${options && `(?${options})`}${text}`), shown: shown(text) };
}

/** Matches a text that has any of the parts, in any case. */
export function containsPattern(parts: string[]): Pattern {
  const sources = parts.map((part) => checked(part, spellingsOf(checked(part, part)).join("|")));
  return { source: `(?i)${sources.join("|")}`, shown: shown(parts[0]) };
}

/** As patterns. Text from macOS often has a letter and its accent as two characters, and looks the same. */
function spellingsOf(text: string): string[] {
  const spellings = new Set([text, text.normalize("NFC"), text.normalize("NFD")]);
  return [...spellings].map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
}

function checked(text: string, source: string): string {
  if (source.length <= MAX_PATTERN_CHARS) return source;
  throw invalid(`${shown(text)} cannot be used: it has more than ${MAX_PATTERN_CHARS} characters.`);
}

function invalid(message: string): AnyrtError {
  return new AnyrtError("invalid_filter", message);
}
