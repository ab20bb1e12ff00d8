import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { type Handler, type Seen, serve } from "../network/server.ts";
import { eventually, OWNER, running, servedAgents, startServe } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { obedient } from "./agent.ts";
import { openWithService } from "./service.ts";

const SIGNING_KEY = `whsec_${Buffer.from("twenty-four random bytes").toString("base64")}`;
const CAUGHT = "await tools.ticket().catch(({ code, message }) => `${code}: ${message}`)";

const bodyOf = ({ body }: Seen) => JSON.parse(body.toString());

async function post(url: string, body: unknown) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const response = await fetch(url, { method: "POST", body: text });
  return { status: response.status, ...((await response.json()) as any).error };
}

/** A server whose agent "a" has the webhook tool `ticket`. */
async function withHook(hook: object = {}, entry: object = {}, handler?: Handler) {
  const service = await serve(handler);
  const server = await servedAgents({ config: { network: { allow: [service.host] } } });
  const { runtime } = server;
  await runtime.secrets.set("signing", SIGNING_KEY, { hosts: [service.host] });
  const tools = [{ name: "ticket", type: "hook", hook: { url: service.url, ...hook }, ...entry }];
  await runtime.agents.add({ name: "a", tools });
  return {
    ...server,
    service,
    turn: (code: string, options = {}): Promise<any> =>
      runtime.ask(running(code), { agent: "a", ...options }),
    callback: (index = 0): string => bodyOf(service.seen[index] as Seen).callback_url,
    /** It only looks, so the server has to go on with the run by itself. */
    ended: ({ runId }: any) => eventually(async () => okValue(await server.client.result(runId)).text),
  };
}

test("a signed request carries the arguments, and the run waits for the callback", async () => {
  const headers = { "X-Customer": "{{context.id}}" };
  const { turn, service, callback, ended, runtime } = await withHook({ secret: "signing", headers });
  const code = '(await tools.ticket({ title: "Café", for: "{{context.id}}" })).number + 1';
  const waiting = await turn(code, { chat: "c", context: { id: "cus_1" } });
  expect(waiting).toMatchObject({ status: "suspended", interrupts: [{ kind: "hook", tool: "ticket" }] });

  const [request] = service.seen as [Seen];
  expect(request.headers["x-customer"]).toBe("cus_1");
  expect(new Webhook(SIGNING_KEY).verify(request.body, request.headers as any)).toEqual({
    tool_invocation_id: request.headers["webhook-id"],
    hook_name: "ticket",
    chat_id: "c",
    agent_id: "a",
    callback_url: expect.stringContaining("/callbacks/"),
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    arguments: { title: "Café", for: "cus_1" },
  });
  expect((await post(callback(), { result: { number: 41 }, error: null })).status).toBe(200);
  expect(await ended(waiting)).toContain("42");
  expect((await runtime.replay(waiting.runId)).same).toBe(true);
  expect(service.seen).toHaveLength(1);
});

test("a callback works once, also when several come together", async () => {
  const { turn, callback, ended } = await withHook();
  const waiting = await turn("`got ${await tools.ticket()}`");
  const replies = await Promise.all([0, 1, 2].map((result) => post(callback(), { result })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  expect(await ended(waiting)).toContain(`got ${replies.findIndex(({ status }) => status === 200)}`);
  expect((await post(callback(), { result: 3 })).code).toBe("already_resolved");
});

test("a callback expires, and ends with a cancelled run", async () => {
  const brief = await withHook({ timeout_ms: 1 });
  expect(await brief.ended(await brief.turn(CAUGHT))).toContain("expired: No answer came for ticket");
  expect((await post(brief.callback(), { result: 1 })).code).toBe("interrupt_closed");

  const { turn, runtime, callback } = await withHook();
  await runtime.cancel((await turn(CAUGHT)).runId);
  expect((await post(callback(), { result: 1 })).code).toBe("interrupt_closed");
});

test("calls side by side have a callback each, whose address answers no other", async () => {
  const { turn, service, ended } = await withHook();
  const waiting = await turn("(await Promise.all([1, 2].map((n) => tools.ticket({ n })))).join()");
  const [first, second] = service.seen.map(bodyOf);
  const mixed = first.callback_url.replace(first.tool_invocation_id, second.tool_invocation_id);
  expect((await post(mixed, { result: 0 })).status).toBe(401);
  for (const each of [second, first]) await post(each.callback_url, { result: each.arguments.n * 11 });
  expect(await ended(waiting)).toContain("11,22");
});

test("a wrong body is refused with its cause, and can be corrected", async () => {
  const output_schema = { properties: { id: { type: "string" } }, required: ["id"] };
  const { turn, callback, ended } = await withHook({}, { output_schema });
  const waiting = await turn("(await tools.ticket()).id");
  for (const [body, cause] of [
    ["id=7", "not JSON"],
    [{ id: "7" }, '"result"'],
    [{ result: {} }, 'required property "id"'],
    [`{"result":${"[".repeat(50_000)}${"]".repeat(50_000)}}`, "levels"],
  ] as const) {
    expect((await post(callback(), body)).message).toContain(cause);
  }
  await post(callback(), '\uFEFF{"result":{"id":9007199254740993}}\r\n');
  expect(await ended(waiting)).toContain("9007199254740993");
});

test("an error in the callback is the cell's error, with context masked", async () => {
  const { turn, callback, ended } = await withHook();
  const waiting = await turn(CAUGHT, { context: { id: "cus_1" } });
  await post(callback(), { result: null, error: { message: "No customer cus_1" } });
  expect(await ended(waiting)).toContain("tool_failed: No customer {{context.id}}");
});

test("a request that the service refuses fails at once, and is not sent again", async () => {
  const { turn, service, callback } = await withHook({}, {}, (_, response) =>
    response.writeHead(503).end("Closed"),
  );
  expect(okValue(await turn(CAUGHT)).text).toMatch(/http_error: .*503.*Closed/);
  expect((await post(callback(), { result: 1 })).code).toBe("interrupt_closed");
  expect(service.seen).toHaveLength(1);
});

test.each([200, 500])("a service may call back before it answers with %i", async (status) => {
  const { turn, ended } = await withHook({}, {}, async (request, response) => {
    await post(bodyOf(request).callback_url, { result: "early" });
    response.writeHead(status).end();
  });
  expect(await ended(await turn(CAUGHT))).toContain("early");
});

test("nothing is sent before it is approved", async () => {
  const { turn, runtime, service } = await withHook({}, { require_approval: true });
  const { interrupts } = await turn(CAUGHT);
  expect(service.seen).toEqual([]);
  expect(await runtime.resolve(interrupts[0].id, { approved: true })).toMatchObject({
    interrupts: [{ kind: "hook" }],
  });
  expect(service.seen).toHaveLength(1);
});

test("a customer may give a webhook up, but not answer for its service", async () => {
  const { client, clientOf, token } = await withHook();
  const customer = clientOf(await token("run", "c_1"));
  const [{ id }] = ((await client.workspace("c_1").ask(running(CAUGHT), { agent: "a" })) as any).interrupts;
  await expect(customer.resolve(id, { approved: true, value: "paid" })).rejects.toThrow("only refuse");
  expect(okValue(await customer.resolve(id, { approved: false })).text).toContain("declined");
});

test("the callback is taken after the server was killed, and the request was sent once", async () => {
  const [service, model] = await Promise.all([serve(), scriptedModel(obedient)]);
  const home = tempFolder({
    "anyrt.yaml": JSON.stringify({ ...model.config, network: { allow: [service.host] } }),
  });
  const first = await startServe(home);
  const client = connect({ url: first.url, token: OWNER });
  await client.agents.add({
    name: "a",
    tools: [{ name: "ticket", type: "hook", hook: { url: service.url } }],
  });
  const { runId } = await client.ask(running("const kept = 6; kept * (await tools.ticket())"), {
    agent: "a",
  });
  await first.stop("SIGKILL");
  await startServe(home, undefined, new URL(first.url).port);
  expect((await post(bodyOf(service.seen[0] as Seen).callback_url, { result: 7 })).status).toBe(200);
  expect(await eventually(async () => okValue(await client.result(runId)).text)).toContain("42");
  expect(service.seen).toHaveLength(1);
});

test("an application takes callbacks on a route of its own, under server.url", async () => {
  const config = { server: { url: "https://app.example.com/anyrt/" } };
  const { add, turn, runtime, service, last } = await openWithService(undefined, { config });
  await add({ tools: [{ name: "ticket", type: "hook", hook: { url: service.url } }] });
  await turn("await tools.ticket()");
  const { callback_url: url } = bodyOf(last());
  expect(url).toMatch(/^https:\/\/app\.example\.com\/anyrt\/callbacks\/[\w.-]+$/);
  const { runId } = await runtime.deliverCallback(new URL(url).pathname, { result: "filed" });
  expect(okValue(await runtime.resume(runId)).text).toContain("filed");
});

test("a distant service that could not call back is a warning", async () => {
  const { add } = await openWithService();
  const { warnings } = await add({
    tools: [{ name: "t", type: "hook", hook: { url: "https://example.com" } }],
  });
  expect(warnings).toMatchObject([{ message: expect.stringContaining("Set server.url") }]);
});
