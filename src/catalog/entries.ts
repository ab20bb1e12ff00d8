// What the catalog keeps in a space.

import type { Listed } from "../language/listing.ts";
import type { MethodFacts, ProgramFacts } from "../language/program/facts.ts";
import type { ProgramScript } from "../language/script.ts";

export const WORKING_SPACE = "home";
export const SHIPPED_OVERLAY = "agent";
export const HOST_PROGRAM_NAME = "tools";
export const HOST_PROGRAM_SPEC = `${HOST_PROGRAM_NAME}@v1`;
export const README = "README.md";
export const SKILL_FILE = "SKILL.md";

const MAX_QUOTED_CHARS = 150;

export const ENTRY_TYPES = ["program", "system_skill", "agent_skill", "readme"] as const;

/** Rises whenever an entry of any space changes. */
export const CATALOG_COUNTER = "catalog";

export interface ProgramValue {
  /** Text by path from the program's folder, with its own copies of what it imports from lib/. */
  sources: Record<string, string>;
  entry: string;
  facts: ProgramFacts;
  script: ProgramScript;
  /** Present from an agent's save until its probe passes. Meanwhile `facts.isTool` is false, and waits here. */
  unproven?: { saveId: string; isTool: boolean };
}

/** One markdown file, by its name. */
interface MarkdownValue {
  sources: Record<string, string>;
}

/** A folder in the Agent Skills format. Its one source is the SKILL.md, and the rest is in the file store. */
export interface SkillValue extends MarkdownValue {
  properties: { description: string };
  markdown: string;
  /** Each is named by its path within the folder. */
  files: { name: string; hash: string; type: string; size: number }[];
}

export type Entry =
  | { type: "agent_skill"; name: string; value: SkillValue }
  | { type: "program"; name: string; value: ProgramValue }
  | { type: "system_skill" | "readme"; name: string; value: MarkdownValue };

/** `tools@v1`. It lives in no space, and each of its methods is one effect. */
export interface HostProgram {
  doc: string;
  methods: (MethodFacts & { effect: string; keys?: string[] })[];
  servers?: ToolServer[];
}

/** An MCP server that some methods of `tools@v1` call. */
export interface ToolServer {
  name: string;
  /** Its own words, which no prompt has. */
  instructions: string;
  methods: string[];
}

export interface VisibleProgram extends Listed {
  /** `name@vN`. */
  name: string;
  /** Absent for the host's program. */
  space?: string;
  /** The working space has a program of the same name. */
  shadowed: boolean;
  /** The agent saved it, and no probe has passed since. */
  unproven?: boolean;
}

export function hostListed({ doc, methods }: HostProgram): Listed {
  return { spec: HOST_PROGRAM_SPEC, facts: { doc, methods, isTool: true } };
}

export function markdownOf(json: string): string {
  return Object.values((JSON.parse(json) as MarkdownValue).sources).join("");
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text);
}
