import { expect, test } from "vitest";
import { GATE, running } from "../server/served.ts";
import { okValue } from "../support/open.ts";
import { DESK, FORBIDDEN, servedDesk, YEARLY } from "./desk.ts";

const ORDERS = running("await tools.orders()");
const theirs = { agent: "desk", context: { customer: "globex" } };

test("a token for a working space has the default agent and no context, by every road", async () => {
  const { client, holder, asked, call } = await servedDesk();
  const { token } = await client.tokens.create({ name: "raw", scope: "run", workspace: "acme" });
  const app = await holder("app", { workspace: "acme", scope: "admin" });
  const owner = client.workspace("acme");
  await owner.chats.create({ name: "theirs", ...theirs });
  const prompt = { cron: YEARLY, prompt: ORDERS };
  const turns = [{ id: 1, speaker: "user", text: "Hi", at: 1 }];

  for (const refused of [
    () => app.ask(ORDERS, theirs),
    () => app.ask(ORDERS, { agent_id: "desk" }),
    () => app.ask(ORDERS, { context: theirs.context }),
    () => app.ask(ORDERS, { chat: "theirs" }),
    () => app.chats.send("new", ORDERS, theirs),
    () => app.chats.send("theirs", ORDERS),
    () => app.chats.create(theirs),
    () => app.chats.create({ name: "theirs" }),
    () => app.importChat({ chat: "theirs", turns }),
    () => app.triggers.create({ ...prompt, ...theirs }),
    () => app.agents.callTool("desk", "orders", {}, { context: theirs.context }),
    async () => (await app.kernel("chat:theirs")).runCell("1"),
    async () => (await app.kernel("chat:theirs-to-come")).runCell("1"),
  ])
    await expect(refused(), String(refused)).rejects.toMatchObject(FORBIDDEN);
  expect((await call("POST /mcp?kernel=chat:theirs", {}, { token })).status).toBe(403);
  await expect(app.triggers.create({ ...prompt, chat: "theirs" })).rejects.toMatchObject({
    code: "chat_bound",
  });
  expect(asked()).toEqual([]);

  okValue(await app.ask(running("globalThis.kept = 5"), { chat: "own" }));
  expect(okValue(await (await app.kernel("chat:own")).runCell("kept"))).toBe(5);
  const { runId } = await owner.ask(ORDERS, { chat: "theirs" });
  expect((await app.replay(runId)).same).toBe(true);
  expect(asked()).toEqual(["globex"]);
});

test("a bound token changes and fires only its own triggers, over HTTP and from a cell", async () => {
  const { client, call, asked } = await servedDesk();
  const { token } = await client.tokens.create({ name: "app", scope: "admin", workspace: "acme" });
  const status = async (route: string, body?: object) => (await call(route, body, { token })).status;
  const owner = client.workspace("acme");
  await owner.triggers.create({ name: "agents", on: "webhook", prompt: ORDERS, ...theirs });
  await owner.triggers.create({ name: "owners", on: "webhook", prompt: "Hi" });

  for (const name of ["agents", "owners"]) {
    for (const action of ["run", "fire", "pause", "resume", "url"])
      expect(await status(`POST /triggers/${name}/${action}`), action).toBe(403);
    expect(await status(`DELETE /triggers/${name}`)).toBe(403);
    expect(
      await status("POST /triggers", { name, cron: YEARLY, prompt: "Hi", chat: "c", replace: true }),
    ).toBe(403);
    const code = `await use("any@v1").delete_trigger(space, "${name}")`;
    expect((await call("POST /cells", { code }, { token })).body.error.thrownCode).toBe("forbidden");
  }
  expect(await status("POST /triggers/agents/webhook", {})).toBe(403);
  expect(await status("POST /triggers/owners/webhook", {})).toBe(200);
  expect(asked()).toEqual([]);

  expect(await status("POST /triggers", { name: "own", on: "webhook", prompt: "Hi" })).toBe(200);
  for (const action of ["pause", "resume", "url", "run"])
    expect(await status(`POST /triggers/own/${action}`), action).toBe(200);
  expect(await status("DELETE /triggers/own")).toBe(204);
});

test("a request gives only the context that its token leaves open", async () => {
  const { client, holder, customer, asked } = await servedDesk();
  const bare = await holder("bare", { workspace: "shared", agent: "desk" });
  await expect(bare.ask(ORDERS, theirs)).rejects.toThrow('may not give the context variable "customer"');
  await client.workspace("shared").chats.create({ name: "theirs", ...theirs });
  await expect(bare.ask(ORDERS, { chat: "theirs" })).rejects.toMatchObject(FORBIDDEN);
  expect(asked()).toEqual([]);

  const acme = await customer("acme", { openContext: ["page"] });
  await expect(acme.ask("Hi", { context: { tone: "rude" } })).rejects.toMatchObject(FORBIDDEN);
  okValue(await acme.ask(ORDERS, { chat: "c", context: { customer: "acme", page: "/cart" } }));
  await client.agents.add({ ...DESK, context: [{ name: "customer" }, { name: "tone", default: "brisk" }] });
  okValue(await acme.ask(ORDERS, { chat: "c" }));
  expect(asked()).toEqual(["acme", "acme"]);
  await expect(customer("both", { openContext: ["customer"] })).rejects.toThrow("either fixed or open");
});

test("a token's message joins no turn that has other context, or that is outside its quota", async () => {
  const { runtime, customer, atGate, openGate } = await servedDesk();
  const acme = await customer("acme");
  const library = runtime.workspace("acme");
  await library.chats.send("theirs", running(GATE), theirs);
  await library.chats.send("mine", running(GATE), { agent: "desk", context: { customer: "acme" } });
  await atGate(2);
  await expect(acme.chats.send("theirs", "Hi")).rejects.toMatchObject({ code: "chat_bound" });
  const sent = await acme.chats.send("mine", "Hi");
  expect(sent.joined).toBe(false);
  openGate();
  okValue(await acme.result(sent.runId));
});

test("under a bound token, a cell cannot choose a sub-agent's context", async () => {
  const { client, holder, asked } = await servedDesk();
  const entry = { type: "agent", agent: { name: "desk" } };
  const tools = [
    { name: "desk", ...entry },
    { name: "fixed", ...entry, bind: { variables: { customer: "house" } } },
  ];
  await client.agents.add({ name: "front", tools });
  const acme = await holder("acme", { agent: "front", context: { customer: "acme" }, openContext: ["page"] });
  const delegating = (tool: string, variables?: object) =>
    running(`await tools.${tool}(${JSON.stringify({ task: ORDERS, variables })})`);
  const answer = async (tool: string, variables?: object) =>
    okValue(await acme.ask(delegating(tool, variables), { context: { page: "globex" } })).text;

  for (const customer of ["globex", "{{context.page}}"])
    expect(await answer("desk", { customer })).toContain('cannot choose the variable "customer"');
  expect(await answer("desk", { tone: "rude" })).toContain('cannot choose the variable "tone"');
  await answer("desk", { customer: "{{context.customer}}", page: "/help" });
  await answer("fixed");
  await client.ask(delegating("desk", { customer: "initech" }), { agent: "front" });
  expect(asked()).toEqual(["acme", "house", "initech"]);
});
