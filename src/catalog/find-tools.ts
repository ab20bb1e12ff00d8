// `help("words")`: programs and methods, ranked by the words that they share with the query. Rare words count most.

import { stem } from "porter2";
import { firstLineOf, renderMethodLine, renderSummary } from "../language/listing.ts";
import { PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import { quoted, type VisibleProgram } from "./entries.ts";

const MAX_MATCHES = 20;
const MAX_WORDS = 20;
const MAX_DOC_CHARS = 1000;
const NAME_WEIGHT = 2;
/** For a word that is only a part of one, as in scripts that have no spaces. */
const PART_WEIGHT = 0.3;

interface Candidate {
  line(): string;
  name: string;
  doc: string;
}

/** It yields wherever its caller may pause. */
export function* findTools(
  programs: VisibleProgram[],
  query: string,
  meter?: Meter,
): Generator<void, string> {
  const candidates = programs.filter(({ shadowed }) => !shadowed).flatMap(candidatesOf);
  const stems = new Map<string, string>();
  const stemsOf = (text: string): string[] =>
    wordsOf(text).map((word) => stems.get(word) ?? (stems.set(word, stem(word)).get(word) as string));
  const wanted = [...new Set(stemsOf(query))].slice(0, MAX_WORDS);

  const weights: number[][] = [];
  const covers: number[] = [];
  for (const { name, doc } of candidates) {
    const start = doc.slice(0, MAX_DOC_CHARS);
    meter?.charge(PRICES.row + (name.length + start.length) * PRICES.helpCharacter);
    yield;
    const [named, said] = [stemsOf(name), stemsOf(start)];
    const all = [...named, ...said].join(" ");
    weights.push(
      wanted.map((word) => {
        if (named.includes(word)) return NAME_WEIGHT;
        return said.includes(word) ? 1 : PART_WEIGHT * Number(all.includes(word));
      }),
    );
    // "Get a pull request" shares its words with dozens of longer summaries, which the query covers less of.
    const summary = stemsOf(firstLineOf(start));
    covers.push(summary.filter((word) => wanted.includes(word)).length / Math.max(1, summary.length));
  }
  const rarity = wanted.map((_, word) =>
    Math.log(1 + candidates.length / (1 + weights.filter((row) => (row[word] as number) >= 1).length)),
  );
  const sharedWith = (index: number): number =>
    (weights[index] as number[]).reduce((sum, weight, word) => sum + weight * (rarity[word] as number), 0);
  const matches = candidates
    .map((candidate, index) => ({
      ...candidate,
      isExact: candidate.name === query,
      score: sharedWith(index) * (1 + (covers[index] as number) ** 2),
    }))
    .filter(({ score }) => score > 0)
    .sort(
      (a, b) => Number(b.isExact) - Number(a.isExact) || b.score - a.score || a.name.length - b.name.length,
    );

  if (matches.length === 0) return `Nothing matches ${quoted(query)}. help() lists all programs.`;
  const more = matches.length > MAX_MATCHES ? [`… and ${matches.length - MAX_MATCHES} more. Add words.`] : [];
  return [...matches.slice(0, MAX_MATCHES).map(({ line }) => line()), ...more].join("\n");
}

function candidatesOf(program: VisibleProgram): Candidate[] {
  const methods = program.facts.methods.filter(({ listed }) => listed);
  return [
    { line: () => renderSummary(program), name: program.name, doc: program.facts.doc },
    ...methods.map((method) => ({ ...method, line: () => `${program.spec}: ${renderMethodLine(method)}` })),
  ];
}

function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
  return (
    spaced
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/\p{L}+|\p{N}+/gu) ?? []
  );
}
