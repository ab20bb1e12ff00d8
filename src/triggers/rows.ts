// A trigger's row: its authority, its schedule and its counters, which stay in the home that fires it.

import { derivedId } from "../base/ids.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import type { BuiltInTrigger } from "./built-in.ts";
import type { Definition } from "./definition.ts";
import type { RegistryParts } from "./parts.ts";
import { nextTime } from "./schedule.ts";

/** For a trigger that was registered in no chat, and names none. */
export const DEFAULT_CHAT = "triggers";

export type TriggerRow = Tables["triggers"];
export type State = TriggerRow["state"];

/** A row, with the definition that holds for it now. */
export interface Trigger {
  row: TriggerRow;
  definition: Definition;
  builtIn?: BuiltInTrigger;
}

export function triggerId(space: string, name: string): string {
  return derivedId("trigger", space, name);
}

export function blankRow(space: string, name: string): TriggerRow {
  return {
    id: triggerId(space, name),
    space,
    name,
    definition: "null",
    scope: "{}",
    depth: 0,
    state: "active",
    reason: null,
    space_id: spaceId(space),
    object_id: null,
    object_seq: null,
    next_at: null,
    watches: null,
    cursor: 0,
    caught_up_at: 0,
    hook_hash: null,
    failures: 0,
    skipped: 0,
    registration: "",
  };
}

/** A built-in trigger gets a row in a space only when it first fires there, or is paused or resumed. */
export function builtInRow(space: string, { name, enabled }: BuiltInTrigger): TriggerRow {
  return { ...blankRow(space, name), state: enabled ? "active" : "paused" };
}

export function builtInDefinition(
  { config }: RegistryParts,
  { cron, program }: BuiltInTrigger,
): Extract<Definition, { kind: "cron" }> {
  return { kind: "cron", cron, timezone: config.timezone, program, chat: DEFAULT_CHAT };
}

/** The zone of its times, its filter and its firings. */
export function zoneOf({ config }: RegistryParts, definition: Definition): string {
  return definition.timezone ?? config.timezone;
}

/** `undefined`: it is a built-in trigger that this release does not have. */
export function triggerOf(parts: RegistryParts, row: TriggerRow): Trigger | undefined {
  if (row.object_id !== null) return { row, definition: JSON.parse(row.definition) as Definition };
  const builtIn = parts.builtIn.find(({ name }) => name === row.name);
  return builtIn && { row, builtIn, definition: builtInDefinition(parts, builtIn) };
}

export async function findTrigger(parts: RegistryParts, db: Db, id: string): Promise<Trigger | undefined> {
  const row = await db.selectFrom("triggers").selectAll().where("id", "=", id).executeTakeFirst();
  return row && triggerOf(parts, row);
}

export async function putRow(tx: Tx, row: TriggerRow): Promise<void> {
  await tx
    .insertInto("triggers")
    .values(row)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
}

export async function changeRow(tx: Tx, id: string, changes: Partial<TriggerRow>): Promise<void> {
  await tx.updateTable("triggers").set(changes).where("id", "=", id).execute();
}

/** A firing that has started goes on to its end. */
export async function dropQueued(tx: Tx, id: string): Promise<void> {
  await tx.deleteFrom("firings").where("state", "=", "queued").where("trigger_id", "=", id).execute();
}

export async function dropRow(tx: Tx, id: string): Promise<void> {
  await tx.deleteFrom("triggers").where("id", "=", id).execute();
  await dropQueued(tx, id);
}

/** The `seq` of the latest change to any object. */
export async function feedHead(db: Db): Promise<number> {
  const last = db.selectFrom("object_updates").select("seq").orderBy("seq", "desc").limit(1);
  return (await last.executeTakeFirst())?.seq ?? 0;
}

/** The columns of a trigger that begins now: what happened before does not fire it. */
export async function beginning(db: Db, definition: Definition, now: number): Promise<Partial<TriggerRow>> {
  const begun = { state: "active", reason: null, failures: 0 } as const;
  if (definition.kind === "cron") return { ...begun, next_at: nextTime(definition, now) };
  if (definition.kind === "once") return { ...begun, next_at: Date.parse(definition.at) };
  return { ...begun, next_at: null, cursor: await feedHead(db), caught_up_at: now };
}
