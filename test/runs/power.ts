// A disk that keeps only what was flushed. It stands between the store and the system's own call.

import { existsSync, fstatSync, readFileSync, statSync } from "node:fs";
import { type FileHandle, open as openFile } from "node:fs/promises";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Connection } from "../../src/store/sqlite/connection.ts";
import { type Files, tempFolder } from "../support/folders.ts";

const KEPT = ["anyrt.db", "anyrt.db-wal", "secret.key"];

export async function watchDisk(home: string) {
  const log = statSync(join(home, "anyrt.db-wal")).ino;
  const present = (): Files =>
    Object.fromEntries(
      KEPT.filter((name) => existsSync(join(home, name))).map((name) => [
        name,
        readFileSync(join(home, name)),
      ]),
    );
  const disk = {
    /** What a power cut would leave now. */
    flushed: present(),
    flushes: 0,
    /** What a crash of the process alone would leave. */
    present,
    /** The system may write its cache out at any time, unasked. */
    writeBack: () => void (disk.flushed = present()),
    /** Each flush awaits this, and fails if it does. */
    meanwhile: async (): Promise<unknown> => undefined,
  };

  const sample = await openFile(new URL(import.meta.url));
  await sample.close();
  const prototype = Object.getPrototypeOf(sample) as FileHandle;
  const { datasync } = prototype;
  const spy = vi.spyOn(prototype, "datasync").mockImplementation(async function (this: FileHandle) {
    if (fstatSync(this.fd).ino !== log) return datasync.call(this);
    // A flush promises nothing of what is written after it began.
    const covered = present();
    disk.flushes += 1;
    await disk.meanwhile();
    await datasync.call(this);
    disk.flushed = covered;
  });
  onTestFinished(() => spy.mockRestore());
  return disk;
}

/** A new home with these files, in which the leases of the process that was cut off have run out. */
export function homeAfter(files: Files) {
  const home = tempFolder(files);
  const database = new Connection(join(home, "anyrt.db"));
  database.exec("update kernels set lease_expires_at = 0");
  database.close();
  return home;
}
