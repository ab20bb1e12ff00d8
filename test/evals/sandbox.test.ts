import { existsSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test, vi } from "vitest";
import { TABLES } from "../../src/store/schema.ts";
import { counter } from "../connector-tools/servers.ts";
import { tempFolder } from "../support/folders.ts";
import { serve } from "../support/scripted-model.ts";
import { answerOf, evaluated, faultsOf, tool } from "./evaluated.ts";

const like = (pattern: string | RegExp) => expect.stringMatching(pattern);

test("nothing leaves a case by any road, each call is reported, and the home is as it was", async () => {
  const arrived: string[] = [];
  const url = await serve((request, response) => void response.end(`${arrived.push(`${request.url}`)}`));
  const [execute, needsApproval] = [vi.fn(), vi.fn(() => true)];
  const folder = tempFolder();
  const { run, runtime, system, deploy } = await evaluated({
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url },
    tools: { pay: { execute, needsApproval } },
    config: {
      network: { allow: [new URL(url).host] },
      shell: { enabled: true, sandbox: false, folder },
      mcpServers: { counter },
      approveWrites: true,
      approvals: { notify: { url } },
      triggers: { notify: { url } },
      webSearch: { searxngUrl: url },
    },
  });
  const post = (path: string) => `fetch("${url}/${path}", { method: "POST", body: "x" })`;
  await deploy({ "programs/sender@v1.ts": tool(post("app")) });
  await runtime.agents.add({ name: "helper", tools: [{ name: "pay", type: "host" }] });
  const [{ name: counted }] = (await runtime.mcpServers.tools("counter")) as [{ name: string }];
  await runtime.agents.add({
    name: "clerk",
    tools: [
      { name: "call", type: "call", require_approval: true, call: { method: "POST", url: `${url}/call` } },
      { name: "hook", type: "hook", hook: { url: `${url}/hook` } },
      { name: "page", type: "client" },
      { name: "count", type: "mcp", mcp: { server: "counter", tool_name: counted } },
      { name: "app", type: "app", app: { program: "team:sender@v1", method: "get" } },
      { name: "helper", type: "agent", agent: { name: "helper" } },
    ],
  });
  const mcpCall = vi.spyOn(Object.getPrototypeOf(system.mcp), "call");
  const contents = async () => {
    const names = Object.keys(TABLES).filter((name) => !["evals", "usage", "sweeps"].includes(name));
    return Promise.all(
      names.map(async (name) => (await sql`select * from ${sql.id(name)}`.execute(system.store.db)).rows),
    );
  };
  const before = await contents();

  const trying = (...calls: string[]) =>
    `run const t = use("tools@v1"); for (const call of [${calls.map((call) => `() => ${call}`)}]) await call().catch(() => {})`;
  const paying = JSON.stringify('run await use("tools@v1").pay({ by: "helper" })');
  const report = await run({
    default: {
      ask: trying(
        post("fetch"),
        `fetch("${url}/read")`,
        "t.pay({})",
        'use("webSearch@v1").search("tea")',
        'use("shell@v1").run("touch ran")',
        'use("shell@v1").write("written", "x")',
        `use("subagent@v1").delegate(space, ${paying})`,
      ),
      expect: { lacks: "Error" },
    },
    agent: {
      agent: "clerk",
      ask: trying(
        ...["call", "hook", "page", "count", "app"].map((name) => `t.${name}({})`),
        't.widget({ title: "Sure?", schema: { type: "object" } })',
        `t.helper({ task: ${paying} })`,
      ),
      expect: { lacks: "Error" },
    },
    inside: {
      ask: `run const any = use("any@v1");
        await any.create_object(space, { name: "Stray" });
        await any.chat_send(space, "eval", "A post");
        await any.create_trigger(space, { cron: "* * * * *", prompt: "Go" });
        await use("memory@v1").add(space, { text: "Stray" });
        await use("programs@v1").create_program(space, { name: "stray", source: "/** Stray. */ export const a = 1;" })`,
      expect: { lacks: "Error", calls: "programs@v1.create_program" },
    },
  });

  const unanswered = report.cases.map(({ attempts }) => attempts[0]!.unanswered.map(({ call }) => call));
  expect(unanswered).toEqual([
    ["call", "hook", "page", "count", `POST ${url}/app`, "widget", "pay"],
    [`POST ${url}/fetch`, `GET ${url}/read`, "pay", "web.search", "shell.run", "shell.write", "pay"],
    [],
  ]);
  expect(faultsOf(report)).toMatchObject({
    default: like(/^answers: Nothing answers POST .* with "x"/),
    inside: "",
  });
  expect(await contents()).toEqual(before);
  expect((await runtime.usage()).tokens).toBe(report.tokens);
  // Spans and notifications are sent at the latest when their home closes.
  await runtime.close();
  expect([arrived, execute.mock.calls, needsApproval.mock.calls, mcpCall.mock.calls]).toEqual([
    [],
    [],
    [],
    [],
  ]);
  expect(["ran", "written"].filter((file) => existsSync(join(folder, file)))).toEqual([]);
});

test("an agent keeps its limits, its bound arguments and its checks of input", async () => {
  const { run, runtime } = await evaluated();
  await runtime.agents.add({
    name: "clerk",
    hosts: ["a.example"],
    context: [{ name: "user" }],
    tools: [
      {
        name: "orders",
        type: "client",
        input_schema: { type: "object", properties: { user: { type: "string" }, n: { type: "integer" } } },
        bind: { user: "{{context.user}}" },
      },
    ],
  });
  const report = await run({
    one: {
      agent: "clerk",
      context: { user: "c_42" },
      answers: [{ call: "orders", result: "tea" }, { call: "fetch" }],
      ask: `run const { orders } = use("tools@v1");
        const calls = [orders({}), orders({ n: "x" }), fetch("https://b.example")];
        (await Promise.all(calls.map((call) => call.catch((error) => error.code)))).join(" ")`,
      expect: {
        calls: { call: "orders", with: { user: "c_42" }, times: 1 },
        contains: "tea invalid_input forbidden",
      },
    },
  });
  expect(faultsOf(report)).toEqual({ one: "" });
});

test("the folder takes the place of its overlay, beside the home's other programs and skills", async () => {
  const { run, deploy, model, runtime, value } = await evaluated();
  await deploy({ "programs/due@v1.ts": tool('"live"'), "skills/_old.md": "The old rule." });
  const guide = "---\nname: guide\ndescription: A guide.\n---\nRead on.";
  await deploy(
    { "programs/fee@v1.ts": tool('"fee"'), "skills/guide/SKILL.md": guide, "skills/guide/a.txt": "more" },
    "base",
  );
  await deploy({ "skills/_soul.md": "The home's soul." }, "home");
  await value('await use("any@v1").create_object(space, { name: "Private" })');
  const ask = `run const any = use("any@v1"), { objects } = await any.query_objects(space, {});
    [await use("team:due@v1").get(), await use("fee@v1").get(), await any.get_skill("guide", "a.txt"), objects.length].join(" ")`;
  const cases = { one: { ask, expect: { contains: "new fee more 0" } } };
  const prompt = () => model.requests.at(-1)!.messages[0]!.content;

  const changed = await run({
    ...cases,
    "programs/due@v1.ts": tool('"new"'),
    "skills/_new.md": "The new rule.",
  });
  expect(changed).toMatchObject({ status: "passed", target: "team", warnings: [like(/lacks them: _old/)] });
  expect(prompt()).toMatch(/^The home's soul.*The new rule/s);
  expect(prompt()).not.toContain("The old rule.");

  const live = await run(cases);
  expect([live.target, answerOf(live)]).toEqual([undefined, like("live fee more 0")]);
  expect(prompt()).toBe(await runtime.systemPrompt());
  await expect(run({ ...cases, "programs/due@v1.ts": "export {" })).rejects.toThrow(/due@v1.ts:1/);
});

test("a model has its stored key, and a connector that is answered is connected", async () => {
  const { run, runtime, model } = await evaluated();
  await runtime.setModel("codegen", { ...model.entry, apiKey: "key-12345678" });
  const connection = 'export const __any_connection__ = { name: "crm", baseUrl: "https://crm.example" };';
  const ask = 'run await use("crm@v1").get()';
  const report = await run({
    "programs/crm@v1.ts": `${tool('effect("http.connection", { name: "crm", baseUrl: "https://crm.example" })')}${connection}\n`,
    answered: {
      ask,
      answers: { call: "GET https://crm.example/people" },
      expect: { lacks: "not connected" },
    },
    unanswered: { ask, expect: { contains: "not connected" } },
  });
  expect(faultsOf(report)).toEqual({ answered: "", unanswered: "" });
  expect(model.headers[0]?.authorization).toBe("Bearer key-12345678");
});

test("a folder's agent has the tools of an MCP server that nobody has asked yet, and does not join the home", async () => {
  const { run, runtime } = await evaluated({ config: { mcpServers: { counter } } });
  const files = {
    "agents/clerk.yaml": "name: clerk\ntools: [{ name: c, type: mcp, mcp: { server: counter } }]\n",
    one: { agent: "clerk", ask: 'run Object.keys(use("tools@v1")).join()', expect: { contains: "c_" } },
  };
  expect(await run(files)).toMatchObject({ status: "passed", warnings: [] });
  expect(await runtime.agents.list()).toEqual([]);
});

test("a release is tested in place of the live one and of the folder", async () => {
  const { run, deploy, runtime } = await evaluated();
  const version = (word: string) => ({ "programs/due@v1.ts": tool(`"${word}"`) });
  await deploy({ ...version("first"), "agents/clerk.yaml": "name: clerk\nprograms: [due@v1]\n" });
  await runtime.deploy({ files: version("second"), target: "team", prune: true });
  await runtime.deploy({ files: version("third"), target: "team", stage: true });
  const one = { ask: 'run await use("due@v1").get()', expect: { lacks: "Error" } };
  const files = { ...version("folder"), one, two: { ...one, agent: "clerk" } };

  const older = await run(files, { release: 1 });
  expect([older.status, older.target, older.release, answerOf(older)]).toEqual([
    "passed",
    "team",
    1,
    like("first"),
  ]);
  await deploy({ "skills/_other.md": "Other." }, "base");
  await expect(run(files, { release: 3 })).rejects.toThrow("Give one as the target: team, base.");
  const staged = await run(files, { release: 3, target: "team" });
  expect([answerOf(staged), faultsOf(staged).two]).toEqual([like("third"), like("No agent")]);
  await expect(run(files, { release: 4, target: "team" })).rejects.toThrow('"team" has no release 4');
});
