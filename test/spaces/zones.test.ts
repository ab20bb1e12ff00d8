import fc from "fast-check";
import { expect, test } from "vitest";
import { readTime, startOfDay } from "../../src/base/local-time.ts";
import { withTasks } from "./tasks.ts";
import { filesIn, withVault } from "./vault.ts";

const WEST = "America/Los_Angeles";
const HOUR = 3_600_000;

/** A task for each date, which is also its name. */
async function withDates(timezone: string, dates: string[]) {
  const opened = await withTasks({ config: { timezone } });
  await opened.value(`for (const due of ${JSON.stringify(dates)}) await add(due, { due })`);
  return opened;
}

test.each([
  ["2026-03-08T02:30", WEST, "2026-03-08T10:30:00.000Z"],
  ["2026-11-01T01:30", WEST, "2026-11-01T08:30:00.000Z"],
  ["2026-11-01 02:00:00.25", WEST, "2026-11-01T10:00:00.250Z"],
  ["2026-10-04T02:15", "Australia/Lord_Howe", "2026-10-03T15:45:00.000Z"],
  ["2026-09-06T00:00", "America/Santiago", "2026-09-06T04:00:00.000Z"],
  ["2011-12-30T12:00", "Pacific/Apia", "2011-12-30T22:00:00.000Z"],
  ["1880-01-01T00:00", WEST, "1880-01-01T07:52:58.000Z"],
  ["2026-02-30T09:00", WEST, null],
  ["2026-02-01T25:00", WEST, null],
])("%s in %s is %s", (text, timezone, expected) => {
  expect(new Date(readTime(text, timezone) ?? Number.NaN).toJSON()).toBe(expected);
});

test("a day in a filter is the local day, of 23 or 25 hours where the clocks change", async () => {
  const spring = ["2026-03-08", "2026-03-08T00:00", "2026-03-08T23:59:59.999"];
  const autumn = ["2026-11-01", "2026-11-01T00:00", "2026-11-01T23:59:59.999"];
  const around = [
    "2026-03-07T23:59:59.999",
    "2026-03-09T00:00",
    "2026-03-09",
    "2026-10-31",
    "2026-11-02T00:00",
  ];
  const { value } = await withDates(WEST, [...spring, ...autumn, ...around]);
  const names = (due: unknown) => value(`await names({ filter: { due: ${JSON.stringify(due)} } })`);
  expect(await names("2026-03-08")).toEqual(spring);
  expect(await names({ $in: ["2026-03-08", "2026-11-01"] })).toEqual([...spring, ...autumn]);
  expect(await names({ $gt: "2026-10-31", $lt: "2026-11-02" })).toEqual(autumn);
  expect(await names({ $gte: "2026-03-08T00:00", $lt: "2026-03-09T00:00" })).toEqual(spring);
  expect(await names({ $gte: "0000-01-01", $lte: "9999-12-31" })).toHaveLength(11);
});

test("a time with no offset is stored as the local time that it is, and a day as it was given", async () => {
  const { value } = await withDates(WEST, ["2026-07-01T09:00", "2026-07-01"]);
  expect(
    await value('(await c.query_objects(space, { type: "task" })).objects.map((o) => o.properties.due)'),
  ).toEqual(["2026-07-01T16:00:00.000Z", "2026-07-01"]);
});

test("an object's own times are filtered and grouped by the local day", async () => {
  let now = 0;
  const { value } = await withTasks({ config: { timezone: WEST } }, { chance: { now: () => now } });
  for (const time of ["2025-12-31T23:30-08:00", "2026-05-31T23:30-07:00", "2026-06-01T00:00-07:00"]) {
    now = Date.parse(time);
    await value(`await add("${time}")`);
  }
  expect(await value('await names({ filter: { createdAt: "2026-05-31" } })')).toEqual([
    "2026-05-31T23:30-07:00",
  ]);
  const groups = (more: string) =>
    value(`await c.aggregate(space, { groupBy: ["createdAt:day", "updatedAt:year"], ${more} })`);
  expect(await groups("")).toEqual([
    { createdAt: "2025-12-31", updatedAt: "2025", count: 1 },
    { createdAt: "2026-05-31", updatedAt: "2026", count: 1 },
    { createdAt: "2026-06-01", updatedAt: "2026", count: 1 },
  ]);
  expect(await groups('timezone: "Asia/Calcutta"')).toEqual([
    { createdAt: "2026-01-01", updatedAt: "2026", count: 1 },
    { createdAt: "2026-06-01", updatedAt: "2026", count: 2 },
  ]);
});

test.each([
  [WEST, "2026-11-01"],
  ["Europe/Berlin", "2026-03-29"],
  ["America/Santiago", "2026-09-06"],
  ["America/Havana", "2026-11-01"],
  ["Pacific/Kiritimati", "2026-01-01"],
])("in %s around %s, filters, groups and the order agree with Intl", async (timeZone, middle) => {
  const dayOf = (date: string) =>
    date.length === 10 ? date : new Date(date).toLocaleDateString("sv", { timeZone });
  const halfHours = fc.sample(fc.integer({ min: -100, max: 100 }), { numRuns: 60, seed: 1 });
  const times = [...new Set(halfHours)].map((count) =>
    new Date(Date.parse(middle) + (count * HOUR) / 2).toISOString(),
  );
  const days = [...new Set(times.map(dayOf))];
  const dates = [...times, ...days];
  const { value } = await withDates(timeZone, dates);
  const keyOf = (date: string) => `${dayOf(date)} ${date.length === 10 ? "" : date}`;
  const sorted = dates.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));

  for (const day of days) {
    const tests = { $eq: [0], $lt: [-1], $lte: [-1, 0], $gt: [1], $gte: [0, 1], $ne: [-1, 1] };
    for (const [operator, signs] of Object.entries(tests)) {
      expect(await value(`await names({ filter: { due: { ${operator}: "${day}" } }, sort: "due" })`)).toEqual(
        sorted.filter((date) => signs.includes(dayOf(date).localeCompare(day))),
      );
    }
    const start = new Date(startOfDay(day, timeZone)).toISOString();
    expect(await value(`await names({ filter: { due: { $gte: "${start}" } }, sort: "due" })`)).toEqual(
      sorted.filter((date) => dayOf(date) >= day),
    );
  }
  const metrics = '{ first: { $min: "due" }, last: { $max: "due" } }';
  expect(
    await value(`await c.aggregate(space, { type: "task", groupBy: "due:day", metrics: ${metrics} })`),
  ).toEqual(
    days.toSorted().map((due) => {
      const within = sorted.filter((date) => dayOf(date) === due);
      return { due, count: within.length, first: within[0], last: within.at(-1) };
    }),
  );
  await value('await add("none")');
  const paged = (sort: unknown) =>
    value(`await (async () => {
      const seen = [];
      for (let page = { hasMore: true }; page.hasMore; ) {
        page = await c.query_objects(space, { type: "task", sort: ${JSON.stringify(sort)}, limit: 3, cursor: page.cursor });
        seen.push(...page.objects.map((o) => o.name));
      }
      return seen;
    })()`);
  expect(await paged("due")).toEqual([...sorted, "none"]);
  expect(await paged(["cost", "-due"])).toEqual([...sorted.toReversed(), "none"]);
});

test("a cursor skips nothing when the last time is removed from among days", async () => {
  const { value } = await withDates(WEST, ["2026-05-31T20:00", "2026-06-01"]);
  await value(`const { objects, cursor } = await c.query_objects(space, { type: "task", sort: "due", limit: 1 });
    await c.update_object(space, objects[0].id, { properties: { due: "2026-01-01" } })`);
  expect(await value('await names({ sort: "due", cursor })')).toEqual(["2026-06-01"]);
});

test("a day stays that day through a folder, between homes on either side of UTC", async () => {
  const first = await withVault({ "a.md": "---\ndue: 2026-03-01\nseen: 2026-03-01T09:30\n---\n" });
  await first.importing({ timezone: "Pacific/Auckland" });
  const folder = `${first.folder}/out`;
  await first.exporting({ folder, timezone: "Pacific/Auckland" });
  expect(filesIn(folder)["a.md"]).toContain("due: 2026-03-01\n");
  const second = await withVault();
  await second.importing({ folder, timezone: WEST });
  expect(await second.value('(await named("a")).properties')).toMatchObject({
    due: "2026-03-01",
    seen: "2026-02-28T20:30:00.000Z",
  });
});
