import { localIso } from "../base/local-time.ts";
import { runColumn } from "../runs/table.ts";
import { TRIGGER_TYPE } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import { resultRoom } from "../store/portions.ts";
import type { Db } from "../store/schema.ts";
import { type Caller, mayReach } from "./authority.ts";
import type { Definition } from "./definition.ts";
import { readObject } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { builtInRow, type State, type Trigger, triggerId, triggerOf, zoneOf } from "./rows.ts";
import { nextTime } from "./schedule.ts";

/** Times are ISO text. */
export interface FiringSummary {
  runId: string;
  dueAt: string;
  status: "queued" | "running" | "suspended" | "ok" | "error";
  /** Its error is that it was cancelled. */
  isStopped?: boolean;
  error?: string;
}

export type TriggerSummary = Definition & {
  name: string;
  state: State;
  /** Why it is disabled. */
  reason?: string;
  builtIn?: true;
  /** The id of the home that fires it, if this one does not. */
  firedBy?: string;
  nextAt?: string;
  /** The same on the clocks of `timezone`, as in "2030-03-01T09:00:00-08:00". */
  nextLocal?: string;
  /** In a row. */
  failures?: number;
  skipped?: number;
  last?: FiringSummary;
};

/** Those that were registered, by name, and then the built-in ones. With `only`, the one of that name. */
export async function listTriggers(
  parts: RegistryParts,
  db: Db,
  caller: Caller,
  { only, valueBytes = Number.POSITIVE_INFINITY }: { only?: string; valueBytes?: number } = {},
): Promise<TriggerSummary[]> {
  const { space } = caller;
  const rowOf = (name: string): Promise<Trigger["row"] | undefined> =>
    db.selectFrom("triggers").selectAll().where("id", "=", triggerId(space, name)).executeTakeFirst();
  const gather = resultRoom(valueBytes, "Delete some triggers, or give them shorter prompts and args.");
  const registered = new Set<string>();
  const summaries: TriggerSummary[] = [];
  // One at a time, since each may be long.
  for (const name of only === undefined ? await namesIn(db, space) : [only]) {
    const value = await readObject(db, space, name);
    if (!value) continue;
    registered.add(name);
    const row = await rowOf(name);
    if (!mayReach(caller, row?.scope ?? "{}")) continue;
    const { home, definition, state, reason } = value;
    gather(JSON.stringify(definition).length);
    if (row) summaries.push(await summaryOf(parts, db, triggerOf(parts, row) as Trigger));
    else summaries.push({ ...definition, name, state, reason, firedBy: home });
  }
  for (const builtIn of mayReach(caller, "{}") ? parts.builtIn : []) {
    if ((only ?? builtIn.name) !== builtIn.name || registered.has(builtIn.name)) continue;
    const row = (await rowOf(builtIn.name)) ?? builtInRow(space, builtIn);
    summaries.push(await summaryOf(parts, db, triggerOf(parts, row) as Trigger));
  }
  return summaries;
}

/** Those that `listTriggers` gives. */
export async function triggerNames(parts: RegistryParts, db: Db, caller: Caller): Promise<string[]> {
  const rows = db
    .selectFrom("triggers")
    .select(["name", "scope"])
    .where("space_id", "=", spaceId(caller.space));
  const scopes = new Map((await rows.execute()).map(({ name, scope }) => [name, scope]));
  const registered = await namesIn(db, caller.space);
  const builtIn = parts.builtIn.map(({ name }) => name).filter((name) => !registered.includes(name));
  return [
    ...registered.filter((name) => mayReach(caller, scopes.get(name) ?? "{}")),
    ...(mayReach(caller, "{}") ? builtIn : []),
  ];
}

async function namesIn(db: Db, space: string): Promise<string[]> {
  const rows = await db
    .selectFrom("objects")
    .select("name")
    .where((where) => where.and({ space_id: spaceId(space), type: TRIGGER_TYPE, deleted: 0 }))
    .execute();
  return rows.map(({ name }) => name).sort();
}

export async function summaryOf(
  parts: RegistryParts,
  db: Db,
  { row, definition, builtIn }: Trigger,
): Promise<TriggerSummary> {
  const { name, state, failures, skipped } = row;
  const isAsleep = builtIn && definition.kind === "cron" && state === "active";
  const next = row.next_at ?? (isAsleep ? nextTime(definition, parts.now()) : null);
  return {
    name,
    ...definition,
    state,
    reason: row.reason ?? undefined,
    builtIn: builtIn && true,
    nextAt: next === null ? undefined : new Date(next).toISOString(),
    nextLocal: next === null ? undefined : localIso(next, zoneOf(parts, definition)),
    failures,
    skipped,
    last: (await listFirings(db, row.id, 1))[0],
  };
}

/** Newest first. */
export async function listFirings(db: Db, id: string, limit: number): Promise<FiringSummary[]> {
  const rows = await db
    .selectFrom("firings")
    .select(["id", "due_at", "state", "error", runColumn("status", "firings.id").as("status")])
    .select(runColumn("mishap", "firings.id").as("mishap"))
    .where("trigger_id", "=", id)
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map(({ id: runId, due_at, state, error, status, mishap }) => ({
    runId,
    dueAt: new Date(due_at).toISOString(),
    status: status ?? (state === "started" ? "running" : state),
    ...(mishap === "stopped" && { isStopped: true }),
    error: error ?? undefined,
  }));
}
