import { localIso } from "../base/local-time.ts";
import { listNamed, TRIGGER_TYPE } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";
import { type Caller, mayReach } from "./authority.ts";
import type { Definition } from "./definition.ts";
import { parseValue, readObject, type TriggerValue } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { builtInRow, type State, type Trigger, triggerId, triggerOf, zoneOf } from "./rows.ts";
import { nextTime } from "./schedule.ts";

/** Times are ISO text. */
export interface FiringSummary {
  runId: string;
  dueAt: string;
  status: "queued" | "running" | "suspended" | "ok" | "error";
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
  only?: string,
): Promise<TriggerSummary[]> {
  const { space } = caller;
  const rows = await db
    .selectFrom("triggers")
    .selectAll()
    .where("space_id", "=", spaceId(space))
    .$if(only !== undefined, (query) => query.where("id", "=", triggerId(space, only as string)))
    .execute();
  const rowsByName = new Map(rows.map((row) => [row.name, row]));
  const objects = await objectsOf(db, space, only);
  const summaries: TriggerSummary[] = [];
  for (const [name, { home, definition, state, reason }] of objects) {
    const row = rowsByName.get(name);
    if (!mayReach(caller, row?.scope ?? "{}")) continue;
    if (row) summaries.push(await summaryOf(parts, db, triggerOf(parts, row) as Trigger));
    else summaries.push({ ...definition, name, state, reason, firedBy: home });
  }
  for (const builtIn of mayReach(caller, "{}") ? parts.builtIn : []) {
    if ((only ?? builtIn.name) !== builtIn.name || objects.has(builtIn.name)) continue;
    const row = rowsByName.get(builtIn.name) ?? builtInRow(space, builtIn);
    summaries.push(await summaryOf(parts, db, triggerOf(parts, row) as Trigger));
  }
  return summaries;
}

async function objectsOf(db: Db, space: string, only?: string): Promise<Map<string, TriggerValue>> {
  const values: [string, TriggerValue | undefined][] =
    only === undefined
      ? (await listNamed(db, spaceId(space), [TRIGGER_TYPE])).map(({ name, value }) => [
          name,
          parseValue(value),
        ])
      : [[only, await readObject(db, space, only)]];
  return new Map(values.filter((entry): entry is [string, TriggerValue] => entry[1] !== undefined));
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
    .leftJoin("runs", "runs.id", "firings.id")
    .select(["firings.id", "due_at", "state", "error", "status"])
    .where("trigger_id", "=", id)
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map(({ id: runId, due_at, state, error, status }) => ({
    runId,
    dueAt: new Date(due_at).toISOString(),
    status: status ?? (state === "started" ? "running" : state),
    error: error ?? undefined,
  }));
}
