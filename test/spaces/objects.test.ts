import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { withTasks } from "./tasks.ts";

test("an object is created, changed, deleted and restored, and outlives the process", async () => {
  const home = tempFolder();
  const { cell, value, failure, runtime } = await withTasks({ home });
  const created = await cell(`const { id } = await add("Crêpes 🥞", {
    cost: 2, due: "2026-03-01 09:30+02:00", tags: ["a", "a", "b"], extra: { $file: [null], "\\ud800": 1 } }, "Mix.")`);
  expect(created.digest).toContain('create task "Crêpes 🥞" in home');
  await value('await c.update_object(space, id, { properties: { cost: null, status: "done" } })');
  await value("await c.delete_object(space, id)");
  expect(await value("[await names(), await names({ deleted: true })]")).toEqual([[], ["Crêpes 🥞"]]);
  expect(await failure("c.get_object(space, id)")).toMatch(/^object_deleted: .*restore_object/);
  await value("await c.restore_object(space, id)");
  await runtime.close();

  const { properties, markdown } = await (await open({ home })).value("await c.get_object(space, id)");
  expect(markdown).toBe("Mix.");
  expect(properties).toEqual({
    status: "done",
    due: "2026-03-01T07:30:00.000Z",
    tags: ["a", "b"],
    extra: { $file: [null], "\ud800": 1 },
  });
});

test("a wrong key or value lists the right ones, and writes nothing", async () => {
  const { value, failure } = await withTasks();
  const cases = {
    'c.create_object(space, { type: "tsak" })': /unknown_type: .*There are: task, page, agent_skill/,
    'c.create_object(space, { title: "x" })': /no key "title". The keys are: .*name, properties, markdown/,
    'c.create_object(space, { type: "task", cost: 1 })': /goes in properties: { "cost": /,
    "c.create_object(space, undefined)": /an object such as/,
    'add("x", { extra: { a: [new Uint8Array(2)] } })': /cannot hold bytes or a file/,
    'add("x", { extra: new File(["a"], "a") })': /attach_file/,
    'c.create_type(space, { xKey: "t", properties: ["text", "date"].map((kind) => ({ xKey: "a", kind })) })':
      /same xKey/,
    'c.add_property(space, "task", { xKey: "size", kind: "select", options: [] })': /no value would fit/,
    'c.create_object("hom", {})': /space_not_found: .*home, agent/,
    'c.create_object({ type: "task" })': /space's name first/,
    'add("x", { stats: "open" })': /unknown_property: .*It has: status, /,
    'add("x", { status: "Open" })': /one of: open, /,
    'add("x", { cost: "3" })': /takes a number/,
    'add("x", { cost: 0 / 0 })': /cannot be NaN/,
    'add("x", { due: "2026-02-30" })': /such as "2026-03-01"/,
    'add("x", { due: "3 Feb, ten o clock" })': /or a time such as/,
    'add("x", { tags: "a" })': /a list/,
    'add("x", { owner: "Ann" })': /an object's id/,
    'add("x", { needs: ["obj_" + "0".repeat(20)] })': /object_not_found/,
    'add("x", JSON.parse(`{"__proto__": 1}`))': /unknown_property/,
    'add("x", {}, "x".repeat(5e6))': /markdown: Too big/,
    'c.add_property(space, "task", { xKey: "cost", kind: "text" })': /kind number, which cannot change/,
    'c.add_property(space, "task", { xKey: "size", kind: "string" })': /kinds are: text, number/,
    'c.add_property(space, "task", { xKey: "name", kind: "text" })': /every object has/,
    'c.create_object(space, { type: "program", name: "llm@v1" })': /reserved_type: .*programs@v1/,
    'c.create_type(space, { xKey: "system_skill" })': /reserved_type/,
    'c.create_object("agent", {})': /read_only: .*read-only/,
    'c.create_space("agent")': /read_only/,
    'c.create_space("a/b")': /invalid_name/,
  };
  for (const [code, message] of Object.entries(cases)) expect(await failure(code), code).toMatch(message);
  expect(await value("(await c.query_objects(space)).objects")).toEqual([]);
});

test("no object of the catalog can be reached by its id", async () => {
  const { deploy, failure, system } = await withTasks();
  await deploy({ "programs/p@v1.ts": "/** P. */\nexport const x = 1;", "skills/_soul.md": "Me." }, "home");
  const rows = await system.store.db
    .selectFrom("objects")
    .select("id")
    .where("name", "in", ["p@v1", "_soul", "task"])
    .execute();
  expect(rows.length).toBeGreaterThanOrEqual(3);
  for (const { id } of rows)
    expect(await failure(`c.delete_object(space, "${id}")`)).toMatch(/^object_not_found/);
});

test("a type grows: properties and options are added, and a required one is enforced", async () => {
  const { value, failure } = await withTasks();
  await value(`await c.add_property(space, "task", { xKey: "status", kind: "select", options: ["later"] });
    await c.create_type(space, { xKey: "page", properties: [{ xKey: "größe", kind: "number", required: true }] })`);
  expect(await value('await c.list_properties(space, "task")')).toContainEqual({
    xKey: "status",
    kind: "select",
    options: ["open", "doing", "done", "later"],
  });
  expect(await failure("c.create_object(space, {})")).toMatch(/needs a value for "größe"/);
  expect(await value('(await c.list_properties(space, "page")).map((p) => p.xKey)')).toEqual([
    "tags",
    "größe",
  ]);
  await value(
    'await c.add_property(space, "agent_skill", { xKey: "description", kind: "text", required: true })',
  );
  expect(await failure('c.create_object(space, { type: "agent_skill" })')).toMatch(/needs a value/);
});

test("a batch is all or nothing, and can link to its own objects", async () => {
  const { value, failure } = await withTasks();
  await value(`const ops = [{ op: "create", name: "Ann" }, { op: "create", type: "task", name: "t", properties: { owner: "#0", note: "#0" } },
    { op: "append_markdown", id: "#1", markdown: "Hi" }]`);
  expect(await failure('c.batch(space, [...ops, { op: "update", id: "#0", properties: { x: 1 } }])')).toMatch(
    /Nothing was written.*index 3/,
  );
  expect(await value("(await c.query_objects(space)).objects")).toEqual([]);
  const [ann, task] = await value("await c.batch(space, ops)");
  expect(task.properties).toEqual({ owner: ann.id, note: "#0" });
});

test("an upsert finds its object again, and one that changes nothing writes nothing", async () => {
  const { value, system } = await withTasks();
  const upsert = (cost: number) =>
    value(
      `await c.upsert_object(space, "JIRA-1", { type: "task", properties: { cost: ${cost} }, markdown: "x" })`,
    );
  const updates = async () =>
    (await system.store.db.selectFrom("object_updates").select("seq").execute()).length;
  const [first, second, before] = [await upsert(1), await upsert(2), await updates()];
  expect(second).toMatchObject({ id: first.id, createdAt: first.createdAt, properties: { cost: 2 } });
  expect([await upsert(2), await updates()]).toEqual([second, before]);
});

test("markdown is replaced, edited and appended to", async () => {
  const { value, failure } = await withTasks();
  await value(`const { id } = await add("t", {}, "one two two");
    await c.append_markdown(space, id, "three");
    await c.edit_markdown(space, id, [{ oldText: "one", newText: "$& 1" }]);
    for (let i = 0; i < 70; i++) await c.append_markdown(space, id, "\\n");`);
  expect(
    await failure(
      'c.edit_markdown(space, id, [{ oldText: "three", newText: "" }, { oldText: "two", newText: "" }])',
    ),
  ).toMatch(/more than once/);
  expect(await failure("c.put_markdown(space, id)")).toMatch(/invalid_input/);
  expect(await value("await c.get_markdown(space, id)")).toBe(`$& 1 two two\nthree${"\n".repeat(70)}`);
});

test("links and backlinks follow properties and [[names]], also to what comes later", async () => {
  const { value } = await withTasks();
  await value(`const ann = await c.create_object(space, { name: "Zoe\\u0308" });
    const t = await add("t", { owner: ann.id }, "See [[people/ZOË#Bio|her]], [a](A%20B.md), [[Later]].\\n\`[[Code]]\`\\n~~~\\n[[Fenced]]\\n~~~");
    const pairs = (links) => links.map((l) => [l.via, l.name, l.id !== null])`);
  expect(await value("pairs(await c.links(space, t.id))")).toEqual([
    ["markdown", "A B", false],
    ["markdown", "Later", false],
    ["markdown", "Zoe\u0308", true],
    ["owner", "Zoe\u0308", true],
  ]);
  expect(await value('pairs(await c.backlinks(space, (await add("Later")).id))')).toEqual([
    ["markdown", "t", true],
  ]);
  expect(await value("(await c.backlinks(space, ann.id)).length")).toBe(2);
  expect(await value("await c.delete_object(space, t.id); await c.backlinks(space, ann.id)")).toEqual([]);
});

test("a renamed object keeps its links, until another takes its old name", async () => {
  const { value } = await withTasks();
  await value(`const trip = await add("Oslo"), plan = await add("Plan", {}, "See [[oslo]].");
    const targets = async () => (await c.links(space, plan.id)).map(({ name }) => name);
    for (const name of ["Oslo trip", "Norway"]) await c.update_object(space, trip.id, { name })`);
  expect(await value("targets()")).toEqual(["Norway"]);
  expect(await value("c.backlinks(space, trip.id)")).toMatchObject([{ name: "Plan" }]);
  await value('await add("Oslo")');
  expect(await value("targets()")).toEqual(["Oslo"]);
  expect(await value("c.backlinks(space, trip.id)")).toEqual([]);
});

test("a created space is reached by name or id, and not from another working space", async () => {
  const { value, system } = await withTasks();
  const { id } = await value(
    'const trip = await c.create_space("trip"); await c.create_object(trip.id, { name: "Oslo" }); trip',
  );
  expect(await value("(await c.list_spaces()).map((s) => s.name)")).toEqual(["home", "trip", "agent"]);
  expect(await value('(await c.query_objects("trip")).objects.length')).toBe(1);
  for (const name of [id, "trip", "home/trip", "home"]) {
    const source = `await use("any@v1").query_objects("${name}")`;
    expect((await system.runs.start({ task: { kind: "cell", source }, space: "hom" })).digest).toContain(
      "No space",
    );
  }
});

test("a post is listed in its chat, and the next turn is told of it", async () => {
  const model = await scriptedModel(["Hello.", "Noted."]);
  const { value, runtime } = await withTasks({ config: model.config });
  await runtime.ask("Hi", { chat: "daily" });
  await value('await c.chat_send(space, "daily", "The build is red.")');
  await runtime.ask("And?", { chat: "daily" });
  expect(JSON.stringify(model.requests[1]?.messages.at(-1))).toContain("The build is red.");
  expect(await value('(await c.chat_messages(space, "daily", 4)).map((m) => m.text)')).toEqual([
    "Hello.",
    "The build is red.",
    "And?",
    "Noted.",
  ]);
  expect(await value("await c.list_chats(space)")).toMatchObject([{ name: "daily" }]);
});

test("an argument that could not take effect is refused", async () => {
  const { failure } = await withTasks();
  const cases = {
    'c.add_property(space, "task", { xKey: "tags", kind: "tags", options: ["a"] })': /takes any text/,
    'c.search(space, "ferry", 5)': /as \{ type, limit \}/,
    'c.create_object(space, [{ name: "a" }])': /use batch/,
  };
  for (const [call, message] of Object.entries(cases)) expect(await failure(call), call).toMatch(message);
});
