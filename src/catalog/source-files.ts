import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { AnyrtError, type Fault } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { textOfFile } from "../base/text.ts";

export const MAX_FILE_MIB = 1;
const MAX_TOTAL_MIB = 64;
export const MAX_FILES = 5000;

export interface Found {
  name: string;
  /** From the source folder, with forward slashes. */
  path: string;
  isFolder: boolean;
}

/** The folder that is being deployed: bounded reads, and what was found wrong with it so far. */
export class SourceFiles {
  readonly faults: Fault[] = [];
  readonly warnings: string[] = [];
  /** What goes to the file store, by its hash. */
  readonly contents = new Map<string, Uint8Array>();
  readonly #root: string;
  #files = 0;
  #bytes = 0;

  constructor(root: string) {
    this.#root = root;
  }

  fault(file: string, message: string): void {
    this.faults.push({ file, line: 1, message });
  }

  leaveOut(path: string, reason: string): void {
    this.warnings.push(`${path} is not deployed: ${reason}`);
  }

  async hasFolder(path: string): Promise<boolean> {
    return (await stat(join(this.#root, path)).catch(() => undefined))?.isDirectory() === true;
  }

  /** What a folder holds, sorted by name. Links are followed. */
  async list(folder: string): Promise<Found[]> {
    const names = await readdir(join(this.#root, folder)).catch((error) => this.#unreadable(folder, error));
    const found: Found[] = [];
    for (const name of names?.sort() ?? []) {
      const path = `${folder}/${name}`;
      if (++this.#files > MAX_FILES) throw this.#tooLarge(`${grouped(MAX_FILES)} files`);
      if (name.startsWith(".") || name.endsWith("~") || name === "node_modules") {
        this.leaveOut(path, "hidden files, backups and node_modules are left out.");
        continue;
      }
      const stats = await stat(join(this.#root, path)).catch((error) => this.#unreadable(path, error));
      if (stats) found.push({ name, path, isFolder: stats.isDirectory() });
    }
    return found;
  }

  /** The file's text with LF line ends, or `undefined` after a fault. */
  async read(path: string): Promise<string | undefined> {
    const bytes = await this.readBytes(path, MAX_FILE_MIB);
    if (!bytes) return undefined;
    const text = textOfFile(path, bytes);
    if (typeof text === "string") return text;
    this.faults.push(text);
    return undefined;
  }

  /** The file as it is, or `undefined` after a fault. */
  async readBytes(path: string, maxMiB: number): Promise<Uint8Array | undefined> {
    const bytes = await this.#readFile(path, maxMiB).catch((error) => this.#unreadable(path, error));
    this.#bytes += bytes?.length ?? 0;
    if (this.#bytes > MAX_TOTAL_MIB * MiB) throw this.#tooLarge(`${MAX_TOTAL_MIB} MiB`);
    return bytes;
  }

  async #readFile(path: string, maxMiB: number): Promise<Uint8Array | undefined> {
    const file = join(this.#root, path);
    const stats = await stat(file);
    if (stats.isFile() && stats.size <= maxMiB * MiB) return readFile(file);
    const tooLarge = `The file has ${grouped(stats.size)} bytes, and the limit is ${maxMiB} MiB. Split it.`;
    this.fault(path, stats.isFile() ? tooLarge : "This is not a regular file. Remove or rename it.");
    return undefined;
  }

  #unreadable(path: string, { code }: NodeJS.ErrnoException): undefined {
    this.fault(
      path,
      `This cannot be read (${code}). Check its permissions, and where it leads if it is a link.`,
    );
  }

  #tooLarge(limit: string): AnyrtError {
    const message = `${this.#root} has more than ${limit} under agents/, lib/, programs/ and skills/. Split it into overlays.`;
    return new AnyrtError("too_large", message);
  }
}
