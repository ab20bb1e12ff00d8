import { expect, onTestFinished, test } from "vitest";
import { dateOrderOf } from "../../src/spaces/query/dates.ts";
import { queryObjects, querySchema } from "../../src/spaces/query/page.ts";
import { select } from "../../src/spaces/query/selection.ts";
import { ensureSpace } from "../../src/spaces/spaces.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import { planOf } from "../support/plans.ts";
import { writeTo } from "../support/writes.ts";

async function withTaskType() {
  const store = await openSqlite(":memory:");
  onTestFinished(() => store.close());
  const space = await store.write((tx) => ensureSpace(tx, "home", "working"));
  await writeTo(store, "home", (writer) =>
    writer.putType({
      xKey: "task",
      properties: [
        { xKey: "cost", kind: "number" },
        { xKey: "due", kind: "date" },
      ],
    }),
  );
  return { store, spaceId: space.id };
}

/** SQLite's steps for each statement that reads `objects` in the order of the sort. */
async function stepsOf(query: object) {
  const { store, spaceId } = await withTaskType();
  return planOf(store.db, (db) => queryObjects({ ...store, db }, spaceId, querySchema.parse(query), "UTC"));
}

test.each([
  { filter: { name: "a" } },
  { filter: { name: { $in: ["a", "b"] } }, sort: "-updatedAt" },
  { type: "task", filter: { name: "a" } },
  { type: "task", filter: { id: { $in: ["a", "b"] } } },
  { type: "task", filter: { cost: 3 } },
])("%j finds its objects by a key, and does not walk the space", async (query) => {
  const reads = (await stepsOf(query)).filter((step) => /^(SEARCH|SCAN) objects /.test(step));
  expect(reads).not.toEqual([]);
  for (const step of reads) expect(step).toMatch(/ (id|name_key)=\?/);
});

test("an index tells whether a property has both days and times", async () => {
  const { store, spaceId } = await withTaskType();
  const selection = await select(store, spaceId, { type: "task" }, "UTC");
  expect(await planOf(store.db, (db) => dateOrderOf({ ...selection, db }, selection.field("due")))).toEqual([
    expect.stringContaining("object_values_by_date_form (field=? AND <expr>=?)"),
  ]);
});
