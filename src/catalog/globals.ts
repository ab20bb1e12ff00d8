// What `help` says of a global, or of one of its members.

import type { VisibleProgram } from "./entries.ts";

export interface Declared {
  /** Its declarations, with their doc comments. */
  text: string;
  /** `false`: it is only a type. */
  isGlobal: boolean;
  members: [name: string, text: string][];
}

/** The build makes this of the guest's types. */
export interface Globals {
  /** The language's own. */
  builtIn: string[];
  declared: Record<string, Declared>;
}

const GLOBALS_TOPIC = "globals";
const DOTTED_NAME = /^([\w$]+)(?:\.prototype)?(?:\.([\w$]+))?(?:\.[\w$]+)*(?:\(\))?$/;

/** `undefined` if `topic` names no global. */
export function describeGlobal({ builtIn, declared }: Globals, topic: string): string | undefined {
  const all = new Map(Object.entries(declared).filter(([name]) => !builtIn.includes(name)));
  if (topic === GLOBALS_TOPIC) {
    const names = [...all].flatMap(([name, { isGlobal }]) => (isGlobal ? name : []));
    return `The globals, beside JavaScript's own: ${names.sort().join(", ")}.\nhelp("csv") describes one.`;
  }
  const [, name = "", member] = DOTTED_NAME.exec(topic) ?? [];
  const own = Object.hasOwn(declared, name) ? declared[name] : undefined;
  const members = own?.members.filter(([each]) => each === member).map(([, text]) => text) ?? [];
  if (builtIn.includes(name) && members.length === 0)
    return `${name} is JavaScript's own.${own ? ` It also has:\n\n${own.text}` : ""}`;
  if (!own || (!own.isGlobal && members.length === 0)) return undefined;
  return withTypes(name, members.length > 0 ? `// Of ${name}:\n${members.join("\n")}` : own.text, all);
}

/** Adds the types that `text` mentions, and names the globals, which have help of their own. */
function withTypes(name: string, text: string, declared: Map<string, Declared>): string {
  const [texts, globals, seen] = [[text], [] as string[], new Set([name])];
  for (const each of texts) {
    for (const [word] of each.replace(/\/\*\*.*?\*\//gs, "").matchAll(/\b[A-Z]\w+|(?<=typeof )\w+/g)) {
      const found = seen.has(word) ? undefined : declared.get(word);
      seen.add(word);
      if (found?.isGlobal) globals.push(word);
      else if (found) texts.push(found.text);
    }
  }
  if (globals.length > 0) texts.push(`help() also describes: ${globals.join(", ")}.`);
  return texts.join("\n\n");
}

/** Whether `topic` is a word in the name of a program or a method. Then a global must not hide those. */
export function hasNamesake(programs: VisibleProgram[], topic: string): boolean {
  const hasWord = ({ name }: { name: string }): boolean =>
    name === topic || name.split(/[-_@]/).includes(topic);
  return programs.some((program) => hasWord(program) || program.facts.methods.some(hasWord));
}

export function beforeGlobal(namesake: string, global: string | undefined): string {
  return global ? `${namesake}\n\nThere is also a global:\n\n${global}` : namesake;
}
