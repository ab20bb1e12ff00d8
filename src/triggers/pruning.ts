import { DAY_MS } from "../base/local-time.ts";
import { retentionDays } from "../base/retention-config.ts";
import { deleteObject } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { dropRow } from "./rows.ts";

/** Removes old firings, and the `once` triggers that had them. A day is the least: they tell loops and repeats. */
export function prune({ store, config, now }: RegistryParts): Promise<void> {
  const cutoff = now() - Math.max(1, retentionDays(config.retention)) * DAY_MS;
  return store.writeUnflushed(async (tx) => {
    await tx.deleteFrom("firings").where("ended_at", "<", cutoff).execute();
    const spent = await tx
      .selectFrom("triggers")
      .innerJoin("objects", (join) =>
        join.onRef("objects.space_id", "=", "triggers.space_id").onRef("objects.id", "=", "object_id"),
      )
      .select(["triggers.id", "space", "triggers.name"])
      .where("state", "=", "done")
      .whereRef("objects.seq", "=", "object_seq")
      .where(({ not, exists, selectFrom }) =>
        not(exists(selectFrom("firings").select("firings.id").whereRef("trigger_id", "=", "triggers.id"))),
      )
      .execute();
    for (const { id, space, name } of spent) {
      await deleteObject(tx, space, name);
      await dropRow(tx, id);
    }
  });
}
