// The triggers that speak in a chat. A reminder holds the chat's words in its definition and in its firing's trace.

import type { Chat } from "../../agents/chats.ts";
import { decode } from "../../base/codec.ts";
import { getRun, withPlan } from "../../runs/table.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { Definition } from "../../triggers/definition.ts";
import { deleteObject } from "../../triggers/objects.ts";

interface Speaker {
  id: string;
  name: string;
  state: string;
  space_id: string;
  object_id: string | null;
}

async function triggersOf(db: Db, { space, name }: Chat): Promise<Speaker[]> {
  const columns = ["id", "name", "state", "space_id", "object_id", "definition"] as const;
  const rows = await db
    .selectFrom("triggers")
    .select(columns)
    .where("space", "=", space)
    .orderBy("name")
    .execute();
  return rows.filter(({ definition }) => (JSON.parse(definition) as Definition | null)?.chat === name);
}

export async function liveTriggersOf(db: Db, chat: Chat): Promise<string[]> {
  return (await triggersOf(db, chat)).filter(({ state }) => state !== "done").map(({ name }) => name);
}

export async function isFiringIn(db: Db, runId: string, { name }: Chat): Promise<boolean> {
  const { task } = (await withPlan(db, await getRun(db, runId))).plan;
  return task.kind === "program" && Object(decode(task.args)).trigger?.chat === name;
}

/** Those that have had their time. A firing that was still to come goes with them. */
export async function eraseSpentTriggers(tx: Tx, chat: Chat): Promise<void> {
  for (const { id, name, state, space_id, object_id } of await triggersOf(tx, chat)) {
    if (state !== "done") continue;
    await tx.deleteFrom("firings").where("trigger_id", "=", id).execute();
    await tx.deleteFrom("triggers").where("id", "=", id).execute();
    // Replicas can be told only of a deletion, and an object that began again would not merge with their copy.
    if (await isSynced(tx, space_id)) await deleteObject(tx, chat.space, name);
    else {
      await tx
        .deleteFrom("object_updates")
        .where("space_id", "=", space_id)
        .where("object_id", "=", object_id)
        .execute();
      await tx.deleteFrom("objects").where("space_id", "=", space_id).where("id", "=", object_id).execute();
    }
  }
}

async function isSynced(db: Db, spaceId: string): Promise<boolean> {
  for (const table of ["sync_epochs", "sync_remotes"] as const)
    if (await db.selectFrom(table).select("space_id").where("space_id", "=", spaceId).executeTakeFirst())
      return true;
  return false;
}
