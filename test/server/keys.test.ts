import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { served, servedAgents } from "./served.ts";

const keyed = { headers: { "idempotency-key": "1" } };
const REFUSED = { status: 422, body: { error: { code: "key_reused" } } };

test("a key with another body is refused on every route that takes one", async () => {
  const { call, client } = await servedAgents();
  await client.agents.add({ name: "a", tools: [{ name: "ask", type: "client", description: "Asks." }] });
  const bodies: Record<string, (n: number) => object> = {
    "/cells": (n) => ({ code: `${n}` }),
    "/run": (n) => ({ spec: "remind@v1", args: { text: `${n}` } }),
    "/turns": (n) => ({ text: `run ${n}` }),
    "/tool-calls": (n) => ({ agent: "a", tool: "ask", input: { n } }),
  };
  const paths = Object.entries<any>((await call("GET /openapi.json")).body.paths);
  const taking = paths.filter(([, { post }]) =>
    post?.parameters.some(({ name }: any) => name === "Idempotency-Key"),
  );
  expect(taking.map(([path]) => path).sort()).toEqual(Object.keys(bodies).sort());

  for (const [path, body] of Object.entries(bodies)) {
    const { runId } = (await call(`POST ${path}`, body(1), keyed)).body;
    expect(await call(`POST ${path}`, body(2), keyed)).toMatchObject(REFUSED);
    const reordered = Object.fromEntries(Object.entries({ ...body(1), waitMs: 5 }).reverse());
    expect((await call(`POST ${path}`, reordered, keyed)).body.runId).toEqual(runId ?? "a run");
  }
});

test("of two bodies that are sent side by side with one key, one runs", async () => {
  const { call, runtime } = await served();
  const replies = await Promise.all(["1", "2"].map((code) => call("POST /cells", { code }, keyed)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 422]);
  expect(await runtime.runs()).toHaveLength(1);
});

test("a key is remembered after a restart", async () => {
  const home = tempFolder();
  const before = await served({ home });
  await before.call("POST /cells", { code: "1 + 1" }, keyed);
  await before.server.close();
  await before.runtime.close();
  const { call } = await served({ home });
  expect(await call("POST /cells", { code: "40 + 2" }, keyed)).toMatchObject(REFUSED);
  expect((await call("POST /cells", { code: "1 + 1" }, keyed)).body.value).toBe(2);
});

test("a webhook's key is refused with another body too", async () => {
  const { call, client } = await served();
  await client.triggers.create({ name: "in", on: "webhook", program: "remind@v1", args: { text: "Hi" } });
  const send = (n: number) => call("POST /triggers/in/webhook", { n }, keyed);
  expect((await send(1)).body.repeated).toBe(false);
  expect(await send(2)).toMatchObject(REFUSED);
  expect((await send(1)).body.repeated).toBe(true);
});
