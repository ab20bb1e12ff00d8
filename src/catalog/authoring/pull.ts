import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { decodeUtf8 } from "../../base/text.ts";
import { ENTRY, entryOf, isProgramPath, staysInside } from "../../language/program/paths.ts";
import type { Revision } from "../../spaces/atomic.ts";

/** Writes a program where a deploy of `folder` finds it, and returns the paths. Checks all before it writes any. */
export async function writeProgram(
  name: string,
  revision: Pick<Revision, "sources">,
  folder: string,
  force: boolean,
): Promise<string[]> {
  const entry = entryOf(revision);
  const programs = join(folder, "programs");
  const isFolder = ENTRY.test(entry);
  const files = Object.entries(revision.sources).map(([path, text]) => {
    // A replica, or a client of a server, may have been sent anything.
    if (!staysInside(name) || !isProgramPath(path, entry)) {
      throw new AnyrtError("invalid_source", `${name} has a file outside its folder and lib/: ${path}.`);
    }
    return { path: join(programs, isFolder ? name : "", path), text };
  });

  const own = isFolder ? name : entry;
  const present = await readdir(programs).catch((): string[] => []);
  const rival = present.find((file) => file !== own && file.replace(/\.m?[jt]s$/, "") === name);
  if (rival) {
    const message = `${join(programs, rival)} already defines ${name}, and a deploy would refuse both. Remove it first.`;
    throw new AnyrtError("file_exists", message);
  }
  for (const { path, text } of force ? [] : files) {
    const bytes = await readFile(path).catch(() => undefined);
    if (bytes && decodeUtf8(bytes)?.replace(/\r\n?/g, "\n") !== text) {
      throw new AnyrtError(
        "file_exists",
        `Nothing was written: ${path} has other text. Add --force to replace it.`,
      );
    }
  }

  try {
    for (const { path, text } of files) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text);
    }
  } catch (cause) {
    throw new AnyrtError("unwritable_file", `Cannot write to ${folder}: ${messageOf(cause)}.`, { cause });
  }
  return files.map(({ path }) => path);
}
