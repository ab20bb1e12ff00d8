// Reads the overlay's lib/, as far as programs name its files. Nothing is parsed on the host's thread, so any quoted
// path counts, and the compiler drops what no import reaches.

import { posix } from "node:path";
import type { ProgramSource } from "../language/program/facts.ts";
import {
  CODE_FILE,
  findFiles,
  importedPath,
  isInLib,
  LIB,
  libFolder,
  plainPath,
} from "../language/program/paths.ts";
import type { SourceFiles } from "./source-files.ts";
import { partsOf } from "./source-parts.ts";

const QUOTED_PATH = /(["'`])(\.\.?(?:\/.*?)?)(?=\1)/g;

export class SourceLib {
  readonly #source: SourceFiles;
  /** By path from the source folder. Each file is read once, and so counts once against the limits. */
  readonly #texts = new Map<string, string | undefined>();
  #paths: Set<string> | undefined;

  constructor(source: SourceFiles) {
    this.#source = source;
  }

  /** What the program may reach, by path from its folder, or `undefined` after a fault. */
  async filesFor({ files, entry }: ProgramSource): Promise<Record<string, string> | undefined> {
    const found = new Map(Object.entries(files));
    // A Map's iterator also reaches what is added meanwhile.
    for (const [importer, code] of found) {
      for (const path of await this.#namedIn(importer, code, entry)) {
        const text = await this.#read(path);
        if (text === undefined) return undefined;
        found.set(posix.join(libFolder(entry), "..", path), text);
      }
    }
    // Sorted, because an unchanged program is known by its JSON text.
    const shared = [...found].filter(([path]) => isInLib(path, entry));
    return Object.fromEntries(shared.sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  async #namedIn(importer: string, code: string, entry: string): Promise<string[]> {
    if (!CODE_FILE.test(importer)) return [];
    const named = Array.from(code.matchAll(QUOTED_PATH), ([, , path = ""]) => importedPath(path, importer));
    const inLib = named.filter((path) => isInLib(path, entry));
    if (inLib.length === 0) return [];
    this.#paths ??= new Set((await this.#source.hasFolder(LIB)) ? await partsOf(this.#source, LIB) : []);
    const paths = this.#paths;
    return inLib.flatMap((path) => findFiles(plainPath(path), (file) => paths.has(file)));
  }

  async #read(path: string): Promise<string | undefined> {
    if (!this.#texts.has(path)) this.#texts.set(path, await this.#source.read(path));
    return this.#texts.get(path);
  }
}
