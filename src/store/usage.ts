// What a working space or an agent has used.

import { randomInt } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import { isPostgres } from "./dialect.ts";
import { prepared } from "./prepared.ts";
import type { Db, Tables, Tx } from "./schema.ts";

/** SQLite has one writer, and needs only one. */
const SHARDS_ON_POSTGRES = 16;

const NOTHING = {
  fuel: 0,
  firings: 0,
  input_tokens: 0,
  output_tokens: 0,
  cached_tokens: 0,
  embedded_tokens: 0,
};
const COUNTS = Object.keys(NOTHING) as Count[];

type Count = keyof typeof NOTHING;
type Row = Tables["usage"];

export interface Account {
  kind: "space" | "agent";
  name: string;
}

/** What quotas bound for each day. */
export interface Spending {
  fuel: number;
  tokens: number;
  firings: number;
}

export type Use = Pick<Row, "space" | "day" | "agent" | "model"> & Partial<Pick<Row, Count>>;

const addRow = prepared((tx, row: Row) => {
  const sums = COUNTS.map((name) => [
    name,
    sql`${sql.ref(`usage.${name}`)} + ${sql.ref(`excluded.${name}`)}`,
  ]);
  return tx
    .insertInto("usage")
    .values(row)
    .onConflict((conflict) =>
      conflict.columns(["space", "day", "agent", "model", "shard"]).doUpdateSet(Object.fromEntries(sums)),
    );
});

export async function addUse(tx: Tx, use: Use): Promise<void> {
  await addRow(tx, { ...NOTHING, ...use, shard: isPostgres(tx) ? randomInt(SHARDS_ON_POSTGRES) : 0 });
}

function total(count: Count): RawBuilder<number> {
  return sql`cast(coalesce(sum(${sql.ref(count)}), 0) as bigint)`;
}

export function spendingOf(db: Db, { kind, name }: Account, day: string): Promise<Spending> {
  return db
    .selectFrom("usage")
    .select([
      total("fuel").as("fuel"),
      sql<number>`${total("input_tokens")} + ${total("output_tokens")}`.as("tokens"),
      total("firings").as("firings"),
    ])
    .where(kind, "=", name)
    .where("day", "=", day)
    .executeTakeFirstOrThrow();
}

export interface UsageLine {
  day: string;
  space: string;
  /** Absent: the default agent. */
  agent?: string;
  /** Absent in the line that has the fuel. */
  model?: string;
  fuel: number;
  inputTokens: number;
  outputTokens: number;
  /** Of the input. */
  cachedTokens: number;
}

export async function usageSince(db: Db, { kind, name }: Account, firstDay: string): Promise<UsageLine[]> {
  const key = ["day", "space", "agent", "model"] as const;
  const query = db
    .selectFrom("usage")
    .select([
      ...key,
      total("fuel").as("fuel"),
      sql<number>`${total("input_tokens")} + ${total("embedded_tokens")}`.as("inputTokens"),
      total("output_tokens").as("outputTokens"),
      total("cached_tokens").as("cachedTokens"),
    ])
    .where(kind, "=", name)
    .where("day", ">=", firstDay)
    .groupBy(key);
  const rows = await key.reduce((sorted, column) => sorted.orderBy(column), query).execute();
  return rows.map(({ agent, model, ...line }) => ({
    ...line,
    ...(agent && { agent }),
    ...(model && { model }),
  }));
}
