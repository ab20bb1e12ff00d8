import { describe, expect, test } from "vitest";
import type { RuntimeOptions } from "../../src/index.ts";
import { eventually, served } from "../server/served.ts";
import { type Files, tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { homeAfter, watchDisk } from "./power.ts";
import { notingTools, T, tool } from "./tools.ts";

const ANY = 'const any = use("any@v1");';
const NAMES = '(await use("any@v1").query_objects(space, {})).objects.map(({ name }) => name).sort()';
const WORK = `${T} ${ANY}
  const send = (what) => t.send({ what }).catch((error) => error.code);
  await t.look();
  await send("a");
  await any.create_object(space, { name: "first" });
  await Promise.all([send("b"), send("c")]);
  await any.create_object(space, { name: "second" });
  "done"`;

async function openOnDisk(options: RuntimeOptions = {}) {
  const home = tempFolder();
  const opened = await served({ home, resume: false, ...options });
  return { ...opened, disk: await watchDisk(home) };
}

const reopen = (files: Files, options: RuntimeOptions = {}) =>
  open({ home: homeAfter(files), resume: false, ...options });

function sendingTools(sent: string[], onLook = () => {}, onSend = () => {}) {
  const execute = ({ what }: any) => void (sent.push(what) && onSend());
  return { look: { readOnly: true, execute: onLook }, send: { execute } };
}

/** Cuts the power at every commit of `WORK`, as each write goes out, and at its result. Returns what went wrong. */
async function harmOfCuts(options: RuntimeOptions) {
  const sent: string[] = [];
  const cuts = new Map<Files, { point: string; sent: string[] }>();
  const points = new Set<string>();
  // Of the cuts that leave the same disk, the last is the worst: the most has been sent by then.
  const cut = (point: string) => points.add(point) && cuts.set(disk.flushed, { point, sent: [...sent] });
  const tools = sendingTools(
    sent,
    () => disk.writeBack(),
    () => cut("sent"),
  );
  const { system, cell, disk } = await openOnDisk({ tools, ...options });
  system.monitor.on("commit", ({ point }) => cut(point));
  const { runId } = await cell(WORK);
  cut("result");
  expect([...points]).toEqual(expect.arrayContaining(["intent", "sent", "own write", "ended", "result"]));

  const harm: string[] = [];
  for (const [files, { point, sent }] of cuts) {
    const { runtime, value } = await reopen(files, { tools: sendingTools(sent) });
    const [run] = await runtime.runs();
    if (point === "result" && (await runtime.trace(runId)).status !== "ok") harm.push("the result is lost");
    if (run) expect(okValue(await runtime.resume(runId))).toBe("done");
    if (new Set(sent).size < sent.length) harm.push(`sent twice: ${sent}`);
    if (run) expect(await value(NAMES)).toEqual(["first", "second"]);
    else expect(sent).toEqual([]);
    await runtime.close();
  }
  return harm;
}

describe.skipIf(isSuiteOnPostgres)("a power cut", { timeout: 180_000 }, () => {
  test("repeats no write and loses no result, wherever it falls", async () => {
    expect(await harmOfCuts({})).toEqual([]);
  });

  test("does both without the flush", async () => {
    expect(await harmOfCuts({ config: { storage: { fsync: false } } })).toEqual([
      "the result is lost",
      "sent twice: a,b,c,a,b,c",
    ]);
  });

  test("keeps each change that a user was told of", async () => {
    const { runtime, deploy, value, call, disk } = await openOnDisk();
    const id = await value(`${ANY} (await any.create_object(space, { name: "n", markdown: "old" })).id`);
    const after = async (change: Promise<unknown>) => change.then(() => reopen(disk.flushed));

    let later = await after(runtime.secrets.set("key", "sk-live-1234", { hosts: ["example.com"] }));
    expect(await later.runtime.secrets.list()).toMatchObject([{ name: "key" }]);
    expect((await later.system.secrets.everywhere()).filter((it) => !it.isReadable)).toEqual([]);
    later = await after(runtime.agents.add({ name: "a" }));
    expect(await later.runtime.agents.list()).toMatchObject([{ name: "a" }]);
    later = await after(
      deploy({
        "programs/one@v1.ts": tool(
          "One.",
          "/** One.\n * @span getter */\nexport function one() { return 1 }",
        ),
      }),
    );
    expect(await later.value('await use("one@v1").one()')).toBe(1);
    later = await after(call(`POST /spaces/home/objects/${id}/merge`, { base: "old", markdown: "new" }));
    expect(await later.value(`${ANY} (await any.get_object(space, "${id}")).markdown`)).toBe("new");
  });

  test("keeps a turn's answer", async () => {
    const { config } = await scriptedModel(["Noted."]);
    const { runtime, disk } = await openOnDisk({ config });
    const result = await runtime.ask("Remember this.", { chat: "c" });
    expect(await (await reopen(disk.flushed)).runtime.resume(result.runId)).toEqual(result);
  });

  test("keeps a run that waits, an answer to it, a run that was accepted, and a cancel", async () => {
    const { tools, calls } = notingTools();
    const { cell, call, runtime, disk } = await openOnDisk({ tools });
    const after = async () => (await reopen(disk.flushed, { tools })).runtime;

    const { runId, interrupts } = await cell(`${T} await t.pay({ to: "ann" })`);
    expect((await (await after()).trace(runId)).status).toBe("suspended");
    await call(`POST /interrupts/${interrupts[0].id}/resolve`, { approved: false, waitMs: 0 });
    expect(await (await after()).resume(runId)).toMatchObject({ error: { thrownCode: "refused" } });
    expect(calls).toEqual([]);

    const accepted = await call("POST /cells", { code: `${T} await t.look({ ms: 600_000 })`, waitMs: 0 });
    expect((await (await after()).trace(accepted.body.runId)).status).toBe("running");
    await runtime.cancel(accepted.body.runId);
    expect((await (await after()).trace(accepted.body.runId)).status).toBe("error");
  });

  test("keeps a result that was read from the store while its run's flush was under way", async () => {
    const { cell, call, runtime, system, disk } = await openOnDisk();
    let endFlush = () => {};
    disk.meanwhile = () => new Promise<void>((resolve) => (endFlush = resolve));
    const running = cell(`${ANY} await any.create_object(space, { name: "n" })`);
    await eventually(() => expect(disk.flushes).toBe(1));
    const { runId } = (await runtime.runs())[0]!;
    const before = disk.flushed;
    const readers = [call(`GET /runs/${runId}/result`), runtime.resume(runId)];
    const seen = readers.map((reader) => reader.then(() => disk.flushed));
    // A later request has been answered, so these have had their time.
    await call("GET /runs");
    await system.store.db.selectFrom("runs").select("id").execute();
    disk.meanwhile = async () => {};
    endFlush();
    for (const flushed of await Promise.all(seen)) expect(flushed === before).toBe(false);
    await running;
  });
});

describe.skipIf(isSuiteOnPostgres)("the flush", () => {
  test("is not made for a run that writes nothing", async () => {
    const { value, call, disk } = await openOnDisk({ tools: notingTools().tools });
    await value(`${T} const kept = await t.look({ at: 1 }); ${NAMES}`);
    expect((await call("POST /cells", { code: "1 + 1" })).body.value).toBe(2);
    expect(disk.flushes).toBe(0);
  });

  test("is made once for any number of writes to the home", async () => {
    const { value, disk } = await openOnDisk();
    await value(`${ANY} for (let i = 0; i < 20; i++) await any.create_object(space, { name: "n" + i })`);
    expect(disk.flushes).toBe(1);
  });

  test("is shared by the writes that one run makes together", async () => {
    const sent: string[] = [];
    let flushesAtLastSend = 0;
    const tools = sendingTools(sent, undefined, () => (flushesAtLastSend = disk.flushes));
    const { value, disk } = await openOnDisk({ tools });
    await value(`${T} await Promise.all(Array.from({ length: 20 }, (_, what) => t.send({ what })))`);
    expect(sent).toHaveLength(20);
    expect(flushesAtLastSend).toBeLessThanOrEqual(2);
  });

  test("is shared between runs, and holds up no other work", async () => {
    const sent: string[] = [];
    const flushesAtSends = new Set<number>();
    const tools = sendingTools(sent, undefined, () => flushesAtSends.add(disk.flushes));
    const { runtime, system, value, disk } = await openOnDisk({ tools });
    let [intents, endFlush] = [0, () => {}];
    system.monitor.on("commit", ({ point }) => point === "intent" && intents++);
    disk.meanwhile = () => new Promise<void>((resolve) => (endFlush = resolve));
    const runs = Array.from({ length: 10 }, async () =>
      (await runtime.kernel()).runCell(`${T} await t.send({})`),
    );
    await eventually(() => expect([intents, disk.flushes]).toEqual([10, 1]));
    expect(await value("1 + 1")).toBe(2);
    expect(sent).toEqual([]);

    disk.meanwhile = async () => {};
    endFlush();
    await Promise.all(runs);
    expect(sent).toHaveLength(10);
    expect(Math.max(...flushesAtSends)).toBeLessThanOrEqual(2);
  });

  test("that fails sends nothing, names the cause, and is made good by the next", async () => {
    const sent: string[] = [];
    const { cell, value, disk } = await openOnDisk({ tools: sendingTools(sent) });
    disk.meanwhile = () => Promise.reject(Object.assign(new Error("no space"), { code: "ENOSPC" }));
    await expect(cell(`${T} await t.send({})`)).rejects.toMatchObject({
      code: "disk_full",
      message: expect.stringContaining("ENOSPC"),
    });
    disk.meanwhile = async () => {};
    await value(`await use("any@v1").create_object(space, { name: "later" })`);
    expect(sent).toEqual([]);
    expect(await (await reopen(disk.flushed)).value(NAMES)).toEqual(["later"]);
  });
});
