import { expect, test } from "vitest";
import { pruneKernels } from "../../src/runs/retention/prune.ts";
import { openAgents } from "../agents/agent.ts";
import { FORBIDDEN, servedDesk } from "../customers/desk.ts";
import { storedByFormat11 } from "../releases/released.ts";
import { daysPass, notingTools, T } from "../runs/tools.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";

/** Burns enough for the kernel's image to be stored. */
const BUSY = "for (let i = 0; i < 1e6; i++);";

test("a fork has the kernel as it is, or as it was, in another process too, and each goes its own way", async () => {
  const home = tempFolder();
  const first = await open({ home });
  const kernel = await first.runtime.kernel("main");
  const early = await kernel.runCell("let n = 1; const next = () => ++n");
  void kernel.runCell("n = 10");
  await kernel.fork("now");
  await (await kernel.fork("then", { after: early.runId })).fork("grandchild");
  await kernel.runCell("n = 100");
  await expect(kernel.fork("now")).rejects.toMatchObject({ code: "kernel_exists" });
  await expect(kernel.fork("x", { after: "run_0" })).rejects.toMatchObject({ code: "unknown_run" });
  expect(okValue(await (await (await first.runtime.kernel("new")).fork("empty")).runCell("typeof n"))).toBe(
    "undefined",
  );
  await first.runtime.close();

  const { runtime } = await open({ home });
  const next = async (name: string) => (await runtime.kernel(name)).runCell("next()");
  expect((await (await runtime.kernel("now")).runCell("(")).status).toBe("error");
  const results = [];
  for (const name of ["now", "then", "grandchild", "main", "now"]) results.push(await next(name));
  expect(results.map(okValue)).toEqual([11, 2, 2, 101, 12]);
  expect(await runtime.replay(results[1]!.runId)).toMatchObject({ same: true });
  expect(await runtime.replay({ exported: await runtime.exportRun(results[4]!.runId) })).toMatchObject({
    same: true,
  });
});

test("a fork whose first cell did not compile can be forked at that cell", async () => {
  const { runtime } = await open();
  const kernel = await runtime.kernel("main");
  await kernel.runCell("let n = 1");
  const fork = await kernel.fork("copy");
  const { runId } = await fork.runCell("(");
  for (const code of ["(", "n = 2"]) await fork.runCell(code);
  expect(okValue(await (await fork.fork("again", { after: runId })).runCell("n"))).toBe(1);
});

test.each(["talk", "other", "third"])(
  "while retention is under way, a fork of %s never has the variables of a turn that it leaves out",
  async (chat) => {
    const { runtime, system } = await openAgents({}, { sweeps: false });
    await runtime.ask("run var n = 1", { chat });
    const { runId } = await runtime.ask(`run n = 2; ${BUSY}`, { chat });
    await system.runs.checkpoints.flush();
    const report = { runs: 0, kernels: 0, images: 0, files: 0, bytes: 0 };
    const terms = { cutoff: Date.now(), engineTag: system.kernels.engine.tag };
    const answers = new Set();
    for await (const _ of pruneKernels({ store: system.store, terms, report }, "")) {
      const fork = await runtime.chats.fork(chat, { before: runId });
      answers.add((await runtime.ask("run globalThis.n ?? 0", { chat: fork.chat })).value?.text.at(-1));
    }
    expect([answers.has("0"), answers.has("2")]).toEqual([true, false]);
  },
);

test("forking stores no byte of the kernel, and a fork's first cell only what differs", async () => {
  const { runtime, system } = await open({}, { sweeps: false });
  const kernel = await runtime.kernel("main");
  okValue(await kernel.runCell("const big = Float64Array.from({ length: 500_000 }, Math.random)"));
  const bytes = async () => {
    await system.runs.checkpoints.flush();
    const rows = await system.store.db.selectFrom("blobs").select("data").execute();
    return rows.reduce((sum, { data }) => sum + data.length, 0);
  };
  const before = await bytes();
  await kernel.fork("at its image");
  okValue(await kernel.runCell("big[0] = 7"));
  const fork = await kernel.fork("after a cell");
  expect(await bytes()).toBe(before);
  expect(okValue(await fork.runCell("big[0]"))).toBe(7);
  expect((await bytes()) - before).toBeLessThan(before / 5);
});

test.each(["retention", "erasure"])(
  "a fork that has not run outlives its parent's history: %s",
  async (how) => {
    const { runtime, system } = await open({}, { sweeps: false });
    const kernel = await runtime.kernel("main");
    await runtime.spaces.create("work");
    const { runId } =
      await kernel.runCell(`let n = 1; const c = use("any@v1"), { id } = await c.create_object("work", { name: "A" });
    await c.attach_file("work", id, new File(["kept"], "f")); const file = await c.file_content("work", id)`);
    const fork = await kernel.fork("copy");
    await kernel.runCell(`n = 2; ${BUSY}`);
    if (how === "erasure") await runtime.deleteKernel("main");
    await runtime.removeSpace("home/work");
    daysPass(40);
    await runtime.gc();
    await expect(runtime.trace(runId)).rejects.toMatchObject({ code: "unknown_run" });
    system.runs.history.forgetAll();
    expect(okValue(await fork.runCell("[n, await file.text()]"))).toEqual([1, "kept"]);
  },
);

test("a young fork keeps the old traces that it is read from", async () => {
  const { runtime, system } = await open({}, { sweeps: false });
  const kernel = await runtime.kernel("main");
  const { runId } = await kernel.runCell("let n = 1");
  await kernel.runCell(`n = 2; ${BUSY}`);
  daysPass(40);
  const fork = await kernel.fork("copy", { after: runId });
  await runtime.gc();
  system.runs.history.forgetAll();
  expect(okValue(await fork.runCell("n"))).toBe(1);
  expect((await runtime.gc()).runs).toBe(2);
});

test.skipIf(isSuiteOnPostgres)("a kernel of an earlier release can be forked", async () => {
  const { runtime } = await open({ home: storedByFormat11().home, tools: notingTools().tools });
  for (const [name, code, value] of [
    ["plain", "Math.hypot(...rows)", 5],
    ["collected", "sum", 499_999_500_000],
  ] as const)
    expect(okValue(await (await (await runtime.kernel(name)).fork(`${name} 2`)).runCell(code))).toBe(value);
});

test("a chat is forked at any turn, with its variables and files as they were", async () => {
  const { runtime, model } = await openAgents();
  const ask = async (chat: string, text: string, files: any[] = []) => runtime.ask(text, { chat, files });
  const texts = async (chat: string) =>
    (await runtime.chats.get(chat)).messages.flatMap(({ role, parts }) =>
      role === "user" ? (parts.at(-1) as any).text : [],
    );
  const one = await ask("talk", "run var n = 1", [new File(["early"], "a.txt")]);
  await ask("talk", "Hello");
  const three = await ask("talk", "run n += 10", [new File(["late"], "b.txt")]);

  const edit = await runtime.chats.fork("talk", { name: "edit", before: three.runId });
  expect(edit).toMatchObject({
    chat: "edit",
    hasVariables: true,
    question: { text: "run n += 10", files: [{ name: "b.txt" }] },
  });
  expect(await runtime.chats.details("edit")).toMatchObject({ files: [{ name: "a.txt" }] });
  const again = await ask("edit", "run n += 20", edit.question!.files);
  expect(again.value?.text).toContain("21");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).not.toContain("n += 10");
  expect(await runtime.chats.get("edit")).toMatchObject({ forkedFrom: "talk" });
  expect((await ask("talk", "run n")).value?.text).toContain("11");

  await runtime.chats.fork("edit", { name: "first", after: one.runId });
  await runtime.chats.fork("edit", { name: "none", before: one.runId });
  await runtime.chats.fork("edit", { name: "all" });
  await runtime.chats.delete("talk");
  await runtime.chats.delete("edit");
  expect(await texts("first")).toEqual(["run var n = 1"]);
  expect(await texts("all")).toEqual(["run var n = 1", "Hello", "run n += 20"]);
  expect((await ask("first", "run n + await (await chatFile('a.txt')).text()")).value?.text).toContain(
    "1early",
  );
  expect((await ask("none", "run typeof n")).value?.text).toContain("undefined");
  expect((await ask("all", "run n")).value?.text).toContain("21");
  await expect(runtime.chats.fork("all", { name: "first" })).rejects.toMatchObject({ code: "chat_exists" });
  await expect(runtime.chats.fork("first", { before: again.runId })).rejects.toMatchObject({
    code: "unknown_run",
  });
});

test("a pending approval is never duplicated", async () => {
  const { calls, tools } = notingTools();
  const { runtime } = await openAgents({ tools });
  await runtime.ask("run var n = 1", { chat: "talk" });
  const waiting = await runtime.ask(`run ${T} n = 2; await t.pay({ to: "a" })`, { chat: "talk" });
  await runtime.chats.fork("talk", { name: "copy" });
  const kernel = await (await runtime.kernel("chat:talk")).fork("variables");
  await expect(runtime.chats.fork("talk", { after: waiting.runId })).rejects.toMatchObject({
    code: "run_unfinished",
  });
  expect((await runtime.ask("run n", { chat: "copy" })).value?.text).toContain("1");
  expect(okValue(await kernel.runCell("n"))).toBe(1);
  expect(await runtime.interrupts()).toHaveLength(1);
  await runtime.resolve(waiting.interrupts![0]!.id, { approved: true, always: true });
  expect(calls).toHaveLength(1);
  await runtime.chats.fork("talk", { name: "later" });
  expect((await runtime.ask('run await t.pay({ to: "b" })', { chat: "later" })).status).toBe("suspended");
});

test("once the traces are gone, a fork at an earlier turn says that it has no variables", async () => {
  const { runtime } = await openAgents({}, { sweeps: false });
  await runtime.ask("run var n = 1", { chat: "talk" });
  const { runId } = await runtime.ask(`run n = 2; ${BUSY}`, { chat: "talk" });
  daysPass(40);
  await runtime.gc();
  expect(await runtime.chats.fork("talk", { name: "copy", before: runId })).toMatchObject({
    hasVariables: false,
  });
  expect((await runtime.ask("run typeof n", { chat: "copy" })).value?.text).toContain("undefined");
  await runtime.chats.fork("talk", { name: "whole" });
  expect((await runtime.ask("run n", { chat: "whole" })).value?.text).toContain("2");
});

test("a customer forks its own chat, with its agent and context, and no kernel of an agent's", async () => {
  const { customer, holder, asked } = await servedDesk();
  const ana = await customer("ana");
  const ORDERS = 'run await use("tools@v1").orders({})';
  const { runId } = await ana.ask(ORDERS, { chat: "talk" });
  const { chat, question } = await ana.chats.fork("talk", { before: runId });
  await ana.ask(question!.text, { chat });
  expect(asked()).toEqual(["ana", "ana"]);
  const [other, coder] = [
    await customer("bo", { workspace: "ana", share: true }),
    await holder("code", { workspace: "ana", share: true }),
  ];
  for (const caller of [other, coder])
    await expect(caller.chats.fork("talk")).rejects.toMatchObject(FORBIDDEN);
  await expect((await coder.kernel("chat:talk")).fork("mine")).rejects.toMatchObject(FORBIDDEN);
  await expect((await coder.kernel("mine")).fork("chat:new")).rejects.toMatchObject(FORBIDDEN);
});

test("the commands fork a kernel, and name one that is not there", async () => {
  const options = { home: tempFolder() };
  await cli(["cell", "--kernel", "main", "-e", "const n = 6"], options);
  expect((await cli(["kernels", "fork", "main", "copy"], options)).stderr).toBe("Forked main as copy.\n");
  expect((await cli(["cell", "--kernel", "copy", "-e", "n * 7"], options)).stdout).toBe("42\n");
  expect((await cli(["kernels", "fork", "mian", "x"], options)).stderr).toContain('No kernel "mian"');
  expect((await cli(["chats", "fork", "talk"], options)).stderr).toContain('No chat "talk"');
});
