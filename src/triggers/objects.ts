// A trigger's object, which every replica of its space can see, pause and delete. It holds no authority.

import { z } from "zod";
import { randomId } from "../base/ids.ts";
import { markDeleted, putAtomic } from "../spaces/atomic.ts";
import { addressOf, readValue, TRIGGER_TYPE } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db, Tx } from "../store/schema.ts";
import { readSetting, WHOLE_HOME } from "../store/settings.ts";
import type { Definition } from "./definition.ts";
import type { RegistryParts } from "./parts.ts";
import { beginning, changeRow, dropRow, findTrigger, putRow, type State, type Trigger } from "./rows.ts";

/** It may come from another replica. Its definition is only shown, and compared with the row's. */
const valueSchema = z.object({
  /** The id of the one home that fires it. */
  home: z.string(),
  state: z.enum(["active", "paused", "disabled", "done"]),
  reason: z.string().optional(),
  definition: z.record(z.string(), z.json()),
});

export type TriggerValue = Omit<z.output<typeof valueSchema>, "definition"> & { definition: Definition };

function parseValue(json: string | undefined): TriggerValue | undefined {
  try {
    return valueSchema.parse(JSON.parse(json ?? "")) as TriggerValue;
  } catch {
    return undefined;
  }
}

export async function readObject(db: Db, space: string, name: string): Promise<TriggerValue | undefined> {
  return parseValue(await readValue(db, addressOf(spaceId(space), TRIGGER_TYPE, name)));
}

export function writeObject(tx: Tx, space: string, name: string, value: TriggerValue): Promise<void> {
  const revision = { savedAt: Date.now(), sources: { "trigger.json": JSON.stringify(value.definition) } };
  return putAtomic(tx, spaceId(space), { type: TRIGGER_TYPE, name, value: JSON.stringify(value) }, revision);
}

export function deleteObject(tx: Tx, space: string, name: string): Promise<void> {
  return markDeleted(tx, addressOf(spaceId(space), TRIGGER_TYPE, name));
}

async function homeId(tx: Tx): Promise<string> {
  const stored = await readSetting(tx, WHOLE_HOME, "id");
  if (typeof stored === "string") return stored;
  const id = randomId("home");
  // Of two working spaces that do this at once, one is refused and tries again. Neither replaces the other's.
  await tx
    .insertInto("settings")
    .values({ space: WHOLE_HOME, key: "id", value: JSON.stringify(id) })
    .execute();
  return id;
}

async function objectSeq(db: Db, { row }: Trigger): Promise<number | null> {
  const query = db.selectFrom("objects").select("seq").where("space_id", "=", row.space_id);
  return (await query.where("id", "=", row.object_id).executeTakeFirst())?.seq ?? null;
}

/** Stores a trigger's row, and its object if it has one. */
export async function saveTrigger(tx: Tx, trigger: Trigger): Promise<Trigger> {
  const row = { ...trigger.row };
  if (!trigger.builtIn) {
    const { state, reason } = row;
    const value = {
      home: await homeId(tx),
      state,
      reason: reason ?? undefined,
      definition: trigger.definition,
    };
    await writeObject(tx, row.space, row.name, value);
    row.object_seq = await objectSeq(tx, trigger);
  }
  await putRow(tx, row);
  return { ...trigger, row };
}

export async function inState(
  db: Db,
  trigger: Trigger,
  { state, reason }: { state: State; reason?: string },
  now: number,
): Promise<Trigger> {
  if (trigger.row.state === state || trigger.row.state === "done") return trigger;
  const changes =
    state === "active"
      ? await beginning(db, trigger.definition, now)
      : { state, reason: reason ?? null, next_at: null };
  return { ...trigger, row: { ...trigger.row, ...changes } };
}

/** Takes up what another replica did to a trigger's object. A definition from there never gets the row's authority. */
export async function adoptObject(parts: RegistryParts, tx: Tx, id: string): Promise<void> {
  const trigger = await findTrigger(parts, tx, id);
  if (!trigger || trigger.builtIn) return;
  const seq = await objectSeq(tx, trigger);
  if (seq === trigger.row.object_seq) return;
  const value = await readObject(tx, trigger.row.space, trigger.row.name);
  const isOurs = value?.home === (await homeId(tx));
  if (!isOurs || JSON.stringify(value.definition) !== trigger.row.definition) return dropRow(tx, id);
  await changeRow(tx, id, { ...(await inState(tx, trigger, value, parts.now())).row, object_seq: seq });
}
