import { expect, onTestFinished, test } from "vitest";
import { findRuns } from "../../src/runs/table.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import { planOf } from "../support/plans.ts";

test.each([
  [{}, "(parent_id=?)"],
  [{ space: "ann" }, "(parent_id=? AND space=?)"],
  [{ space: "ann", state: "failed" as const }, "runs_by_mishap (parent_id=? AND space=?)"],
  [{ parentId: "run_1" }, "(parent_id=?)"],
])("a page of the runs %j is read in order, without a sort of them all", async (filter, key) => {
  const store = await openSqlite(":memory:");
  onTestFinished(() => store.close());
  const steps = await planOf(store.db, (db) => findRuns(db, { ...filter, limit: 20 }));
  expect(steps[0]).toContain(key);
  expect(steps).not.toContain("USE TEMP B-TREE FOR ORDER BY");
});

test("the runs that wait are found by their status, and not among all", async () => {
  const store = await openSqlite(":memory:");
  onTestFinished(() => store.close());
  const steps = await planOf(store.db, (db) => findRuns(db, { space: "ann", state: "suspended", limit: 20 }));
  expect(steps[0]).toContain("(status=?)");
});
