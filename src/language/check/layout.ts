// Where programs lie in an overlay's folder. The checker has this in memory, and an editor has it on disk.

import { posix } from "node:path";
import { ENTRY, isOutside } from "../program/paths.ts";
import type { ProgramText } from "./request.ts";

export const TYPES_FOLDER = ".anyrt/types";
export const USE_TYPES_FILE = `${TYPES_FOLDER}/use.d.ts`;

/** Paths are from the overlay's folder. */
interface Layout {
  /** By path. */
  texts: Map<string, string>;
  /** The path of each program's main file, by its spec. */
  entries: Map<string, string>;
}

/**
 * Programs of one space are siblings, as in their source folder, since they may import each other's types. They
 * share a lib/ too, and the overlay's own is that of `own` alone. A program whose copies differ from the lib/ beside
 * it is laid out once more, by itself.
 */
export function layOut(programs: Record<string, ProgramText>, own: string[]): Layout {
  const texts = new Map<string, string>();
  const entries = new Map<string, string>();
  for (const spec of new Set([...own, ...Object.keys(programs)])) {
    const program = programs[spec];
    if (!program) continue;
    const files = Object.entries(program.sources);
    const at = (root: string, file: string): string =>
      posix.join(root, "programs", pathInSpace(spec, program, file));
    const shared = spec.includes(":") ? `${TYPES_FOLDER}/${spec.slice(0, spec.indexOf(":"))}` : "";
    const mayAdd = shared !== "" || own.includes(spec);
    const fits = files.every(([file, text]) => {
      const present = texts.get(at(shared, file));
      return !isOutside(file) || (present === undefined ? mayAdd : present === text);
    });
    const root = fits ? shared : `${TYPES_FOLDER}/${spec.replace(":", ".")}`;
    for (const [file, text] of files) {
      texts.set(at(root, file), text);
      if (!isOutside(file)) texts.set(at(shared, file), text);
    }
    entries.set(spec, at(root, program.entry));
  }
  return { texts, entries };
}

/** The path of one of a program's files, from its space's programs/. */
export function pathInSpace(spec: string, { entry }: ProgramText, file: string = entry): string {
  return ENTRY.test(entry) ? posix.join(spec.slice(spec.indexOf(":") + 1), file) : file;
}

/** TypeScript tries overloads with a literal parameter first, so these win over the `use` of guest.d.ts. */
export function useTypes(entries: [spec: string, path: string][]): string {
  const overloads = entries.map(([spec, entry]) => {
    const path = posix.relative(`/${TYPES_FOLDER}`, `/${entry}`);
    const from = JSON.stringify(path.startsWith("../") ? path : `./${path}`);
    return `declare function use(spec: ${JSON.stringify(spec)}): typeof import(${from});`;
  });
  return [
    "// A spec of the type `any` matches the first overload.",
    'declare function use(spec: ""): any;',
    ...overloads,
    ...["md", "txt"].map(
      (ending) => `declare module "*.${ending}" { const text: string; export default text; }`,
    ),
    "",
  ].join("\n");
}
