import { AnyrtError } from "../base/errors.ts";
import { unpack } from "../store/packed.ts";
import { prepared } from "../store/prepared.ts";
import type { Db, Tables } from "../store/schema.ts";
import type { Plan } from "./trace/records.ts";

export type RunRow = Tables["runs"];

export interface StoredRun {
  row: RunRow;
  plan: Plan;
}

export function hasEnded({ status }: Pick<RunRow, "status">): boolean {
  return status === "ok" || status === "error";
}

const selectRun = prepared((db, { id }: { id: string }) =>
  db.selectFrom("runs").selectAll().where("id", "=", id),
);

export async function findRun(db: Db, id: string): Promise<RunRow | undefined> {
  return (await selectRun(db, { id })).rows[0];
}

export async function getRun(db: Db, id: string): Promise<RunRow> {
  const row = await findRun(db, String(id));
  if (row) return row;
  throw unknownRun(id);
}

export function unknownRun(id: string): AnyrtError {
  return new AnyrtError("unknown_run", `No run "${id}" is stored. "anyrt trace ls" lists the runs.`);
}

/** A run that was stored without a hash passes. */
export function checkSameRequest(
  { id, request_hash: stored }: Pick<RunRow, "id" | "request_hash">,
  requestHash: string | null | undefined,
): void {
  if (!stored || !requestHash || stored === requestHash) return;
  throw new AnyrtError(
    "key_reused",
    `This Idempotency-Key started run ${id}, with another body. Give each new request a key of its own.`,
  );
}

export async function withPlan(db: Db, row: RunRow): Promise<StoredRun> {
  return { row, plan: await unpack(db, row.plan) };
}
