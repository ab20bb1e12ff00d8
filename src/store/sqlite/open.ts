import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { type StorageConfig, storageSchema } from "../../base/config.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { FairLimit } from "../../base/fair-limit.ts";
import { MiB } from "../../base/limits.ts";
import { HostWork } from "../../work/host-work.ts";
import type { Work } from "../../work/work.ts";
import { DiskSpace, ROOM_BYTES } from "../disk-space.ts";
import { migrate } from "../migrations.ts";
import type { Store, Write } from "../store.ts";
import { compactFile } from "./compact.ts";
import { Connection } from "./connection.ts";
import { kyselyOn, whenUnlocked } from "./driver.ts";
import { WriteAheadLog } from "./log.ts";
import { sqliteMatcher } from "./matcher.ts";
import { sqliteScanner } from "./scanner.ts";
import { WalFlush } from "./wal-flush.ts";
import { notWiped, zeroUnusedBytes } from "./wipe.ts";

/** Twice what the log reaches between checkpoints. */
const IDLE_LOG_BYTES = 8 * MiB;
const WIPED_BYTES_PER_WRITE = MiB;

/** Opens the database in `file`, and migrates it. For ":memory:", or a database's bytes, it keeps nothing. */
export async function openSqlite(
  file: string | Buffer,
  { fsync, leaseMs }: StorageConfig = storageSchema.parse({}),
  work: Work = new HostWork().own,
): Promise<Store> {
  let database: Connection | undefined;
  try {
    const opened = new Connection(file, { busyMs: 0 });
    database = opened;
    await whenUnlocked(() => {
      // On macOS a plain fsync leaves data in the drive's cache, and a power cut in a checkpoint could damage the file.
      opened.pragma("fullfsync = on");
      // Setting it is a write, which would keep a home on a full disk from being read.
      if (opened.pragma("auto_vacuum") === 0) opened.pragma("auto_vacuum = incremental");
      opened.pragma("journal_mode = wal");
      // Zeroes deleted rows in pages that are written anyway. `wipe` sees to the rest.
      opened.pragma("secure_delete = fast");
      opened.pragma("synchronous = normal");
      opened.enlargeCache();
      // Else the log would keep the size of the largest write.
      opened.pragma(`journal_size_limit = ${IDLE_LOG_BYTES}`);
    });
    const db = kyselyOn(opened);
    await db.transaction().execute(migrate);

    const wal = fsync && opened.file ? await WalFlush.open(opened, db) : undefined;
    const log = opened.file ? new WriteAheadLog(opened.file, opened, db, work) : undefined;
    const diskSpace = new DiskSpace(() =>
      db.connection().execute(() => whenUnlocked(() => tryWrite(opened))),
    );
    const flushToDisk = async (): Promise<void> => wal && diskSpace.watch(wal.flush());
    // Only one write at a time stands in line for the connection, so a read never waits behind many.
    const writers = new FairLimit({ inAll: 1, perSpace: 1 });
    const writeUnflushed: Write = (change, _lanes, space = "") =>
      writers.pass({ space }, () =>
        db.connection().execute(async (connection) => {
          const result = await diskSpace.watch(connection.transaction().execute(change));
          wal?.noteCommit();
          log?.checkpointIfDue();
          return result;
        }),
      );
    async function shrink(maxBytes: number | undefined): Promise<boolean> {
      let hasMore = false;
      await db.connection().execute(async () => {
        await whenUnlocked(() => (hasMore = compactFile(opened, maxBytes)));
        if (hasMore) log?.checkpointIfDue();
      });
      return hasMore;
    }
    async function shrinkInSteps(signal: AbortSignal): Promise<void> {
      while (await shrink(WIPED_BYTES_PER_WRITE)) await sleep(1, undefined, { signal });
    }
    async function emptyLog(): Promise<boolean> {
      let isEmpty = true;
      await whenUnlocked(async () => (isEmpty = (await log?.empty()) ?? true));
      return isEmpty;
    }
    return {
      db,
      work,
      matcher: sqliteMatcher(opened),
      scanner: sqliteScanner(opened, db),
      leaseMs,
      diskSpace,
      async write(...given) {
        const result = await writeUnflushed(...given);
        await flushToDisk();
        return result;
      },
      writeUnflushed,
      flushToDisk,
      async compact(maxBytes) {
        const hasMore = await shrink(maxBytes);
        // The file only shrinks at a checkpoint.
        if (!hasMore) await emptyLog();
        return hasMore;
      },
      async wipe(signal) {
        if (!log) return;
        // Before, so that no free page comes into use behind the wiper. After, for the pages that were freed meanwhile.
        await shrinkInSteps(signal);
        await zeroUnusedBytes(log.file, signal);
        await shrinkInSteps(signal);
        if (!(await emptyLog())) throw notWiped("another process is in a long read, as a backup is");
      },
      bytes: () => db.connection().execute(async () => Buffer.from(opened.serialize())),
      damage: () =>
        sql<{ quick_check: string }>`pragma quick_check`.execute(db).then(
          ({ rows }) => rows.map((row) => row.quick_check).filter((line) => line !== "ok"),
          (error: unknown) => [messageOf(error)],
        ),
      async close() {
        await diskSpace.close();
        await log?.close();
        await wal?.close();
        await db.destroy();
      },
    };
  } catch (error) {
    database?.close();
    if (error instanceof AnyrtError) throw error;
    throw new AnyrtError("store_unreadable", `Cannot open ${file}: ${messageOf(error)}.`, { cause: error });
  }
}

/** The checkpoint shows that the database can grow. The small cache makes the trial's pages go to the log. */
function tryWrite(database: Connection): void {
  const cacheSize = database.pragma("cache_size");
  try {
    database.exec(`pragma wal_checkpoint(truncate); pragma cache_size = 1; begin immediate;
      insert into blobs (hash, data) values ('trial', zeroblob(${ROOM_BYTES}))`);
  } finally {
    if (database.inTransaction) database.exec("rollback");
    database.pragma(`cache_size = ${cacheSize}`);
  }
}
