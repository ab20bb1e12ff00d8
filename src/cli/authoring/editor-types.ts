// An editor cannot turn a spec into a type by itself, so it is given the declarations that the checker uses.

import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { layOut, TYPES_FOLDER, USE_TYPES_FILE, useTypes } from "../../language/check/layout.ts";
import { CODE_FILE } from "../../language/program/paths.ts";
import type { Programs } from "./programs.ts";

const HEADER = "// @ts-nocheck: written by anyrt check, which replaces it.\n";

/** Writes only in a folder whose tsconfig.json asks for these types. */
export async function writeEditorTypes(root: string, own: Programs, deployed: Programs): Promise<void> {
  const tsconfig = await readFile(join(root, "tsconfig.json"), "utf8").catch(() => "");
  if (!tsconfig.includes(TYPES_FOLDER)) return;
  const { texts, entries } = layOut({ ...own, ...deployed }, Object.keys(own));
  const files: [string, string][] = [[USE_TYPES_FILE, useTypes([...entries])], ...texts];
  try {
    await rm(join(root, TYPES_FOLDER), { recursive: true, force: true });
    // A space may come from another machine, so its file names are not trusted.
    for (const [path, text] of files.filter(([path]) => isInside(path))) {
      await mkdir(dirname(join(root, path)), { recursive: true });
      await writeFile(join(root, path), CODE_FILE.test(path) ? HEADER + text : text);
    }
  } catch (cause) {
    const message = `Cannot write the editor's types to ${TYPES_FOLDER}: ${messageOf(cause)}.`;
    throw new AnyrtError("unwritable_file", message, { cause });
  }
}

function isInside(path: string): boolean {
  return posix.normalize(path.replaceAll("\\", "/")).startsWith(`${TYPES_FOLDER}/`);
}
