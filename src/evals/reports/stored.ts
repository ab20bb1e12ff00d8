// The table `evals`: one row for each eval, which its process holds by a lease until the report is whole.

import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import { isHeld, thisProcess } from "../../store/leases.ts";
import type { Db, Tables } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { EvalReport, EvalSummary, Score } from "./report.ts";

const KEPT_PER_SUITE = 100;
const SUMMARY_COLUMNS = ["summary", "lease_holder", "lease_expires_at"] as const;

function leaseOf({ leaseMs }: Store): Pick<Tables["evals"], "lease_holder" | "lease_expires_at"> {
  return { lease_holder: thisProcess(), lease_expires_at: Date.now() + leaseMs };
}

export async function openReport(store: Store, summary: EvalSummary): Promise<void> {
  const { id, suite, startedAt } = summary;
  const row = { id, suite, started_at: Date.parse(startedAt), summary: JSON.stringify(summary), cases: "[]" };
  await store.write(async (tx) => {
    await tx
      .insertInto("evals")
      .values({ ...row, ...leaseOf(store), is_cancelled: 0, scores: null })
      .execute();
    const ofSuite = tx.selectFrom("evals").select("id").where("suite", "=", suite);
    const kept = ofSuite.orderBy("started_at", "desc").limit(KEPT_PER_SUITE);
    await tx.deleteFrom("evals").where("suite", "=", suite).where("id", "not in", kept).execute();
  }, []);
}

/** Returns whether the eval is still wanted: neither cancelled nor removed. */
export function renewReport(store: Store, summary: EvalSummary): Promise<boolean> {
  return store.writeUnflushed(async (tx) => {
    const { numUpdatedRows } = await tx
      .updateTable("evals")
      .set({ summary: JSON.stringify(summary), ...leaseOf(store) })
      .where((where) => where.and({ id: summary.id, is_cancelled: 0 }))
      // A renewal that is late must not undo the end.
      .where("lease_holder", "is not", null)
      .executeTakeFirst();
    return numUpdatedRows > 0n;
  }, []);
}

export async function finishReport(store: Store, { cases, ...summary }: EvalReport): Promise<void> {
  const scores = cases.map(({ name, passes, runs, steps, failedCells, tokens }) => [
    name,
    { passes, runs, steps, failedCells, tokens },
  ]);
  const columns = {
    summary: JSON.stringify(summary),
    cases: JSON.stringify(cases),
    scores: summary.status === "stopped" ? null : JSON.stringify(scores),
    lease_holder: null,
  };
  await store.write((tx) => tx.updateTable("evals").set(columns).where("id", "=", summary.id).execute(), []);
}

/** Each case's latest score, so that a run of a few cases hides nothing of the others. */
export async function earlierScores(
  db: Db,
  suite: string,
): Promise<{ scores: Map<string, Score> } & Pick<EvalSummary, "lastRun">> {
  const ended = db.selectFrom("evals").select(["summary", "scores"]).where("scores", "is not", null);
  const rows = await ended.where("suite", "=", suite).orderBy("started_at").execute();
  const scores = new Map<string, Score>(rows.flatMap((row) => JSON.parse(row.scores as string)));
  const last = rows.at(-1);
  if (!last) return { scores };
  const { id, startedAt, model } = JSON.parse(last.summary) as EvalSummary;
  return { scores, lastRun: { id, startedAt, model } };
}

/** Newest first. */
export async function listReports(
  db: Db,
  { suite, limit }: { suite?: string; limit: number },
): Promise<EvalSummary[]> {
  const all = db.selectFrom("evals").select(SUMMARY_COLUMNS).orderBy("started_at", "desc").limit(limit);
  return (await (suite === undefined ? all : all.where("suite", "=", suite)).execute()).map(summaryOf);
}

export async function readSummary(db: Db, id: string): Promise<EvalSummary> {
  const row = await db.selectFrom("evals").select(SUMMARY_COLUMNS).where("id", "=", id).executeTakeFirst();
  if (!row) throw unknownEval(id);
  return summaryOf(row);
}

export async function readReport(db: Db, id: string): Promise<EvalReport> {
  const row = await db.selectFrom("evals").selectAll().where("id", "=", id).executeTakeFirst();
  if (!row) throw unknownEval(id);
  return { ...summaryOf(row), cases: JSON.parse(row.cases) };
}

export async function cancelEval(store: Store, id: string): Promise<void> {
  await readSummary(store.db, id);
  await store.write(
    (tx) => tx.updateTable("evals").set({ is_cancelled: 1 }).where("id", "=", id).execute(),
    [],
  );
}

export async function removeReport(store: Store, id: string): Promise<void> {
  await readSummary(store.db, id);
  await store.write((tx) => tx.deleteFrom("evals").where("id", "=", id).execute(), []);
}

function summaryOf(row: Pick<Tables["evals"], (typeof SUMMARY_COLUMNS)[number]>): EvalSummary {
  const summary = JSON.parse(row.summary) as EvalSummary;
  if (summary.status !== "running" || isHeld(row)) return summary;
  return { ...summary, status: "stopped", error: "Its process ended before it did. Run it again." };
}

function unknownEval(id: string): AnyrtError {
  return new AnyrtError("unknown_eval", `No eval ${shown(id)}. "anyrt eval ls" lists them.`);
}
