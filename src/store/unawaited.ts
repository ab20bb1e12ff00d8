import type { Compilable, CompiledQuery } from "kysely";
import type { Tx } from "./schema.ts";

/** Marks a statement whose result nobody reads. In a transaction, PostgreSQL is sent it with the next statement. */
export function unawaited(query: CompiledQuery): CompiledQuery {
  return { ...query, isUnawaited: true } as CompiledQuery;
}

export function isUnawaited(query: CompiledQuery): boolean {
  return "isUnawaited" in query;
}

/** Only for a change to a few rows: on PostgreSQL it is charged as if it changed none. */
export async function changeUnawaited(tx: Tx, change: Compilable): Promise<void> {
  await tx.executeQuery(unawaited(change.compile()));
}
