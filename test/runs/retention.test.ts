import { expect, test } from "vitest";
import { putFile, readFile } from "../../src/store/files.ts";
import { served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open as openSwept } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { clocked, HOUR } from "../triggers/clocked.ts";
import { daysPass, notingTools, T } from "./tools.ts";

/** Burns enough for the kernel's image to be stored. */
const BUSY = "for (let i = 0; i < 1e6; i++);";

/** So that what `gc` reports is all that went. */
const open: typeof openSwept = (options) => openSwept(options, { sweeps: false });

test("old runs go up to an image, the rest still replay, and the kernel keeps its variables", async () => {
  const home = tempFolder();
  const { cell, runtime } = await open({ home });
  const runs = [];
  for (const code of [`let n = 1; ${BUSY}`, `n += 1; ${BUSY}`, "n += 1"]) {
    runs.push(await cell(code));
    expect(await runtime.gc()).toMatchObject({ runs: 0, bytes: 0 });
  }
  daysPass(31);
  runs.push(await cell(`n += 1; ${BUSY} n`));
  expect(await runtime.gc()).toMatchObject({ runs: 2, kernels: 0, images: 2 });
  await expect(runtime.trace(runs[1].runId)).rejects.toMatchObject({ code: "unknown_run" });
  expect(await runtime.replay(runs[3].runId)).toMatchObject({ same: true, value: 4 });
  await runtime.close();
  expect(await (await open({ home })).value("n")).toBe(4);
});

test("a suspended run keeps all that it needs", async () => {
  const options = { home: tempFolder(), tools: notingTools().tools };
  const first = await open(options);
  await first.value(`const long = "${"x".repeat(9000)}"`);
  const { interrupts } = await first.cell(`${T} ${BUSY} await t.pay({ to: "a" }) + long.length`);
  await first.runtime.gc({ days: 0 });
  await first.runtime.close();
  const { runtime } = await open(options);
  expect(okValue(await runtime.resolve(interrupts[0].id, { approved: true }))).toBe("paid a9000");
});

test("a kernel with no name stays while it is open, and then goes without a trace", async () => {
  const { runtime, system } = await open();
  const kernel = await runtime.kernel();
  await kernel.runCell(`const n = "${"x".repeat(9000)}".length`);
  await runtime.gc({ days: 0 });
  system.runs.history.forget((await system.store.db.selectFrom("kernels").select("id").execute())[0]!.id);
  expect(okValue(await kernel.runCell("n"))).toBe(9000);
  await kernel.close();
  expect(await runtime.gc({ days: 0 })).toMatchObject({ runs: 2, kernels: 1 });
  for (const table of [
    "runs",
    "records",
    "kernels",
    "checkpoints",
    "images",
    "blobs",
    "blob_owners",
  ] as const) {
    expect(await system.store.db.selectFrom(table).selectAll().execute(), table).toEqual([]);
  }
});

test("a chat goes on with its variables after its turns' traces are gone", async () => {
  const model = await scriptedModel([runCell("const n = 7"), "Set.", runCell("n * 6"), "Done."]);
  const { runtime } = await open({ config: model.config });
  await runtime.ask("Set n.", { chat: "c" });
  await runtime.gc({ days: 0 });
  expect(await runtime.runs()).toEqual([]);
  const { runId } = await runtime.ask("Use n.", { chat: "c" });
  expect(model.toolResults().at(-1)).toContain("42");
  expect(await runtime.replay(runId)).toMatchObject({ same: true });
});

test("a chat's pages and files, and objects and their files, outlive every run", async () => {
  const made = 'await use("any@v1").attach_file(space, page.id, new File(["made"], "made.txt"))';
  const model = await scriptedModel([
    runCell(`const page = await use("any@v1").create_object(space, { name: "Page" }); ${made}`),
    "Done.",
    runCell('await (await chatFile("sent.txt")).text()'),
    "Read.",
  ]);
  const { client, runtime } = await served({ config: model.config });
  await client.ask("Keep this.", { chat: "c", files: [new File(["what was sent"], "sent.txt")] });
  const stateOf = async () => ({
    messages: (await client.chats.get("c")).messages,
    details: await client.chats.details("c"),
    objects: (await client.spaces.query("home", { type: "page" })).objects,
  });
  const before = await stateOf();
  daysPass(400);
  await runtime.gc();
  expect((await runtime.runs()).filter(({ kind }) => kind === "turn")).toEqual([]);
  expect(await stateOf()).toEqual(before);
  expect(await (await client.file(before.objects[0]!.files![0]!)).text()).toBe("made");
  await client.ask("Read it.", { chat: "c" });
  expect(model.toolResults().at(-1)).toContain("what was sent");
});

test("a trigger's run stays until its result is read, and the trigger goes on without it", async () => {
  const { create, pass, posts, runtime, system } = await clocked({}, { sweeps: false });
  await create({ name: "hourly", cron: "0 * * * *", program: "log@v1" });
  await pass(HOUR);
  const firings = () => system.store.db.selectFrom("firings").select("id").execute();
  const [{ id }] = (await firings()) as [{ id: string }];
  const setState = (state: "started" | "ok") =>
    system.store.write((tx) => tx.updateTable("firings").set({ state }).execute());
  await setState("started");
  await runtime.gc({ days: 0 });
  expect((await runtime.runs()).map(({ runId }) => runId)).toContain(id);
  await setState("ok");
  await runtime.gc({ days: 0 });
  expect((await runtime.runs()).map(({ runId }) => runId)).not.toContain(id);
  await pass(HOUR);
  expect(await posts("log")).toHaveLength(2);
});

test("a bar that its run's error stopped does not come back to life", async () => {
  const { runtime } = await open();
  const kernel = await runtime.kernel();
  await kernel.runCell('await use("progress@v1").start(space, "job"); throw new Error("no")');
  await kernel.close();
  expect((await runtime.activity()).bars).toMatchObject([{ state: "failed" }]);
  await runtime.gc({ days: 0 });
  expect((await runtime.activity()).bars).toEqual([]);
});

test("a file stays for as long as a kernel that was given it", async () => {
  const files: any[] = [];
  const { system, runtime, value } = await open({ tools: { get: { execute: () => files[0] } } });
  for (const name of ["held", "loose"])
    files.push(await putFile(system.store, Buffer.from(name), { name, type: "", space: "home" }));
  await value(`${T} const file = await t.get()`);
  expect(await runtime.gc({ days: 0 })).toMatchObject({ files: 0 });
  daysPass(2);
  expect(await runtime.gc({ days: 0 })).toMatchObject({ files: 1 });
  expect(String(await readFile(system.store.db, files[0]))).toBe("held");
});

test("anyrt gc removes what commands left behind", async () => {
  const home = tempFolder();
  await cli(["cell", "-e", "1"], { home });
  expect((await cli(["gc"], { home })).stdout).toContain("runs: 0, kernels: 0");
  expect((await cli(["gc", "--days", "0"], { home })).stdout).toContain("runs: 1, kernels: 1");
});
