// Finds, pauses, resumes and deletes triggers.

import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import type { Db, Tx } from "../store/schema.ts";
import { requireToken } from "../store/tokens.ts";
import { type Caller, checkChange, mayReach } from "./authority.ts";
import { triggerNames } from "./listing.ts";
import {
  adoptObject,
  deleteObject,
  inState,
  readObject,
  saveTrigger,
  type TriggerValue,
  writeObject,
} from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { blankRow, builtInRow, dropRow, findTrigger, type Trigger, triggerId, triggerOf } from "./rows.ts";
import { isOrphan, takenOver } from "./sponsors.ts";

/** With `elsewhere`, this home has only its object. */
type Found = Trigger | { elsewhere: TriggerValue };

async function find(
  parts: RegistryParts,
  tx: Tx,
  caller: Caller,
  name: string,
  change: "stop" | "start",
): Promise<Found> {
  const id = triggerId(caller.space, name);
  await requireToken(tx, caller.scope ?? {});
  await adoptObject(parts, tx, id);
  const builtIn = parts.builtIn.find((each) => each.name === name);
  const trigger =
    (await findTrigger(parts, tx, id)) ?? (builtIn && triggerOf(parts, builtInRow(caller.space, builtIn)));
  if (mayReach(caller, trigger?.row.scope ?? "{}")) {
    const elsewhere = trigger ? undefined : await readObject(tx, caller.space, name);
    if (trigger ?? elsewhere) checkChange(caller, trigger?.row ?? blankRow(caller.space, name), change);
    if (trigger) return trigger;
    if (elsewhere) return { elsewhere };
  }
  throw await unknownTrigger(parts, tx, caller, name);
}

export async function unknownTrigger(
  parts: RegistryParts,
  db: Db,
  caller: Caller,
  name: string,
): Promise<AnyrtError> {
  const names = await triggerNames(parts, db, caller);
  return new AnyrtError("unknown_trigger", `No trigger ${shown(name)}. There are: ${choices(name, names)}.`);
}

/** One that this home fires. */
export async function getTrigger(
  parts: RegistryParts,
  tx: Tx,
  caller: Caller,
  name: string,
): Promise<Trigger> {
  const found = await find(parts, tx, caller, name, "start");
  if (!("elsewhere" in found)) return found;
  const fix = "Use that home, or move it here: create it again with replace: true.";
  throw new AnyrtError("trigger_elsewhere", `Another home fires "${name}". ${fix}`);
}

export async function setState(
  parts: RegistryParts,
  tx: Tx,
  caller: Caller,
  name: string,
  state: "active" | "paused",
): Promise<void> {
  const found = await find(parts, tx, caller, name, state === "active" ? "start" : "stop");
  if (("elsewhere" in found ? found.elsewhere : found.row).state === "done") {
    throw new AnyrtError("trigger_done", `"${name}" has had its time. Create it again, with a later one.`);
  }
  if ("elsewhere" in found)
    return writeObject(tx, caller.space, name, { ...found.elsewhere, state, reason: undefined });
  const trigger =
    state === "active" && (await isOrphan(tx, found)) ? takenOver(found, caller.scope ?? {}) : found;
  await saveTrigger(tx, await inState(tx, trigger, { state }, parts.now()));
}

export async function deleteTrigger(
  parts: RegistryParts,
  tx: Tx,
  caller: Caller,
  name: string,
): Promise<void> {
  const found = await find(parts, tx, caller, name, "stop");
  if ("builtIn" in found) throw new AnyrtError("read_only", `"${name}" is built in. Pause it instead.`);
  await deleteObject(tx, caller.space, name);
  await dropRow(tx, triggerId(caller.space, name));
}
