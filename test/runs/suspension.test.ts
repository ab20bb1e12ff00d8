import { expect, test, vi } from "vitest";
import { cli, spawnedCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { notingTools, T } from "./tools.ts";

const YES = { approved: true };
const soon = { timeout: 20_000 };

test("a run goes on from its await in a new runtime, with its closures", async () => {
  const { calls, tools } = notingTools();
  const home = tempFolder();
  let opened = await open({ home, tools });
  let result = await opened.cell(`${T}
    const count = ((n) => () => ++n)(0), done = [];
    for (const to of "xyz") done.push([count(), await t.pay({ to })]);
    done`);
  for (const to of "xyz") {
    expect(result).toMatchObject({ status: "suspended", interrupts: [{ kind: "approval", input: { to } }] });
    await opened.runtime.close();
    opened = await open({ home, tools });
    expect(await opened.runtime.interrupts()).toEqual(result.interrupts);
    result = await opened.runtime.resolve(result.interrupts[0].id, YES);
  }
  expect(okValue(result).flat()).toEqual([1, "paid x", 2, "paid y", 3, "paid z"]);
  expect(calls).toEqual(["pay x", "pay y", "pay z"]);
  expect(await opened.value("count()")).toBe(4);
});

test("interrupts are answered one by one, once, and a refusal can be caught", async () => {
  const { calls, tools } = notingTools();
  const { cell, runtime } = await open({ tools });
  const { interrupts } = await cell(`${T}
    await Promise.all([..."ab"].map((to) => t.pay({ to }).catch((e) => [e.code, e.message])))`);
  expect(await runtime.resolve(interrupts[1].id, YES)).toMatchObject({ interrupts: [interrupts[0]] });
  await expect(runtime.resolve(interrupts[1].id, YES)).rejects.toMatchObject({ code: "already_resolved" });
  const result = await runtime.resolve(interrupts[0].id, { approved: false, reason: "too dear" });
  expect(okValue(result)).toEqual([["refused", "This call was refused: too dear"], "paid b"]);
  expect(calls).toEqual(["pay b"]);
  await expect(runtime.resolve("int_0", YES)).rejects.toMatchObject({ code: "unknown_interrupt" });
});

test("an interrupt that nobody answers expires, and the run goes on by itself", async () => {
  const { calls, tools } = notingTools();
  const { cell, runtime } = await open({ tools, config: { waits: { interruptExpiryMs: 300 } } });
  const { runId } = await cell(`${T} await t.pay({ to: "a" }).catch((e) => e.code)`);
  await vi.waitFor(
    async () => expect((await runtime.trace(runId)).result).toMatchObject({ value: "expired" }),
    soon,
  );
  expect(calls).toEqual([]);
});

test("a long sleep parks the run, costs no deadline, and ends after a restart", async () => {
  const options = { home: tempFolder(), config: { waits: { parkAfterMs: 100 } } };
  const first = await open(options);
  await first.value("1");
  const parked = await first.cell("const t0 = Date.now(); await sleep(2500); Date.now() - t0", {
    timeoutMs: 2000,
  });
  expect(parked).toMatchObject({ status: "suspended", interrupts: [], wakesAt: expect.any(String) });
  await first.runtime.close();
  const { runtime } = await open(options);
  await vi.waitFor(async () => expect((await runtime.trace(parked.runId)).status).toBe("ok"), soon);
  expect(okValue(await runtime.resume(parked.runId))).toBeGreaterThanOrEqual(2500);
});

test("a suspended kernel refuses other cells until its run is cancelled, which rolls it back", async () => {
  const { calls, tools } = notingTools();
  const { cell, value, runtime } = await open({ tools });
  await value("let stage = 1");
  const { runId, interrupts } = await cell(`${T} stage = 2; await t.pay({ to: "a" })`);
  await expect(cell("stage")).rejects.toMatchObject({ code: "kernel_busy" });
  expect(await runtime.cancel(runId)).toMatchObject({ error: { code: "cancelled" }, rolledBack: true });
  await expect(runtime.resolve(interrupts[0].id, YES)).rejects.toMatchObject({ code: "interrupt_closed" });
  expect([await value("stage"), await runtime.interrupts(), calls]).toEqual([1, [], []]);
});

test("each write has an idempotency key of its own", async () => {
  const { cell, runtime } = await open({ tools: notingTools().tools });
  const { runId, interrupts } = await cell(`${T} [await t.key({ ask: false }), await t.key({ ask: true })]`);
  expect(okValue(await runtime.resolve(interrupts[0].id, YES))).toEqual([`${runId}-1`, `${runId}-2`]);
});

test("closing parks a background run after its write, and the next runtime finishes it", async () => {
  const { calls, tools } = notingTools();
  const options = { home: tempFolder(), tools, config: { waits: { parkAfterMs: 0 } } };
  const first = await open(options);
  const { runId } = await first.cell(`${T} await sleep(300);
    const [a] = await Promise.all([t.save({ what: "a", ms: 600 }), t.look({ ms: 900 })]);
    [a, await t.save({ what: "b" })]`);
  await vi.waitFor(() => expect(calls).toHaveLength(2), soon);
  await first.runtime.close();
  expect(calls).not.toContain("save b");
  const { runtime } = await open(options);
  expect(okValue(await runtime.resume(runId))).toEqual(["saved a", "saved b"]);
  expect(calls.filter((call) => call.startsWith("save"))).toEqual(["save a,600", "save b"]);
});

test("an answer from the command line reaches the process that has the tool", async () => {
  const { calls, tools } = notingTools();
  const home = tempFolder();
  const { cell, runtime } = await open({ home, tools });
  const { runId, interrupts } = await cell(`${T} await t.pay({ to: "a" })`);
  expect((await spawnedCli(["interrupts", "ls"], { home })).stdout).toContain(`${runId}  pay({"to":"a"})`);
  await spawnedCli(["interrupts", "resolve", interrupts[0].id], { home });
  await vi.waitFor(async () => expect((await runtime.trace(runId)).status).toBe("ok"), soon);
  expect(calls).toEqual(["pay a"]);
});

test("the command line parks a sleep with status 3, and resumes or cancels it", async () => {
  const home = tempFolder({ "anyrt.yaml": "waits: { parkAfterMs: 0 }" });
  const park = async (ms: number) => {
    const { status, stdout } = await cli(["cell", "--json", "-e", `await sleep(${ms}); "up"`], { home });
    expect(status).toBe(3);
    return JSON.parse(stdout);
  };
  const [short, long] = [await park(1000), await park(1e9)];
  await vi.waitFor(() => expect(Date.now()).toBeGreaterThan(Date.parse(short.wakesAt)), soon);
  expect(await cli(["resume"], { home })).toMatchObject({ status: 0, stdout: `${short.runId}  ok\n` });
  expect((await cli(["cancel", long.runId], { home })).stdout).toContain("cancelled");
});

test("a kernel that was stored inside a run holds what the rest of that run did", async () => {
  const options = { home: tempFolder(), tools: notingTools().tools };
  const first = await open(options);
  const { interrupts } = await first.cell(
    `${T} let n = 0; while (n < 1e6) n++; await t.pay({ to: "a" }); n += 1`,
  );
  await first.runtime.resolve(interrupts[0].id, YES);
  await first.runtime.gc({ days: 0 });
  await first.runtime.close();
  const { cell, runtime } = await open(options);
  const result = await cell("n");
  expect(okValue(result)).toBe(1_000_001);
  expect(await runtime.replay({ exported: await runtime.exportRun(result.runId) })).toMatchObject({
    same: true,
  });
});
