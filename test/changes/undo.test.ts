import { expect, test } from "vitest";
import { childrenOf } from "../../src/runs/table.ts";
import { openAgents } from "../agents/agent.ts";
import { FORBIDDEN, servedDesk, YEARLY } from "../customers/desk.ts";
import { storedByFormat11 } from "../releases/released.ts";
import { daysPass, notingTools, T } from "../runs/tools.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { home, join, program } from "../sync/homes.ts";

const M = 'use("memory@v1")';
const P = 'use("programs@v1")';

async function opened(options = {}) {
  const made = await home(options);
  const run = async (code: string): Promise<string> => {
    const result = await made.cell(code);
    okValue(result);
    return result.runId;
  };
  return { ...made, run, undo: made.runtime.undo };
}

test("each part is taken back unless it was changed since, and a dry run says the same", async () => {
  const { run, value, undo } = await opened();
  await run(`await c.create_type(space, { xKey: "task", properties: [
      { xKey: "a", kind: "number" }, { xKey: "b", kind: "number" }, { xKey: "tags", kind: "tags" }, { xKey: "raw", kind: "json" }] });
    const { id } = await c.create_object(space, { type: "task", name: "Old", properties: { a: 1, b: 1, tags: ["x", "y"], raw: [1] } });
    await c.attach_file(space, id, new File(["first"], "f.txt"))`);
  const bad =
    await run(`await c.update_object(space, id, { name: "New", properties: { a: 2, b: 2, tags: ["x", "z"], raw: [2] } });
    await c.attach_file(space, id, new File(["second"], "f.txt"))`);
  await run(
    'await c.update_object(space, id, { properties: { b: 3, tags: ["x", "z", "later"], raw: [2, 3] } })',
  );
  const { runId: none, ...preview } = await undo(bad, { dryRun: true });
  expect([none, await value("(await c.get_object(space, id)).name")]).toEqual([undefined, "New"]);
  expect(await undo(bad)).toEqual({ ...preview, runId: expect.any(String) });
  expect(preview.conflicts.map(({ reason }) => reason)).toEqual([
    '"b" has been changed since.',
    '"raw" has been changed since.',
  ]);
  expect(await value("await c.get_object(space, id)")).toMatchObject({
    name: "Old",
    properties: { a: 1, b: 3, tags: ["x", "later", "y"], raw: [2, 3] },
  });
  expect(await value("await (await c.file_content(space, id)).text()")).toBe("first");
});

test("what the run made stays if others have built on it", async () => {
  const { run, value, undo, names } = await opened();
  const bad =
    await run(`const [kept, gone] = await c.batch(space, ["Kept", "Gone"].map((name) => ({ op: "create", type: "page", name })));
    for (const xKey of ["used", "unused"]) await c.create_type(space, { xKey, properties: [] });
    await c.create_object(space, { type: "unused", name: "Own" });
    await c.upsert_object(space, "key", { name: "Keyed", markdown: "Stale." });
    for (const xKey of ["one", "two"]) await c.add_property(space, "page", { xKey, kind: "text" })`);
  await run(`await c.append_markdown(space, kept.id, "Mine."); await c.create_object(space, { type: "used", name: "U" });
    await c.create_object(space, { name: "Later", properties: { one: "x" } })`);
  const { conflicts } = await undo(bad);
  expect(conflicts.map(({ name }) => name)).toEqual(["Kept", "used", "page"]);
  expect(await names()).toEqual(["Kept", "Later"]);
  expect(await value("(await c.list_types(space)).map((type) => type.xKey)")).toEqual([
    "page",
    "agent_skill",
    "used",
  ]);
  expect(await value('(await c.list_properties(space, "page")).map((each) => each.xKey)')).toEqual([
    "tags",
    "one",
  ]);
  expect(
    await value('await c.get_markdown(space, (await c.upsert_object(space, "key", { name: "Again" })).id)'),
  ).toBe("");
});

test("an undo can be undone, and what was written into a restored object is not lost by a third", async () => {
  const { run, undo, names, value, runtime } = await opened();
  const first = await run('const { id } = await c.create_object(space, { name: "Note", markdown: "Text." })');
  const second = (await undo(first)).runId!;
  await expect(undo(first)).rejects.toThrow(`undone already. To have it back, undo ${second}`);
  const third = (await undo(second)).runId!;
  expect(await value("await c.get_markdown(space, id)")).toBe("Text.");
  expect(await runtime.replay(third)).toMatchObject({ same: true });
  await run('await c.append_markdown(space, id, "Mine.")');
  expect((await undo(third)).conflicts).toHaveLength(1);
  expect([await names(), await value("await c.get_markdown(space, id)")]).toEqual([["Note"], "Text.\nMine."]);
});

test.each([
  'await c.update_object(space, id, { properties: { tags: ["mine"] } })',
  'await c.append_markdown(space, id, "Mine.")',
  'await c.attach_file(space, id, new File(["mine"], "f"))',
])("an object that the run brought back stays once it is edited: %s", async (edit) => {
  const { run, undo, names } = await opened();
  await run('const { id } = await c.create_object(space, { name: "Note", markdown: "Text." })');
  await run("await c.delete_object(space, id)");
  await undo(await run("await c.restore_object(space, id)"));
  expect(await names()).toEqual([]);
  const restoring = await run("await c.restore_object(space, id)");
  await run(edit);
  expect((await undo(restoring)).conflicts).toMatchObject([
    { reason: expect.stringContaining("restored it") },
  ]);
  expect(await names()).toEqual(["Note"]);
});

test("what a run made and deleted is emptied too, unless someone has restored it", async () => {
  const { run, undo, value, names } = await opened();
  const bad = await run(`for (const name of ["a", "b"]) {
    var { id } = await c.upsert_object(space, name, { name, markdown: "Stale." }); await c.delete_object(space, id) }`);
  await run("await c.restore_object(space, id)");
  expect(await undo(bad)).toMatchObject({ undone: [], conflicts: [{ name: "b" }] });
  expect(await names()).toEqual(["b"]);
  expect(
    await value('await c.get_markdown(space, (await c.upsert_object(space, "a", { name: "a" })).id)'),
  ).toBe("");
});

test("nothing is left with a type, a property or an option that is gone", async () => {
  const { run, undo, value, runtime } = await opened();
  const typing = await run('await c.create_type(space, { xKey: "lead", properties: [] })');
  const making = await run('await c.create_object(space, { type: "lead", name: "L" })');
  const unmade = await undo(making);
  await undo(typing);
  expect(await undo(unmade.runId!)).toMatchObject({ undone: [], conflicts: [{ name: "L" }] });

  await run(`await c.create_type(space, { xKey: "task", properties: [
      { xKey: "state", kind: "select", options: ["a", "b"] }, { xKey: "n", kind: "number" }] });
    const { id } = await c.create_object(space, { type: "task", name: "T", properties: { state: "a", n: 1 } })`);
  const bad = await run(
    'await c.update_object(space, id, { name: "U", properties: { state: "b", n: null } })',
  );
  await runtime.spaces.removeType("home", "task", { property: "state", option: "a" });
  await runtime.spaces.removeType("home", "task", { property: "n" });
  expect((await undo(bad)).conflicts).toHaveLength(2);
  const { name, properties } = await value("await c.get_object(space, id)");
  expect([name, properties]).toEqual(["T", { state: "b" }]);

  const last = await run('await c.create_type(space, { xKey: "deal", properties: [] })');
  await run(
    'await c.delete_object(space, (await c.create_object(space, { type: "deal", name: "D", markdown: "x" })).id)',
  );
  expect(await undo(last)).toMatchObject({ undone: [], conflicts: [{ name: "deal" }] });
});

test("a memory stays corrected if its correction has been corrected", async () => {
  const { run, undo, runtime } = await opened();
  await run(`let fact = await ${M}.add(space, { text: "Ana lives in Oslo" })`);
  const bad = await run(`fact = await ${M}.update(space, fact.id, { text: "Ana lives in Rome" })`);
  await run(`await ${M}.update(space, fact.id, { text: "Ana lives in Paris" })`);
  expect((await undo(bad)).conflicts).toHaveLength(2);
  expect((await runtime.memories.list()).memories).toMatchObject([{ text: "Ana lives in Paris" }]);
});

test("a run that failed half way is undone as far as it came, and links follow a name back", async () => {
  const { run, undo, cell, names, value } = await opened();
  await run('const { id } = await c.create_object(space, { name: "Old" })');
  const { runId, status } = await cell(`await c.update_object(space, id, { name: "New" });
    await c.create_object(space, { name: "Stray" }); throw new Error("no")`);
  await run('await c.create_object(space, { name: "Index", markdown: "[[New]]" })');
  await undo(runId);
  expect([status, await names()]).toEqual(["error", ["Index", "Old"]]);
  expect(JSON.stringify(await value("await c.backlinks(space, id)"))).toContain("Index");
});

test("a turn's undo takes what the undo of one of its cells had to leave", async () => {
  const model = await scriptedModel([
    runCell(`const c = use("any@v1"), { id } = await c.create_object(space, { name: "Both" });
      await c.create_object(space, { name: "First" }); ${T} await t.save({ what: "a" })`),
    runCell('await c.append_markdown(space, id, "More.")'),
    "Done.",
  ]);
  const { runtime, system, undo, names } = await opened({ config: model.config, tools: notingTools().tools });
  const { runId } = await runtime.ask("Go");
  const [first] = await childrenOf(system.store.db, runId, "cell");
  expect(await undo(first!.id)).toMatchObject({ undone: [{ name: "First" }], conflicts: [{ name: "Both" }] });
  const report = await undo(runId);
  expect(report).toMatchObject({ undone: [{ name: "Both" }], conflicts: [], counts: { outside: 1 } });
  expect(await names()).toEqual([]);
  await undo(report.runId!);
  expect(await names()).toEqual(["Both"]);
});

test("each fork that has the turn is told, and the undo is erased with the chat", async () => {
  const { runtime, model } = await openAgents();
  const { runId } = await runtime.ask('run await use("any@v1").create_object(space, { name: "A" })', {
    chat: "talk",
  });
  await runtime.chats.fork("talk", { name: "with" });
  await runtime.chats.fork("talk", { name: "without", before: runId });
  await runtime.ask("Go on.", { chat: "talk" });
  const report = await runtime.undo(runId);
  await runtime.chats.fork("talk", { name: "later with", after: runId });
  await runtime.chats.fork("talk", { name: "later without", before: runId });
  const told = [];
  for (const chat of ["with", "without", "later with", "later without"]) {
    await runtime.ask("What now?", { chat });
    told.push(JSON.stringify(model.requests.at(-1)?.messages).includes("have been undone"));
  }
  expect(told).toEqual([true, false, true, false]);
  await runtime.chats.delete("talk");
  await expect(runtime.trace(report.runId!)).rejects.toMatchObject({ code: "unknown_run" });
});

test("programs, memories and triggers, in any space, go and come back", async () => {
  const { run, value, undo, runtime } = await opened();
  const state = `[(await c.list_programs(space)).map((each) => each.spec), (await c.list_triggers(space)).filter((each) => each.name < "d").map((each) => each.name + each.state), use("kept@v1").word]`;
  const memories = async () => (await runtime.memories.list()).memories.map(({ text }) => text).sort();
  await run(`for (const name of ["kept", "lost"]) await ${P}.create_program(space, { name, source: ${JSON.stringify(program("old"))} });
    for (const name of ["a", "b"]) await c.create_trigger(space, { name, cron: "${YEARLY}", prompt: "Hi" });
    const fact = await ${M}.add(space, { text: "Ana lives in Oslo" }); await c.create_space("work")`);
  const before = [await value(state), await memories()];
  const bad = await run(`await ${P}.update_program(space, "kept@v1", ${JSON.stringify(program("new"))});
    await ${P}.delete_program(space, "lost@v1"); await ${P}.create_program(space, { name: "made", source: ${JSON.stringify(program("x"))} });
    await c.delete_trigger(space, "a"); await c.pause_trigger(space, "b"); await c.create_trigger(space, { name: "c", cron: "${YEARLY}", prompt: "Hi" });
    await ${M}.update(space, fact.id, { text: "Ana lives in Rome" }); await ${M}.add(space, { text: "Bo likes tea" });
    await c.create_object("work", { name: "Elsewhere" })`);
  const after = [await value(state), await memories()];
  const report = await undo(bad);
  expect(report).toMatchObject({ conflicts: [], outside: [] });
  expect(report.undone).toContainEqual(expect.objectContaining({ space: "work", name: "Elsewhere" }));
  expect([await value(state), await memories()]).toEqual(before);
  expect((await runtime.triggers.list()).find(({ name }) => name === "a")?.nextAt).toBeDefined();
  await undo(report.runId!);
  expect([await value(state), await memories()]).toEqual(after);
});

test("writes that left, and forgetting, are named; a forgotten memory is in no log", async () => {
  const { tools } = notingTools();
  const { run, undo, system } = await opened({ tools });
  await run(`const { id } = await ${M}.add(space, { text: "The code is zebra" })`);
  const edit = await run(`await ${M}.update(space, id, { tags: ["zebra"] })`);
  const bad = await run(
    `${T} await t.save({ what: "a" }); await ${M}.forget(space, id); await c.chat_send(space, "x", "Hi")`,
  );
  const { outside, undone } = await undo(bad);
  expect(outside.map(({ label }) => label)).toEqual(
    [/save/, /forget memory/, /x/].map((each) => expect.stringMatching(each)),
  );
  expect([undone, (await undo(edit)).undone]).toEqual([[], []]);
  expect(await system.store.db.selectFrom("undo_log").selectAll().execute()).toEqual([]);
});

test("a turn is undone with its sub-agents, and its model is told", async () => {
  const { runtime, model } = await openAgents();
  const make = (name: string) => `await use("any@v1").create_object(space, { name: "${name}" })`;
  const code = `${make("Top")}; await use("subagent@v1").delegate(space, ${JSON.stringify(`run ${make("Below")}`)})`;
  const { runId } = await runtime.ask(`run ${code}`, { chat: "talk" });
  expect(await runtime.chats.turns([runId])).toMatchObject([{ hasChanges: true }]);
  const report = await runtime.undo(runId);
  expect(report).toMatchObject({ undone: [{ name: "Top" }, { name: "Below" }], outside: [] });
  expect(await runtime.chats.turns([runId])).toMatchObject([{ undoneBy: report.runId }]);
  await runtime.ask("What now?", { chat: "talk" });
  expect(JSON.stringify(model.requests.at(-1)?.messages.at(-1))).toMatch(
    /The changes of the turn .* have been undone/,
  );
});

test("a turn that was cancelled is undone as far as it came, and its model is told for good", async () => {
  const { runtime, model } = await openAgents({ tools: notingTools().tools });
  const code = `await use("any@v1").create_object(space, { name: "A" }); ${T} await t.pay({ to: "a" })`;
  const { runId } = await runtime.ask(`run ${code}`, { chat: "talk" });
  await runtime.cancel(runId);
  expect(await runtime.undo(runId)).toMatchObject({ undone: [{ name: "A" }], outside: [] });
  for (const text of ["What now?", "And now?"]) {
    await runtime.ask(text, { chat: "talk" });
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("have been undone");
  }
});

test("a turn that is under way is told at its next step", async () => {
  const { runtime, model } = await openAgents({ tools: notingTools().tools });
  const first = await runtime.ask('run await use("any@v1").create_object(space, { name: "A" })', {
    chat: "talk",
  });
  const waiting = await runtime.ask(`run ${T} await t.pay({ to: "a" })`, { chat: "talk" });
  await expect(runtime.undo(waiting.runId)).rejects.toMatchObject({ code: "run_unfinished" });
  await runtime.undo(first.runId);
  okValue(await runtime.resolve(waiting.interrupts![0]!.id, { approved: true }));
  expect(JSON.stringify(model.requests.at(-1)?.messages.at(-1))).toContain("have been undone");
});

test("it works after updates were merged and files collected, and syncs", async () => {
  const [here, there] = [await opened(), await opened()];
  const { sync } = await join(there, here, "home", "write");
  await here.run(`const { id } = await c.create_object(space, { name: "Log", markdown: "Head.\\nBody.\\n" });
    await c.attach_file(space, id, new File(["kept"], "f.txt"))`);
  const bad = await here.run(
    'await c.put_markdown(space, id, "Ruined.\\nBody.\\n"); await c.detach_file(space, id, "f.txt")',
  );
  await here.run("for (let n = 0; n < 70; n++) await c.append_markdown(space, id, `${n}`)");
  expect((await here.store.db.selectFrom("object_updates").select("seq").execute()).length).toBeLessThan(200);
  daysPass(20);
  await here.runtime.gc();
  await sync();
  const id = JSON.stringify(await here.value("id"));
  await there.run(`await c.edit_markdown(space, ${id}, [{ oldText: "Body.", newText: "Theirs." }])`);
  await here.undo(bad);
  await sync();
  const read = `[(await c.get_markdown(space, ${id})).slice(0, 16), await (await c.file_content(space, ${id})).text()]`;
  for (const each of [here, there]) expect(await each.value(read)).toEqual(["Head.\nTheirs.\n0\n", "kept"]);
});

test.skipIf(isSuiteOnPostgres)(
  "the log goes with the trace, and a run of an earlier release is refused",
  async () => {
    const { runtime, system } = await open({ home: storedByFormat11().home }, { sweeps: false });
    const old = (await runtime.runs({ limit: 100 })).find(({ status }) => status === "ok")!;
    await expect(runtime.undo(old.runId)).rejects.toMatchObject({
      code: "not_undoable",
      message: /kept nothing/,
    });
    const kernel = await runtime.kernel();
    const { runId } = await kernel.runCell('await use("any@v1").create_object(space, { name: "A" })');
    await kernel.close();
    expect((await runtime.undo(runId, { dryRun: true })).undone).toHaveLength(1);
    await runtime.gc({ days: 0 });
    await expect(runtime.undo(runId)).rejects.toMatchObject({ code: "unknown_run" });
    expect(await system.store.db.selectFrom("undo_log").selectAll().execute()).toEqual([]);
  },
);

test("a customer undoes only in its own space, no agent's turn, and no trigger of the owner's", async () => {
  const { client, customer, holder } = await servedDesk();
  const [chatter, coder] = [await customer("ana"), await holder("code", { workspace: "ana", share: true })];
  const MAKE = 'await use("any@v1").create_object(space, { name: "A" })';
  const turn = await chatter.ask(`run ${MAKE}`);
  for (const caller of [chatter, coder])
    await expect(caller.undo(turn.runId)).rejects.toMatchObject(FORBIDDEN);
  const elsewhere = await (await client.kernel()).runCell(MAKE);
  await expect(coder.undo(elsewhere.runId)).rejects.toMatchObject({ code: "unknown_run" });
  const trigger = `await use("any@v1").create_trigger(space, { name: "t", cron: "${YEARLY}", prompt: "Hi" })`;
  const owners = await (await client.workspace("ana").kernel()).runCell(`${MAKE}; ${trigger}`);
  expect(await coder.undo(owners.runId)).toMatchObject({
    undone: [{ name: "A" }],
    conflicts: [{ name: "t" }],
  });
  expect((await client.undo(turn.runId)).undone).toHaveLength(1);
  const direct = await (await coder.kernel()).runCell('await use("undo@v1").main()');
  expect(direct).toMatchObject({ error: { thrownCode: "forbidden" } });
});

test("the command shows what it would do, and then does it", async () => {
  const options = { home: tempFolder() };
  const code = 'await use("any@v1").create_object(space, { name: "Stray" })';
  const { runId } = JSON.parse((await cli(["--json", "cell", "-e", code], options)).stdout);
  const line = 'remove    object "Stray" in home\n';
  expect((await cli(["undo", runId, "--dry-run"], options)).stdout).toBe(
    `${line}Dry run: 1 change. Nothing was written.\n`,
  );
  expect((await cli(["undo", runId], options)).stdout).toContain(
    `${line}Undone: 1 change. To redo: anyrt undo run_`,
  );
  expect(await cli(["undo", runId], options)).toMatchObject({
    stderr: expect.stringContaining("undone already"),
  });
});
