// What filters, sorts, aggregates and links cost, and that they can be stopped.

import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { linksFrom, linksTo } from "../../src/spaces/links.ts";
import { aggregate, aggregateSchema } from "../../src/spaces/query/aggregate.ts";
import { queryObjects, querySchema } from "../../src/spaces/query/page.ts";
import { getRow } from "../../src/spaces/read.ts";
import { spaceId } from "../../src/spaces/spaces.ts";
import { meteredStore } from "../../src/store/metered.ts";
import type { Store } from "../../src/store/store.ts";
import { tankOf } from "../../src/work/work.ts";
import { tempFolder } from "../support/folders.ts";
import { isSuiteOnPostgres, psql, suiteEnv } from "../support/postgres.ts";
import { withTasks } from "./tasks.ts";

const HOME = spaceId("home");
const ALL_FUEL = Number.POSITIVE_INFINITY;
/** On `randomNote`, its automaton has no end of states. */
const WIDE = { note: { $regex: "a.{900}b" } };
const EXPLODING = { groupBy: ["tags", "more", "most"] };

async function withJobs(home: string = tempFolder({})) {
  const opened = await withTasks({ home });
  const { store, work } = opened.system;
  await opened.value(`
    for (const xKey of ["more", "most"]) await c.add_property(space, "task", { xKey, kind: "tags" });
    const addMany = (count, make) =>
      c.batch(space, Array.from({ length: count }, (_, i) => ({ op: "create", type: "task", name: "t" + i, ...make(i) })));
    const randomNote = () => ({ properties: { note: Array.from({ length: 20000 }, () => (Math.random() < 0.5 ? "a" : "c")).join("") } });
    const items = Array.from({ length: 1000 }, (_, i) => "item " + i);`);
  const job = (fuel = ALL_FUEL, signal = new AbortController().signal, space = "home"): Store =>
    meteredStore(store, work.begin(space, signal, tankOf(fuel)));
  return { ...opened, home, job, borrow: vi.spyOn(work.threads, "borrow") };
}

const find = (store: Store, query: object) =>
  queryObjects(store, HOME, querySchema.parse({ type: "task", ...query }), "UTC");
const sum = (store: Store, query: object) =>
  aggregate(store, HOME, aggregateSchema.parse({ type: "task", ...query }), "UTC");

async function fuelOf(store: Store, read: (store: Store) => Promise<unknown>): Promise<number> {
  await read(store);
  return store.work.fuel;
}

test("a query pays for the rows that it examines, though it gives none or one", async () => {
  const { value, job } = await withJobs();
  const reads = [
    (store: Store) => find(store, { filter: { $or: [{ cost: -1 }, { note: "none" }] } }),
    (store: Store) => find(store, { filter: { note: { $contains: "none" } } }),
    (store: Store) => sum(store, { metrics: { total: { $sum: "cost" } } }),
  ];
  const fuels = () => Promise.all(reads.map((read) => fuelOf(job(), read)));
  const addMore = (count: number) =>
    value(`(await addMany(${count}, (cost) => ({ properties: { cost, note: "some words" } }))).length`);
  await addMore(100);
  const few = await fuels();
  await addMore(900);
  const many = await fuels();
  for (const [index, fuel] of many.entries())
    expect(fuel - (few[index] as number)).toBeGreaterThan(900 * 100);
  // PostgreSQL may change its plan at any time.
  if (isSuiteOnPostgres) return;
  expect(await fuels()).toEqual(many);
  expect(await fuelOf(job(), (store) => find(store, { filter: { cost: 950 } }))).toBeLessThan(100_000);
});

test("fifty parts, or a pattern with long repetitions, cost little more than one pass over the text", async () => {
  const { value, job } = await withJobs();
  await value(
    '(await addMany(200, (i) => ({ properties: { note: "Some words. ".repeat(800) + "Invoice" + i + "." } }))).length',
  );
  const $or = Array.from({ length: 50 }, (_, i) => ({ note: { $contains: `INVOICE${i}.` } }));
  for (const [filter, count] of [
    [{ $or }, 50],
    [{ $nor: $or }, 150],
    [{ note: { $regex: ".{0,80}invoice7\\..{0,80}", $options: "i" } }, 1],
  ] as const) {
    const store = job();
    expect(await sum(store, { filter })).toEqual([{ count }]);
    expect(store.work.fuel).toBeGreaterThan(2_000_000);
    expect(store.work.fuel).toBeLessThan(20_000_000);
  }
});

test.skipIf(isSuiteOnPostgres).each(["a file", "memory"])(
  "in %s, a scan gives the same rows for the same fuel on either thread",
  async (where) => {
    const { value, job, borrow } = await withJobs(where === "memory" ? ":memory:" : undefined);
    await value('(await addMany(30, (i) => ({ properties: { note: "\\0é " + i, cost: i / 3 } }))).length');
    const query = { filter: { note: { $regex: "é [12]" } }, sort: "-cost", limit: 5 };
    const [here, there] = [job(), job()];
    borrow.mockClear();
    const page = await find(here, query);
    expect(page.objects).toHaveLength(5);
    expect(borrow).not.toHaveBeenCalled();

    const { work } = there;
    const tryHere = work.tryHere.bind(work);
    work.tryHere = (attempt) => tryHere(attempt, 10_000);
    expect(await find(there, query)).toEqual(page);
    expect(borrow).toHaveBeenCalled();
    expect(work.fuel).toBe(here.work.fuel);
    await expect(find(there, { filter: { note: { $regex: "x{1000}y{1000}(" } } })).rejects.toMatchObject({
      code: "invalid_filter",
      message: expect.stringContaining("missing closing ): `x{1000}"),
    });
  },
);

test("a filter that needs too much ends its cell, which is rolled back", async () => {
  const { cell, value } = await withJobs();
  await value("let n = 1; (await addMany(5, randomNote)).length");
  const filter = JSON.stringify(WIDE);
  const result = await cell(`n = 2; await names({ filter: ${filter} }).catch(() => {})`, {
    fuel: 30_000_000,
  });
  expect(result).toMatchObject({ error: { code: "out_of_fuel" }, rolledBack: true });
  expect(await value("n")).toBe(1);
});

test("a stopped filter frees its thread, while the store serves others, and a close leaves no log", async () => {
  const { value, job, borrow, home, runtime } = await withJobs();
  await value("(await addMany(20, randomNote)).length");
  // Hours of work.
  const filter = { $or: Array.from({ length: 50 }, (_, i) => ({ note: { $regex: `a.{${900 + i}}b` } })) };
  const stop = new AbortController();
  borrow.mockClear();
  const finding = find(job(ALL_FUEL, stop.signal), { filter });
  await vi.waitUntil(() => borrow.mock.calls.length > 0, 30_000);
  expect(await value('(await add("meanwhile")).name')).toBe("meanwhile");
  stop.abort(new Error("stopped"));
  await expect(finding).rejects.toThrow("stopped");
  await expect(borrow.mock.results[0]?.value).rejects.toThrow("stopped");

  borrow.mockClear();
  const unstopped = find(job(), { filter }).catch(() => "ended");
  await vi.waitUntil(() => borrow.mock.calls.length > 0, 30_000);
  expect(await value('(await add("again")).name')).toBe("again");
  await runtime.close();
  expect(await unstopped).toBe("ended");
  expect(readdirSync(home).filter((name) => /-(wal|shm)$/.test(name))).toEqual([]);
});

test("lists that multiply are refused before their rows are made, and a deadline ends them", async () => {
  const { cell, value, job } = await withJobs();
  await value('await add("few", { tags: ["a", "b"], more: ["c", "d"], note: "x" }); 1');
  expect(await sum(job(), { ...EXPLODING, metrics: { last: { $max: "note" } } })).toHaveLength(4);
  await value('await add("many", { tags: items, more: items, most: items }); 1');
  await expect(sum(job(2e9), EXPLODING)).rejects.toMatchObject({ code: "out_of_fuel" });
  const code = `await c.aggregate(space, ${JSON.stringify({ type: "task", ...EXPLODING })})`;
  expect(await cell(code, { fuel: 1e15, timeoutMs: 500 })).toMatchObject({ error: { code: "timeout" } });
});

test.runIf(isSuiteOnPostgres)(
  "one space's scans hold few connections, and are cancelled on the server",
  async () => {
    const { value, job, home } = await withJobs();
    await value('await add("many", { tags: items, more: items, most: items }); 1');
    const grouping = async () =>
      psql(
        suiteEnv(home).ANYRT_DATABASE_URL as string,
        `select 1 from pg_stat_activity join pg_locks using (pid) where relation = 'objects'::regclass
        and starts_with(query, '/* scan') and query like '%count(*) as "c3"%'`,
      );
    const stop = new AbortController();
    const all = Promise.allSettled(
      Array.from({ length: 12 }, () => sum(job(ALL_FUEL, stop.signal), EXPLODING)),
    );
    await expect.poll(grouping, { timeout: 30_000 }).toHaveLength(3);
    expect(await sum(job(ALL_FUEL, undefined, "other"), {})).toEqual([{ count: 1 }]);
    expect(await grouping()).toHaveLength(3);
    stop.abort();
    expect((await all).map(({ status }) => status)).not.toContain("fulfilled");
    await expect.poll(grouping, { timeout: 30_000 }).toEqual([]);
    expect(await sum(job(), {})).toEqual([{ count: 1 }]);
  },
);

test("long texts as keys reach the host only a page at a time", async () => {
  const { value, job } = await withJobs();
  for (const start of [0, 150, 300])
    await value(
      `(await addMany(150, (i) => ({ properties: { note: String(1000 + ${start} + i).padEnd(20000, "x") } }))).length`,
    );
  const seen: string[] = [];
  for (let cursor: string | undefined, pages = 0; pages === 0 || cursor; pages++) {
    const store = job();
    const scanner = vi.spyOn(store, "scanner");
    const page = await find(store, { sort: "-note", limit: 1000, cursor });
    const rows = await scanner.mock.results[0]?.value;
    expect(rows.length).toBeLessThanOrEqual(page.objects.length + 1);
    seen.push(...page.objects.map(({ properties }) => String(properties.note).slice(0, 4)));
    cursor = page.cursor;
  }
  expect(seen).toEqual(Array.from({ length: 450 }, (_, i) => String(1449 - i)));
  expect(await sum(job(), { filter: { note: { $regex: "^1..9" } } })).toEqual([{ count: 45 }]);
  expect(await sum(job(), { groupBy: "note" })).toHaveLength(450);
  await expect(sum(job(), { groupBy: "note", metrics: { again: { $max: "note" } } })).rejects.toThrow(
    /bytes of text/,
  );
});

test("a pattern that would take long to compile is refused", async () => {
  const { failure } = await withTasks();
  expect(await failure('names({ filter: { note: { $regex: "(" + "a".repeat(900) + "){1000}" } } })')).toMatch(
    /invalid_filter.*100,000 steps/,
  );
});

test("thousands of links take few statements, and are paid for", async () => {
  const { value, job } = await withJobs();
  await value('(await addMany(1000, () => ({ name: "Twin", markdown: "[[Twin]]" }))).length');
  const [first] = await value(
    '(await c.query_objects(space, { filter: { name: "Twin" }, limit: 1 })).objects',
  );
  const { id } = await value(`
    await addMany(300, () => ({}));
    const { id } = await add("Index", {}, "[[Twin]]" + Array.from({ length: 6000 }, (_, i) => "[[T" + i + "]]").join(" "));
    ({ id })`);
  const store = job();
  const scanner = vi.spyOn(store, "scanner");
  const links = await linksFrom(store, await getRow(store.db, HOME, id));
  expect(links).toHaveLength(6001);
  expect(links.filter((link) => link.id !== null)).toHaveLength(301);
  expect(links).toContainEqual({ id: first.id, name: "Twin", type: "task", via: "markdown" });
  expect(scanner.mock.calls.length).toBeLessThan(100);

  const twin = await getRow(store.db, HOME, first.id);
  expect(await linksTo(store, twin)).toHaveLength(1000);
  await expect(linksTo(job(10_000_000), twin)).rejects.toMatchObject({ code: "out_of_fuel" });
});

test("all types are listed, however many and however large", async () => {
  const { value } = await withTasks();
  const types = await value(`
    const options = Array.from({ length: 1000 }, (_, i) => "option " + i);
    await c.create_type(space, { xKey: "large", properties: [{ xKey: "pick", kind: "select", options }] });
    for (let i = 0; i < 120; i++) await c.create_type(space, { xKey: "type" + i });
    (await c.list_types(space)).map(({ xKey, properties }) => [xKey, properties[0]?.options?.length ?? 0])`);
  expect(types).toHaveLength(124);
  expect(types).toContainEqual(["large", 1000]);
});
