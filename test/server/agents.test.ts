import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { obedient, recorder } from "../agents/agent.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue } from "../support/open.ts";
import { scriptedModel, serve } from "../support/scripted-model.ts";
import { OWNER, running, servedAgents, startServe } from "./served.ts";

const SUPPORT = `# For the shop.
name: shop/support
description: Helps with orders.
context: [{ name: customer, required: true }]
tools:
  - { name: orders, type: host, bind: { customer: "{{context.customer}}" } }
  - { name: refund, type: host, require_approval: true }
`;
const agent = "shop/support";
const context = { customer: "c_42" };

async function shop() {
  const [orders, refund] = [recorder({ customer: { type: "string" } }), recorder({ n: { type: "number" } })];
  const server = await servedAgents({ tools: { orders: orders.tool, refund: refund.tool } });
  await server.client.agents.add(SUPPORT);
  return { ...server, orders: orders.inputs, refunds: refund.inputs };
}

test("an agent is added, listed, shown and removed, and a fault names its line", async () => {
  const { client, call } = await shop();
  expect(await client.agents.list()).toEqual([
    { name: agent, description: "Helps with orders.", tools: ["orders", "refund"] },
  ]);
  expect((await client.agents.get(agent)).source).toBe(SUPPORT);
  expect((await call("GET /agents/shop/support")).body.source).toBe(SUPPORT);
  expect((await call("POST /agents", SUPPORT)).body.change).toBe("unchanged");
  await expect(client.agents.add("name: a\ntols: []", { file: "a.yaml" })).rejects.toMatchObject({
    status: 400,
    faults: [{ file: "a.yaml", line: 2 }],
  });
  await client.agents.remove(agent);
  await expect(client.ask("Hi", { agent })).rejects.toMatchObject({ status: 404, code: "unknown_agent" });
});

test("a chat keeps the agent_id and the context that it was made with", async () => {
  const { client, call, orders } = await shop();
  expect((await call("POST /chats", { agent_id: agent })).body.error.code).toBe("missing_context");
  const { body: chat } = await call("POST /chats?workspace=c_42", { agent_id: agent, context });
  const customer = client.workspace("c_42");
  okValue(await customer.ask(running("await tools.orders()"), { chat: chat.name }));
  expect(orders).toEqual([context]);
  expect([await customer.chats.list(), await client.chats.list()]).toMatchObject([[{ agent }], []]);
  await expect(customer.ask("Hi", { chat: chat.name, context: { customer: "c_43" } })).rejects.toMatchObject({
    code: "chat_bound",
  });
});

test("a turn and a first message take agent_id too", async () => {
  const { client, call, orders } = await shop();
  const message = { text: running("await tools.orders()"), agent_id: agent, context };
  okValue((await call("POST /turns", message)).body);
  okValue(await client.result((await call("POST /chats/talk/messages", message)).body.runId));
  expect(orders).toEqual([context, context]);
});

test("one tool is tried with no model, under its bind and its approval", async () => {
  const { client, model, orders, refunds } = await shop();
  expect(okValue(await client.agents.callTool(agent, "orders", {}, { context }))).toBe("done");
  const waiting: any = await client.agents.callTool(agent, "refund", { n: 1 }, { context });
  expect(refunds).toEqual([]);
  okValue(await client.resolve(waiting.interrupts[0].id, { approved: true }));
  expect([orders, refunds, model.requests]).toEqual([[context], [{ n: 1 }], []]);
  expect((await client.agents.callTool(agent, "orders", context, { context })).digest).toContain("is fixed");
  await expect(client.agents.callTool(agent, "order", {}, { context })).rejects.toThrow(/It has: .*orders/);
});

test("approvals are answered together: once, always, and no with a reason", async () => {
  const { client, refunds } = await shop();
  const chat = "talk";
  const three =
    "await Promise.all([1, 2, 3].map((n) => tools.refund({ n }).catch((error) => error.message)))";
  await client.ask(running(three), { agent, context, chat });
  await client.ask(running("await tools.refund({ n: 9 })"), { agent, context, chat: "other" });
  const [once, no, always] = await client.interrupts({ chat });
  const [result] = await client.resolveAll([
    { id: once!.id, approved: true },
    { id: no!.id, approved: false, reason: "too late" },
    { id: always!.id, approved: true, always: true },
  ]);
  expect(okValue(result!).text).toContain("refused: too late");
  okValue(await client.ask(running("await tools.refund({ n: 4 })"), { chat }));
  expect(refunds.map(({ n }) => n).sort()).toEqual([1, 3, 4]);
  expect(await client.interrupts()).toMatchObject([{ input: { n: 9 } }]);
});

test("a token for an agent chats as its customer, and can do nothing else", async () => {
  const { client, clientOf, orders, server, call } = await shop();
  const terms = { name: "browser", scope: "run", agent, context } as const;
  const { token } = await client.tokens.create({ ...terms, workspace: "c_42" });
  const customer = clientOf(token);
  const turn = await customer.ask(running("await tools.orders()"));
  expect(orders).toEqual([context]);

  await client.agents.add({ name: "other" });
  await client.workspace("c_42").ask("Hi", { chat: "owners" });
  const forbidden = { code: "forbidden" };
  await expect(customer.ask("Hi", { context: { customer: "c_43" } })).rejects.toMatchObject(forbidden);
  await expect(customer.chats.send("new", "Hi", { agent: "other" })).rejects.toMatchObject(forbidden);
  await expect(customer.ask("Hi", { chat: "owners" })).rejects.toMatchObject({ code: "chat_bound" });
  const [cell] = await client.runs({ parentId: turn.runId });
  await expect(customer.result(cell!.runId)).rejects.toMatchObject({ status: 404 });
  for (const { method, path, access, isForChats } of server.routes) {
    if (isForChats || access === "open" || access === "signed") continue;
    const route = `${method} ${path.replace(/:\w+(\{.*?\})?/g, "x")}`;
    expect((await call(route, undefined, { token })).status, route).toBe(403);
  }
});

test("--url adds, runs and removes an agent", async () => {
  const { url, orders } = await shop();
  const home = tempFolder({ "agent.yaml": SUPPORT.replace(agent, "second") });
  const remote = (...args: string[]) =>
    cli(["agent", ...args, "--url", url], { home, env: { ANYRT_TOKEN: OWNER } });
  expect((await remote("add", join(home, "agent.yaml"))).stdout).toBe("second: added\n");
  const ran = await remote(
    "run",
    "second",
    running("await tools.orders()"),
    "--context",
    "customer=c_7",
    "--space",
    "c_7",
  );
  expect([ran.status, orders]).toEqual([0, [{ customer: "c_7" }]]);
  expect((await remote("rm", "second")).status).toBe(0);
});

test("a loop of three approved calls makes each once, with the server killed between the second and the third", async () => {
  const paid: number[] = [];
  const site = await serve(async (request, response) =>
    response.end(String(paid.push(Number(await text(request))))),
  );
  const model = await scriptedModel(obedient);
  const home = tempFolder({
    "anyrt.yaml": JSON.stringify({ ...model.config, network: { allow: [new URL(site).host] } }),
  });
  const first = await startServe(home);
  const client = connect({ url: first.url, token: OWNER });
  await client.agents.add({ name: "a", hosts: [new URL(site).host], approve_writes: true });
  const approve = (result: any) => client.resolve(result.interrupts[0].id, { approved: true });

  const loop = `const got = [];
    for (const n of [1, 2, 3]) got.push(await (await fetch("${site}", { method: "POST", body: String(n) })).text());
    got.join("+")`;
  const third = await approve(await approve(await client.ask(running(loop), { agent: "a" })));
  expect(paid).toEqual([1, 2]);
  await first.stop("SIGKILL");
  await startServe(home, undefined, new URL(first.url).port);
  expect(await client.interrupts()).toEqual((third as any).interrupts);
  expect(okValue(await approve(third)).text).toContain("1+2+3");
  expect([paid, model.requests.length]).toEqual([[1, 2, 3], 2]);
});
