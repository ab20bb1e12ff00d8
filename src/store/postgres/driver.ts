// Kysely's driver. A transaction holds back the statements whose results are known, and sends them with the next one
// that has to be waited for. If one of them fails, so does that next one, and the transaction with it.

import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  InsertQueryNode,
  type QueryResult,
  type TransactionSettings,
  ValuesNode,
} from "kysely";
import type pg from "pg";
import { isUnawaited } from "../unawaited.ts";

/** Past either, what is held is sent. */
const MAX_HELD = { statements: 32, bytes: 256 * 1024 };
const CHANGES = ["INSERT", "UPDATE", "DELETE", "MERGE"];

export type Statement = Pick<CompiledQuery, "sql" | "parameters">;

/** One connection to the server. */
export interface Session {
  /** One round trip. It gives the result of the last statement. */
  send(statements: Statement[]): Promise<pg.QueryResult>;
  release(isBroken: boolean): void;
}

/** Whether a transaction that failed with this error was asked to commit, and its answer was lost. */
export function mayHaveCommitted(error: unknown): boolean {
  return Object(error).mayHaveCommitted === true;
}

export function driverOn(connect: () => Promise<Session>, end: () => Promise<void>): Driver {
  return {
    init: async () => {},
    acquireConnection: async () => new Connection(await connect()),
    beginTransaction: async (connection, settings) => (connection as Connection).begin(settings),
    commitTransaction: (connection) => (connection as Connection).commit(),
    rollbackTransaction: (connection) => (connection as Connection).rollback(),
    releaseConnection: async (connection) => (connection as Connection).release(),
    destroy: end,
  };
}

class Connection implements DatabaseConnection {
  private readonly session: Session;
  private held: Statement[] = [];
  private heldBytes = 0;
  /** "begun": nothing of the transaction has been sent. */
  private transaction: "begun" | "sent" | undefined;

  constructor(session: Session) {
    this.session = session;
  }

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    const known = this.transaction && knownResultOf<Row>(query);
    if (known && this.hold(query)) return known;
    const { command, rowCount, rows } = await this.send(query);
    return { rows, numAffectedRows: CHANGES.includes(command) ? BigInt(rowCount ?? 0) : undefined };
  }

  streamQuery(): never {
    throw new Error("PostgreSQL is read in pages, and has no stream.");
  }

  begin({ isolationLevel, accessMode }: TransactionSettings): void {
    const isolation = isolationLevel ? `isolation level ${isolationLevel}` : "";
    this.transaction = "begun";
    this.hold(CompiledQuery.raw(`begin ${isolation} ${accessMode ?? ""}`.trim()));
  }

  async commit(): Promise<void> {
    // A connection that broke while it was idle must show that before the commit, when the write can still be repeated.
    if (this.transaction === "begun") await this.send();
    const { command } = await this.send(CompiledQuery.raw("commit")).catch((error: Error) => {
      throw Object.assign(error, { mayHaveCommitted: Object(error).code === "store_unreachable" });
    });
    if (command === "ROLLBACK") throw new Error("A statement failed, and PostgreSQL undid its transaction.");
    this.transaction = undefined;
  }

  async rollback(): Promise<void> {
    [this.held, this.heldBytes] = [[], 0];
    try {
      if (this.transaction === "sent") await this.send(CompiledQuery.raw("rollback"));
      this.transaction = undefined;
    } catch {
      // The connection is closed as it is released, which rolls back too. The caller needs the first error.
    }
  }

  release(): void {
    this.session.release(this.transaction !== undefined);
  }

  /** False: there is no room for it. */
  private hold(statement: Statement): boolean {
    for (const value of statement.parameters) this.heldBytes += Number(Object(value).length ?? 8);
    if (this.held.length >= MAX_HELD.statements || this.heldBytes > MAX_HELD.bytes) return false;
    this.held.push(statement);
    return true;
  }

  private send(...last: Statement[]): Promise<pg.QueryResult> {
    const statements = [...this.held, ...last];
    [this.held, this.heldBytes] = [[], 0];
    this.transaction &&= "sent";
    return this.session.send(statements);
  }
}

/** An insert counts as changing all its rows, even if it skips those that are there. Use `returning` to learn which. */
function knownResultOf<Row>(compiled: CompiledQuery): QueryResult<Row> | undefined {
  const { query, parameters } = compiled;
  if (!parameters.every(isPlain)) return undefined;
  if (isUnawaited(compiled)) return { rows: [] };
  if (!InsertQueryNode.is(query) || query.returning || !query.values || !ValuesNode.is(query.values))
    return undefined;
  return { rows: [], numAffectedRows: BigInt(query.values.values.length) };
}

function isPlain(value: unknown): boolean {
  return (
    value === null || typeof value === "string" || typeof value === "number" || value instanceof Uint8Array
  );
}
