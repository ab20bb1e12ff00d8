// The home is not opened as a runtime: a backup migrates nothing, and works when anyrt.yaml does not.

import { constants, createWriteStream, existsSync } from "node:fs";
import { chmod, copyFile, lstat, mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { create } from "tar";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { flushFolder } from "../../base/flush.ts";
import { refuseMoved } from "../moved.ts";
import { Connection } from "../sqlite/connection.ts";
import { belongsToHome, DATABASE, SECRET_KEY, SIDE_FILES, stampOf } from "./archive.ts";
import { type KeyFile, keyBeside, readKey, refuseOtherKey, writeKey } from "./key.ts";

const BUSY_LIMIT_MS = 60_000;

interface BackupOptions {
  /** Whether secret.key is copied to a file beside the archive. */
  withKey: boolean;
  signal?: AbortSignal;
  /** For a store that is not in the home: writes it to a SQLite file, and returns whether it has secrets. */
  copyDatabase?(file: string): Promise<boolean>;
}

interface BackupReport {
  file: string;
  bytes: number;
  files: string[];
  /** What else lies in the home, and what is no regular file. */
  leftOut: string[];
  /** Beside `file`. */
  keyFile?: string;
  /** It holds secrets, and no key was written. */
  needsKey: boolean;
}

interface Copying {
  from: string;
  to: string;
  ownKey?: KeyFile;
  signal?: AbortSignal;
}

/** `target` is a new file, or a folder to put one in. The file appears whole or not at all. */
export async function createBackup(
  home: string,
  target: string,
  { withKey, signal, copyDatabase }: BackupOptions,
): Promise<BackupReport> {
  if (!copyDatabase) {
    requireDatabase(home);
    refuseMoved(join(home, DATABASE));
  }
  const isFolder = /[/\\]$/.test(target) || (await stat(target).catch(() => undefined))?.isDirectory();
  const file = resolve(target, isFolder ? `anyrt-${stampOf(new Date())}.tar.gz` : "");
  if (existsSync(file))
    throw new AnyrtError("file_exists", `${file} exists. Give another name, or a folder.`);
  const ownKey = await readKey(join(home, SECRET_KEY));
  const key = withKey && ownKey ? { ...ownKey, file: keyBeside(file) } : undefined;
  if (key) await refuseOtherKey(key);
  const present = existsSync(home) ? await readdir(home) : [];
  const files = [...new Set([DATABASE, ...present])]
    .filter((name) => belongsToHome(name) && name !== SECRET_KEY)
    .sort();
  const leftOut = present.filter((name) => !belongsToHome(name) && !SIDE_FILES.includes(name));

  let staging: string | undefined;
  let madeKey: string | undefined;
  try {
    staging = await mkdtemp(join(dirname(file), ".anyrt-backup-"));
    const hasSecrets = await (copyDatabase?.(join(staging, DATABASE)) ??
      snapshot(join(home, DATABASE), join(staging, DATABASE)));
    for (const name of files) {
      if (name !== DATABASE) leftOut.push(...(await copy(name, { from: home, to: staging, ownKey, signal })));
    }
    await chmod(join(staging, DATABASE), 0o600);
    const draft = join(staging, "draft");
    const archive = create({ cwd: staging, gzip: { level: 1 }, portable: true, strict: true }, files);
    await pipeline(archive, createWriteStream(draft, { mode: 0o600, flush: true }), { signal });
    if (key && (await writeKey(key))) madeKey = key.file;
    await rename(draft, file);
    await flushFolder(dirname(file));
    const { size: bytes } = await stat(file);
    return { file, bytes, files, leftOut, keyFile: key?.file, needsKey: hasSecrets && !key };
  } catch (cause) {
    if (madeKey && !existsSync(file)) await rm(madeKey, { force: true });
    const reason = staging ? messageOf(cause) : `${dirname(file)} is no folder that you may write to`;
    throw new AnyrtError("backup_failed", `No backup was made: ${reason.replace(/\.$/, "")}.`, { cause });
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true });
  }
}

/** Files in use may change or go, which would break an archive midway. Returns what it left out. */
async function copy(path: string, copying: Copying): Promise<string[]> {
  const { from, to, ownKey, signal } = copying;
  signal?.throwIfAborted();
  const [source, target] = [join(from, path), join(to, path)];
  try {
    // The owner may keep anyrt.yaml elsewhere. Links further down are a command's.
    const stats = await (path.includes("/") ? lstat : stat)(source);
    // An earlier backup into one of the shell's folders has left the key there.
    const mayBeKey =
      ownKey && stats.isFile() && path.endsWith(".key") && stats.size <= ownKey.text.length + 2;
    if (mayBeKey && (await readKey(source))?.text === ownKey.text) return [path];
    if (stats.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
    if (!stats.isDirectory()) return stats.isFile() ? [] : [path];
    await mkdir(target, { mode: 0o700 });
    const leftOut: string[] = [];
    for (const name of await readdir(source)) {
      if (join(source, name) !== to) leftOut.push(...(await copy(`${path}/${name}`, copying)));
    }
    return leftOut;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || !path.includes("/")) throw error;
    return [];
  }
}

export function requireDatabase(home: string): void {
  if (!existsSync(join(home, DATABASE))) {
    throw new AnyrtError(
      "invalid_home",
      `${home} has no ${DATABASE}. Give a home with --home or ANYRT_HOME.`,
    );
  }
}

/** Copies the database as one read transaction sees it, which holds up no writer. Returns whether it has secrets. */
function snapshot(from: string, to: string): boolean {
  const database = new Connection(from, { mustExist: true, busyMs: BUSY_LIMIT_MS });
  try {
    database.prepare("vacuum into ?").run([to]);
    return database.prepare("select 1 from secrets limit 1").value() !== undefined;
  } finally {
    database.close();
  }
}
