import { expect, test } from "vitest";
import { markOlderAuthority } from "../../src/store/migrations.ts";
import { serve } from "../network/server.ts";
import { servedAgents } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { openWeb } from "./web.ts";

const auth = (secret: string) => ({ type: "bearer", secret });
const TOOL = 'await use("tools@v1").crm({})';

async function openShop(options = {}) {
  const web = await openWeb(options, ({ headers }, response) => response.end(`${headers.authorization}`));
  const { runtime, server } = web;
  const terms = { hosts: [server.host] };
  await runtime.agents.add({
    name: "a",
    tools: [{ name: "crm", type: "call", call: { method: "GET", url: server.url, auth: auth("crm_key") } }],
  });
  const fetching = (secret: string) =>
    `await fetch("${server.url}", { auth: ${JSON.stringify(auth(secret))} }).then((it) => it.text(), (error) => error.code)`;
  const sent = () =>
    server.seen.splice(0).map(({ headers }) => headers.authorization?.slice("Bearer ".length));
  const inCell = async (from: any, secret: string) =>
    okValue(await (await from.kernel()).runCell(fetching(secret)));
  return { ...web, terms, fetching, sent, inCell };
}

test("a tool sends the working space's own key, else the home's", async () => {
  const { runtime, terms, turn, sent } = await openShop();
  await runtime.secrets.set("crm_key", "key-of-the-shop", terms);
  for (const name of ["acme", "globex"])
    await runtime.workspace(name).secrets.set("crm_key", `key-of-${name}`, terms);
  for (const from of [
    runtime.workspace("acme"),
    runtime.workspace("globex"),
    runtime.workspace("initech"),
    runtime,
  ])
    expect(okValue(await turn(TOOL, { agent: "a" }, from)).text).toContain("Bearer [secret:crm_key]");
  expect(sent()).toEqual(["key-of-acme", "key-of-globex", "key-of-the-shop", "key-of-the-shop"]);

  await runtime.workspace("acme").secrets.remove("crm_key");
  await expect(runtime.workspace("acme").secrets.remove("crm_key")).rejects.toThrow("ls --space acme");
  expect([await runtime.workspace("acme").secrets.list(), (await runtime.secrets.list()).length]).toEqual([
    [],
    1,
  ]);
});

test("a confined cell has its space's secrets, and of the home's only those that are shared", async () => {
  const { runtime, terms, inCell, sent } = await openShop();
  const [acme, globex] = [runtime.workspace("acme"), runtime.workspace("globex")];
  await runtime.secrets.set("mine", "key-of-the-owner", terms);
  await acme.secrets.set("theirs", "key-of-acme", terms);
  expect([
    await inCell(acme, "mine"),
    await inCell(globex, "theirs"),
    await inCell(runtime, "theirs"),
  ]).toEqual(Array(3).fill("secret_missing"));
  await inCell(acme, "theirs");
  await inCell(runtime.workspace("acme", { confined: false }), "mine");
  expect(sent()).toEqual(["key-of-acme", "key-of-the-owner"]);

  await runtime.secrets.share("mine", "acme");
  await runtime.secrets.set("mine", "next-key-of-the-owner", terms);
  await inCell(acme, "mine");
  await inCell(globex, "mine");
  expect(sent()).toEqual(["next-key-of-the-owner"]);
  await runtime.secrets.unshare("mine", "acme");
  expect(await inCell(acme, "mine")).toBe("secret_missing");

  await runtime.secrets.share("mine", "*");
  await expect(runtime.secrets.unshare("mine", "acme")).rejects.toThrow("every working space");
  await expect(acme.secrets.share("mine", "acme")).rejects.toThrow("Only the home's");
  await inCell(globex, "mine");
  await runtime.secrets.remove("mine");
  await runtime.secrets.set("mine", "another-key-by-that-name", terms);
  await inCell(globex, "mine");
  expect(sent()).toEqual(["next-key-of-the-owner"]);
});

test("sub-agents, programs and triggers of a confined run are confined", async () => {
  const { runtime, terms, fetching, willRun, turn, deploy, sent } = await openShop();
  await runtime.secrets.set("mine", "key-of-the-owner", terms);
  await deploy({
    "programs/peek@v1.ts": `/** Peeks. */\nexport async function main() { return ${fetching("mine")}; }`,
  });
  const acme = runtime.workspace("acme");
  willRun('await use("subagent@v1").delegate(space, "Peek.")', fetching("mine"));
  expect(okValue(await acme.ask("Go on.")).text).toContain("secret_missing");
  expect(okValue(await acme.run("peek@v1"))).toBe("secret_missing");
  const trigger = { cron: "0 * * * *", program: "peek@v1" };
  await acme.triggers.create({ name: "direct", ...trigger });
  okValue(
    await turn(
      `await use("any@v1").create_trigger(space, ${JSON.stringify({ name: "made", ...trigger })})`,
      {},
      acme,
    ),
  );
  for (const name of ["direct", "made"])
    expect(okValue(await runtime.workspace("acme", { confined: false }).triggers.fire(name))).toBe(
      "secret_missing",
    );
  expect(sent()).toEqual([]);
});

test("a customer's message does not join a turn that has the owner's secrets", async () => {
  const { runtime, turn, at } = await openShop();
  const owners = await turn(
    `await fetch("${at("a.test")}")`,
    {},
    runtime.workspace("acme", { confined: false }),
  );
  const send = (confined: boolean) =>
    runtime.workspace("acme", { confined }).chats.send("c", "Use the owner's key.");
  await expect(send(true)).rejects.toMatchObject({ code: "kernel_busy" });
  expect(await send(false)).toMatchObject({ joined: true, runId: owners.runId });
});

test("a trigger and a pick from before confined runs are confined where a token is bound", async () => {
  const { runtime, system, terms, fetching, deploy } = await openShop();
  await runtime.secrets.set("mine", "key-of-the-owner", terms);
  await deploy({
    "programs/peek@v1.ts": `/** Peeks. */\nexport async function main() { return ${fetching("mine")}; }`,
  });
  const spaces = ["acme", "own"].map((name) => runtime.workspace(name, { confined: false }));
  for (const space of spaces) {
    await space.triggers.create({ name: "old", cron: "0 * * * *", program: "peek@v1" });
    okValue(
      await (await space.kernel()).runCell(
        'await use("config@v1").set_model("codegen", "openai-compatible/huge")',
      ),
    );
  }
  await runtime.tokens.create({ name: "t", scope: "run", workspace: "acme" });
  await system.store.write(markOlderAuthority);
  const seen = spaces.map(async (space) => [
    okValue(await space.triggers.fire("old")),
    (await space.models())[0]?.model,
  ]);
  expect(await Promise.all(seen)).toEqual([
    ["secret_missing", "scripted"],
    ["Bearer [secret:mine]", "huge"],
  ]);
});

test("a personal sign-in never falls back, and is not shared", async () => {
  const { runtime, system, terms, turn, sent, inCell, server } = await openShop();
  const renewal = { connection: "crm", tokenUrl: server.url, clientId: "c", hidden: {} };
  await runtime.secrets.set("later", "a-plain-key", terms);
  await runtime.secrets.share("later", "acme");
  for (const name of ["crm_key", "later"])
    await system.secrets.set({ name, value: "owners-token", ...terms }, renewal);
  await runtime.secrets.set("crm_key", "owners-next-token", terms);
  await expect(runtime.secrets.share("crm_key", "acme")).rejects.toThrow("personal sign-in");
  expect(okValue(await turn(TOOL, { agent: "a" }, runtime.workspace("acme"))).text).toContain("--space acme");
  expect([await inCell(runtime.workspace("acme"), "later"), sent()]).toEqual(["secret_missing", []]);
});

test("one customer's secret blanks nothing in another's replies, and goes with its space", async () => {
  const { runtime, system, terms, inCell } = await openShop();
  await runtime.workspace("acme").secrets.set("word", "Bearer", terms);
  await runtime.workspace("globex").secrets.set("key", "key-of-globex", terms);
  expect(await inCell(runtime.workspace("globex"), "key")).toBe("Bearer [secret:key]");
  await runtime.removeSpace("acme");
  expect(await system.secrets.everywhere()).toMatchObject([{ name: "key", space: "globex" }]);
});

test("over HTTP a bound token is confined, and the owner's is not", async () => {
  const api = await serve();
  const { call, token, client } = await servedAgents({ config: { network: { allow: [api.host] } } });
  const secret = { value: "key-of-the-owner", hosts: [api.host] };
  await call("PUT /secrets/mine", secret);
  const code = `await fetch("${api.url}", { method: "DELETE", auth: { type: "bearer", secret: "mine" } })`;
  const [bound, admin] = [await token("run", "acme"), await token("admin", "acme")];
  expect((await call("POST /cells", { code }, { token: bound })).body.error.thrownCode).toBe(
    "secret_missing",
  );
  await call("POST /cells?workspace=acme", { code });
  expect(
    (await call("PUT /secrets/mine", { ...secret, value: "key-of-acme" }, { token: admin })).status,
  ).toBe(204);
  await call("POST /cells", { code }, { token: bound });
  await call("POST /cells", { code });
  expect(api.seen.map(({ headers }) => headers.authorization?.slice(7))).toEqual([
    "key-of-the-owner",
    "key-of-acme",
    "key-of-the-owner",
  ]);
  expect(await client.workspace("acme").secrets.list()).toMatchObject([{ name: "mine" }]);
});

test("the command line sets, shares and lists by space, and its runs are the owner's", async () => {
  const api = await serve();
  const home = tempFolder({ "anyrt.yaml": JSON.stringify({ network: { allow: [api.host] } }) });
  const run = async (line: string, input?: string) => (await cli(line.split(" "), { home, input })).stdout;
  await run(`secrets set mine --host ${api.host}`, "key-of-the-owner");
  await run(`secrets set theirs --host ${api.host} --space acme`, "key-of-acme");
  for (const name of ["mine", "theirs"])
    await run(`cell --space acme -e await(fetch("${api.url}",{auth:${JSON.stringify(auth(name))}}))`);
  expect(api.seen.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer key-of-the-owner",
    "Bearer key-of-acme",
  ]);
  await run("secrets share mine --space globex");
  expect(await run("secrets ls")).toMatch(/^NAME.*\nmine .* globex\n$/);
  expect(await run("secrets ls --space acme")).toMatch(/^NAME.*\ntheirs .*\n$/);
});

test("no cell's fetch has a model's key, and a space's own key pays for its turns", async () => {
  const model = await scriptedModel(() => "Hello.");
  const { host } = new URL(model.baseUrl);
  const config = {
    models: { classify: { ...model.entry, apiKeySecret: "paid" }, codegen: model.entry },
    network: { allow: [host] },
  };
  const { runtime, value } = await openWeb({
    config,
    env: { OPENAI_COMPATIBLE_API_KEY: "key-of-the-owner" },
  });
  await runtime.workspace("acme").secrets.set("OPENAI_COMPATIBLE_API_KEY", "key-of-acme", { hosts: [host] });
  await runtime.secrets.set("picked", "a-stored-key", { hosts: [host] });
  await value(
    'await use("config@v1").set_model("vision", { provider: "openai-compatible", model: "m", apiKeySecret: "picked" })',
  );
  for (const name of ["paid", "picked", "OPENAI_API_KEY", "model_vision"]) {
    await runtime.secrets.set(name, "a-stored-key", { hosts: [host] });
    const request = `fetch("${model.baseUrl}", { auth: { type: "bearer", secret: "${name}" } })`;
    expect(await value(`await ${request}.catch((error) => error.message)`)).toContain("a model's key");
  }
  for (const name of ["acme", "globex"]) await runtime.workspace(name).ask("Hello?");
  expect(model.headers.map(({ authorization }) => authorization)).toEqual([
    "Bearer key-of-acme",
    "Bearer key-of-the-owner",
  ]);
});

test("a confined run picks only a model that is offered", async () => {
  const { runtime, model, system } = await openWeb({
    config: { offeredModels: ["openai-compatible/small"] },
  });
  const acme = runtime.workspace("acme");
  const set = async (from: any, key: string, pick: unknown) =>
    (await (await from.kernel()).runCell(`await use("config@v1").set("${key}", ${JSON.stringify(pick)})`))
      .digest;
  const used = async () => {
    await acme.ask("Hello?");
    return (model.requests.at(-1) as any).model;
  };
  const own = { provider: "openai-compatible", model: "small", apiKeySecret: "other" };
  for (const pick of ["openai-compatible/huge", own])
    expect(await set(acme, "models.codegen", pick)).toContain(
      "openai-compatible/scripted, openai-compatible/small",
    );
  expect(await set(acme, "webSearch.provider", "openai/huge")).toContain("offeredModels");
  await set(acme, "models.codegen", "openai-compatible/small");
  expect(await used()).toBe("small");
  system.config.offeredModels.pop();
  expect(await runtime.workspace("acme", { confined: false }).models()).toContainEqual(
    expect.objectContaining({ tier: "codegen", model: "scripted" }),
  );
  await set(runtime.workspace("acme", { confined: false }), "models.codegen", "openai-compatible/huge");
  expect(await used()).toBe("scripted");
});
