import { readdir, realpath } from "node:fs/promises";
import { posix } from "node:path";
import { AnyrtError, type Fault, faultsError } from "../base/errors.ts";
import type { Compile } from "../language/program/facts.ts";
import { type Entry, README } from "./entries.ts";
import { findSkills } from "./skills/source-skills.ts";
import { SourceFiles } from "./source-files.ts";
import { findPrograms } from "./source-programs.ts";

export interface CompiledSource {
  entries: Entry[];
  /** The content of the files that skills refer to. */
  contents: Uint8Array[];
  /** What was found and is not deployed. */
  warnings: string[];
  /** Whether it has programs/ or skills/, even an empty one. */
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
  for (const name of names.filter(
    (name) => /^(programs|skills)$/i.test(name) && name !== name.toLowerCase(),
  )) {
    source.leaveOut(name, `the folder must be named ${name.toLowerCase()}.`);
  }
  if (source.faults.length > 0) {
    const faults = inOrder(source.faults);
    const count = faults.length === 1 ? "1 fault" : `${faults.length} faults`;
    throw faultsError("invalid_source", `Nothing was deployed. ${folder} has ${count}:`, faults);
  }
  const hasFolders = names.includes("programs") || names.includes("skills");
  return { entries, contents: [...source.contents.values()], warnings: source.warnings, hasFolders };
}

async function openFolder(folder: string): Promise<{ root: string; names: string[] }> {
  try {
    const root = await realpath(folder);
    return { root, names: (await readdir(root)).sort() };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const message = `Cannot read the folder ${folder} (${code}). Give the folder that holds programs/ or skills/.`;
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
