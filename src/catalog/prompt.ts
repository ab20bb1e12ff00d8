// The same spaces give the same bytes, so that providers' prompt caches hit: no date, and no order by chance.

import type { Store } from "../store/store.ts";
import { connectedAmong, type IsConnected, skillText, unconnectedLines } from "./connections.ts";
import { markdownOf, type VisibleProgram } from "./entries.ts";
import type { Reread } from "./readings.ts";
import { skillsSection } from "./skills/prompt-section.ts";
import { userSkills } from "./skills/user-skills.ts";
import { toolSections } from "./tool-sections.ts";
import { entriesIn, type View, visiblePrograms } from "./view.ts";

/** The other system skills follow by name. */
const LEADING_SKILLS = [
  "_soul",
  "_core",
  "_any",
  "_memory",
  "_space_context",
  "_meta_skill",
  "_gmailSync",
  "_coding",
];

export interface PromptOptions {
  /** Past this size, tools are listed by their summaries. System skills are never cut. */
  maxChars?: number;
  /** System skills to leave out. */
  without?: string[];
  /** Absent: no service is. */
  isConnected?: IsConnected;
  /** It is for a confined run, which has few of the home's connections. */
  isConfined?: boolean;
  /** A run's, which pays for the reading. */
  store?: Store;
}

/** `text` is verbatim, and ends its last line. */
export interface PromptPart {
  name: string;
  text: string;
}

export function joinParts(parts: PromptPart[]): string {
  return parts.map(({ text }) => text).join("\n");
}

function partOf(name: string, text: string): PromptPart {
  return { name, text: text.endsWith("\n") ? text : `${text}\n` };
}

export async function promptParts(
  view: View,
  options: PromptOptions & { reread: Reread },
): Promise<PromptPart[]> {
  const { maxChars = Infinity, without = [], isConnected = async () => false, reread } = options;
  // Connections and user skills change under one version of the catalog, so they are read each time.
  const visible = await reread(["programs"], () => visiblePrograms(view));
  const programs = visible.filter(({ shadowed }) => !shadowed);
  const connected = await connectedAmong(programs, isConnected);
  const skills = (await reread(["skills", without], () => systemSkills(view, without)))
    .map(([name, text]) => partOf(name, skillText(text, connected)))
    .filter(({ text }) => text.trim() !== "");
  const tools = programs.filter(({ facts }) => facts.isTool);
  const isReady = ({ facts }: VisibleProgram): boolean =>
    !facts.connection || connected.has(facts.connection);
  const waiting = unconnectedLines(tools.filter((tool) => !isReady(tool))).map((text) =>
    partOf("Not connected", text),
  );
  // User skills change most often, so they come last.
  const list = skillsSection(await userSkills(view), maxChars, view.only !== undefined);
  const tail = [...waiting, ...(list ? [{ name: "Skills", text: `${list}\n` }] : [])];
  const sections = toolSections(tools.filter(isReady), maxChars - joinParts([...skills, ...tail]).length - 1);
  return [...skills, ...sections.map((text) => partOf(/^#+ (.*)/.exec(text)?.[1] ?? "", text)), ...tail];
}

/** Each name comes from the first space that has it. An empty skill switches off the one that it shadows. */
async function systemSkills(view: View, without: string[]): Promise<[string, string][]> {
  const texts = new Map<string, string>(without.map((name) => [name, ""]));
  for (const space of [view.space, ...view.overlays]) {
    for (const { name, value } of await entriesIn(view, space, "system_skill")) {
      if (!texts.has(name)) texts.set(name, markdownOf(value));
    }
  }
  const names = new Set([...LEADING_SKILLS, ...[...texts.keys()].sort()]);
  return [...names]
    .filter((name) => view.only?.hasSkill(name) ?? true)
    .map((name) => [name, texts.get(name) ?? ""]);
}
