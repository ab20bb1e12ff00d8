// Finds the programs under programs/: `name@vN.ts`, or `name@vN/program.ts` with the files beside it.

import type { ProgramSource } from "../language/program/facts.ts";
import { CODE_FILE, ENTRY } from "../language/program/paths.ts";
import { NAME_RULE, parseSpec } from "../language/program/spec.ts";
import { HOST_PROGRAM_NAME, HOST_PROGRAM_SPEC } from "./entries.ts";
import type { Found, SourceFiles } from "./source-files.ts";
import { SourceLib } from "./source-lib.ts";
import { isTest, partsOf } from "./source-parts.ts";

const DECLARATIONS = /\.d\.m?ts$/;
/** Notes, and what editors, merges and downloads leave behind. */
const BESIDE_A_PROGRAM = /(\.(md|bak|orig|rej|swp|tmp|map)|#|:Zone\.Identifier)$/i;
const HELPERS = "Helpers that programs import go in lib/, beside programs/.";

interface FoundProgram extends ProgramSource {
  /** What the paths in `files` are relative to, from the source folder. */
  folder: string;
}

export async function findPrograms(source: SourceFiles): Promise<FoundProgram[]> {
  const programs: FoundProgram[] = [];
  const lib = new SourceLib(source);
  const paths = new Map<string, string>();
  for (const found of await source.list("programs")) {
    const { name, path, isFolder } = found;
    if (isTest(found) || DECLARATIONS.test(name)) continue;
    if (!isFolder && !CODE_FILE.test(name)) {
      // With a version in its name it was meant as a program, so the deploy must not pass without it.
      if (/@v\d/.test(name) && !BESIDE_A_PROGRAM.test(name))
        source.fault(path, "A program's file ends in .ts or .js.");
      else source.leaveOut(path, "a program is name@vN.ts, name@vN.js or a folder name@vN.");
      continue;
    }
    const spec = isFolder ? name : name.replace(CODE_FILE, "");
    const problem = nameProblem(spec, paths.get(spec));
    if (problem) source.fault(path, problem);
    paths.set(spec, path);
    // A misnamed program is compiled too, so that all its faults are reported at once.
    const program = await (isFolder ? readFolder(source, found, spec) : readSingle(source, found, spec));
    const shared = program && (await lib.filesFor(program));
    if (shared) programs.push({ ...program, files: { ...program.files, ...shared } });
  }
  return programs;
}

function nameProblem(spec: string, rival: string | undefined): string | undefined {
  const parts = parseSpec(spec);
  if (!parts || parts.alias !== undefined) {
    return `"${spec}" is not a valid program name. Use name@vN, such as mailbox@v1, where the name ${NAME_RULE}. ${HELPERS}`;
  }
  if (parts.version === undefined) return `The name has no version. Rename it to ${spec}@v1. ${HELPERS}`;
  if (parts.name === HOST_PROGRAM_NAME) {
    return `The name "${parts.name}" is reserved: ${HOST_PROGRAM_SPEC} holds the host's own tools. Rename it.`;
  }
  return rival && `${spec} is also defined by ${rival}. Remove one of them.`;
}

async function readSingle(
  source: SourceFiles,
  found: Found,
  spec: string,
): Promise<FoundProgram | undefined> {
  const text = await source.read(found.path);
  if (text === undefined) return undefined;
  return { spec, folder: "programs", entry: found.name, files: { [found.name]: text } };
}

async function readFolder(
  source: SourceFiles,
  { path }: Found,
  spec: string,
): Promise<FoundProgram | undefined> {
  const names = (await partsOf(source, path)).map((part) => part.slice(path.length + 1));
  const [entry, rival] = names.filter((name) => ENTRY.test(name));
  if (entry === undefined || rival !== undefined) {
    const missing = "The folder has no program.ts or program.js. Give its main file that name.";
    source.fault(path, rival ? `The folder has both ${entry} and ${rival}. Remove one of them.` : missing);
    return undefined;
  }
  const files: Record<string, string> = {};
  for (const name of names) {
    const text = await source.read(`${path}/${name}`);
    if (text !== undefined) files[name] = text;
  }
  return Object.keys(files).length === names.length ? { spec, folder: path, entry, files } : undefined;
}
