// The paths of a program's files. Each is relative to the folder of its entry, as an import there would write it.
// So its copy of the overlay's lib/money.ts is `../lib/money.ts`, or `../../lib/money.ts` if it has a folder of its own.

import { posix } from "node:path";

export const LIB = "lib";
export const CODE_FILE = /\.m?[jt]s$/;
/** The main file of a program that has a folder of its own. */
export const ENTRY = /^program\.m?[jt]s$/;

const UPWARDS = /^(\.\.\/)+/;

export function isRelative(specifier: string): boolean {
  return /^\.\.?(\/|$)/.test(specifier);
}

/** A folder's `program.ts`, or the one file that is no copy from lib/. */
export function entryOf({ sources }: { sources: Record<string, string> }): string {
  const paths = Object.keys(sources).filter((path) => !isOutside(path));
  return paths.find((path) => ENTRY.test(path)) ?? paths[0] ?? "";
}

/** The overlay's lib/, as the program with this entry sees it. */
export function libFolder(entry: string): string {
  return ENTRY.test(entry) ? `../../${LIB}` : `../${LIB}`;
}

export function isInLib(path: string, entry: string): boolean {
  return `${path}/`.startsWith(`${libFolder(entry)}/`);
}

/** Whether it leaves the program's folder. Of a program's files, only those from lib/ do. */
export function isOutside(path: string): boolean {
  return UPWARDS.test(`${path}/`);
}

/** A file from lib/ as the overlay names it, which is the same for every program. Another file's path is kept. */
export function plainPath(path: string): string {
  return path.replace(UPWARDS, "");
}

/** Whether a path that another home has sent stays inside the folder that it is joined to. */
export function staysInside(path: string): boolean {
  return path.split(/[\\/]/).every((part) => !/^\.{0,2}$/.test(part));
}

/** Whether a program may have a file there: inside its folder, or inside lib/. */
export function isProgramPath(path: string, entry: string): boolean {
  return staysInside(isInLib(path, entry) ? path.slice(libFolder(entry).length + 1) : path);
}

/** Where a relative import leads, with its ending as it was written. */
export function importedPath(specifier: string, importer: string): string {
  return posix.join(posix.dirname(importer), specifier);
}

/** The file that is bundled. As in TypeScript: the extension may be left out, and `.js` may stand for `.ts`. */
export function findFile(path: string, exists: (path: string) => boolean): string | undefined {
  return spellings(path, ".$1ts", [".ts", ".js", ".json", "/index.ts", "/index.js"]).find(exists);
}

/** That file, and the declarations that give its types. */
export function findFiles(path: string, exists: (path: string) => boolean): string[] {
  const declarations = spellings(path, ".d.$1ts", [".d.ts", "/index.d.ts"]).slice(1).find(exists);
  return [findFile(path, exists), declarations].filter((found) => found !== undefined);
}

function spellings(path: string, forJs: string, endings: string[]): string[] {
  return [path, path.replace(/\.(m?)js$/, forJs), ...endings.map((ending) => posix.normalize(path + ending))];
}
