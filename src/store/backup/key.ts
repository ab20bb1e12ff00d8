// The key that opens a backup's secrets lies beside the archive, so that a copy of the archive alone reveals none.

import { existsSync } from "node:fs";
import { chmod, readFile, writeFile } from "node:fs/promises";
import { AnyrtError, messageOf } from "../../base/errors.ts";

export interface KeyFile {
  file: string;
  text: string;
}

export function keyBeside(archive: string): string {
  return `${archive}.key`;
}

/** `undefined` if there is no such file. */
export async function readKey(file: string): Promise<KeyFile | undefined> {
  if (!existsSync(file)) return undefined;
  try {
    return { file, text: (await readFile(file, "utf8")).trim() };
  } catch (cause) {
    throw new AnyrtError("invalid_secret_key", `The key ${file} cannot be read: ${messageOf(cause)}.`, {
      cause,
    });
  }
}

/** Another key in that place may be the only one that opens an earlier backup. */
export async function refuseOtherKey({ file, text }: KeyFile): Promise<void> {
  const present = await readKey(file);
  if (!present || present.text === text) return;
  const fix = "Give the backup another name, or move that file away.";
  throw new AnyrtError("file_exists", `${file} exists, and is not this home's key. ${fix}`);
}

/** It replaces no file. Returns whether it made one. */
export async function writeKey(key: KeyFile): Promise<boolean> {
  try {
    await writeFile(key.file, `${key.text}\n`, { mode: 0o600, flag: "wx", flush: true });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  await refuseOtherKey(key);
  await chmod(key.file, 0o600);
  return false;
}
