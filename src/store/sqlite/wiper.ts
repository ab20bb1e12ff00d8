// A program that zeroes the unused bytes of the database that its argument names.
//
// `secure_delete` is not enough: when SQLite rearranges a page, it leaves old copies of rows in the page's free space,
// and they outlive the rows. `vacuum` would remove them, and stop every writer while it rewrites the whole home. This
// reads the file beside the writers, and holds them up only to write over what it has found.
//
// It is a process of its own, because closing any descriptor of a file drops all of the process's POSIX locks on it.

import { fdatasyncSync, openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection, failedWith } from "./connection.ts";
import { DatabaseFile } from "./unused-bytes.ts";

const PAGES_PER_LOCK = 200;
/** Other writers look for the lock every 2 ms. */
const BETWEEN_LOCKS_MS = 10;
const PATIENCE_MS = 10_000;

const file = process.argv[2] as string;
const [writer, checkpointer] = [connect(), connect()];
const descriptor = openSync(file, "r+");

try {
  // Only a file that anyrt did not make lacks pointer maps.
  if (writer.pragma("auto_vacuum") === 0) writer.exec("pragma auto_vacuum = incremental; vacuum");
  await whileStill(() => {});
  const suspects = findSuspects();
  for (let start = 0; start < suspects.length; start += PAGES_PER_LOCK) {
    await sleep(BETWEEN_LOCKS_MS);
    await whileStill(() => zero(suspects.slice(start, start + PAGES_PER_LOCK)));
    fdatasyncSync(descriptor);
  }
} catch (error) {
  process.stderr.write((error as Error).message);
  process.exitCode = 1;
} finally {
  checkpointer.close();
  writer.close();
}

function connect(): Connection {
  const database = new Connection(file, { mustExist: true, busyMs: 50 });
  database.pragma("fullfsync = on");
  database.pragma("synchronous = normal");
  return database;
}

function findSuspects(): number[] {
  const database = new DatabaseFile(descriptor);
  const suspects: number[] = [];
  for (let page = 1; page <= database.pages; page++) {
    try {
      if (database.leftoversOf(page).length > 0) suspects.push(page);
    } catch {
      // The page is being written. Under the lock it is read again.
      suspects.push(page);
    }
  }
  return suspects;
}

/** No reader looks at these bytes, and a crash between two writes leaves the database whole. */
function zero(pages: number[]): void {
  const database = new DatabaseFile(descriptor);
  for (const { start, length } of pages.flatMap((page) => database.leftoversOf(page)))
    writeSync(descriptor, Buffer.alloc(length), 0, length, start);
}

/** Calls `use` while the file is the whole database, and nothing can write to it: no writer, and so no checkpoint. */
async function whileStill(use: () => void): Promise<void> {
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(BETWEEN_LOCKS_MS)) {
    // Most of the log is moved before the lock is taken.
    moveLog();
    if (!tryLock()) continue;
    if (moveLog()) {
      use();
      // After a commit, other connections drop their cached pages, and so cannot write the old bytes back.
      writer.pragma(`user_version = ${writer.pragma("user_version")}`);
      writer.exec("commit");
      return;
    }
    writer.exec("rollback");
  }
  throw new Error("another process keeps the database busy, as a backup does");
}

function tryLock(): boolean {
  try {
    writer.exec("begin immediate");
    return true;
  } catch (error) {
    if (failedWith(error, "busy")) return false;
    throw error;
  }
}

/** Returns whether all of it is in the file. */
function moveLog(): boolean {
  type Counts = Record<"busy" | "log" | "checkpointed", number>;
  const [{ busy, log, checkpointed }] = checkpointer.prepare("pragma wal_checkpoint(passive)").all() as [
    Counts,
  ];
  return busy === 0 && checkpointed === log;
}
