import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { served } from "../server/served.ts";
import { cli, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { clocked, PAY, PROGRAMS, program } from "./clocked.ts";

const PATIENCE = { timeout: 60_000, interval: 50 };
const HOOK = { name: "hook", on: "webhook", program: "log@v1" };

test("a webhook fires its trigger, by a token or by a secret path", async () => {
  const { call, deploy, token, logs } = await served();
  await deploy(PROGRAMS);
  expect((await call("POST /triggers", HOOK)).body).toMatchObject({ kind: "event", state: "active" });
  const old = (await call("POST /triggers/hook/url")).body.path;
  const { path } = (await call("POST /triggers/hook/url")).body;
  const json = { "content-type": "application/json" };
  const stranger = { token: null, headers: { ...json, "webhook-id": "first" } };

  expect((await call(`POST ${old}`, {}, stranger)).status).toBe(401);
  expect((await call("POST /triggers/hook/webhook", {}, { token: await token("read") })).status).toBe(403);
  expect((await call("POST /triggers/hook/webhook", {}, { token: await token("run", "other") })).status).toBe(
    404,
  );
  expect((await call(`POST ${path}`, "{", stranger)).status).toBe(400);
  const first = await call(`POST ${path}`, { n: 1 }, stranger);
  expect((await call(`POST ${path}`, { n: 1 }, stranger)).body).toEqual({ ...first.body, repeated: true });
  await call("POST /triggers/hook/webhook", { n: 2 }, { headers: json });

  await vi.waitFor(async () => expect((await call("GET /unread")).body.counts).toEqual({ log: 2 }), PATIENCE);
  const { posts } = (await call("GET /unread")).body;
  const webhooks = posts.map(({ text }: any) => JSON.parse(text).trigger.webhook);
  expect(webhooks).toMatchObject([
    { body: { n: 1 }, headers: { "webhook-id": "first" } },
    { body: { n: 2 } },
  ]);
  expect(webhooks[1].headers).not.toHaveProperty("authorization");
  expect(JSON.stringify(logs)).not.toContain(path);

  await call("POST /unread/clear", { upTo: posts[0].seq });
  expect((await call("GET /unread")).body.counts).toEqual({ log: 1 });
  await call("POST /triggers/hook/pause");
  expect((await call(`POST ${path}`, {}, { token: null })).status).toBe(409);
  const { runId } = (await call("POST /triggers/hook/run")).body;
  const latest = async () => (await call("GET /triggers/hook")).body.firings[0];
  await vi.waitFor(async () => expect(await latest()).toMatchObject({ runId, status: "ok" }), PATIENCE);
  await call("DELETE /triggers/hook");
  expect((await call("GET /triggers")).body).not.toContainEqual(expect.objectContaining({ name: "hook" }));
  expect((await call(`POST ${path}`, {}, stranger)).status).toBe(401);
});

test("a webhook's body is read by its type", async () => {
  const { create, triggers, pass, fired } = await clocked();
  await create(HOOK);
  const form = "application/x-www-form-urlencoded";
  const cases: [string, string, unknown][] = [
    ["application/vnd.api+json; charset=utf-8", '\ufeff{"a":"é"}\r\n', { a: "é" }],
    [form, "a=1&b=x+y", { a: "1", b: "x y" }],
    [form, "tag=a&tag=b", { tag: ["a", "b"] }],
    [form, '{"a":1}', { a: 1 }],
    ["application/json", '{"id":725653563933458432}', { id: "725653563933458432" }],
    ["text/plain", "{a", "{a"],
    ["application/json", "", null],
  ];
  for (const [type, text] of cases)
    await triggers.receive("home", "hook", { headers: { "content-type": type }, body: Buffer.from(text) });
  await pass();
  expect((await fired()).map(({ webhook }) => webhook.body)).toEqual(cases.map(([, , body]) => body));
});

test("a webhook that is nested too deeply for a firing is refused, and not queued", async () => {
  const { create, triggers } = await clocked();
  await create(HOOK);
  for (const levels of [101, 400_000]) {
    const body = Buffer.from("[".repeat(levels) + "]".repeat(levels));
    const delivery = triggers.receive("home", "hook", {
      headers: { "content-type": "application/json" },
      body,
    });
    await expect(delivery).rejects.toMatchObject({ code: "too_large" });
  }
  expect(await triggers.firings("home", "hook", 1)).toEqual([]);
});

test("webhooks wait in a queue of 100, one firing at a time", async () => {
  const { create, triggers, pass, runtime } = await clocked({ tools: PAY });
  await create({ ...HOOK, program: "pay@v1" });
  const deliver = () => triggers.receive("home", "hook", { headers: {}, body: new Uint8Array() });
  for (let n = 0; n < 100; n++) await deliver();
  await pass();
  expect(await runtime.interrupts()).toHaveLength(1);
  await expect(deliver()).rejects.toMatchObject({ code: "queue_full" });
});

test("creating a trigger warns only while nothing fires them", async () => {
  const home = tempFolder({});
  const { value } = await open({ home });
  const create = `(await use("any@v1").create_trigger(space, { on: "webhook", prompt: "Hi" })).warning`;
  const server = await open({ home, fireTriggers: true });
  expect(await value(create)).toBeUndefined();
  await server.runtime.close();
  expect(await value(create)).toContain("anyrt serve");
});

test("a firing whose server is killed goes on in the next, and repeats no write", async () => {
  const home = tempFolder({});
  const { deploy, value, system, runtime } = await open({ home, resume: false });
  await deploy({
    "programs/halves@v1.ts": program(`await any.chat_send(space, "c", "first");
      while (!(await any.query_objects(space)).objects.length) await sleep(50);
      await any.chat_send(space, "c", "second");`),
  });
  await value(
    'const any = use("any@v1"); await any.create_trigger(space, { at: new Date(), program: "halves@v1" })',
  );
  const texts = async () =>
    (await system.store.db.selectFrom("unread").select("text").orderBy("seq").execute()).map(
      ({ text }) => text,
    );

  const victim = startCli(["serve", "--port", "0"], { home });
  await vi.waitFor(async () => expect(await texts()).toEqual(["first"]), PATIENCE);
  victim.kill("SIGKILL");
  await once(victim, "close");
  expect(await (await system.triggers()).isServed()).toBe(false);
  await value("await any.create_object(space, {})");
  for (let n = 0; n < 2; n++) startCli(["serve", "--port", "0"], { home });
  const state = async () =>
    (await system.store.db.selectFrom("firings").select("state").execute()).map((row) => row.state);
  await vi.waitFor(async () => expect(await state()).toEqual(["ok"]), PATIENCE);
  expect(await texts()).toEqual(["first", "second"]);
  expect((await runtime.runs()).filter(({ kind }) => kind === "program")).toHaveLength(1);
}, 150_000);

test("the command adds, lists, runs, pauses and deletes", async () => {
  const home = tempFolder({});
  const run = (...args: string[]) => cli(["triggers", ...args], { home });
  const action = ["--program", "remind@v1", "--args", '{"text": "Tea"}'];
  expect((await run("add", "tea", ...action)).status).toBe(2);
  await run("add", "tea", "--cron", "0 16 * * *", "--timezone", "UTC", ...action);

  expect((await run("run", "tea")).status).toBe(0);
  const listed = await run("ls");
  expect(listed.stdout).toMatch(/^tea +active +0 16 \* \* \* UTC +remind@v1 +\S+T16:00:00\+00:00 +ok$/m);
  expect(listed.stderr).toContain("No server is running");
  expect((await run("unread")).stdout).toMatch(/^triggers, .*\n {2}Tea\n$/);
  expect((await run("unread", "--json")).stdout).toBe("[]\n");
  expect(JSON.parse((await run("pause", "tea", "--json")).stdout).state).toBe("paused");
  expect((await run("show", "tea")).stdout).toMatch(/state: paused.*run_\w+ +\S+ +ok/s);
  await run("rm", "tea");
  expect(await run("resume", "tea")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('No trigger "tea"'),
  });
}, 150_000);
