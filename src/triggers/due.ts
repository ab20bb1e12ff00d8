// Moves triggers on: each due time or batch of changes becomes a queued firing, or is skipped.

import { AnyrtError } from "../base/errors.ts";
import { localIso } from "../base/local-time.ts";
import type { Db, Tx } from "../store/schema.ts";
import { nextBatch } from "./changes.ts";
import { type Watch, watchOf } from "./definition.ts";
import { MAX_DEPTH, openFirings, queueFiring } from "./firings.ts";
import { disable, tell } from "./notices.ts";
import { adoptObject, saveTrigger } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { changeRow, dropRow, findTrigger, type Trigger, zoneOf } from "./rows.ts";
import { latestTime, nextTime } from "./schedule.ts";

/** With `catchUp: false`, a due time that is this far past counts as missed. */
const LATE_MS = 5 * 60_000;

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

/** Does what is due for one trigger, if anything is. Another process may have done it already. */
export async function advance(parts: RegistryParts, tx: Tx, id: string): Promise<void> {
  await adoptObject(parts, tx, id);
  const trigger = await findTrigger(parts, tx, id);
  if (!trigger) return dropRow(tx, id);
  const { state, next_at } = trigger.row;
  if (state !== "active") return;
  const watch = watchOf(trigger.definition);
  if (watch) return takeChanges(parts, tx, trigger, watch);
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
async function takeChanges(parts: RegistryParts, tx: Tx, trigger: Trigger, watch: Watch): Promise<void> {
  const { row } = trigger;
  const now = parts.now();
  if ((await openFirings(tx, row.id)).length > 0) return changeRow(tx, row.id, { next_at: null });
  const batch = await nextBatch(tx, row, watch, zoneOf(parts, trigger.definition)).catch((error: unknown) => {
    if (error instanceof AnyrtError) return error;
    throw error;
  });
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
