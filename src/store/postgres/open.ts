import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import { type StorageConfig, storageSchema } from "../../base/config.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { HostWork } from "../../work/host-work.ts";
import type { Work } from "../../work/work.ts";
import { DiskSpace, ROOM_BYTES } from "../disk-space.ts";
import { isMigrated, migrate } from "../migrations.ts";
import type { Db } from "../schema.ts";
import type { Store, Write } from "../store.ts";
import { type Address, addressOf } from "./address.ts";
import { PostgresCluster } from "./cluster.ts";
import { createPool, kyselyOn } from "./connections.ts";
import { findPgvector, postgresMatcher } from "./matcher.ts";
import { postgresScanner } from "./scanner.ts";
import { writerOn } from "./writes.ts";

/** The first with `bit_count`. */
const OLDEST_VERSION = 14;
const CONNECTIONS_FOR_READS = 2;
const NO_PRIVILEGE = "42501";

/** Opens the schema that the URL names, and creates or migrates it. */
export async function openPostgres(
  url: string,
  { connections, leaseMs }: StorageConfig = storageSchema.parse({}),
  { mayMigrate = true, work = new HostWork().own }: { mayMigrate?: boolean; work?: Work } = {},
): Promise<Store> {
  const address = addressOf(url);
  const pool = createPool(address, connections);
  // A stalled process loses its locks well before the others, which wait for them, would lose their leases.
  const db = kyselyOn(pool, address, leaseMs / 3);
  try {
    const commit = writerOn(db, address.schema, connections - CONNECTIONS_FOR_READS);
    const diskSpace = new DiskSpace(() => tryWrite(db));
    const write: Write = (change, lanes) => diskSpace.watch(commit(change, lanes));
    await prepare(db, address, mayMigrate ? write : undefined);
    const cluster = new PostgresCluster(pool, address, write);
    return {
      db,
      work,
      matcher: postgresMatcher(await findPgvector(db)),
      scanner: await postgresScanner(db, connections - CONNECTIONS_FOR_READS),
      leaseMs,
      cluster,
      diskSpace,
      write,
      // The server flushes each commit before anyone sees it, and those that wait together at once.
      writeUnflushed: write,
      flushToDisk: async () => {},
      // These are the server's own work, by autovacuum and by checksums.
      compact: async () => false,
      wipe: async () => {},
      damage: async () => [],
      async close() {
        await diskSpace.close();
        await cluster.close();
        await db.destroy();
      },
    };
  } catch (cause) {
    await db.destroy();
    if (cause instanceof AnyrtError) throw cause;
    const fix =
      Object(cause).code === NO_PRIVILEGE
        ? " The role needs CREATE on the database, and to own the schema if that exists."
        : "";
    const message = `Cannot open PostgreSQL at ${address.shown}: ${messageOf(cause)}.${fix}`;
    throw new AnyrtError("store_unreadable", message, { cause });
  }
}

/** Random bytes, since the server would compress others. */
async function tryWrite(db: Db): Promise<void> {
  const blob = { hash: randomId("trial"), data: randomBytes(ROOM_BYTES) };
  await db.connection().execute(async (connection) => {
    await sql`begin`.execute(connection);
    try {
      await connection.insertInto("blobs").values(blob).execute();
    } finally {
      await sql`rollback`.execute(connection);
    }
  });
}

interface Facts {
  version: number;
  encoding: string;
  tables: string[];
}

async function factsOf(db: Db): Promise<Facts> {
  const { rows } = await sql<Facts>`select
    current_setting('server_version_num')::int / 10000 as version,
    current_setting('server_encoding') as encoding,
    array(select tablename::text from pg_tables where schemaname = current_schema()) as tables`.execute(db);
  return rows[0] as Facts;
}

/** It locks the store only if there is something to migrate. */
async function prepare(db: Db, { schema, shown }: Address, write: Write | undefined): Promise<void> {
  const { version, encoding, tables } = await factsOf(db);
  const unfit = (what: string): AnyrtError => new AnyrtError("store_unfit", `PostgreSQL at ${shown} ${what}`);
  if (version < OLDEST_VERSION) throw unfit(`has version ${version}. Use ${OLDEST_VERSION} or later.`);
  if (encoding !== "UTF8") throw unfit(`has the encoding ${encoding}. Create a database with UTF8.`);
  if (tables.length > 0 && !tables.includes("object_updates")) {
    throw unfit("has tables that are not anyrt's. Name a schema of its own, with ?schema=NAME in the URL.");
  }
  if (tables.length > 0 && (await isMigrated(db))) return;
  if (!write) throw unfit(tables.length > 0 ? "is from an earlier anyrt. Use that one." : "holds no home.");
  await write(async (tx) => {
    // With "if not exists", a role would need the right to create schemas even where one was made for it.
    const made = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(tx);
    if (made.rows.length === 0) await tx.schema.createSchema(schema).execute();
    await migrate(tx);
  });
}
