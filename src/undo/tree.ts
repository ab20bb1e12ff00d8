// The runs of a tree, and which of them can still be undone.

import { AnyrtError } from "../base/errors.ts";
import { storedResult } from "../runs/stored/results.ts";
import { findRun, hasEnded, linksOfRuns, type RunRow } from "../runs/table.ts";
import { slices } from "../spaces/search/collection.ts";
import { readCounter } from "../store/counters.ts";
import { UNDO_SINCE_COUNTER } from "../store/migrations.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { UndoReport } from "./report.ts";

/** A run's log. With `only`, just what it has of the objects with these ids. */
export interface LogPart {
  runId: string;
  only?: Set<string>;
}

interface Parts {
  tree: string[];
  /** The runs of the tree that are not undone already. */
  standing: string[];
  logs: LogPart[];
}

/** The run first. */
async function treeOf(db: Db, runId: string): Promise<string[]> {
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
  const undos = await db.selectFrom("undone_runs").select("undo_id").where("run_id", "=", runId).execute();
  for (const { undo_id } of undos) if (!(await undoOf(db, undo_id))) return undo_id;
  return undefined;
}

export async function markUndone(tx: Tx, runs: string[], undo_id: string): Promise<void> {
  for (const run_id of runs) {
    if (await undoOf(tx, run_id)) throw new AnyrtError("not_undoable", `Run ${run_id} has just been undone.`);
    await tx.insertInto("undone_runs").values({ run_id, undo_id }).execute();
  }
}

export async function hasChanges(db: Db, runId: string): Promise<boolean> {
  for (const ids of slices(await treeOf(db, runId))) {
    if (await db.selectFrom("undo_log").select("seq").where("run_id", "in", ids).limit(1).executeTakeFirst())
      return true;
  }
  return false;
}

export async function assertUndoable(db: Db, run: RunRow): Promise<void> {
  if (!hasEnded(run))
    throw new AnyrtError("run_unfinished", `Run ${run.id} has not ended. Cancel it, or wait for it.`);
  if (run.started_at < (await readCounter(db, UNDO_SINCE_COUNTER))) {
    const cause = `Run ${run.id} is from a release of anyrt that kept nothing to undo it with.`;
    throw new AnyrtError("not_undoable", `${cause} Its trace shows what it wrote.`);
  }
  const undo = await undoOf(db, run.id);
  if (undo)
    throw new AnyrtError("not_undoable", `Run ${run.id} is undone already. To have it back, undo ${undo}.`);
}

/** Where the undo of a child met a conflict, both logs count again: the cause may be another run of this tree. */
export async function partsOf(db: Db, runId: string): Promise<Parts> {
  const parts: Parts = { tree: await treeOf(db, runId), standing: [], logs: [] };
  const undone = new Map<string, string[]>();
  for (const id of parts.tree) {
    const undo = await undoOf(db, id);
    if (undo === undefined) parts.standing.push(id);
    else if (undone.has(undo)) undone.get(undo)?.push(id);
    else undone.set(undo, [id]);
  }
  parts.logs = parts.standing.map((id) => ({ runId: id }));
  for (const [undo, ids] of undone) {
    const only = await leftBy(db, undo);
    if (only?.size !== 0) for (const id of [undo, ...ids]) parts.logs.push({ runId: id, only });
  }
  return parts;
}

/** The ids of the objects that had conflicts. `undefined`: its report does not name them all. */
async function leftBy(db: Db, undo: string): Promise<Set<string> | undefined> {
  const row = await findRun(db, undo);
  const result = row && (await storedResult(db, row));
  if (result?.status !== "ok") return undefined;
  const { conflicts, counts } = result.value as UndoReport;
  return conflicts.length < counts.conflicts ? undefined : new Set(conflicts.map(({ id }) => id));
}
