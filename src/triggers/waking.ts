// A built-in trigger has one clock for the whole home. At each due time, one query finds the spaces that need it.

import { derivedId } from "../base/ids.ts";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import type { Db, Tx } from "../store/schema.ts";
import { readSetting, WHOLE_HOME, writeSetting } from "../store/settings.ts";
import type { BuiltInTrigger } from "./built-in.ts";
import type { RegistryParts } from "./parts.ts";
import { builtInDefinition, builtInRow, feedHead } from "./rows.ts";
import { nextTime } from "./schedule.ts";

const ROWS_PER_WRITE = 200;

type Clock = {
  /** A changed schedule starts the clock again. */
  schedule: string;
  nextAt: number;
  /** How far it has looked in chats, by time, and in the change feed. */
  seenAt: number;
  seenSeq: number;
};

/** Makes the trigger due in the spaces that need it, if its time has come. Returns its next due time. */
export async function wakeBuiltIn(parts: RegistryParts, tx: Tx, builtIn: BuiltInTrigger): Promise<number> {
  const now = parts.now();
  const definition = builtInDefinition(parts, builtIn);
  const key = `trigger:${builtIn.name}`;
  const schedule = derivedId("schedule", definition.cron, definition.timezone);
  const stored = (await readSetting(tx, WHOLE_HOME, key)) as Clock | undefined;
  if (stored?.schedule === schedule && stored.nextAt > now) return stored.nextAt;

  const nextAt = nextTime(definition, now) ?? Number.MAX_SAFE_INTEGER;
  let seen = { seenAt: stored?.seenAt ?? 0, seenSeq: stored?.seenSeq ?? 0 };
  if (stored?.schedule === schedule) {
    const spaces = await spacesInNeed(tx, builtIn, stored);
    for (let start = 0; start < spaces.length; start += ROWS_PER_WRITE) {
      await makeDue(tx, builtIn, spaces.slice(start, start + ROWS_PER_WRITE), stored.nextAt);
    }
    seen = { seenAt: Date.now(), seenSeq: await feedHead(tx) };
  }
  await writeSetting(tx, WHOLE_HOME, key, { schedule, nextAt, ...seen });
  return nextAt;
}

async function spacesInNeed(
  db: Db,
  { name, enabled, needs }: BuiltInTrigger,
  clock: Clock,
): Promise<string[]> {
  const resumed = db
    .selectFrom("triggers")
    .select("space")
    .where("state", "=", "active")
    .where("name", "=", name);
  const chatted = db.selectFrom("chats").select("space").where("updated_at", ">=", clock.seenAt);
  const changed = db
    .selectFrom("object_updates as feed")
    .crossJoin("objects")
    .leftJoin("firings", "firings.id", "feed.origin")
    .leftJoin("triggers", "triggers.id", "firings.trigger_id")
    .select("feed.space_id")
    .where("feed.seq", ">", clock.seenSeq)
    .whereRef("objects.space_id", "=", "feed.space_id")
    .whereRef("objects.id", "=", "feed.object_id")
    .where("objects.type", "=", MEMORY_TYPE)
    .where((where) => where("triggers.name", "is", null).or("triggers.name", "!=", name));
  const rows = await db
    .selectFrom("spaces")
    .select("name")
    .where("role", "=", "working")
    .$if(!enabled, (query) => query.where("name", "in", resumed))
    .$if(needs === "messages", (query) => query.where("name", "in", chatted))
    .$if(needs === "memories", (query) => query.where("id", "in", changed))
    .execute();
  return rows.map((row) => row.name);
}

async function makeDue(tx: Tx, builtIn: BuiltInTrigger, spaces: string[], next_at: number): Promise<void> {
  await tx
    .insertInto("triggers")
    .values(spaces.map((space) => ({ ...builtInRow(space, builtIn), next_at })))
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet({ next_at })
        .where("triggers.state", "=", "active")
        .where("triggers.object_id", "is", null)
        .where("triggers.next_at", "is", null),
    )
    .execute();
}
