import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import type { Api } from "../../src/api/portable/api.ts";
import { attend } from "../../src/cli/terminal/attend.ts";
import type { RunOptions, RuntimeOptions } from "../../src/index.ts";
import { addConnectors } from "../connectors/connected.ts";
import { eventually, served, servedAgents } from "../server/served.ts";
import { allRows } from "../server/stored.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { CLIENT_SECRET, consent, serveCrm, signInOf } from "./providers.ts";

const WHOAMI = 'await use("crm@v1").whoami()';
const ADD = 'await use("crm@v1").add()';

/** Each in a kernel of its own, since one that waits takes no other cell. */
const cell = async (api: Api, code: string, options?: RunOptions) =>
  (await api.kernel(randomUUID())).runCell(code, options);

/** A server with the connector "crm", and the client of a customer's token. */
async function shop({ config }: RuntimeOptions = {}) {
  const crm = await serveCrm();
  const server = await servedAgents({ config: { ...crm.config, ...config } });
  await server.deploy(crm.files());
  await server.runtime.secrets.set("crm_client", CLIENT_SECRET, { hosts: [crm.host] });
  const customer = async (space: string) => server.clientOf(await server.token("run", space));
  const acme = await customer("acme");
  const ended = (runId: string) =>
    eventually(async () => {
      const result = await server.client.resume(runId);
      expect(result.status).not.toBe("suspended");
      return result;
    });
  /** Runs the cell, signs in when it asks, and gives its value. */
  async function signingIn(code: string, client = acme) {
    const { link, runId } = signInOf(await cell(client, code));
    expect((await fetch(link)).status).toBe(200);
    return okValue(await ended(runId));
  }
  return { ...server, crm, acme, customer, ended, signingIn };
}

test("a write waits for the sign-in, and the same cell then makes it once", async () => {
  const { acme, crm, url, ended, system, logs } = await shop();
  const waiting = await cell(acme, `const before = Math.random(); [${ADD}, typeof before]`);
  const { link, runId } = signInOf(waiting);
  expect(Object.fromEntries(link.searchParams)).toEqual({
    response_type: "code",
    client_id: "shop",
    redirect_uri: `${url}/sign-in/crm`,
    scope: "contacts",
    state: expect.stringMatching(/\.[\w-]{43}$/),
    code_challenge: expect.stringMatching(/^[\w-]{43}$/),
    code_challenge_method: "S256",
  });
  expect(waiting.digest).toContain(link.href);
  expect(waiting.digest).not.toContain("Writes:");
  expect(crm.seen).toEqual([]);

  const back = await consent(link);
  const pages = await Promise.all([fetch(back), fetch(back)]);
  expect(pages.map(({ status }) => status).sort()).toEqual([200, 404]);
  expect(pages[0].headers.get("referrer-policy")).toBe("no-referrer");
  expect(okValue(await ended(runId))).toEqual([1, "number"]);
  expect(crm.served).toEqual(["POST by 1"]);
  expect((await fetch(link)).status).toBe(404);
  expect(crm.state.grants).toMatchObject([{ client_id: "shop", client_secret: CLIENT_SECRET }]);

  await system.events.flush();
  const kept = JSON.stringify([await allRows(system), await acme.trace(runId), logs]);
  const { code, code_verifier } = crm.state.grants[0]!;
  for (const hidden of [code, code_verifier, CLIENT_SECRET, ...crm.state.issued])
    expect(kept).not.toContain(hidden);
});

test("one sign-in serves every call and run of its space, and no other space", async () => {
  const { acme, customer, crm, ended } = await shop();
  const events: any[] = [];
  const three = await cell(
    acme,
    'const crm = use("crm@v1"); await Promise.all([crm.whoami(), crm.add(), crm.add()])',
    {
      onEvent: (event) => events.push(event),
    },
  );
  const other = signInOf(await cell(acme, WHOAMI));
  const globex = await customer("globex");
  const foreign = signInOf(await cell(globex, WHOAMI));
  const told = events.filter(({ type }) => type === "interrupt");
  expect(told).toHaveLength(1);

  await fetch(told[0].interrupt.input.url);
  expect(okValue(await ended(signInOf(three).runId))).toEqual([1, 1, 1]);
  expect(okValue(await ended(other.runId))).toBe(1);
  expect(crm.state.grants).toHaveLength(1);
  expect(await globex.interrupts()).toMatchObject([{ id: foreign.id }]);
  await expect(acme.signIns.finish(`${await consent(foreign.link)}`)).rejects.toMatchObject({
    code: "unknown_sign_in",
  });
  await globex.signIns.finish(`${await consent(foreign.link)}`);
  expect(okValue(await ended(foreign.runId))).toBe(2);
});

test("the terminal shows the link, and waits for the cell's end", async () => {
  const { acme } = await shop();
  const screen = { log: (line: string) => /http:\S+/.exec(line)?.forEach((link) => void fetch(link)) };
  const terminal: any = { screen, input: { isAttended: true }, signal: new AbortController().signal };
  expect(okValue(await attend(await cell(acme, WHOAMI), { ...terminal, runtime: acme }))).toBe(1);
});

test("a link outlives the call that made it, while another call waits", async () => {
  const { acme, crm, ended } = await shop();
  const events: any[] = [];
  const code = `const auth = { type: "bearer", secret: "crm" }, url = "${crm.url}/api", stop = new AbortController();
    const first = fetch(url, { auth, signal: stop.signal }).catch(() => "given up");
    await sleep(500);
    const second = fetch(url, { auth });
    await sleep(500);
    stop.abort();
    [await first, await (await second).json()]`;
  const { runId } = signInOf(await cell(acme, code, { onEvent: (event) => events.push(event) }));
  await fetch(events.find(({ type }) => type === "interrupt").interrupt.input.url);
  expect(okValue(await ended(runId))).toEqual(["given up", 1]);
});

test("an application with no server hands the callback in, after a restart", async () => {
  const crm = await serveCrm();
  const options = {
    home: tempFolder({}),
    config: { ...crm.config, server: { url: "https://shop.example/ai/" } },
  };
  const first = await open(options);
  await first.deploy(crm.files());
  await first.runtime.secrets.set("crm_client", CLIENT_SECRET, { hosts: [crm.host] });
  const { link, runId } = signInOf(await cell(first.runtime.workspace("acme"), ADD));
  await first.runtime.close();

  const { runtime } = await open(options);
  const back = await consent(link);
  expect(back.href).toMatch("https://shop.example/ai/sign-in/crm?");
  const finished = await runtime.workspace("acme").signIns.finish(back.pathname + back.search);
  expect(finished).toEqual({ name: "crm", workspace: "acme", runIds: [runId] });
  await eventually(async () => expect(okValue(await runtime.resume(runId))).toBe(1));
  expect(crm.served).toEqual(["POST by 1"]);
});

test("a denied consent fails the call, and the page shows the service's words as text", async () => {
  const { acme, crm, ended } = await shop();
  const { link, runId } = signInOf(await cell(acme, ADD));
  const back = await consent(link);
  back.searchParams.delete("code");
  const page = await fetch(`${back}&error=access_denied&error_description=<script>no</script>`);
  expect(page.status).toBe(400);
  expect(await page.text()).toContain("access_denied (&lt;script&gt;no&lt;/script&gt;)");
  expect(await ended(runId)).toMatchObject({
    error: { thrownCode: "refused", message: expect.stringMatching(/not made.*access_denied/) },
  });
  expect((await fetch(link)).status).toBe(404);
  expect([crm.served, crm.state.grants]).toEqual([[], []]);
});

test("an answer at another service's redirect URI, or with a changed state, redeems no code", async () => {
  const { acme, crm, ended } = await shop();
  const { link, runId } = signInOf(await cell(acme, ADD));
  const back = await consent(link);
  expect((await fetch(`${back}x`)).status).toBe(404);
  expect((await fetch(back.href.replace("/crm?", "/mcp.other?"))).status).toBe(400);
  expect((await ended(runId)).digest).toContain("came from another service");
  expect(crm.state.grants).toEqual([]);
});

test("nobody approves a sign-in by hand, and one refusal ends all its calls and its link", async () => {
  const { acme, client, runtime, crm } = await shop();
  const code =
    'const crm = use("crm@v1"); (await Promise.allSettled([crm.add(), crm.add()])).map((it) => it.reason.code)';
  const { id, link } = signInOf(await cell(acme, code));
  for (const who of [acme, client, runtime])
    await expect(who.resolve(id, { approved: true })).rejects.toMatchObject({ code: "forbidden" });
  expect(okValue(await acme.resolve(id, { approved: false }))).toEqual(["refused", "refused"]);
  expect((await fetch(link)).status).toBe(404);
  expect(crm.state.grants).toEqual([]);
});

test("a link ends with its time, and with its run", async () => {
  const brief = await shop({ config: { waits: { signInExpiryMs: 1 } } });
  const events: any[] = [];
  const { runId } = await cell(brief.acme, ADD, { onEvent: (event) => events.push(event) });
  expect(await brief.ended(runId)).toMatchObject({ error: { thrownCode: "expired" } });
  expect((await fetch(events.find(({ type }) => type === "interrupt").interrupt.input.url)).status).toBe(404);

  const { acme } = await shop();
  const cancelled = signInOf(await cell(acme, ADD));
  await acme.cancel(cancelled.runId);
  expect((await fetch(cancelled.link)).status).toBe(404);
});

test("each space's token is renewed by itself, with the client's secret of the day", async () => {
  const { acme, customer, crm, signingIn, runtime } = await shop();
  const globex = await customer("globex");
  expect([await signingIn(WHOAMI), await signingIn(WHOAMI, globex)]).toEqual([1, 2]);
  await runtime.secrets.set("crm_client", "a-rotated-secret", { hosts: [crm.host] });
  for (let round = 0; round < 3; round++) {
    crm.state.access.clear();
    const results = await Promise.all([acme, globex, acme, globex].map((each) => cell(each, WHOAMI)));
    expect(results.map(okValue)).toEqual([1, 2, 1, 2]);
  }
  expect(crm.state.grants.slice(2)).toMatchObject(Array(6).fill({ client_secret: "a-rotated-secret" }));
});

test("a revoked sign-in is asked for again, and a write that the service refused is not sent twice", async () => {
  const { acme, crm, signingIn } = await shop();
  await signingIn(WHOAMI);
  crm.revoke();
  expect(await signingIn(WHOAMI)).toBe(2);
  crm.revoke();
  expect(okValue(await cell(acme, ADD))).toBe(401);
  expect(await acme.signIns.list()).toMatchObject([{ name: "crm", isExpired: true }]);
  expect(await signingIn(ADD)).toBe(3);
  expect(crm.served).toEqual(["GET by 1", "GET by 2", "POST by 3"]);
});

test("a token for an agent sees the link, and lists and drops only its space's sign-ins", async () => {
  const { client, clientOf, acme, crm, signingIn, ended, model } = await shop();
  await signingIn(WHOAMI);
  const http = { url: `${crm.url}/api`, auth: { type: "bearer", secret: "crm" } };
  const tools = [{ name: "me", type: "http", http: { ...http, method: "GET" } }];
  await client.agents.add({
    name: "helper",
    programs: ["crm@v1"],
    secrets: ["crm"],
    hosts: [crm.host],
    tools,
  });
  const { token } = await client.tokens.create({
    name: "g",
    scope: "run",
    workspace: "globex",
    agent: "helper",
  });
  const globex = clientOf(token);
  expect(await globex.signIns.list()).toEqual([]);
  await expect(globex.signIns.remove("crm")).rejects.toMatchObject({ code: "unknown_sign_in" });

  for (const [code, account] of [
    [WHOAMI, 2],
    ['await use("tools@v1").me()', 3],
  ]) {
    const { link, runId } = signInOf(await globex.ask(`run ${code}`));
    await fetch(link);
    expect(okValue(await ended(runId)).text).toContain(`Value:\n${account}`);
    expect(await globex.signIns.list()).toMatchObject([{ name: "crm", kind: "connector", isExpired: false }]);
    await globex.signIns.remove("crm");
  }
  expect(model.requests[0]?.messages[0]?.content).toContain("whoami");
  expect(JSON.stringify(model.requests)).not.toContain("anyrt connect crm");
  expect(await acme.signIns.list()).toHaveLength(1);
});

test("a credential that the application stores ends the wait too", async () => {
  const { acme, runtime, crm, ended } = await shop();
  const { runId } = signInOf(await cell(acme, ADD));
  crm.state.access.add("a-personal-token");
  await runtime.workspace("acme").secrets.set("crm", "a-personal-token", { hosts: [crm.host] });
  expect(okValue(await ended(runId))).toBe(0);
});

test("the owner's runs are told to connect, in any space", async () => {
  const { client } = await shop();
  for (const each of [client, client.workspace("acme")])
    expect((await cell(each, WHOAMI)).digest).toContain("Ask the user to run: anyrt connect crm");
});

test("a working space's own connector starts no sign-in", async () => {
  const [crm, other] = [await serveCrm(), await serveCrm()];
  const config = { ...crm.config, network: { allow: [crm.host, other.host] } };
  const { deploy, runtime, clientOf, token } = await served({ config });
  await runtime.secrets.set("crm_client", CLIENT_SECRET, { hosts: [crm.host, other.host] });
  const customer = clientOf(await token("run", "home"));
  await deploy(other.files(), "home");
  expect(await cell(customer, WHOAMI)).toMatchObject({ error: { thrownCode: "not_connected" } });

  await deploy(crm.files());
  expect(await cell(customer, WHOAMI)).toMatchObject({ error: { thrownCode: "not_connected" } });
  const direct = `await fetch("${other.url}/api", { auth: { type: "bearer", secret: "crm" } })`;
  expect(await cell(customer, direct)).toMatchObject({ error: { thrownCode: "secret_missing" } });
  await deploy(other.files(other.url, `${crm.url}/api`), "home");
  expect(signInOf(await cell(customer, WHOAMI)).link.host).toBe(crm.host);
  expect(other.seen).toEqual([]);
});

test.each([
  [{ server: {} }, "must set server.url"],
  [{ server: { url: "http://shop.example" } }, "must set server.url"],
  [{ connections: {} }, "redirect URI https://shop.example/sign-in/crm, and set connections.crm.oauth"],
  [{}, "must run: anyrt secrets set crm_client --host 127.0.0.1:"],
])("what the owner has not set up is named: %j", async (changes, fix) => {
  const crm = await serveCrm();
  const config = { ...crm.config, server: { url: "https://shop.example" }, ...changes };
  const { runtime, deploy } = await open({ config });
  await deploy(crm.files());
  expect(await cell(runtime.workspace("acme"), ADD)).toMatchObject({
    error: { thrownCode: "oauth_failed", message: expect.stringContaining(fix) },
  });
});

test("anyrt connect --space stores, lists and removes that space's credential alone", async () => {
  const crm = await serveCrm();
  const home = tempFolder({ "anyrt.yaml": JSON.stringify(crm.config) });
  const { runtime, deploy } = await open({ home });
  await deploy(crm.files());
  const connect = (args: string, input?: string) => cli(["connect", ...args.split(" ")], { home, input });
  const isStored = async (args: string) => JSON.parse((await connect(args)).stdout)[0].connected;
  crm.state.access.add("a-personal-token");
  expect(await connect("crm --token --space acme", "a-personal-token\n")).toMatchObject({ status: 0 });
  expect([await isStored("--json --space acme"), await isStored("--json")]).toEqual([true, false]);
  expect(okValue(await cell(runtime.workspace("acme"), WHOAMI))).toBe(0);
  expect(await connect("crm --forget --space acme")).toMatchObject({ status: 0 });
  expect(await isStored("--json --space acme")).toBe(false);
});

test("the owner's own account of a connector serves no customer's declared tool", async () => {
  const crm = await serveCrm();
  const home = tempFolder({
    "anyrt.yaml": JSON.stringify({ ...crm.config, server: { url: "https://shop.example" } }),
  });
  const { runtime, deploy } = await open({ home });
  await deploy(crm.files());
  await runtime.secrets.set("crm_client", CLIENT_SECRET, { hosts: [crm.host] });
  crm.state.access.add("a-personal-token");
  await cli(["connect", "crm", "--token"], { home, input: "a-personal-token\n" });
  const http = { method: "GET", url: `${crm.url}/api`, auth: { type: "bearer", secret: "crm" } };
  await runtime.agents.add({ name: "helper", tools: [{ name: "me", type: "http", http }] });
  expect(okValue(await runtime.agents.callTool("helper", "me"))).toBe(0);
  signInOf(await runtime.workspace("acme").agents.callTool("helper", "me"));
});

test("Gmail's write waits out a revoked sign-in, and is carried out once", async () => {
  const crm = await serveCrm();
  const connections = { gmail: { baseUrl: crm.url, oauth: { clientId: "shop" } } };
  const server = await served({ config: { ...crm.config, connections } });
  const oauth = { authorizationUrl: `${crm.url}/authorize`, tokenUrl: `${crm.url}/token` };
  await addConnectors(server, (declared) => (declared.oauth ? { ...declared, oauth } : declared));
  const acme = server.runtime.workspace("acme");
  for (let round = 0; round < 2; round++) {
    const { link, runId } = signInOf(await cell(acme, 'await use("gmail@v1").delete_draft("d1")'));
    await fetch(link);
    await eventually(async () => okValue(await acme.resume(runId)));
    crm.revoke();
  }
  expect(crm.served).toEqual(["DELETE by 1", "DELETE by 2"]);
});
