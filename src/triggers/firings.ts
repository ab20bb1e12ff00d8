// A firing is a row first, stored in the transaction that moves its trigger on, and then the run of the same id.
// So however often it is started, after a crash or by several processes, it runs once.

import type { Selectable } from "kysely";
import type { Json } from "../base/codec.ts";
import { derivedId } from "../base/ids.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import type { Trigger } from "./rows.ts";

/** The longest chain of firings in which each sets off the next. */
export const MAX_DEPTH = 10;

export type Firing = Selectable<Tables["firings"]>;

interface Occasion {
  /** What makes it this firing and no other: its due time, its place in the change feed, or its delivery. */
  key: string | number;
  dueAt: number;
  depth?: number;
  event?: Record<string, Json>;
  requestHash?: string;
  /** It was asked for by hand, and other processes leave it alone until this time. */
  manualUntil?: number;
}

export function firingId({ row }: Trigger, key: Occasion["key"]): string {
  return derivedId("run", row.id, row.registration, key);
}

export async function queueFiring(tx: Tx, trigger: Trigger, occasion: Occasion): Promise<string> {
  const { row } = trigger;
  const { key, dueAt, depth = 0, event = {}, manualUntil } = occasion;
  const id = firingId(trigger, key);
  await tx
    .insertInto("firings")
    .values({
      id,
      trigger_id: row.id,
      space: row.space,
      due_at: dueAt,
      depth: manualUntil === undefined ? Math.max(depth, row.depth) : 0,
      is_manual: Number(manualUntil !== undefined),
      event: JSON.stringify(event),
      request_hash: occasion.requestHash ?? null,
      state: "queued",
      not_before: manualUntil ?? 0,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return id;
}

export function findFiring(db: Db, id: string): Promise<Firing | undefined> {
  return db.selectFrom("firings").selectAll().where("id", "=", id).executeTakeFirst();
}

/** Those of a trigger that have not ended. */
export function openFirings(
  db: Db,
  triggerId: string,
): Promise<Pick<Firing, "id" | "state" | "is_manual">[]> {
  const query = db
    .selectFrom("firings")
    .select(["id", "state", "is_manual"])
    .where("state", "in", ["queued", "started"]);
  return query.where("trigger_id", "=", triggerId).execute();
}

/** The depth of a firing that this tree of runs sets off. */
export async function depthAfter(db: Db, rootId: string | undefined): Promise<number> {
  const firing = rootId === undefined ? undefined : await findFiring(db, rootId);
  return firing ? firing.depth + 1 : 0;
}

/** The next queued firing of each trigger that has none under way: one asked for by hand, or else the oldest. */
export async function startableFirings(
  db: Db,
  { now, isBuiltIn, limit }: { now: number; isBuiltIn: boolean; limit: number },
): Promise<string[]> {
  const rows = await db
    .selectFrom("firings")
    .innerJoin("triggers", "triggers.id", "trigger_id")
    .select("firings.id")
    .where("firings.state", "=", "queued")
    .where("not_before", "<=", now)
    .where("object_id", isBuiltIn ? "is" : "is not", null)
    .where((where) => where("triggers.state", "in", ["active", "done"]).or("is_manual", "=", 1))
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom("firings as other")
            .select("other.id")
            .where("other.state", "in", ["queued", "started"])
            .whereRef("other.trigger_id", "=", "firings.trigger_id")
            .where((where) =>
              where.or([
                where("other.state", "=", "started"),
                where("firings.is_manual", "=", 0).and(
                  where("other.is_manual", "=", 1).or("other.seq", "<", where.ref("firings.seq")),
                ),
              ]),
            ),
        ),
      ),
    )
    .orderBy("firings.seq")
    .limit(limit)
    .execute();
  return rows.map(({ id }) => id);
}
