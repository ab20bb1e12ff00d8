// Kysely on one connection to SQLite, which takes turns with other processes and with the event loop.

import { setTimeout as sleep } from "node:timers/promises";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
} from "kysely";
import { AnyrtError } from "../../base/errors.ts";
import { Pace } from "../../base/pace.ts";
import { diskFull } from "../disk-space.ts";
import type { Db, Tables } from "../schema.ts";
import { type Connection, failedWith, resultCodeOf } from "./connection.ts";
import type { Statement } from "./statement.ts";

const BUSY_LIMIT_MS = 60_000;
const MAX_CACHED_STATEMENTS = 500;
/** SQLite reports a quota or a limit on file size as it does a broken disk. */
const REFUSED_WRITES = new Map<number | undefined, string>([
  [778, "SQLITE_IOERR_WRITE"],
  [1034, "SQLITE_IOERR_FSYNC"],
  [1546, "SQLITE_IOERR_TRUNCATE"],
  [4618, "SQLITE_IOERR_SHMOPEN"],
  [4874, "SQLITE_IOERR_SHMSIZE"],
]);

export function kyselyOn(database: Connection): Db {
  const config = { database: withStatementCache(database) };
  const dialect = Object.assign(new SqliteDialect(config), {
    createDriver: (): Driver => new SharingDriver(config),
  });
  return new Kysely<Tables>({ dialect });
}

/** Waits for another process's lock here, because SQLite's own busy handler would block the event loop. */
export async function whenUnlocked(attempt: () => unknown): Promise<void> {
  const giveUpAt = Date.now() + BUSY_LIMIT_MS;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (!failedWith(error, "busy")) throw translated(error);
      if (Date.now() > giveUpAt) {
        throw new AnyrtError(
          "store_busy",
          "Another process has kept this home locked for a minute. Stop it.",
        );
      }
      await sleep(2);
    }
  }
}

export function refusedWrite(code: string | undefined, cause: unknown): AnyrtError {
  const reasons = "It is full, a quota or a limit on file size is reached, or it is failing";
  return diskFull(`The home's disk refused a write (${code}). ${reasons}.`, cause);
}

function translated(error: unknown): unknown {
  if (failedWith(error, "full")) return diskFull("The home's disk is full.", error);
  const refusal = REFUSED_WRITES.get(resultCodeOf(error));
  return refusal ? refusedWrite(refusal, error) : error;
}

class SharingDriver extends SqliteDriver {
  private readonly pace = new Pace();
  private paced: DatabaseConnection | undefined;

  /** Each statement pauses with the one connection in hand, so all other queries wait in line behind it. */
  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    this.paced ??= {
      executeQuery: <Row>(query: CompiledQuery): Promise<QueryResult<Row>> =>
        this.pace.pause()?.then(() => connection.executeQuery<Row>(query)) ??
        connection.executeQuery<Row>(query),
      streamQuery: (query, chunkSize) => connection.streamQuery(query, chunkSize),
    };
    return this.paced;
  }

  /** A plain `begin` takes the write lock late, and then fails if another process wrote in between. */
  override beginTransaction(connection: DatabaseConnection): Promise<void> {
    return whenUnlocked(() => connection.executeQuery(CompiledQuery.raw("begin immediate")));
  }
}

function withStatementCache(database: Connection): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  return {
    close: () => database.close(),
    // SQLite undoes a transaction by itself when the disk is full. Kysely must know, or its rollback hides the cause.
    get inTransaction(): boolean {
      return database.inTransaction;
    },
    prepare(text) {
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      const statement = statements.get(text) ?? translating(database.prepare(text));
      statements.set(text, statement);
      return statement;
    },
  };
}

function translating(statement: Statement): SqliteStatement {
  function attempt<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw translated(error);
    }
  }
  return {
    reader: statement.givesRows,
    all: (parameters) => attempt(() => statement.all(parameters)),
    run: (parameters) => attempt(() => statement.run(parameters)),
    iterate: (parameters) => attempt(() => statement.all(parameters)).values(),
  };
}
