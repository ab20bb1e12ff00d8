// A process that fires triggers says so in the store, where any other can see it.

import { isHeld, thisProcess } from "../store/leases.ts";
import type { Db, Tx } from "../store/schema.ts";

export const HEARTBEAT_MS = 10_000;

export const NO_SERVER =
  'No server is running on this home, so no trigger fires until "anyrt serve" is started.';

export async function beat(tx: Tx, id: string, lastsMs: number = 3 * HEARTBEAT_MS): Promise<void> {
  const now = Date.now();
  await tx
    .deleteFrom("heartbeats")
    .where((where) => where("id", "=", id).or("lease_expires_at", "<", now))
    .execute();
  const row = { id, lease_holder: thisProcess(), lease_expires_at: now + lastsMs };
  await tx.insertInto("heartbeats").values(row).execute();
}

export async function stopBeating(tx: Tx, id: string): Promise<void> {
  await tx.deleteFrom("heartbeats").where("id", "=", id).execute();
}

export async function isServerRunning(db: Db): Promise<boolean> {
  return (await db.selectFrom("heartbeats").selectAll().execute()).some(isHeld);
}
