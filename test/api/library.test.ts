// What only a runtime does, or only a client refuses.

import { expect, test } from "vitest";
import { tool } from "../../src/client/index.ts";
import { openAgents } from "../agents/agent.ts";
import { eventually, GATE, running, served, testTools } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";

test("a folder of the server's machine cannot be named over HTTP", async () => {
  const { client, call, cell, runtime } = await served();
  const folder = tempFolder({ "skills/_private.md": "Not for the wire." });
  const { runId } = await cell("1");
  await expect(client.deploy({ source: folder, target: "team" })).rejects.toThrow("only the library");
  await expect(client.replay(runId, { with: folder })).rejects.toThrow("only the library");
  for (const [route, body] of [
    ["POST /deploy", { source: folder, target: "team" }],
    [`POST /deploy?source=${folder}`, { target: "team" }],
    [`POST /runs/${runId}/replay?with=${folder}`, {}],
    [`POST /replay?with=${folder}`, await runtime.exportRun(runId)],
    [`POST /agents?folder=${folder}`, "name: a"],
  ] as const) {
    expect((await call(route, body)).body.error.code, route).toBe("invalid_argument");
  }
  expect(await runtime.systemPrompt()).not.toContain("Not for the wire.");
  expect(await runtime.deploy({ source: folder, target: "team" })).toMatchObject({ added: ["_private"] });
});

test("a field of the address is refused in the body, where it would be passed over", async () => {
  const { call, runtime } = await served();
  const { body } = await call("POST /chats/a/messages", { text: "Hi", chat: "b" });
  expect(body.error.message).toBe('Wrong body. "chat" belongs in the address.');
  expect((await call("POST /chats", [])).body.error.message).toContain("must be a JSON object");
  expect(await runtime.chats.list()).toEqual([]);
});

test("a working space can be used at once or awaited, and a wrong name rejects either way", async () => {
  const { runtime } = await open();
  await runtime.workspace("acme").chats.create({ name: "talk" });
  expect(await (await runtime.workspace("acme")).chats.list()).toMatchObject([{ name: "talk" }]);
  await expect(runtime.workspace("agent")).rejects.toThrow("is an overlay");
  await expect(runtime.workspace("agent").kernel()).rejects.toThrow("is an overlay");
});

test("closing a runtime ends its streams, and cancels a turn that waits for a client tool", async () => {
  const { runtime, add } = await openAgents();
  let calls = 0;
  const slow = tool("slow").handler(() => new Promise(() => calls++));
  await add({ tools: [slow] });
  const heard: string[] = [];
  const following = (async () => {
    for await (const { type } of runtime.events({ after: 0 })) heard.push(type);
  })();
  const serving = runtime.chats.serve("other", [slow]);
  const turn = runtime
    .ask(running("await tools.slow({})"), { agent: "a", tools: [slow] })
    .catch((error) => error);
  await eventually(() => expect([calls, heard.includes("interrupt")]).toEqual([1, true]));
  await runtime.close();
  await Promise.all([following, serving]);
  expect(await turn).toMatchObject({ error: { code: "cancelled" } });
  await expect(runtime.chats.list()).rejects.toMatchObject({ code: "closed" });
});

test("firings that are asked of a server keep to its limit on firings under way", async () => {
  const { tools, atGate, openGate } = testTools();
  const { client } = await served({ tools, config: { triggers: { concurrency: 2 } } });
  await client.programs.save("wait@v1", `/** Waits. */\nexport async function main() { ${GATE}; }`);
  const names = ["a", "b", "c"];
  for (const name of names) await client.triggers.create({ name, on: "webhook", program: "wait@v1" });
  const results = Promise.all(names.map((name) => client.triggers.fire(name)));
  await atGate(2);
  const statuses = async () => (await client.triggers.list()).map(({ last }) => last?.status).sort();
  await eventually(async () => expect(await statuses()).toEqual(["queued", "running", "running"]));
  openGate();
  expect((await results).map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
});
