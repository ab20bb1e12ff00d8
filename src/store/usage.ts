// What a working space or an agent has used.

import type { Db, Tables, Tx } from "./schema.ts";

export interface Account {
  kind: "space" | "agent";
  name: string;
}

export type Spending = Pick<Tables["daily_usage"], "fuel" | "tokens">;

export async function addSpending(tx: Tx, row: Tables["daily_usage"]): Promise<void> {
  await tx
    .insertInto("daily_usage")
    .values(row)
    .onConflict((conflict) =>
      conflict.columns(["day", "space", "agent"]).doUpdateSet((stored) => ({
        fuel: stored("daily_usage.fuel", "+", row.fuel),
        tokens: stored("daily_usage.tokens", "+", row.tokens),
      })),
    )
    .execute();
}

export async function spendingOf(db: Db, { kind, name }: Account, day: string): Promise<Spending> {
  const { fuel, tokens } = await db
    .selectFrom("daily_usage")
    .select(({ fn }) => [
      fn.sum<number | null>("fuel").as("fuel"),
      fn.sum<number | null>("tokens").as("tokens"),
    ])
    .where("day", "=", day)
    .where(kind, "=", name)
    .executeTakeFirstOrThrow();
  return { fuel: fuel ?? 0, tokens: tokens ?? 0 };
}
