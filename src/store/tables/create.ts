// Turns a table's declaration into the statements of one migration.

import { type ColumnBuilderCallback, type CreateTableBuilder, type RawBuilder, sql } from "kysely";
import { isPostgres, startOf } from "../dialect.ts";
import type { Tx } from "../schema.ts";
import type { Column, Index, Table } from "./declare.ts";

/** As in SQLite, text sorts by code point whatever the server's locale, and every integer has 64 bits. */
const SQL_TYPES: Record<Column["kind"], { sqlite: string; postgres: string }> = {
  text: { sqlite: "text", postgres: 'text collate "C"' },
  "unsorted text": { sqlite: "text", postgres: "text" },
  integer: { sqlite: "integer", postgres: "bigint" },
  bigint: { sqlite: "bigint", postgres: "bigint" },
  sequence: { sqlite: "integer", postgres: "bigint" },
  real: { sqlite: "double precision", postgres: "double precision" },
  blob: { sqlite: "blob", postgres: "bytea" },
};

/** Takes the table from the format before `format` to that one. */
export async function upgradeTable(tx: Tx, name: string, table: Table, format: number): Promise<void> {
  if (table.since === format) await createTable(tx, name, table);
  for (const [columnName, column] of Object.entries(table.columns)) {
    if (column.since !== format) continue;
    const altering = tx.schema.alterTable(name);
    await altering.addColumn(columnName, typeOf(tx, column), rulesOf(tx, column)).execute();
  }
  for (const index of table.indexes ?? []) {
    if (index.droppedIn === format) await tx.schema.dropIndex(indexName(name, index)).execute();
    if ((index.since ?? table.since) === format) await createIndex(tx, name, index);
  }
}

async function createTable(tx: Tx, name: string, { columns, key }: Table): Promise<void> {
  let builder: CreateTableBuilder<string, string> = tx.schema.createTable(name);
  for (const [columnName, column] of Object.entries(columns)) {
    if (column.since === undefined)
      builder = builder.addColumn(columnName, typeOf(tx, column), rulesOf(tx, column));
  }
  await (key ? builder.addPrimaryKeyConstraint(`${name}_key`, key) : builder).execute();
  if (isPostgres(tx) && Object.values(columns).some(({ kind }) => kind === "sequence"))
    await commitInOrder(tx, name);
}

function typeOf(tx: Tx, { kind }: Column): RawBuilder<unknown> {
  return sql.raw(SQL_TYPES[kind][isPostgres(tx) ? "postgres" : "sqlite"]);
}

function rulesOf(tx: Tx, { kind, isNullable, fill }: Column): ColumnBuilderCallback {
  return (builder) => {
    if (kind === "sequence")
      return isPostgres(tx)
        ? builder.primaryKey().generatedByDefaultAsIdentity()
        : builder.primaryKey().autoIncrement();
    const filled = fill === undefined ? builder : builder.defaultTo(fill);
    return isNullable ? filled : filled.notNull();
  };
}

/** A transaction locks the table before it draws a number, and until it ends. */
async function commitInOrder(tx: Tx, name: string): Promise<void> {
  await sql`create or replace function lock_log() returns trigger language plpgsql as
    'begin perform pg_advisory_xact_lock(tg_relid::int, 0); return null; end'`.execute(tx);
  await sql`create trigger in_order before insert on ${sql.id(name)} execute function lock_log()`.execute(tx);
}

function indexName(table: string, { on, having }: Index): string {
  return `${table}_by_${having ?? on.join("_").replaceAll("…", "")}`;
}

async function createIndex(tx: Tx, table: string, index: Index): Promise<void> {
  const values = index.on.map((column) => {
    const value = sql.id(column.replace("…", ""));
    return column.endsWith("…") && isPostgres(tx) ? startOf(value) : value;
  });
  let builder = tx.schema.createIndex(indexName(table, index)).on(table).expression(sql.join(values));
  if (index.having) builder = builder.where(sql.ref(index.having), "is not", null);
  await (index.isUnique ? builder.unique() : builder).execute();
}
