// Finds the field of a form that a refusal is about.

import { ApiError } from "anyrt/client";
import { createContext } from "preact";
import { mistakeOf } from "../data/wording.ts";

/** By the `name` of each field that was refused. */
export type Mistakes = ReadonlyMap<string, string>;

export const MistakesContext = createContext<Mistakes>(new Map());

/**
 * A request may wrap a form's values, and a field may hold a list, so "tools.2.app.hosts.0" is in "app.hosts". Of the
 * names that are in the path, the one that reaches deepest counts, and then the longest.
 */
function nameFor(path: string, names: string[]): string | undefined {
  const place = (name: string): number => `.${path}.`.lastIndexOf(`.${name}.`);
  const end = (name: string): number => place(name) + name.length;
  return names.filter((name) => place(name) >= 0).sort((a, b) => end(b) - end(a) || b.length - a.length)[0];
}

/** `rest` is the error that is left, which is about no field among `names`. */
export function placed(error: unknown, names: string[]): { mistakes: Mistakes; rest: unknown } {
  const mistakes = new Map<string, string>();
  if (!(error instanceof ApiError && error.fields?.length)) return { mistakes, rest: error };
  const others: string[] = [];
  for (const { field, message } of error.fields) {
    const name = nameFor(field, names);
    const words = mistakeOf(message);
    if (name === undefined) others.push(field && message !== error.message ? `${field}: ${words}` : words);
    else if (!mistakes.has(name)) mistakes.set(name, words);
  }
  return { mistakes, rest: others.join("\n") };
}
