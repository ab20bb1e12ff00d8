// The prompt's list of tools. Every step of every turn pays for it, so it has a budget, however many tools there are.

import { grouped } from "../base/measure.ts";
import { callee, type Listed, renderListing, renderSummary } from "../language/listing.ts";
import type { MethodFacts } from "../language/program/facts.ts";

/** Of the whole listings together. */
const MAX_LISTED_CHARS = 32_000;
/** Past this, one program's methods lose their signatures. */
const MAX_PROGRAM_CHARS = 12_000;
/** Of the summaries of one program's methods, and of those of the programs that are not listed. */
const MAX_SUMMARY_CHARS = 6000;
const MAX_LINE_CHARS = 100;

const SUMMARIES_HEADING =
  '## More tools\n\nBefore you use one of these, read its methods with help("name@vN").';

/** The parts of the prompt, to be joined by empty lines. Summaries may pass `maxChars`. */
export function toolSections(tools: Listed[], maxChars: number): string[] {
  if (tools.length === 0) return [];
  const detailed = tools.filter(({ facts }) => !facts.isBrief);
  const sections = new Map(detailed.map((tool) => [tool, sectionOf(tool)]));
  const sizeOf = (parts: string[]): number => parts.reduce((sum, { length }) => sum + length + 2, 0);
  const compose = (listed: Set<Listed>): string[] => [
    "# Tools",
    ...tools.filter((tool) => listed.has(tool)).map((tool) => sections.get(tool) as string),
    ...summariesOf(tools.filter((tool) => !listed.has(tool))),
  ];
  const whole = compose(new Set(detailed));
  if (sizeOf(whole) - 1 <= Math.min(maxChars, MAX_LISTED_CHARS)) return whole;

  // The last tools are the host's and the user's own, so they are the first to keep their listings.
  const listed = new Set<Listed>();
  let room = Math.min(maxChars, MAX_PROGRAM_CHARS + MAX_SUMMARY_CHARS) - sizeOf(compose(listed));
  for (const tool of detailed.toReversed()) {
    const size = sizeOf([sections.get(tool) as string]);
    if (size > room) continue;
    room -= size;
    listed.add(tool);
  }
  return compose(listed);
}

function summariesOf(tools: Listed[]): string[] {
  return tools.length > 0 ? [[SUMMARIES_HEADING, ...within(tools.map(renderSummary))].join("\n")] : [];
}

function sectionOf(tool: Listed): string {
  const listing = renderListing(tool);
  return `## ${tool.spec}\n\n${listing.length <= MAX_PROGRAM_CHARS ? listing : briefListing(tool)}`;
}

function briefListing({ spec, facts }: Listed): string {
  const methods = facts.methods.filter(({ listed }) => listed);
  const lineOf = ({ name, summary }: MethodFacts): string =>
    `${callee(name)}${summary && " — "}${summary}`.slice(0, MAX_LINE_CHARS).toWellFormed();
  return [
    facts.doc,
    `Import: use("${spec}")`,
    `It has ${grouped(methods.length)} methods. Before you call one, read its signature with help("${spec}.name").`,
    ...within(methods.map(lineOf)),
  ].join("\n");
}

function within(lines: string[]): string[] {
  let room = MAX_SUMMARY_CHARS;
  const kept = lines.filter(({ length }) => {
    room -= length + 1;
    return room >= 0;
  });
  const left = lines.length - kept.length;
  return left === 0
    ? kept
    : [...kept, `… and ${grouped(left)} more. help("a few words") finds them by what they do.`];
}
