// The only way in which objects leave a home: a read-only copy is replaced, or left.

import { CATALOG_COUNTER } from "../catalog/entries.ts";
import { spaceId as idOf } from "../spaces/spaces.ts";
import { raiseCounter } from "../store/counters.ts";
import type { Tx } from "../store/schema.ts";
import type { SyncHome } from "./remotes.ts";

export async function eraseObjects(
  tx: Tx,
  { search }: SyncHome,
  name: string,
  kind: "ordinary" | "atomic",
): Promise<void> {
  const spaceId = idOf(name);
  const objects = tx
    .selectFrom("objects")
    .where("space_id", "=", spaceId)
    .where("value", kind === "atomic" ? "is not" : "is", null);
  if (!(await objects.select("id").limit(1).executeTakeFirst())) return;

  const holders = objects.select(({ eb }) => eb(eb("space_id", "||", "/"), "||", eb.ref("id")).as("holder"));
  await tx.deleteFrom("file_holders").where("holder", "in", holders).execute();
  for (const table of ["object_updates", "object_values", "object_links"] as const) {
    await tx
      .deleteFrom(table)
      .where("space_id", "=", spaceId)
      .where("object_id", "in", objects.select("id"))
      .execute();
  }
  await tx
    .deleteFrom("objects")
    .where("space_id", "=", spaceId)
    .where("id", "in", objects.select("id"))
    .execute();
  await search.dropIn(tx, { space: name });
  // Homes that follow this copy must start again too.
  await tx.deleteFrom("sync_epochs").where("space_id", "=", spaceId).execute();
  await raiseCounter(tx, CATALOG_COUNTER);
}
