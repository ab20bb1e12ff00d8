import { expect, test } from "vitest";
import type { Runtime, TurnEvent } from "../../src/index.ts";
import { eventually, GATE, PAY, testTools } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

const CANCELLED = { status: "error", error: { code: "cancelled" } };

/** Sends a cell to the kernel "k", and returns once it is queued. */
function queue(runtime: Runtime, code: string, signal?: AbortSignal) {
  return new Promise<{ runId: string; result: Promise<any> }>((resolve) => {
    const onEvent = ({ type, runId }: TurnEvent) => type === "queued" && resolve({ runId, result });
    const result = runtime
      .kernel("k")
      .then((kernel) => kernel.runCell(code, { signal, onEvent }))
      .catch((error) => error);
  });
}

/** Two runtimes on one home, and a cell that holds the kernel "k" until the gate opens. */
async function blocked(then = "") {
  const gate = testTools();
  const options = { home: tempFolder(), tools: gate.tools };
  const [one, other] = [(await open(options)).runtime, (await open(options)).runtime];
  const first = (await one.kernel("k")).runCell(`var order = []; ${GATE}; ${then}`);
  await gate.atGate();
  const order = async () => okValue(await (await one.kernel("k")).runCell("order"));
  return { ...gate, one, other, first, order };
}

test("a queued cell has its id at once, and keeps it when it runs", async () => {
  const { one, other, openGate } = await blocked();
  const { runId, result } = await queue(one, "6 * 7");
  expect(await other.trace(runId)).toMatchObject({ status: "running", source: "6 * 7", entries: [] });
  expect((await other.runs()).map((run) => run.runId)).toContain(runId);
  const followed = other.resume(runId);
  openGate();
  expect(await result).toMatchObject({ runId, value: 42 });
  expect(await followed).toMatchObject({ runId, value: 42 });
  expect((await other.replay(runId)).same).toBe(true);
});

test("cells run in the order in which they were queued, whichever runtime has them", async () => {
  const { one, other, openGate, order } = await blocked();
  for (const [n, runtime] of [other, one, one, other, other, one].entries())
    await queue(runtime, `order.push(${n})`);
  openGate();
  expect(await order()).toEqual([0, 1, 2, 3, 4, 5]);
});

test("a cancel holds: by id here, by id from another runtime, and by a signal", async () => {
  const { one, other, openGate, order } = await blocked();
  const controller = new AbortController();
  const here = await queue(one, 'order.push("here")');
  const elsewhere = await queue(one, 'order.push("elsewhere")');
  const signalled = await queue(other, 'order.push("signalled")', controller.signal);
  await queue(one, 'order.push("kept")');

  expect(await one.cancel(here.runId)).toMatchObject({ ...CANCELLED, runId: here.runId });
  expect(await other.cancel(elsewhere.runId)).toMatchObject(CANCELLED);
  controller.abort();
  for (const { runId, result } of [here, elsewhere, signalled])
    expect(await result).toMatchObject({ ...CANCELLED, runId });
  openGate();
  expect(await order()).toEqual(["kept"]);
  expect((await one.replay(here.runId)).same).toBe(true);
  expect(await one.gc({ days: 0 })).toMatchObject({ kernels: 3 });
});

test("a cancel from elsewhere holds when the kernel comes free before the waiting runtime hears of it", async () => {
  const { one, other, openGate, order } = await blocked();
  const { runId, result } = await queue(one, "order.push(1)");
  await other.cancel(runId);
  openGate();
  expect(await result).toMatchObject(CANCELLED);
  expect(await order()).toEqual([]);
});

test("when the run ahead suspends, a queued one is refused, and its id says why", async () => {
  const { one, openGate } = await blocked(PAY);
  const { runId, result } = await queue(one, "1");
  openGate();
  expect(await result).toMatchObject({ code: "kernel_busy" });
  expect((await one.trace(runId)).result).toMatchObject({
    error: { code: "not_started", thrownCode: "kernel_busy" },
  });
});

test("closing a runtime cancels the cells that its callers wait for", async () => {
  const { one, other, openGate, order } = await blocked();
  const { runId, result } = await queue(other, "order.push(1)");
  await other.close();
  expect(await result).toMatchObject(CANCELLED);
  openGate();
  expect(await order()).toEqual([]);
  await eventually(async () => expect((await one.trace(runId)).status).toBe("error"));
});

test("removing a space ends what is queued in it", async () => {
  const { tools, atGate } = testTools();
  const { runtime } = await open({ tools });
  const acme = await runtime.workspace("acme");
  const first = (await acme.kernel("k")).runCell(GATE);
  await atGate();
  const { result } = await queue(acme as Runtime, "1");
  await runtime.removeSpace("acme");
  expect(await first).toMatchObject(CANCELLED);
  expect((await result).status).not.toBe("ok");
  expect(await runtime.runs()).toEqual([]);
});
