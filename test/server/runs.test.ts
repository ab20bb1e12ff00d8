import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { okValue } from "../support/open.ts";
import { eventually, GATE, OWNER, PAY, served, testTools } from "./served.ts";

const ECHO = `/** Describes its arguments. */
export async function main({ file, bytes, ...rest }: any) {
  return { text: await file?.text(), name: file?.name, bytes: bytes && [...bytes], rest };
}`;

test("POST /run answers with a program's result, and a failure of the program is a result too", async () => {
  const { call, deploy } = await served();
  await deploy({ "programs/echo@v1.ts": ECHO });
  expect(await call("POST /run", { spec: "echo@v1", args: { a: 1 } })).toMatchObject({
    status: 200,
    body: { status: "ok", value: { rest: { a: 1 } } },
  });
  expect(await call("POST /run", { spec: "eco@v1" })).toMatchObject({
    status: 200,
    body: { status: "error", error: { message: expect.stringContaining("echo@v1") } },
  });
  expect((await call("POST /run", { spec: "echo@v1", args: { $file: 1 } })).status).toBe(400);
});

test("the client passes files and bytes as the library does, and a key like a tag stays a key", async () => {
  const { client, runtime, deploy } = await served();
  await deploy({ "programs/echo@v1.ts": ECHO });
  const args = { file: new File(["héllo"], "a b.txt"), bytes: Buffer.from([0, 255]), $file: "mine", big: 1n };
  const value = okValue(await client.run("echo@v1", args));
  expect(value).toEqual({
    text: "héllo",
    name: "a b.txt",
    bytes: [0, 255],
    rest: { $file: "mine", big: "1" },
  });
  expect(value).toEqual(okValue(await runtime.run("echo@v1", args)));
});

test("a named kernel is the library's, a scratch kernel is its handle's, and cells keep their order", async () => {
  const { client, value } = await served();
  await value("const shared = 5");
  expect(okValue(await (await client.kernel("test")).runCell("shared"))).toBe(5);
  const [one, other] = [await client.kernel(), await client.kernel()];
  const cells = ["const seen = []", ...[1, 2, 3, 4].map((n) => `seen.push(${n})`), "seen"];
  expect(okValue((await Promise.all(cells.map((code) => one.runCell(code)))).at(-1)!)).toEqual([1, 2, 3, 4]);
  expect(okValue(await other.runCell("typeof seen"))).toBe("undefined");
  expect(await one.runCell("seen.length = 0; for (;;);", { fuel: 1e6 })).toMatchObject({ rolledBack: true });
  expect(okValue(await one.runCell("seen.length"))).toBe(4);
  await one.close();
  await expect(one.runCell("1")).rejects.toMatchObject({ code: "closed" });
  expect(await client.kernels()).toMatchObject([{ name: "test", cells: 2 }]);
});

test("a run outlives its request, and its result can be fetched", async () => {
  const { tools, atGate, openGate } = testTools();
  const { call, url, client, token, clientOf } = await served({ tools });
  const controller = new AbortController();
  const headers = { authorization: `Bearer ${OWNER}` };
  const body = JSON.stringify({ code: `${GATE}; 42` });
  const sent = fetch(`${url}/cells`, { method: "POST", headers, body, signal: controller.signal });
  await atGate();
  controller.abort();
  await expect(sent).rejects.toThrow();

  const { runId } = (await client.runs())[0]!;
  expect(await call(`GET /runs/${runId}/result?waitMs=10`)).toMatchObject({
    status: 202,
    body: { status: "running", runId },
  });
  const result = clientOf(await token("read")).result(runId);
  openGate();
  expect(okValue(await result)).toBe(42);
});

test("requests with one Idempotency-Key start one run, side by side too", async () => {
  const { call, value } = await served();
  await value("let count = 0");
  const send = (key: string, query = "") =>
    call(`POST /cells${query}`, { code: "++count", kernel: "test" }, { headers: { "idempotency-key": key } });
  const replies = [
    ...(await Promise.all([send("a"), send("a"), send("a")])),
    await send("a"),
    await send("b"),
  ];
  expect(replies.map(({ body }) => body.value)).toEqual([1, 1, 1, 1, 2]);
  expect((await send("a", "?workspace=other")).body.error.message).toContain("count");
});

test("the client sends a cell again when its reply is lost, and the cell runs once", async () => {
  const { url, value } = await served();
  let posts = 0;
  const losing: typeof fetch = async (address, options) => {
    const response = await fetch(address, options);
    if (options?.method === "POST" && ++posts === 2) throw new TypeError("fetch failed");
    return response;
  };
  const kernel = await connect({ url, token: OWNER, fetch: losing }).kernel("test");
  await kernel.runCell("let count = 0");
  expect([okValue(await kernel.runCell("++count")), await value("count"), posts]).toEqual([1, 1, 3]);
});

test("a signal cancels a running cell, and one that still queues", async () => {
  const { tools, atGate } = testTools();
  const { client, value } = await served({ tools });
  const [running, queued] = [new AbortController(), new AbortController()];
  const first = (await client.kernel("test")).runCell(`globalThis.a = 1; ${GATE}`, {
    signal: running.signal,
  });
  await atGate();
  const second = (await client.kernel("test")).runCell("globalThis.b = 1", { signal: queued.signal });
  setTimeout(() => queued.abort(), 0);
  expect(await second).toMatchObject({ status: "error", error: { code: "cancelled" } });
  running.abort();
  expect(await first).toMatchObject({ status: "error", error: { code: "cancelled" }, rolledBack: true });
  expect(await value("[typeof a, typeof b]")).toEqual(["undefined", "undefined"]);
});

test("interrupts are listed and answered, once, alone or together", async () => {
  const { tools, paid } = testTools();
  const { client, call } = await served({ tools });
  const kernel = await client.kernel("k");
  const first: any = await kernel.runCell(
    `${PAY}; await Promise.all([${PAY.slice(6)}, ${PAY.slice(6)}]); "done"`,
  );
  expect(await client.interrupts()).toEqual(first.interrupts);
  expect((await call("POST /cells", { code: "1", kernel: "k" })).status).toBe(409);

  const heard: string[] = [];
  const [{ id }] = first.interrupts;
  const second: any = await client.resolve(
    id,
    { approved: true },
    { onEvent: ({ type }) => heard.push(type) },
  );
  expect(heard).toEqual(["interrupt_end", "interrupt", "interrupt"]);
  await expect(client.resolve(id, { approved: true })).rejects.toMatchObject({
    code: "already_resolved",
    status: 409,
  });
  const [last] = await client.resolveAll(second.interrupts.map(({ id }: any) => ({ id, approved: true })));
  expect([okValue(last!), paid.length]).toEqual(["done", 3]);
  expect(await client.resume(first.runId)).toEqual(last);
});

test("a suspended run is cancelled", async () => {
  const { client } = await served({ tools: testTools().tools });
  const { runId } = await (await client.kernel()).runCell(PAY);
  expect(await client.cancel(runId)).toMatchObject({ error: { code: "cancelled" } });
  await eventually(async () => expect(await client.interrupts()).toEqual([]));
});

test("traces are listed, read, replayed, and exported to another server", async () => {
  const [{ client, runtime }, other] = [await served(), await served()];
  const { runId, value }: any = await (await client.kernel("k")).runCell("console.log('é'); Math.random()");
  expect(await client.runs({ limit: 1 })).toEqual(await runtime.runs({ limit: 1 }));
  expect(await client.trace(runId)).toEqual(await runtime.trace(runId));
  expect(await client.replay(runId)).toMatchObject({ same: true, value });
  expect(await other.client.replay({ exported: await client.exportRun(runId) })).toMatchObject({
    same: true,
    value,
  });
  await expect(other.client.replay({ exported: "nonsense" })).rejects.toMatchObject({
    code: "invalid_export",
  });
  await expect(client.trace("run_none")).rejects.toMatchObject({ code: "unknown_run", status: 404 });
});
