// An object's updates are also its part of the change feed, from which triggers learn who changed it, and when.
// So a merge empties the few that tell them that, and deletes only the others.

import { type SqlBool, sql } from "kysely";
import type { Tx } from "../store/schema.ts";
import type { ObjectAddress } from "./objects.ts";

/** Holds for the rows of `object_updates` that were not emptied. */
export const hasData = sql<SqlBool>`length(data) > 0`;

/** `state` takes the place of the last update in the feed, so a replica that has that one is not sent it. */
export async function replaceUpdates(
  tx: Tx,
  { spaceId, objectId }: ObjectAddress,
  state: Uint8Array,
): Promise<void> {
  const ofObject = sql<SqlBool>`space_id = ${spaceId} and object_id = ${objectId}`;
  const updates = await tx
    .selectFrom("object_updates as feed")
    .leftJoin("firings", "firings.id", "feed.origin")
    .select(["feed.seq", "firings.trigger_id", "firings.depth"])
    .where(ofObject)
    .orderBy("feed.seq")
    .execute();
  const [first, last] = [updates[0], updates.at(-1)];
  if (!first || !last) return;
  // The first is the creation. To a trigger, all authors that are no firing are one.
  const latestByAuthor = new Map(
    updates.map(({ seq, trigger_id, depth }) => [`${trigger_id} ${depth}`, seq]),
  );
  const kept = [first.seq, ...latestByAuthor.values()];
  await tx.deleteFrom("object_updates").where(ofObject).where("seq", "not in", kept).execute();
  await tx
    .updateTable("object_updates")
    .set({ data: new Uint8Array() })
    .where(ofObject)
    .where(hasData)
    .execute();
  // A peer is not sent what has its origin, and this now holds the changes of all.
  const merged = { data: state, ...(last.trigger_id === null && { origin: null }) };
  await tx.updateTable("object_updates").set(merged).where("seq", "=", last.seq).execute();
}
