// Which files of a folder a program can import.

import type { Found, SourceFiles } from "./source-files.ts";

const PART = /\.(m?[jt]s|json|md|txt)$/;
const TEST_FILE = /\.(test|spec)\.[cm]?[jt]s$/;
const TEST_FOLDER = /^(__)?tests?(__)?$/;

export function isTest({ name, isFolder }: Found): boolean {
  return (isFolder ? TEST_FOLDER : TEST_FILE).test(name);
}

/** Their paths from the source folder. */
export async function partsOf(source: SourceFiles, folder: string): Promise<string[]> {
  const parts: string[] = [];
  for (const found of await source.list(folder)) {
    if (isTest(found)) continue;
    if (found.isFolder) parts.push(...(await partsOf(source, found.path)));
    else if (PART.test(found.name)) parts.push(found.path);
    else source.leaveOut(found.path, "a program can import only code, .json, .md and .txt files.");
  }
  return parts;
}
