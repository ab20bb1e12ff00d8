// Reads the change feed for a trigger that watches objects.

import { type SqlBool, sql } from "kysely";
import { HIDDEN_TYPES } from "../spaces/objects.ts";
import { scopeOf } from "../spaces/query/fields.ts";
import { compileFilter } from "../spaces/query/filter.ts";
import { narrow, type Selection, whereOf } from "../spaces/query/selection.ts";
import { sizeOfPattern } from "../store/pattern-size.ts";
import { compilePatterns } from "../store/patterns.ts";
import { scan } from "../store/scanner.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { UNMETERED } from "../work/task.ts";
import { TRIAL_FUEL } from "../work/work.ts";
import { CHANGES, type Change, type Watch } from "./definition.ts";
import { feedHead, type TriggerRow } from "./rows.ts";

/** The most changes that one firing gets. */
const MAX_CHANGES = 100;
/** How far one read goes in the feed, so that other triggers wait only briefly. */
const MAX_SCANNED = 5000;

type ObjectChange = { change: Change; id: string; type: string; name: string };

export interface Batch {
  changes: ObjectChange[];
  /** The least among its causes, so that a chain only grows while nothing from outside feeds it. */
  depth: number;
  cursor: number;
  hasMore: boolean;
}

interface Update {
  seq: number;
  id: string;
  type: string;
  name: string;
  deleted: number;
  created_at: number;
  origin: string | null;
  first_seq: number | null;
  last_seq: number;
  /** Of the firing that made it. */
  trigger_id: string | null;
  depth: number | null;
}

/**
 * Throws for a type or a filter that cannot be used. It is called in a transaction, so patterns that take long to
 * compile are left to the first change.
 */
export async function checkWatch(
  db: Db,
  spaceId: string,
  { type, filter = {} }: Watch,
  timezone: string,
): Promise<void> {
  const { patterns } = compileFilter(await scopeOf(db, spaceId, { type, timezone }), filter);
  const all = patterns.map(({ pattern }) => pattern);
  if (all.reduce((fuel, { source }) => fuel + sizeOfPattern(source).fuel, 0) <= TRIAL_FUEL)
    compilePatterns(all, UNMETERED);
}

/** The objects that changed after the trigger's cursor, and that it is about, as they are now. It holds up to `end`. */
async function changedObjects(
  store: Store,
  row: TriggerRow,
  { type, filter = {} }: Watch,
  timezone: string,
  end: number,
): Promise<Selection> {
  const spaceId = row.watches as string;
  const ofType = type === undefined ? sql`not in (${sql.join(HIDDEN_TYPES)})` : sql`= ${type}`;
  const conditions = [
    sql`objects.space_id = ${spaceId}`,
    sql`objects.seq > ${row.cursor}`,
    sql`objects.type ${ofType}`,
  ];
  // An object's own `seq` may be past `end` by now. With `in`, PostgreSQL may read these updates once for each object.
  const inWindow = sql`objects.id = any(array(select object_id from object_updates
    where space_id = ${spaceId} and seq > ${row.cursor} and seq <= ${end}))`;
  const scope = await scopeOf(store.db, spaceId, { type, timezone });
  return (await narrow(store, { ...scope, conditions }, filter, [inWindow])).selection;
}

/** A filter may take long, so no transaction may wait for this. */
export async function nextBatch(
  store: Store,
  row: TriggerRow,
  watch: Watch,
  timezone: string,
): Promise<Batch> {
  const head = await feedHead(store.db);
  const end = Math.min(head, row.cursor + MAX_SCANNED);
  const updates = await readUpdates(await changedObjects(store, row, watch, timezone, end), row, end);
  const cursor = updates[MAX_CHANGES - 1]?.seq ?? end;
  const wanted = watch.changes ?? CHANGES;
  const changes = new Map<string, ObjectChange>();
  let depth = Number.POSITIVE_INFINITY;
  for (const update of updates) {
    const { id, type, name } = update;
    const change = changeOf(update, row);
    if (!change || !wanted.includes(change) || update.trigger_id === row.id) continue;
    if (!changes.has(id)) changes.set(id, { change, id, type, name });
    depth = Math.min(depth, (update.depth ?? -1) + 1);
  }
  return { changes: [...changes.values()], depth, cursor, hasMore: cursor < head };
}

/** `undefined`: the object has been deleted since, which a later update tells, under its own author. */
function changeOf(update: Update, row: TriggerRow): Change | undefined {
  if (update.deleted) return update.seq === update.last_seq ? "deleted" : undefined;
  if (update.seq !== update.first_seq) return "updated";
  // In format 11, an object's first update with no origin may stand for many that were merged.
  return update.origin !== null || update.created_at >= row.caught_up_at ? "created" : "updated";
}

function readUpdates(selection: Selection, row: TriggerRow, end: number): Promise<Update[]> {
  const firstSeq = sql<number | null>`(select min(other.seq) from object_updates as other
    where other.space_id = feed.space_id and other.object_id = feed.object_id)`;
  const query = selection.db
    .selectFrom("object_updates as feed")
    .crossJoin("objects")
    .leftJoin("firings", "firings.id", "feed.origin")
    .select(["feed.seq", "feed.origin", firstSeq.as("first_seq"), "firings.trigger_id", "firings.depth"])
    .select(["objects.id", "objects.type", "objects.name", "objects.deleted", "objects.created_at"])
    .select("objects.seq as last_seq")
    .where("feed.space_id", "=", row.watches)
    .where("feed.seq", ">", row.cursor)
    .where("feed.seq", "<=", end)
    .whereRef("objects.space_id", "=", "feed.space_id")
    .whereRef("objects.id", "=", "feed.object_id")
    .where(sql<SqlBool>`${whereOf(selection, [])}`)
    .orderBy("feed.seq")
    .limit(MAX_CHANGES);
  return scan<Update>(selection.store, query, selection.patterns);
}
