import type { Tx } from "./schema.ts";
import { index, table } from "./tables.ts";

export async function createQueue(tx: Tx): Promise<void> {
  await table(tx, "queued_runs", ["run_id"], {
    run_id: "text",
    kernel_id: "text",
    kernel_name: "text?",
    position: "integer",
    lease_holder: "text?",
    lease_expires_at: "bigint",
  }).execute();
  await index(tx, "queued_runs", ["kernel_id", "position"], true);
}
