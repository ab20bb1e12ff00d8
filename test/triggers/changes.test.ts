import { expect, test, vi } from "vitest";
import { AnyrtError } from "../../src/base/errors.ts";
import { meteredStore } from "../../src/store/metered.ts";
import { nextBatch } from "../../src/triggers/changes.ts";
import { clocked, PAY, program } from "./clocked.ts";

const TASK =
  'await any.create_type(space, { xKey: "task", properties: [{ xKey: "done", kind: "boolean" }] })';

function told(firings: any[]): string[][] {
  return firings.map(({ changes }) => changes.map(({ change, name }: any) => `${change} ${name}`));
}

test("a watch is told what was created, updated and deleted since it began", async () => {
  const { value, create, pass, fired } = await clocked();
  await value(`${TASK}; const old = await any.create_object(space, { type: "task", name: "old" })`);
  await create({ on: { type: "task" }, program: "log@v1" });
  await pass();
  await value(`const fresh = await any.create_object(space, { type: "task", name: "fresh" });
    await any.put_markdown(space, fresh.id, "text");
    await any.create_object(space, { name: "a page" });
    await any.put_markdown(space, old.id, "text")`);
  await pass();
  await value("await any.delete_object(space, old.id)");
  await pass();
  await pass();
  expect(told(await fired())).toEqual([["created fresh", "updated old"], ["deleted old"]]);
});

test("a watch keeps to its filter, its changes and its space", async () => {
  const { value, create, pass, fired } = await clocked();
  await value(`await any.create_space("work"); ${TASK}; ${TASK.replace("space", '"work"')}`);
  await create({
    on: { space: "work", type: "task", filter: { done: true }, changes: ["updated"] },
    program: "log@v1",
  });
  await value(`const made = [];
    for (const where of ["work", space]) for (const name of ["a", "b", "c"])
      made.push([where, await any.create_object(where, { type: "task", name, properties: { done: name === "c" } })])`);
  await pass();
  await value(`for (const [where, { id, name }] of made)
    if (name !== "c") await any.update_object(where, id, { properties: { done: name === "a" }, markdown: "x" })`);
  await pass();
  expect(await fired()).toMatchObject([{ space: "work", changes: [{ name: "a" }] }]);
});

test("many changes come in batches of 100, each once", async () => {
  const { value, create, pass, fired } = await clocked();
  await create({ on: {}, program: "log@v1" });
  await value(
    'await any.batch(space, Array.from({ length: 250 }, (_, i) => ({ op: "create", name: "p" + i })))',
  );
  await pass();
  const batches = told(await fired());
  expect(batches.map(({ length }) => length)).toEqual([100, 100, 50]);
  expect(batches.flat()).toEqual(Array.from({ length: 250 }, (_, i) => `created p${i}`));
});

test("a change during a firing fires after it", async () => {
  const slow = program(
    'await use("tools@v1").pay(); await any.chat_send(space, "log", JSON.stringify(args));',
  );
  const { value, create, pass, fired, runtime } = await clocked({
    tools: PAY,
    programs: { "programs/slow@v1.ts": slow },
  });
  await create({ on: {}, program: "slow@v1" });
  for (const name of ["a", "b", "c"]) {
    await value(`await any.create_object(space, { name: "${name}" })`);
    await pass();
  }
  for (let round = 0; round < 2; round++) {
    const open = await runtime.interrupts();
    expect(open).toHaveLength(1);
    await runtime.resolve(open[0]?.id ?? "", { approved: true });
    await pass();
  }
  expect(told(await fired())).toEqual([["created a"], ["created b", "created c"]]);
});

test.each([1, 31, 32, 40, 100])(
  "a trigger that makes %i changes to what it watches does not feed itself",
  async (count) => {
    const stamp = program(`for (const { id } of args.trigger.changes)
    for (let i = 0; i < ${count}; i++) await any.append_markdown(space, id, "seen");`);
    const { value, create, pass, triggers, get } = await clocked({
      programs: { "programs/stamp@v1.ts": stamp },
    });
    await create({ name: "stamp", on: { type: "page" }, program: "stamp@v1" });
    await value('await any.create_object(space, { name: "a" })');
    await pass();
    expect(await triggers.firings("home", "stamp", 20)).toHaveLength(1);
    expect(await get("stamp")).toMatchObject({ state: "active", last: { status: "ok" } });
  },
);

test("a merge of updates hides neither a creation nor another's change among a trigger's own", async () => {
  const busy = program(`await any.chat_send(space, "log", JSON.stringify(args));
    await use("tools@v1").pay();
    for (let i = 0; i < 70; i++) await any.append_markdown(space, args.trigger.changes[0].id, "seen");`);
  const { value, create, pass, fired, runtime } = await clocked({
    tools: PAY,
    programs: { "programs/busy@v1.ts": busy },
  });
  await create({ on: {}, program: "busy@v1" });
  await value(`const { id } = await any.create_object(space, { name: "a" });
    for (let i = 0; i < 40; i++) await any.append_markdown(space, id, "more")`);
  await pass();
  await value('await any.update_object(space, id, { name: "b" })');
  for (let round = 0; round < 2; round++) {
    await runtime.resolve((await runtime.interrupts())[0]?.id ?? "", { approved: true });
    await pass();
  }
  expect(told(await fired())).toEqual([["created a"], ["updated b"]]);
});

test("a trigger's own deletion does not fire it through another's earlier change", async () => {
  const tidy = program(`await any.chat_send(space, "log", JSON.stringify(args));
    await use("tools@v1").pay();
    await any.delete_object(space, args.trigger.changes[0].id);`);
  const { value, create, pass, fired, runtime } = await clocked({
    tools: PAY,
    programs: { "programs/tidy@v1.ts": tidy },
  });
  await create({ on: {}, program: "tidy@v1" });
  await value('const { id } = await any.create_object(space, { name: "a" })');
  await pass();
  await value('await any.update_object(space, id, { name: "b" })');
  await runtime.resolve((await runtime.interrupts())[0]?.id ?? "", { approved: true });
  await pass();
  expect(told(await fired())).toEqual([["created a"]]);
});

test("two triggers that feed each other are stopped, and it is said", async () => {
  const make = program("await any.create_object(space, { type: args.type });");
  const { value, create, pass, posts, get } = await clocked({ programs: { "programs/make@v1.ts": make } });
  await value(TASK);
  await create({ name: "ping", on: { type: "page" }, program: "make@v1", args: { type: "task" } });
  await create({ name: "pong", on: { type: "task" }, program: "make@v1", args: { type: "page" } });
  await value("await any.create_object(space, {})");
  await pass();
  expect(await value("(await any.query_objects(space)).objects.length")).toBe(11);
  expect(await get("ping")).toMatchObject({ state: "disabled" });
  expect(await posts("triggers")).toEqual([expect.stringContaining("10 firings in a row")]);
});

test("what changed during a pause does not fire", async () => {
  const { value, create, pass, fired } = await clocked();
  await create({ name: "watch", on: {}, program: "log@v1" });
  await value('await any.pause_trigger(space, "watch"); await any.create_object(space, { name: "a" })');
  await pass();
  await value('await any.resume_trigger(space, "watch"); await any.create_object(space, { name: "b" })');
  await pass();
  expect(told(await fired())).toEqual([["created b"]]);
});

test("a watch matches patterns outside a transaction, and is disabled if they need more fuel than a cell has", async () => {
  const { value, create, pass, fired } = await clocked({ config: { limits: { fuel: 100_000_000 } } });
  await value('await any.add_property(space, "page", { xKey: "note", kind: "text" })');
  const watching = (name: string, $regex: string) =>
    create({ name, on: { type: "page", filter: { note: { $regex } } }, program: "log@v1" });
  await expect(watching("wrong", "(?=a)")).rejects.toThrow(/no lookaround/);
  await watching("long", "^(a|c){1000}.*z$");
  await watching("wide", "a.{900}b");
  await value(`const note = () => Array.from({ length: 19000 }, () => (Math.random() < 0.5 ? "a" : "c")).join("");
    for (const name of "stuvwxyz") await any.create_object(space, { name, properties: { note: note() + name } })`);
  await pass();
  expect(told(await fired())).toEqual([["created z"]]);
  const triggers = await value("await any.list_triggers(space)");
  expect(JSON.stringify(triggers.find(({ name }: any) => name === "wide"))).toMatch(/disabled.*more fuel/);
});

test("one read matches only the objects of its part of a backlog, also those that changed again later", async () => {
  const { system, value, create } = await clocked();
  await value('await any.add_property(space, "page", { xKey: "note", kind: "text" })');
  await value(
    `${TASK}; const make = (name, note) => any.create_object(space, { name, properties: { note } })`,
  );
  const on = { type: "page", filter: { note: { $regex: "z$" } } };
  await create({ on, program: "log@v1" });
  await value(`const { id } = await make("early", "z");
    for (let i = 0; i < 5; i++) await any.batch(space, Array(1000).fill({ op: "create", type: "task" }));
    await any.put_markdown(space, id, "again")`);
  const { store } = system;
  const row = await store.db.selectFrom("triggers").selectAll().executeTakeFirstOrThrow();
  async function fuelOfRead(): Promise<number> {
    const work = store.work.free();
    const batch = await nextBatch(meteredStore(store, work), row, on, "UTC");
    expect(batch).toMatchObject({ changes: [{ change: "created", name: "early" }], hasMore: true });
    return work.fuel;
  }
  const before = await fuelOfRead();
  await value('for (let i = 0; i < 20; i++) await make("late", "c".repeat(19000))');
  // Less than the characters of the late notes would cost to read.
  expect((await fuelOfRead()) - before).toBeLessThan(20 * 19_000);
});

test("a failure that is not the filter's leaves a watch active, and its changes wait", async () => {
  const { system, value, create, pass, fired, get, triggers } = await clocked();
  await create({ name: "watch", on: { type: "page" }, program: "log@v1" });
  await value('await any.create_object(space, { name: "a" })');
  const scanner = vi
    .spyOn(system.store, "scanner")
    .mockRejectedValue(new AnyrtError("too_large", "No room."));
  const warnings: string[] = [];
  await triggers.fireDue((message) => warnings.push(message));
  expect(warnings.join()).toContain("No room.");
  expect(await get("watch")).toMatchObject({ state: "active" });
  scanner.mockRestore();
  await pass();
  expect(told(await fired())).toEqual([["created a"]]);
});
