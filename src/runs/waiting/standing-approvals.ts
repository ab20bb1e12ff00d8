// An answer of "always" approves one tool of one agent for the rest of a chat, and of its sub-agents' chats.

import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { StoredRun } from "../table.ts";
import { scopeOf } from "../trace/records.ts";

export type StandingApproval = Tables["approvals"];

export function standingApprovalOf({ row, plan }: StoredRun, tool: string): StandingApproval | undefined {
  const scope = scopeOf(plan);
  const chat = scope.topChat ?? scope.chat;
  return typeof chat === "string"
    ? { space: row.space, chat, agent: String(scope.agent ?? ""), tool }
    : undefined;
}

export async function isStanding(db: Db, approval: StandingApproval | undefined): Promise<boolean> {
  if (!approval) return false;
  const query = db.selectFrom("approvals").select("tool");
  return (await query.where((where) => where.and(approval)).executeTakeFirst()) !== undefined;
}

export async function addStanding(tx: Tx, approval: StandingApproval): Promise<void> {
  await tx
    .insertInto("approvals")
    .values(approval)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
