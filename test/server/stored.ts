import { sql } from "kysely";
import type { System } from "../../src/runtime.ts";

/** A PostgreSQL database also has the queue's tables, and other tests' homes. */
export async function tablesOf({ store: { db, cluster } }: System) {
  const own = cluster && (await sql<any>`select current_schema() as name`.execute(db)).rows[0].name;
  return (await db.introspection.getTables()).filter(({ schema }) => schema === own);
}

/** The rows of every table that the database has, as text. Heartbeats and retention's position come by themselves, and are left out. */
export async function allRows(system: System) {
  const { db } = system.store;
  const tables = (await tablesOf(system)).filter(
    ({ name }) => !/^(heartbeats|sweeps|search_tokens_.*)$/.test(name),
  );
  const all: Record<string, string[]> = {};
  for (const { name } of tables) {
    const { rows } = await sql`select * from ${sql.table(name)}`.execute(db);
    all[name] = rows
      .map((row) => JSON.stringify(row, (_, value) => (value?.type === "Buffer" ? value.data.length : value)))
      .sort();
  }
  return all;
}
