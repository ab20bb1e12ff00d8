// Has PostgreSQL take and give the values that SQLite does.

import { setTimeout as sleep } from "node:timers/promises";
import {
  type BinaryOperationNode,
  Kysely,
  OperatorNode,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  PrimitiveValueListNode,
  ValueListNode,
} from "kysely";
import pg from "pg";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { diskFull } from "../disk-space.ts";
import type { Db, Tables } from "../schema.ts";
import type { Address } from "./address.ts";
import { sendBatch } from "./batch.ts";
import { driverOn, type Session, type Statement } from "./driver.ts";

const CONNECT_LIMIT_MS = 10_000;
/** How long a query waits for a server that was there before, as during a restart. */
const OUTAGE_LIMIT_MS = 15_000;
const RECONNECT_MS = 250;
/** A failed connection, a server that shuts down or is full, and a session that stalled in a transaction. */
const LOST = /^(08|57P0|53300|25P03)/;
const DISK_FULL = "53100";
const PAST_A_LIMIT = "54000";

export function clientConfig({ connectionString }: Address): pg.ClientConfig {
  return {
    connectionString,
    fallback_application_name: "anyrt",
    connectionTimeoutMillis: CONNECT_LIMIT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: CONNECT_LIMIT_MS,
  };
}

export function createPool(address: Address, max: number): pg.Pool {
  const pool = new pg.Pool({ ...clientConfig(address), max, allowExitOnIdle: true });
  // The pool drops a broken connection, and a query on one rejects. Unheard, the event would end the process.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/**
 * The server ends a transaction that is idle for `stallMs`, so that a stalled process keeps no lock. Every commit waits
 * for the disk, whatever the server's default: a run outlives a crash of the server, and builds on what it has stored.
 */
export function kyselyOn(pool: pg.Pool, address: Address, stallMs: number): Db {
  const settings = `set search_path = "${address.schema}"; set jit = off;
    set default_transaction_isolation = 'read committed';
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';
    set idle_in_transaction_session_timeout = ${Math.ceil(stallMs)}`;
  const prepared = new WeakSet<pg.PoolClient>();
  let wasReached = false;

  async function connect(): Promise<Session> {
    for (const giveUpAt = Date.now() + OUTAGE_LIMIT_MS; ; await sleep(RECONNECT_MS)) {
      let client: pg.PoolClient | undefined;
      try {
        client = await pool.connect();
        if (!prepared.has(client)) await client.query(settings);
        prepared.add(client);
        wasReached = true;
        return translating(client, address);
      } catch (cause) {
        client?.release(true);
        if (!wasReached || pool.ending || Date.now() > giveUpAt) throw unreachable(address, cause);
      }
    }
  }

  return new Kysely<Tables>({
    dialect: {
      createDriver: () => driverOn(connect, () => pool.end()),
      createQueryCompiler: () => new Compiler(),
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
  });
}

function translating(client: pg.PoolClient, address: Address): Session {
  let isLost = false;
  async function send(statements: Statement[]): Promise<pg.QueryResult> {
    const earlier = statements.map(({ sql, parameters }) => ({ text: sql, values: parameters.map(escaped) }));
    const last = { ...earlier.pop(), types: { getTypeParser } } as pg.QueryConfig;
    try {
      return await (earlier.length > 0 ? sendBatch(client, earlier, last) : client.query(last));
    } catch (cause) {
      const code = cause instanceof pg.DatabaseError ? (cause.code ?? "") : undefined;
      isLost ||= code === undefined || LOST.test(code);
      if (isLost) throw unreachable(address, cause);
      if (code === DISK_FULL) throw diskFull("PostgreSQL's disk is full.", cause);
      if (code !== PAST_A_LIMIT) throw cause;
      const message = `PostgreSQL cannot store this: ${messageOf(cause)}. Use a shorter name or key.`;
      throw new AnyrtError("too_large", message, { cause });
    }
  }
  return { send, release: (isBroken) => client.release(isLost || isBroken) };
}

function unreachable({ shown }: Address, cause: unknown): AnyrtError {
  // A host with two addresses fails with an error for each, and no message of its own.
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  const message = `No connection to PostgreSQL at ${shown}: ${reason}. Check the database URL and the server.`;
  return new AnyrtError("store_unreachable", message, { cause });
}

/** PostgreSQL's text cannot hold U+0000. It becomes U+0001 twice, which keeps both equality and order. */
function escaped(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(escaped);
  return typeof value === "string"
    ? value.replaceAll("\x01", "\x01\x02").replaceAll("\0", "\x01\x01")
    : value;
}

function unescaped(text: string): string {
  if (!text.includes("\x01")) return text;
  return text.replaceAll("\x01\x01", "\0").replaceAll("\x01\x02", "\x01");
}

/** For each query alone: the driver's own table is shared with the application that embeds anyrt. */
function getTypeParser(type: number): (text: string) => unknown {
  const { INT8, NUMERIC, TEXT, BOOL } = pg.types.builtins;
  if (type === INT8 || type === NUMERIC) return Number;
  if (type === BOOL) return (text) => Number(text === "t");
  return type === TEXT ? unescaped : pg.types.getTypeParser(type);
}

class Compiler extends PostgresQueryCompiler {
  /** Beside a bigint, a fraction would be read as one, and be refused. */
  protected override appendValue(value: unknown): void {
    super.appendValue(value);
    if (typeof value === "number" && !Number.isSafeInteger(value)) this.append("::float8");
  }

  /** `in ()` is SQLite's alone. */
  protected override visitBinaryOperation(node: BinaryOperationNode): void {
    const { operator, rightOperand: list } = node;
    const isEmpty = (PrimitiveValueListNode.is(list) || ValueListNode.is(list)) && list.values.length === 0;
    if (isEmpty && OperatorNode.is(operator)) this.append(String(operator.operator === "not in"));
    else super.visitBinaryOperation(node);
  }
}
