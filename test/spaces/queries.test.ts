import fc from "fast-check";
import { expect, test } from "vitest";
import { withTasks } from "./tasks.ts";

const VALUES = {
  status: fc.constantFrom("open", "doing", "done"),
  cost: fc.integer({ min: -2, max: 6 }).map((n) => n / 2),
  urgent: fc.boolean(),
  note: fc.constantFrom("", "a", "B", "ab", "é", "'; --"),
  tags: fc.constantFrom("x", "y", "z"),
};
const KEYS = Object.keys(VALUES) as (keyof typeof VALUES)[];

function conditions(key: keyof typeof VALUES): fc.Arbitrary<any> {
  const one: fc.Arbitrary<any> = VALUES[key];
  const ranges =
    key === "cost" || key === "note"
      ? [fc.record({ $gte: one, $lt: one }), fc.record({ $not: fc.record({ $gt: one }) })]
      : [];
  const lists =
    key === "tags"
      ? [fc.record({ $all: fc.array(one, { maxLength: 2 }) }), fc.record({ $size: fc.nat(2) })]
      : [];
  const several = fc.array(fc.option(one), { maxLength: 3 });
  return fc
    .oneof(
      fc.option(one),
      fc.record({ $ne: one }),
      fc.record({ $in: several }),
      fc.record({ $nin: several }),
      fc.record({ $exists: fc.boolean() }),
      ...ranges,
      ...lists,
    )
    .map((condition) => ({ [key]: condition }));
}

const { filter } = fc.letrec<{ filter: any }>((tie) => ({
  filter: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(...KEYS.map(conditions)),
    fc
      .tuple(fc.constantFrom("$and", "$or", "$nor"), fc.array(tie("filter"), { minLength: 1, maxLength: 2 }))
      .map(([op, parts]) => ({ [op]: parts })),
  ),
}));

function holds(items: any[], condition: any): boolean {
  const is = (wanted: any) =>
    items.includes(wanted) || (items.length === 0 && (wanted === null || wanted === false));
  if (typeof condition !== "object" || condition === null) return is(condition);
  const tests: Record<string, (operand: any) => boolean> = {
    $ne: (operand) => !is(operand),
    $in: (operand) => operand.some(is),
    $nin: (operand) => !operand.some(is),
    $all: (operand) => operand.length > 0 && operand.every(is),
    $size: (operand) => items.length === operand,
    $exists: (operand) => items.length > 0 === operand,
    $gte: (operand) => items.some((item) => item >= operand),
    $gt: (operand) => items.some((item) => item > operand),
    $lt: (operand) => items.some((item) => item < operand),
    $not: (operand) => !holds(items, operand),
  };
  return Object.entries(condition).every(([operator, operand]) => tests[operator]!(operand));
}

function matches(properties: any, given: any): boolean {
  const [key, operand] = Object.entries<any>(given)[0]!;
  const results = key.startsWith("$") ? operand.map((part: any) => matches(properties, part)) : [];
  if (key === "$and") return results.every(Boolean);
  if (key.startsWith("$")) return results.some(Boolean) === (key === "$or");
  return holds([properties[key] ?? []].flat(), operand);
}

test("paged queries give what filtering and sorting by hand gives", async () => {
  const { value } = await withTasks();
  const rows = fc.sample(fc.record({ ...VALUES, tags: fc.uniqueArray(VALUES.tags) }, { requiredKeys: [] }), {
    seed: 1,
    numRuns: 1500,
    unbiased: true,
  });
  await value(`const rows = ${JSON.stringify(rows)}.map((properties, i) => ({ op: "create", type: "task", name: String(i), properties }));
    await c.batch(space, rows.slice(0, 1000)); await c.batch(space, rows.slice(1000));
    async function all(query) {
      const found = [];
      for (let page = { hasMore: true }; page.hasMore; found.push(...page.objects.map((o) => +o.name))) {
        page = await c.query_objects(space, { type: "task", ...query, cursor: page.cursor });
      }
      return found;
    }`);
  const sorts = fc.uniqueArray(
    fc.tuple(fc.constantFrom("status", "cost", "urgent", "note"), fc.constantFrom(1, -1)),
    { maxLength: 2, selector: ([key]) => key },
  );
  const property = fc.asyncProperty(
    filter,
    sorts,
    fc.integer({ min: 150, max: 700 }),
    async (given, sort, limit) => {
      const compare = (a: number, b: number) => {
        for (const [key, way] of sort) {
          const [x, y] = [rows[a]![key], rows[b]![key]].map((given) =>
            key === "status" ? ({ open: 0, doing: 1, done: 2 } as any)[String(given)] : given,
          );
          if (x !== y) return x === undefined ? 1 : y === undefined ? -1 : x < y ? -way : way;
        }
        return (a - b) * (sort[0]?.[1] ?? 1);
      };
      const expected = [...rows.keys()].filter((index) => matches(rows[index], given)).sort(compare);
      expect(
        await value(`await all(${JSON.stringify({ filter: given, sort: Object.fromEntries(sort), limit })})`),
      ).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test("dates, text and own fields can be filtered on", async () => {
  const { value } = await withTasks();
  await value(`await add("Écrire", { due: "2026-03-01", note: "50% (a.b)" }); await add("b", { due: new Date("2026-03-01T23:00Z"), note: "axb" });
    await add("C", { due: "2026-03-02T00:00:00Z", note: "a".repeat(5000) }); const today = new Date().toISOString().slice(0, 10)`);
  const cases = {
    '{ due: "2026-03-01" }': ["Écrire", "b"],
    '{ due: { $lte: "2026-03-01" } }': ["Écrire", "b"],
    '{ due: { $gt: "2026-03-01" } }': ["C"],
    '{ due: { $gte: new Date("2026-03-01"), $lt: "2026-03-02" } }': ["Écrire", "b"],
    '{ "properties.note": { $contains: "(A.B" } }': ["Écrire"],
    'new Map([["name", "b"]])': ["b"],
    "{ name: /^[éc]/i }": ["Écrire", "C"],
    "{ note: { $regex: /(a+)+xb$/ } }": ["b"],
    "{ createdAt: { $gte: today }, name: { $ne: 'b' } }": ["Écrire", "C"],
  };
  for (const [given, expected] of Object.entries(cases))
    expect(await value(`await names({ filter: ${given} })`), given).toEqual(expected);
  expect(await value('await names({ sort: "name" })')).toEqual(["b", "C", "Écrire"]);
});

test("a query that cannot be understood is an error", async () => {
  const { failure } = await withTasks();
  const cases = {
    'filter: { stats: "open" }': /It has: status, .*createdAt/,
    'filter: { status: "closed" }': /one of: /,
    "filter: { status: undefined }": /undefined for "status"/,
    "filter: (task) => task.name": /"filter" cannot be a function/,
    "filter: { cost: (cost) => cost > 5 }": /"cost" cannot be a function/,
    "filter: Promise.resolve({ cost: 5 })": /Await it/,
    "filter: { cost: { $in: new Set([undefined]) } }": /undefined for "cost"/,
    "sort: (a, b) => a.cost - b.cost": /sort cannot be a function/,
    'filter: { cost: { $gt: "5" } }': /takes a number/,
    "filter: { cost: { gt: 5 } }": /No operator "gt". There are: \$gt/,
    "filter: { cost: {} }": /no operator/,
    'filter: { tags: ["a"] }': /\$in or \$all/,
    "filter: { $gt: 5 }": /cannot stand here/,
    "filter: { $or: [] }": /one or more/,
    'filter: "cost > 5"': /A filter is an object/,
    'filter: { note: { $regex: "(?=a)" } }': /no lookaround/,
    "filter: { extra: 1 }": /holds JSON/,
    "filter: { $or: Array(999).fill({ cost: 1 }) }": /200 conditions/,
    'type: undefined, filter: { status: "open" }': /Give a type .*: task/,
    "where: {}": /The keys are: type, filter/,
    'sort: "tags"': /has no order/,
    'cursor: "abc"': /invalid_cursor/,
  };
  for (const [query, message] of Object.entries(cases))
    expect(await failure(`names({ ${query} })`), query).toMatch(message);
});

test("paging skips nothing while the objects that were seen are changed", async () => {
  const { value } = await withTasks();
  expect(
    await value(`for (const name of "abcde") await add(name, { status: "open" });
      let seen = "", page = { hasMore: true };
      while (page.hasMore) {
        page = await c.query_objects(space, { type: "task", filter: { status: "open" }, limit: 2, cursor: page.cursor });
        for (const { id, name } of page.objects) seen += name, await c.update_object(space, id, { properties: { status: "done" } });
      }
      seen`),
  ).toBe("abcde");
});

test("aggregates count and add up, by group", async () => {
  const { value, failure } = await withTasks();
  await value(`await add("a", { cost: 1, due: "2026-01-05", tags: ["x", "y"], urgent: true });
    await add("b", { cost: 2.5, due: "2026-01-31T10:00:00Z", tags: ["x"] }); await add("c", {});
    const by = (groupBy, metrics, filter) => c.aggregate(space, { type: "task", groupBy, metrics, filter })`);
  expect(
    await value(
      'await by("due:month", { total: { $sum: "cost" }, mean: { $avg: "cost" }, last: { $max: "due" } })',
    ),
  ).toEqual([
    { due: "2026-01", count: 2, total: 3.5, mean: 1.75, last: "2026-01-31T10:00:00.000Z" },
    { due: null, count: 1, total: 0, mean: null, last: null },
  ]);
  expect(await value('await by(["tags", "urgent"], {}, { cost: { $gt: 0 } })')).toEqual([
    { tags: "x", urgent: false, count: 1 },
    { tags: "x", urgent: true, count: 1 },
    { tags: "y", urgent: true, count: 1 },
  ]);
  expect(await value('await c.aggregate(space, { groupBy: ["type", "createdAt:year"] })')).toEqual([
    { type: "task", createdAt: expect.stringMatching(/^\d{4}$/), count: 3 },
  ]);
  expect(await failure('by([], { x: { $sum: "note" } })')).toMatch(/\$sum cannot take "note"/);
});

test("a select is sorted and compared in the order of its options", async () => {
  const { value, failure } = await withTasks();
  await value('for (const status of ["done", null, "open", "doing"]) await add(String(status), { status })');
  expect(await value('await names({ filter: { status: { $gt: "open" } }, sort: "status" })')).toEqual([
    "doing",
    "done",
  ]);
  expect(await value('await names({ filter: { status: { $lt: "open" } } })')).toEqual([]);
  expect(await failure('names({ filter: { status: { $gt: "a" } } })')).toMatch(/one of: /);
  expect(
    await value(`const seen = []; let cursor;
      do {
        const page = await c.query_objects(space, { type: "task", sort: "-status", limit: 1, cursor });
        seen.push(page.objects[0].name), (cursor = page.cursor);
      } while (cursor);
      seen`),
  ).toEqual(["done", "doing", "open", "null"]);
  expect(
    await value('await c.aggregate(space, { type: "task", metrics: { max: { $max: "status" } } })'),
  ).toEqual([{ count: 4, max: "done" }]);
});

test("Mongo's habits mean what they do there", async () => {
  const { value, failure } = await withTasks();
  await value(
    'await add("Alpha", { tags: ["x"], cost: 7 }); await add("beta", { cost: 7 }); await add("Gamma")',
  );
  expect(await value("await names({ filter: { tags: { $all: [] } } })")).toEqual([]);
  expect(await value('await names({ filter: { name: { $in: [/^a/i, "beta", "gamma"] } } })')).toEqual([
    "Alpha",
    "beta",
  ]);
  expect(await value('await names({ type: undefined, filter: { type: "task", tags: "x" } })')).toEqual([
    "Alpha",
  ]);
  const metrics = "{ a: { $sum: 1 }, b: { $count: {} } }";
  expect(
    await value(`(await c.aggregate(space, { type: "task", groupBy: "$cost", metrics: ${metrics} }))[0]`),
  ).toEqual({
    cost: 7,
    count: 2,
    a: 2,
    b: 2,
  });
  expect(await failure("names({ filter: { cost: { $lt: Infinity } } })")).toMatch(/has Infinity for "cost"/);
  expect(await failure('names({ filter: { markdown: { $contains: "a" } } })')).toMatch(/use search/);
});

test("a property named count keeps its value in a group", async () => {
  const { value } = await withTasks();
  await value(
    'await c.add_property(space, "task", { xKey: "count", kind: "number" }); await add("a", { count: 7 })',
  );
  expect(await value('await c.aggregate(space, { type: "task", groupBy: "count" })')).toEqual([{ count: 7 }]);
});

test("a page of large bodies ends early, and the next goes on from there", async () => {
  const { value } = await withTasks();
  const pages = await value(`for (const name of "abc") await add(name, {}, "x".repeat(1.5e6));
    const first = await c.query_objects(space, { markdown: true });
    const second = await c.query_objects(space, { markdown: true, cursor: first.cursor });
    [first, second].map((page) => [page.objects.map((o) => o.name), page.hasMore])`);
  expect(pages).toEqual([
    [["a", "b"], true],
    [["c"], false],
  ]);
});

test("$contains finds an accent however it is encoded", async () => {
  const { value } = await withTasks();
  const names = ["Caf\u00e9 A", "Cafe\u0301 B"];
  await value(`for (const name of ${JSON.stringify([...names, "Cafe C"])}) await add(name)`);
  for (const part of ["caf\u00e9", "cafe\u0301"])
    expect(await value(`names({ filter: { name: { $contains: "${part}" } } })`)).toEqual(names);
});
