// Moves triggers on: each due time or batch of changes becomes a queued firing, or is skipped.

import { isDeepStrictEqual } from "node:util";
import { AnyrtError } from "../base/errors.ts";
import { localIso } from "../base/local-time.ts";
import { meteredStore } from "../store/metered.ts";
import type { Db, Tx } from "../store/schema.ts";
import { tankOf } from "../work/work.ts";
import { type Batch, nextBatch } from "./changes.ts";
import { watchOf } from "./definition.ts";
import { MAX_DEPTH, openFirings, queueFiring } from "./firings.ts";
import { disable, tell } from "./notices.ts";
import { adoptObject, saveTrigger } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { changeRow, dropRow, findTrigger, type Trigger, zoneOf } from "./rows.ts";
import { latestTime, nextTime } from "./schedule.ts";

/** With `catchUp: false`, a due time that is this far past counts as missed. */
const LATE_MS = 5 * 60_000;
/** These disable a watch. Any other failure may pass, so the next pass reads again. */
const FILTER_FAULTS = [
  "invalid_filter",
  "invalid_value",
  "unknown_property",
  "unknown_type",
  "reserved_type",
  "out_of_fuel",
];

export async function dueTriggers(db: Db, now: number, limit: number): Promise<string[]> {
  const query = db
    .selectFrom("triggers")
    .select("id")
    .where("state", "=", "active")
    .where("next_at", "<=", now);
  return (await query.orderBy("next_at").limit(limit).execute()).map(({ id }) => id);
}

/** The triggers whose own object, or whose watched space, has a change that they have not seen. */
export async function stirredTriggers(db: Db, after: number | undefined): Promise<string[]> {
  const changed = db
    .selectFrom("object_updates")
    .select("space_id")
    .where("seq", ">", after ?? 0);
  const edited = db
    .selectFrom("triggers")
    .innerJoin("objects", (join) =>
      join.onRef("objects.space_id", "=", "triggers.space_id").onRef("objects.id", "=", "object_id"),
    )
    .select("triggers.id")
    .$if(after !== undefined, (query) => query.where("triggers.space_id", "in", changed))
    .whereRef("objects.seq", "!=", "object_seq");
  const watching = db
    .selectFrom("triggers")
    .select("triggers.id")
    .$if(after !== undefined, (query) => query.where("watches", "in", changed))
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("object_updates as feed")
          .select("seq")
          .whereRef("feed.space_id", "=", "watches")
          .whereRef("feed.seq", ">", "cursor"),
      ),
    );
  return (await edited.union(watching).execute()).map(({ id }) => id);
}

/** What a watch found, and the trigger as it was then. */
interface Reading {
  trigger: Trigger;
  batch: Batch | AnyrtError;
}

/** The next changes for a trigger that watches objects and can fire. Its filter has the fuel of one cell. */
export async function readChanges(
  parts: RegistryParts,
  id: string,
  signal: AbortSignal,
): Promise<Reading | undefined> {
  const { store, work, config } = parts;
  const trigger = await findTrigger(parts, store.db, id);
  const watch = trigger?.row.state === "active" && watchOf(trigger.definition);
  if (!trigger || !watch || (await openFirings(store.db, id)).length > 0) return undefined;
  const metered = meteredStore(store, work.begin(trigger.row.space, signal, tankOf(config.limits.fuel)));
  try {
    return {
      trigger,
      batch: await nextBatch(metered, trigger.row, watch, zoneOf(parts, trigger.definition)),
    };
  } catch (error) {
    const isOfFilter = error instanceof AnyrtError && FILTER_FAULTS.includes(error.code);
    if (!isOfFilter || signal.aborted) throw error;
    return { trigger, batch: error };
  }
}

/** Does what is due for one trigger, if anything is. Another process may have done it already. */
export async function advance(parts: RegistryParts, tx: Tx, id: string, reading?: Reading): Promise<void> {
  await adoptObject(parts, tx, id);
  const trigger = await findTrigger(parts, tx, id);
  if (!trigger) return dropRow(tx, id);
  const { state, next_at } = trigger.row;
  if (state !== "active") return;
  if (watchOf(trigger.definition)) return takeChanges(parts, tx, trigger, reading);
  if (next_at !== null && next_at <= parts.now()) await takeTime(parts, tx, trigger, next_at);
}

async function takeTime(parts: RegistryParts, tx: Tx, trigger: Trigger, first: number): Promise<void> {
  const { row, definition, builtIn } = trigger;
  if (definition.kind === "event") return;
  const now = parts.now();
  const dueAt = definition.kind === "cron" ? latestTime(definition, first, now) : first;
  const isMissed = definition.catchUp === false && now - dueAt > LATE_MS;
  const isSkipped = isMissed || (definition.kind === "cron" && (await openFirings(tx, row.id)).length > 0);
  if (!isSkipped) await queueFiring(tx, trigger, { key: dueAt, dueAt });
  const skipped = row.skipped + Number(isSkipped);
  if (definition.kind === "cron") {
    // A built-in trigger sleeps until its space has something new.
    return changeRow(tx, row.id, {
      skipped,
      next_at: builtIn && !isSkipped ? null : nextTime(definition, now),
    });
  }
  await saveTrigger(tx, { ...trigger, row: { ...row, skipped, state: "done", next_at: null } });
  if (!isMissed) return;
  const at = localIso(dueAt, zoneOf(parts, definition));
  await tell(parts, tx, trigger, `did not fire: no server was running at ${at}.`);
}

/** Changes that come during a firing wait in the feed, and its end makes the trigger due again. */
async function takeChanges(parts: RegistryParts, tx: Tx, trigger: Trigger, reading?: Reading): Promise<void> {
  const { row } = trigger;
  const now = parts.now();
  if ((await openFirings(tx, row.id)).length > 0) return changeRow(tx, row.id, { next_at: null });
  // The trigger has changed since it was read, so the next pass reads again.
  if (!reading || !isDeepStrictEqual(reading.trigger.row, row))
    return changeRow(tx, row.id, { next_at: now });
  const { batch } = reading;
  if (batch instanceof AnyrtError && batch.code === "out_of_fuel")
    return disable(parts, tx, trigger, "Its filter needs more fuel than a cell has. Use simpler patterns.");
  if (batch instanceof AnyrtError)
    return disable(parts, tx, trigger, `Its filter no longer fits. ${batch.message}`);
  const { changes, depth, cursor, hasMore } = batch;
  if (changes.length > 0) {
    if (depth >= MAX_DEPTH) {
      const reason = `${MAX_DEPTH} firings in a row each set off the next. Narrow its filter to end the loop.`;
      return disable(parts, tx, trigger, reason);
    }
    await queueFiring(tx, trigger, { key: cursor, dueAt: now, depth, event: { changes } });
  }
  await changeRow(
    tx,
    row.id,
    hasMore ? { cursor, next_at: now } : { cursor, next_at: null, caught_up_at: now },
  );
}
