// Valid YAML that does not say what its author meant. Read as it stands, each of these changes a value in silence.

import { type Document, isCollection, isMap, type Pair, type Scalar, visit } from "yaml";
import { shown } from "./strict.ts";

interface Slip {
  offset: number;
  message: string;
}

/** Several words, or one that starts a sentence. */
const PROSE = /\s|^\p{Lu}\p{Ll}+$/u;

/** Only where a file `hasProse` is a `#word` more likely a channel or a tag than a comment. */
export function slipsIn(document: Document, text: string, hasProse: boolean): Slip[] {
  const slips = document.warnings
    .filter(({ code }) => code === "TAG_RESOLVE_FAILED")
    .map(({ pos }) => ({
      offset: pos[0],
      message: `The tag ${text.slice(...pos)} means nothing here. Remove it, or put the value in quotes.`,
    }));
  const add = (node: unknown, message: string | undefined): void => {
    if (message) slips.push({ offset: (node as Scalar).range?.[0] ?? 0, message });
  };
  visit(document, {
    Scalar: (_key, scalar) => add(scalar, hasProse ? cutByComment(scalar, text) : undefined),
    Pair(_key, pair, path) {
      const parent = path.at(-1);
      const message = strayKey(pair, isMap(parent) && parent.flow === true);
      add(pair.key, message);
      return message ? visit.SKIP : undefined;
    },
  });
  return slips;
}

function cutByComment({ type, value, range }: Scalar, text: string): string | undefined {
  if (type !== "PLAIN" || typeof value !== "string" || !range || !PROSE.test(value)) return undefined;
  const [, tag] = /^ (#[^\s#]+)/.exec(text.slice(range[1], range[2])) ?? [];
  return tag && `The text ends before ${shown(tag)}. Put it in quotes, or start a comment with "# ".`;
}

function strayKey({ key, value }: Pair, isInBraces: boolean): string | undefined {
  if (isCollection(key)) return "A value that starts with {{ needs quotes.";
  if (value !== null || !isInBraces) return undefined;
  return `${shown(String(key))} is read as a key with no value. Inside { }, put text with a comma in quotes.`;
}
