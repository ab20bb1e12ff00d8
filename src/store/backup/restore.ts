// A backup is unpacked and checked beside the home's files, which are touched only once it has passed.

import { constants, createReadStream, existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { extract } from "tar";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { flushFile, flushFolder } from "../../base/flush.ts";
import { Connection, failedWith } from "../sqlite/connection.ts";
import { belongsToHome, DATABASE, SECRET_KEY, SIDE_FILES, stampOf } from "./archive.ts";
import { type KeyFile, keyBeside, readKey, writeKey } from "./key.ts";

interface RestoreOptions<Prepared> {
  /** It is tried before the key beside the archive. */
  keyFile?: string;
  /** Without it, a home that has a database is refused. */
  replace: boolean;
  /** Gets a home that holds the backup's database alone, before that is put in place, and picks its key. */
  prepare(staged: string, keys: KeyFile[]): Promise<Prepared>;
  signal?: AbortSignal;
}

interface RestoreReport<Prepared> {
  prepared: Prepared;
  files: string[];
  /** The folder that has what the home held before. It is a home too. */
  previous?: string;
}

export async function restoreBackup<Prepared extends { key?: KeyFile }>(
  file: string,
  home: string,
  options: RestoreOptions<Prepared>,
): Promise<RestoreReport<Prepared>> {
  const missing = [file, options.keyFile].find((given) => given !== undefined && !existsSync(given));
  if (missing) throw new AnyrtError("file_not_found", `There is no file ${missing}.`);
  const database = join(home, DATABASE);
  if (existsSync(database)) {
    if (!options.replace) {
      throw new AnyrtError("home_exists", `${home} is a home already. Give a new --home, or add --replace.`);
    }
    isSound(database, "quick");
  }
  let staging: string | undefined;
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    staging = await mkdtemp(join(home, ".restore-"));
    const files = await unpack(file, staging, options.signal);
    const staged = join(staging, "home");
    await mkdir(staged);
    await rename(join(staging, DATABASE), join(staged, DATABASE));
    const keys = await keysFor(file, { named: options.keyFile, staging, home });
    const prepared = await options.prepare(staged, keys);
    options.signal?.throwIfAborted();

    const previous = await keepPrevious(home);
    await copyInto(join(staged, DATABASE), database);
    if (prepared.key) {
      await writeKey({ ...prepared.key, file: join(staging, "chosen.key") });
      await rename(join(staging, "chosen.key"), join(home, SECRET_KEY));
    }
    for (const name of files.filter((name) => name !== DATABASE && name !== SECRET_KEY)) {
      // "work" is a folder, and holds only what commands left there.
      if (name !== "work") await flushFile(join(staging, name));
      await rename(join(staging, name), join(home, name));
    }
    await flushFolder(home);
    return { files, previous, prepared };
  } catch (cause) {
    if (cause instanceof AnyrtError) throw cause;
    throw new AnyrtError("restore_failed", `The restore stopped: ${messageOf(cause)}.`, { cause });
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true });
  }
}

/** The likeliest comes first. An archive of format 11 holds its key. */
async function keysFor(
  archive: string,
  { named, staging, home }: { named?: string; staging: string; home: string },
): Promise<KeyFile[]> {
  const inside = await readKey(join(staging, SECRET_KEY));
  const keys = [
    named === undefined ? undefined : await readKey(named),
    inside && { ...inside, file: archive },
    await readKey(keyBeside(archive)),
    await readKey(join(home, SECRET_KEY)),
  ];
  return keys.filter((key) => key !== undefined);
}

async function unpack(file: string, folder: string, signal: AbortSignal | undefined): Promise<string[]> {
  const files = new Set<string>();
  const invalid = (reason: string): AnyrtError =>
    new AnyrtError("invalid_backup", `${file} is no whole backup: ${reason}. The home is as it was.`);
  const unpacker = extract({
    cwd: folder,
    strict: true,
    preserveOwner: false,
    filter(path, entry) {
      const [name = ""] = path.split("/");
      const isOurs = belongsToHome(name) && "type" in entry && ["File", "Directory"].includes(entry.type);
      if (isOurs) files.add(name);
      return isOurs;
    },
  });
  // zlib checks the length and the checksum of the whole.
  await pipeline(createReadStream(file), createGunzip(), unpacker as unknown as NodeJS.WritableStream, {
    signal,
  }).catch((error: NodeJS.ErrnoException) => {
    throw /^(Z|TAR)_/.test(error.code ?? "") ? invalid(error.message) : error;
  });
  if (!files.has(DATABASE)) throw invalid(`it has no ${DATABASE}`);
  if (!isSound(join(folder, DATABASE), "whole")) throw invalid("its database is damaged");
  return [...files];
}

/** Throws if another process has the database open. "quick" reads only its first pages. */
export function isSound(
  file: string,
  check: "quick" | "whole",
  fix = "Stop it, or give a new --home.",
): boolean {
  const database = new Connection(file, { busyMs: 0 });
  try {
    // In WAL mode every open connection holds a shared lock, also while it is idle.
    database.pragma("locking_mode = exclusive");
    database.exec("begin exclusive; select version from migrations; commit");
    return check === "quick" || database.pragma("quick_check(1)") === "ok";
  } catch (error) {
    if (failedWith(error, "corrupt", "notADatabase", "error")) return false;
    if (!failedWith(error, "busy")) throw error;
    throw new AnyrtError("home_in_use", `Another process has this home open. ${fix}`);
  } finally {
    database.close();
  }
}

async function keepPrevious(home: string): Promise<string | undefined> {
  const database = join(home, DATABASE);
  const canStay = existsSync(database) && isSound(database, "whole");
  const present = (await readdir(home)).filter((name) => belongsToHome(name) || SIDE_FILES.includes(name));
  if (present.length === 0) return undefined;
  const folder = await mkdtemp(join(home, `before-restore-${stampOf(new Date())}-`));
  for (const name of present) {
    const [from, to] = [join(home, name), join(folder, name)];
    // The key stays unless another is chosen, so that the home is never without one.
    const stays = name === SECRET_KEY || (canStay && name.startsWith(DATABASE));
    await (stays ? copyFile(from, to, constants.COPYFILE_FICLONE) : rename(from, to));
  }
  return folder;
}

/** One transaction of SQLite's, so a process that opens the home just now sees the old database or the new. */
async function copyInto(from: string, to: string): Promise<void> {
  const source = new Connection(from);
  try {
    await source.copyTo(to);
  } finally {
    source.close();
  }
}
