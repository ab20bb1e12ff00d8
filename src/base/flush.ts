// For the files that are not in a home's database.

import { access, chmod, constants, open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { randomId } from "./ids.ts";

/** The file is a mount of its own, or its folder takes no new file. */
const CANNOT_RENAME = ["EBUSY", "EACCES", "EPERM", "EROFS"];

/** Follows no link and waits for no pipe, which a sandboxed command could put in the file's place. */
export function flushFile(path: string): Promise<void> {
  return flush(path, constants.O_NOFOLLOW | constants.O_NONBLOCK);
}

async function flush(path: string, flags: number): Promise<void> {
  // Windows flushes only what is open for writing, and elsewhere the file may be read-only.
  const handle = await open(path, process.platform === "win32" ? "r+" : constants.O_RDONLY | flags);
  await handle.sync().finally(() => handle.close());
}

/** A new name in a folder survives a power cut only after this. Windows and some file systems have no such call. */
export async function flushFolder(path: string): Promise<void> {
  await flush(path, constants.O_DIRECTORY).catch(() => {});
}

/** `path` and each folder above it as far as `top`, for when those between may be new. */
export async function flushFolders(path: string, top: string): Promise<void> {
  await flushFolder(path);
  if (path !== top && path !== dirname(path)) await flushFolders(dirname(path), top);
}

/** A full disk or a power cut leaves the old text or the new. A file that is there keeps its mode, and a link stays one. */
export async function replaceFile(path: string, text: string, newMode: number): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  const file = old ? await realpath(path) : path;
  if (old) await access(file, constants.W_OK);
  const draft = `${file}.${randomId("draft")}`;
  try {
    await writeFile(draft, text, { mode: newMode, flush: true });
    if (old) await chmod(draft, old.mode);
    await rename(draft, file);
    await flushFolder(dirname(file));
  } catch (error) {
    await rm(draft, { force: true });
    if (!CANNOT_RENAME.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    await writeFile(file, text, { mode: newMode, flush: true });
  }
}
