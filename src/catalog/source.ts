import { readdir, realpath } from "node:fs/promises";
import { posix } from "node:path";
import { AnyrtError, type Fault, faultsError } from "../base/errors.ts";
import type { Compile } from "../language/program/facts.ts";
import { type Entry, README } from "./entries.ts";
import { findSkills } from "./skills/source-skills.ts";
import { SourceFiles } from "./source-files.ts";
import { findPrograms } from "./source-programs.ts";

const FOLDERS = ["programs", "skills", "agents"];
/** An OpenAPI document may be so large. */
const MAX_AGENT_FILE_MIB = 16;

export interface CompiledSource {
  entries: Entry[];
  /** The content of the files that skills refer to. */
  contents: Uint8Array[];
  /** The definitions under agents/, and the documents that they name, by their paths from the folder. */
  agents: Record<string, Uint8Array>;
  /** What was found and is not deployed. */
  warnings: string[];
  /** Whether it has programs/, skills/ or agents/, even an empty one. */
  hasFolders: boolean;
}

/** Reads and validates a folder to deploy. Throws with every fault in it. */
export async function compileSource(
  folder: string,
  compile: Compile,
  { readme }: { readme: boolean },
): Promise<CompiledSource> {
  const { root, names } = await openFolder(folder);
  const source = new SourceFiles(root);
  const entries = [
    ...(names.includes("programs") ? await compilePrograms(source, root, compile) : []),
    ...(names.includes("skills") ? await findSkills(source) : []),
    ...(readme ? await readReadme(source, names) : []),
  ];
  const agents = names.includes("agents") ? await readAgents(source, "agents") : {};
  for (const name of names.filter((each) => [...FOLDERS, "lib"].includes(each.toLowerCase()))) {
    if (name !== name.toLowerCase()) source.leaveOut(name, `the folder must be named ${name.toLowerCase()}.`);
  }
  if (source.faults.length > 0) throw sourceError(folder, source.faults);
  const hasFolders = FOLDERS.some((name) => names.includes(name));
  return { entries, agents, contents: [...source.contents.values()], warnings: source.warnings, hasFolders };
}

export function sourceError(folder: string, found: Fault[]): AnyrtError {
  const faults = inOrder(found);
  const count = faults.length === 1 ? "1 fault" : `${faults.length} faults`;
  return faultsError("invalid_source", `Nothing was deployed. ${folder} has ${count}:`, faults);
}

/** Many a wrong folder has a README, and pruning from it would empty the target. */
export function requireContent(folder: string, { hasFolders, entries }: CompiledSource, prune = false): void {
  if (hasFolders || (!prune && entries.length > 0)) return;
  const message = `${folder} has no programs/, skills/ or agents/ folder. Give the folder that holds them.`;
  throw new AnyrtError("invalid_source", message);
}

async function openFolder(folder: string): Promise<{ root: string; names: string[] }> {
  try {
    const root = await realpath(folder);
    return { root, names: (await readdir(root)).sort() };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const message = `Cannot read the folder ${folder} (${code}). Give the folder that holds programs/, skills/ or agents/.`;
    throw new AnyrtError("invalid_source", message, { cause: error });
  }
}

async function compilePrograms(source: SourceFiles, root: string, compile: Compile): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const { folder, spec, files, entry } of await findPrograms(source)) {
    const compiled = await compile({ spec, files, entry, packagesFrom: root });
    if ("faults" in compiled) {
      source.faults.push(
        ...compiled.faults.map((fault) => ({ ...fault, file: posix.join(folder, fault.file) })),
      );
    } else {
      entries.push({ type: "program", name: spec, value: compiled });
    }
  }
  return entries;
}

async function readAgents(source: SourceFiles, folder: string): Promise<CompiledSource["agents"]> {
  const files: CompiledSource["agents"] = {};
  for (const { path, isFolder } of await source.list(folder)) {
    if (isFolder) Object.assign(files, await readAgents(source, path));
    else if (!/\.(ya?ml|json)$/i.test(path)) source.leaveOut(path, "an agent is a .yaml or a .json file.");
    else {
      const bytes = await source.readBytes(path, MAX_AGENT_FILE_MIB);
      if (bytes) files[path] = bytes;
    }
  }
  return files;
}

async function readReadme(source: SourceFiles, names: string[]): Promise<Entry[]> {
  const file = names.find((name) => name.toLowerCase() === README.toLowerCase());
  const text = file === undefined ? undefined : await source.read(file);
  return text === undefined ? [] : [{ type: "readme", name: README, value: { sources: { [README]: text } } }];
}

/** By file and line. A function that is exported under two names has its faults found twice. */
function inOrder(faults: Fault[]): Fault[] {
  const distinct = new Map(faults.map((fault) => [`${fault.file}:${fault.line}:${fault.message}`, fault]));
  return [...distinct.values()].sort((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
  );
}
