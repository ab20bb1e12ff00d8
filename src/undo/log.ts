// What runs wrote: to objects, by their log, and elsewhere, by their traces.

import { decode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { recordsOf } from "../runs/stored/records.ts";
import { hasRun } from "../runs/table.ts";
import { OUTCOME_UNKNOWN, OUTPUT_UNDELIVERABLE } from "../runs/trace/run-state.ts";
import type { LoggedChange } from "../spaces/undo-log.ts";
import type { Db, Tables } from "../store/schema.ts";
import type { UndoReport } from "./report.ts";
import type { LogPart } from "./tree.ts";

const ROWS_PER_READ = 200;

/** These write only objects, which the log has, or a chat's own record. */
const ACCOUNTED_FOR =
  /^(space\.(?!create$)|enrich\.|programs\.|trigger\.|memory\.|undo\.|sweep\.|chat\.(append|take|save)$|(subagent|tools)\.finish$|tools\.plan_)/;

/** The changes of one object, newest first. */
export interface History {
  spaceId: string;
  objectId: string;
  changes: LoggedChange[];
}

function pruned(): AnyrtError {
  return new AnyrtError(
    "not_undoable",
    "A part of the run's trace has been removed, so it cannot be undone whole.",
  );
}

/** In the order in which the objects were first written. `take` counts the memory. */
export async function historiesOf(
  db: Db,
  logs: LogPart[],
  take: (bytes: number) => void,
): Promise<History[]> {
  const all: Tables["undo_log"][] = [];
  for (const { runId, only } of logs) {
    for await (const row of logOf(db, runId)) {
      if (only && !only.has(row.object_id)) continue;
      take(row.change.length);
      all.push(row);
    }
  }
  const histories = new Map<string, History>();
  for (const { space_id: spaceId, object_id: objectId, change } of all.sort((a, b) => a.seq - b.seq)) {
    const key = `${spaceId}/${objectId}`;
    const history = histories.get(key) ?? { spaceId, objectId, changes: [] };
    histories.set(key, history);
    history.changes.push(JSON.parse(change));
  }
  for (const { changes } of histories.values()) changes.reverse();
  return [...histories.values()];
}

/** Retention removes a run's records first, so its log is whole if one is still there once that has been read. */
async function* logOf(db: Db, runId: string): AsyncGenerator<Tables["undo_log"]> {
  const page = db.selectFrom("undo_log").selectAll().where("run_id", "=", runId).orderBy("seq");
  let rows = await page.limit(ROWS_PER_READ).execute();
  if (rows.length === 0) return;
  for (let last = rows.at(-1); last; last = rows.at(-1)) {
    yield* rows;
    rows = await page.where("seq", ">", last.seq).limit(ROWS_PER_READ).execute();
  }
  const record = db.selectFrom("records").select("seq").where("run_id", "=", runId).limit(1);
  if (!(await record.executeTakeFirst())) throw pruned();
}

/** `builtIn` names the triggers that have no object. */
export async function outsideWrites(
  db: Db,
  runs: string[],
  builtIn: string[],
): Promise<UndoReport["outside"]> {
  const writes: UndoReport["outside"] = [];
  for (const runId of runs) {
    const lasting = new Set<number>();
    const begun = new Map<number, UndoReport["outside"][number]>();
    for await (const record of recordsOf(db, runId)) {
      for (const event of record.type === "step" ? record.events : [])
        if (event.type === "effect" && lasts(event.name, event.payload, builtIn)) lasting.add(event.n);
      if (record.type === "intent" && lasting.has(record.n))
        begun.set(record.n, { runId, label: record.label, state: "unknown" });
      if (record.type !== "outcome") continue;
      if (record.child && !(await hasRun(db, record.child.runId))) throw pruned();
      const code = "error" in record.outcome ? (record.outcome.error.code ?? "") : undefined;
      if (code === undefined || code === OUTPUT_UNDELIVERABLE)
        Object.assign(begun.get(record.n) ?? {}, { state: "done" });
      // A child's own trace says what it wrote.
      if (record.child || (code !== undefined && ![OUTPUT_UNDELIVERABLE, OUTCOME_UNKNOWN].includes(code)))
        begun.delete(record.n);
    }
    for (const write of begun.values()) writes.push(write);
  }
  return writes;
}

function lasts(effect: string, input: string | undefined, builtIn: string[]): boolean {
  // Forgetting leaves nothing to restore a memory from.
  if (effect === "memory.write") return input?.includes('"op":"forget"') ?? false;
  if (effect === "trigger.setState") return builtIn.includes(Object(decode(input)).name);
  return !ACCOUNTED_FOR.test(effect);
}
