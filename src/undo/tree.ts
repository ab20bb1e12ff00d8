// The runs that an undo covers, and what they wrote.

import { decode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { recordsOf } from "../runs/stored/records.ts";
import { hasEnded, hasRun, linksOfRuns, type RunRow } from "../runs/table.ts";
import { OUTCOME_UNKNOWN, OUTPUT_UNDELIVERABLE } from "../runs/trace/run-state.ts";
import { slices } from "../spaces/search/collection.ts";
import type { LoggedChange } from "../spaces/undo-log.ts";
import { readCounter } from "../store/counters.ts";
import { UNDO_SINCE_COUNTER } from "../store/migrations.ts";
import type { Db } from "../store/schema.ts";
import type { UndoReport } from "./report.ts";

/** These write only objects, which the log has, or a chat's own record. */
const ACCOUNTED_FOR =
  /^(space\.(?!create$)|enrich\.|programs\.|trigger\.|memory\.|undo\.|sweep\.|chat\.(append|take|save)$|(subagent|tools)\.finish$|tools\.plan_)/;

/** The changes of one object, newest first. */
export interface History {
  spaceId: string;
  objectId: string;
  changes: LoggedChange[];
}

/** The run first. */
export async function treeOf(db: Db, runId: string): Promise<string[]> {
  const tree = [runId];
  for (let level = [runId]; level.length > 0; ) {
    const parents = level;
    level = [];
    for await (const page of linksOfRuns(db, "parent_id", parents)) level.push(...page.map(({ id }) => id));
    for (const id of level) tree.push(id);
  }
  return tree;
}

/** The undo that took the run back, unless that has been undone itself. */
export async function undoOf(db: Db, runId: string): Promise<string | undefined> {
  for (const { undo_id } of await db
    .selectFrom("undone_runs")
    .select("undo_id")
    .where("run_id", "=", runId)
    .execute())
    if (!(await undoOf(db, undo_id))) return undo_id;
  return undefined;
}

export async function hasChanges(db: Db, runId: string): Promise<boolean> {
  for (const ids of slices(await treeOf(db, runId))) {
    if (await db.selectFrom("undo_log").select("seq").where("run_id", "in", ids).limit(1).executeTakeFirst())
      return true;
  }
  return false;
}

/** Those of its tree that are not undone already. */
export async function undoableRuns(db: Db, run: RunRow): Promise<string[]> {
  if (!hasEnded(run))
    throw new AnyrtError("run_unfinished", `Run ${run.id} has not ended. Cancel it, or wait for it.`);
  if (run.started_at < (await readCounter(db, UNDO_SINCE_COUNTER))) {
    const cause = `Run ${run.id} is from a release of anyrt that kept nothing to undo it with.`;
    throw new AnyrtError("not_undoable", `${cause} Its trace shows what it wrote.`);
  }
  const undo = await undoOf(db, run.id);
  if (undo)
    throw new AnyrtError("not_undoable", `Run ${run.id} is undone already. To have it back, undo ${undo}.`);
  const runs: string[] = [];
  for (const id of await treeOf(db, run.id)) if (!(await undoOf(db, id))) runs.push(id);
  return runs;
}

function pruned(): AnyrtError {
  return new AnyrtError(
    "not_undoable",
    "A part of the run's trace has been removed, so it cannot be undone whole.",
  );
}

export async function historiesOf(db: Db, runs: string[], take: (bytes: number) => void): Promise<History[]> {
  const log: { seq: number; key: string; change: LoggedChange }[] = [];
  for (const id of runs) {
    const ofRun = db.selectFrom("undo_log").selectAll().where("run_id", "=", id).orderBy("seq").limit(200);
    for (
      let rows = await ofRun.execute();
      rows.length > 0;
      rows = await ofRun.where("seq", ">", rows.at(-1)?.seq ?? 0).execute()
    ) {
      if (
        !(await db.selectFrom("records").select("seq").where("run_id", "=", id).limit(1).executeTakeFirst())
      )
        throw pruned();
      for (const { seq, space_id, object_id, change } of rows) {
        take(change.length);
        log.push({ seq, key: JSON.stringify([space_id, object_id]), change: JSON.parse(change) });
      }
    }
  }
  const byObject = new Map<string, LoggedChange[]>();
  for (const { key, change } of log.sort((a, b) => a.seq - b.seq))
    if (!byObject.get(key)?.push(change)) byObject.set(key, [change]);
  return Array.from(byObject, ([key, changes]) => {
    const [spaceId, objectId] = JSON.parse(key) as [string, string];
    return { spaceId, objectId, changes: changes.reverse() };
  });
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
