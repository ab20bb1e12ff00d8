import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue } from "../support/open.ts";
import { serve } from "../support/scripted-model.ts";
import {
  eventually,
  GATE,
  OWNER,
  PAY,
  running,
  served,
  servedAgents,
  startServe,
  testTools,
} from "./served.ts";

const CANCELLED = { status: "error", error: { code: "cancelled" } };

async function blocked(then = "") {
  const gate = testTools();
  const server = await served({ tools: gate.tools });
  await server.call("POST /cells", { code: `var ran = []; ${GATE}; ${then}`, kernel: "test", waitMs: 0 });
  await gate.atGate();
  return { ...gate, ...server };
}

test("a queued cell answers 202 after waitMs, and every route of a run knows its id", async () => {
  const { call, client, openGate, value } = await blocked();
  const send = (n: number) => call("POST /cells", { code: `ran.push(${n})`, kernel: "test", waitMs: 10 });
  const [dropped, kept] = [await send(1), await send(2)];
  expect(dropped).toMatchObject({ status: 202, body: { status: "running" } });
  const { runId } = dropped.body;
  expect((await call(`GET /runs/${runId}/result`)).status).toBe(202);
  expect((await call(`POST /runs/${runId}/resume`, { waitMs: 1 })).status).toBe(202);
  expect((await call(`GET /runs/${runId}/export`)).status).toBe(409);
  expect((await client.trace(runId)).source).toBe("ran.push(1)");
  const heard = client.result(runId, { onEvent() {} });
  expect(await client.cancel(runId)).toMatchObject(CANCELLED);
  expect(await heard).toMatchObject(CANCELLED);
  openGate();
  expect(okValue(await client.result(kept.body.runId))).toBe(1);
  expect(await value("ran")).toEqual([2]);
});

test("the client hears a queued cell's id, and its signal cancels it", async () => {
  const { client, openGate, value } = await blocked();
  const controller = new AbortController();
  let id = "";
  const result = await (await client.kernel("test")).runCell("ran.push(1)", {
    signal: controller.signal,
    onEvent({ type, runId }) {
      if (type !== "queued") return;
      id = runId;
      controller.abort();
    },
  });
  expect(result).toMatchObject({ ...CANCELLED, runId: id });
  openGate();
  expect(await value("ran")).toEqual([]);
});

test.each(["before", "after"])("a signal holds when the request arrives %s the cancel", async (order) => {
  const { url, openGate, value } = await blocked();
  const controller = new AbortController();
  let deliver = async (): Promise<unknown> => undefined;
  const slow: typeof fetch = async (address, { signal: _, ...options } = {}) => {
    if (controller.signal.aborted) return fetch(address, options);
    deliver = () => fetch(address, options);
    if (order === "before") await deliver();
    controller.abort();
    throw controller.signal.reason;
  };
  const kernel = await connect({ url, token: OWNER, fetch: slow }).kernel("test");
  expect(await kernel.runCell("ran.push(1)", { signal: controller.signal })).toMatchObject(CANCELLED);
  openGate();
  await deliver();
  expect(await value("ran")).toEqual([]);
});

test("a cell that waits behind another of its handle is cancelled at once", async () => {
  const { tools, atGate, openGate } = testTools();
  const { client } = await served({ tools });
  const kernel = await client.kernel();
  const controller = new AbortController();
  void kernel.runCell(`var ran = []; ${GATE}; ran.push(1)`);
  const second = kernel.runCell("ran.push(2)", { signal: controller.signal });
  const third = kernel.runCell("ran");
  await atGate();
  controller.abort();
  expect(await second).toMatchObject(CANCELLED);
  openGate();
  expect(okValue(await third)).toEqual([1]);
});

test("the client rejects as the library does when the run ahead suspends", async () => {
  const { client, openGate } = await blocked(PAY);
  const onEvent = ({ type }: { type: string }) => type === "queued" && openGate();
  await expect((await client.kernel("test")).runCell("1", { onEvent })).rejects.toMatchObject({
    code: "kernel_busy",
  });
});

test("a queued turn shows as waiting, and cancelling it leaves the turn under way alone", async () => {
  const { tools, atGate, openGate } = testTools();
  const { call, client, model } = await servedAgents({ tools });
  const first = client.ask(running(GATE), { chat: "c" });
  await atGate();
  await client.chats.send("c", "run 1");
  const queued = await call("POST /turns", { text: "Never", chat: "c", waitMs: 10 });
  expect(queued.status).toBe(202);
  const waiting = async () => (await client.chats.get("c")).waiting.map(([part]: any) => part.text);
  expect(await waiting()).toEqual(["run 1", "Never"]);
  expect(await client.cancel(queued.body.runId)).toMatchObject(CANCELLED);
  expect(await waiting()).toEqual(["run 1"]);
  openGate();
  okValue(await first);
  expect(JSON.stringify(model.requests)).not.toContain("Never");
});

test.each(["SIGKILL", "SIGTERM"] as const)(
  "what was queued at a %s runs afterwards, once and in order",
  async (signal) => {
    let reads = 0;
    const origin = await serve((_request, response) => void (++reads > 1 && response.end()));
    const home = tempFolder({ "anyrt.yaml": JSON.stringify({ network: { allow: [new URL(origin).host] } }) });
    const before = await startServe(home);
    const send = (code: string) =>
      connect({ url: before.url, token: OWNER }).request<{ runId: string }>("POST", "/cells", {
        json: { code, kernel: "k", waitMs: 0 },
      });
    await send(`var ran = []; await fetch("${origin}"); ran.push(0)`);
    await eventually(() => expect(reads).toBe(1));
    const [, dropped, , last] = [
      await send("ran.push(1)"),
      await send("ran.push(2)"),
      await send("ran.push(3)"),
      await send("ran"),
    ];
    await connect({ url: before.url, token: OWNER }).cancel(dropped.runId);
    await before.stop(signal);

    const after = await startServe(home);
    expect(okValue(await connect({ url: after.url, token: OWNER }).result(last.runId))).toEqual([0, 1, 3]);
    await after.stop();
  },
);
