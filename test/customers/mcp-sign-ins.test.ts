import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { storedScope } from "../../src/agents/scope.ts";
import { connect } from "../../src/client/index.ts";
import { TOOLS } from "../agents/agent.ts";
import { eventually, OWNER, running, servedAgents, startServe } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { consent, serveGuardedMcp, signInOf } from "./providers.ts";

const KEYED = {
  command: process.execPath,
  args: [fileURLToPath(new URL("keyed-server.mjs", import.meta.url))],
  env: { KEY: ["$", "{secret:key}"].join("") },
};

/** A server whose agent "a" has the tools of the MCP server "s". */
async function shop(server: object, { entry = {}, key = "" } = {}) {
  const opened = await servedAgents({ config: { mcpServers: { s: server } } });
  const { runtime, system } = opened;
  if (key) await runtime.secrets.set("key", key, { hosts: ["localhost"] });
  await runtime.agents.add({
    name: "a",
    tools: [{ name: "s", type: "mcp", mcp: { server: "s", ...entry } }],
  });
  /** A cell with the agent's authority. */
  async function run(space: string, code: string, isConfined = true) {
    await runtime.workspace(space);
    const scope = storedScope({ agent: "a", context: {}, isConfined });
    return system.runs.start({ task: { kind: "cell", source: TOOLS + code }, space, scope });
  }
  const endOf = (runId: string) => eventually(async () => okValue(await runtime.resume(runId)));
  async function signingIn(space: string, code: string) {
    const { link, runId } = signInOf(await run(space, code));
    expect((await fetch(link)).status).toBe(200);
    return endOf(runId);
  }
  async function promptOf(space: string) {
    await runtime.workspace(space).ask(running("1"), { agent: "a" });
    return opened.model.requests.at(-1)?.messages[0]?.content;
  }
  return { ...opened, run, endOf, signingIn, promptOf };
}

test("when only customers have accounts, each gets the tools that were listed for their own", async () => {
  const site = await serveGuardedMcp();
  const { run, signingIn, endOf, promptOf, runtime, url } = await shop(site.server);
  const second = signInOf(await run("acme", "await tools.s()"));
  expect(second.link.searchParams.get("resource")).toBe(site.server.url);
  expect(await signingIn("acme", 'await tools.s(); await use("tools@v1").s_whoami()')).toEqual({
    account: 1,
  });
  expect(await endOf(second.runId)).toContain("s_whoami");
  expect(await promptOf("globex")).not.toContain("account-");
  expect(await signingIn("globex", 'await tools.s(); await use("tools@v1").s_whoami()')).toEqual({
    account: 2,
  });

  for (const [space, account] of [
    ["acme", "account-1"],
    ["globex", "account-2"],
  ] as const)
    expect([...new Set((await promptOf(space)).match(/account-\d/g))]).toEqual([account]);
  expect(await runtime.mcpServers.list()).toEqual([{ name: "s", transport: "http", hasToken: false }]);
  expect(site.registered).toMatchObject([
    { application_type: "native", redirect_uris: [`${url}/sign-in/mcp.s`] },
  ]);
  expect(site.state.grants).toMatchObject(Array(2).fill({ resource: site.server.url, client_id: "made" }));

  await runtime.workspace("acme").signIns.remove("mcp.s");
  expect(await promptOf("acme")).not.toContain("account-");
  signInOf(await run("acme", "await tools.s()"));
});

test("the owner's sign-in serves the owner's runs in any space, and no customer, even on a shared server", async () => {
  const site = await serveGuardedMcp();
  const { run, signingIn, runtime } = await shop({ ...site.server, shared: true });
  site.state.access.add("the-owner's-token");
  await runtime.secrets.set("mcp.s", "the-owner's-token", { hosts: [site.host] });
  await runtime.mcpServers.tools("s");
  expect(okValue(await run("acme", "await tools.s_add()", false))).toEqual({ account: 0 });

  expect((await run("acme", "await tools.s_add()")).digest).not.toContain("Writes:");
  expect(await signingIn("globex", "await Promise.all([tools.s_add(), tools.s_whoami()])")).toEqual([
    { account: 1 },
    { account: 1 },
  ]);
  expect(okValue(await run("globex", "await tools.s_whoami()", false))).toEqual({ account: 1 });
  expect(okValue(await run("home", "await tools.s_whoami()", false))).toEqual({ account: 0 });
  expect(site.served.filter((each) => each.startsWith("add"))).toEqual(["add by 0", "add by 1"]);
});

test("tokens are renewed for each space, and a write that meets a revoked one is made once, after a sign-in", async () => {
  const site = await serveGuardedMcp();
  const { run, signingIn } = await shop(site.server, { entry: { tool_name: "add" } });
  const ADD = "await tools.s()";
  expect([await signingIn("acme", ADD), await signingIn("globex", ADD)]).toEqual([
    { account: 1 },
    { account: 2 },
  ]);
  for (let round = 0; round < 2; round++) {
    site.state.access.clear();
    expect((await Promise.all([run("acme", ADD), run("globex", ADD)])).map(okValue)).toEqual([
      { account: 1 },
      { account: 2 },
    ]);
  }
  site.served.length = 0;
  site.revoke();
  expect(await signingIn("acme", ADD)).toEqual({ account: 3 });
  expect(site.served).toEqual(["add by 3"]);
});

test("a server that lists its tools for anyone asks for the sign-in at the call", async () => {
  const site = await serveGuardedMcp({ listsForAnyone: true });
  const { run, signingIn, runtime } = await shop(site.server);
  expect(await signingIn("acme", "await tools.s_add()")).toEqual({ account: 1 });
  const { id } = signInOf(await run("globex", "await tools.s_add()"));
  expect((await runtime.resolve(id, { approved: false })).digest).toContain("declined to sign in");
  expect(site.served).toEqual(["add by 1"]);
});

test("a server that refuses the new token too fails the call, and asks no more", async () => {
  const site = await serveGuardedMcp();
  const { run, endOf } = await shop(site.server);
  const { link, runId } = signInOf(await run("acme", "await tools.s().catch((error) => error.message)"));
  site.state.access.add = () => site.state.access;
  await fetch(link);
  expect(await endOf(runId)).toContain("although the user has just signed in");
});

test.each(["", "&iss=https://other.example"])(
  "an answer must name the issuer that promised to: %j",
  async (iss) => {
    const site = await serveGuardedMcp({
      metadata: { authorization_response_iss_parameter_supported: true },
    });
    const { run } = await shop(site.server);
    const back = async (space: string) => consent(signInOf(await run(space, "await tools.s()")).link);
    expect(await (await fetch(`${await back("acme")}${iss}`)).text()).toContain("as its issuer");
    expect(site.state.grants).toEqual([]);
    expect((await fetch(`${await back("globex")}&iss=${site.url}`)).status).toBe(200);
  },
);

test.each([
  [{ code_challenge_methods_supported: undefined }, "PKCE"],
  [{ registration_endpoint: undefined }, "/sign-in/mcp.s, and set mcpServers.s.oauth"],
])("a sign-in that cannot work says why: %j", async (metadata, cause) => {
  const { run } = await shop((await serveGuardedMcp({ metadata })).server);
  expect((await run("acme", "await tools.s()")).digest).toContain(cause);
});

test("the owner's registered client is used, and its secret goes only to the host that it is bound to", async () => {
  const site = await serveGuardedMcp({
    metadata: { token_endpoint_auth_methods_supported: ["client_secret_basic"] },
  });
  const { run, signingIn, runtime } = await shop({
    ...site.server,
    oauth: { clientId: "shop", secret: "client" },
  });
  await runtime.secrets.set("client", "client-secret", { hosts: ["auth.example"] });
  expect((await run("acme", "await tools.s()")).digest).toContain("lacks its secret");
  await runtime.secrets.set("client", "client-secret", { hosts: [site.host] });
  await signingIn("acme", "await tools.s()");
  const asked = site.seen.find(({ url }) => url === "/token");
  expect(asked?.headers.authorization).toBe(`Basic ${btoa("shop:client-secret")}`);
  expect(site.registered).toEqual([]);
});

test("a shared process has the home's key, and a space with its own key has its own process", async () => {
  const { run, runtime } = await shop({ ...KEYED, shared: true }, { key: "shop-key-1" });
  const ask = async (space: string) => okValue(await run(space, "await tools.s_about()"));
  const setKey = (key: string) => runtime.workspace("acme").secrets.set("key", key, { hosts: ["localhost"] });
  const before = await ask("acme");
  await setKey("acme-key-2");
  const [acme, globex] = [await ask("acme"), await ask("globex")];
  expect([before.ending, acme.ending, globex]).toEqual(["-1", "-2", before]);
  expect([acme.key, globex.key]).toEqual(["[secret:key]", "[secret:key]"]);
  await setKey("acme-key-3");
  expect((await ask("acme")).ending).toBe("-3");
});

test("more customers than maxSessions take turns, each with their own key", async () => {
  const { run, runtime } = await shop({ ...KEYED, maxSessions: 2 }, { key: "shop-key-0" });
  const spaces = [1, 2, 3, 4, 5, 6];
  for (const n of spaces)
    await runtime.workspace(`c${n}`).secrets.set("key", `own-key-${n}`, { hosts: ["localhost"] });
  const pids = new Set<number>();
  const isAlive = (pid: number) => {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  };
  await Promise.all(
    spaces.map(async (n) => {
      const { ending, pid } = okValue(await run(`c${n}`, "await tools.s_about()"));
      expect(ending).toBe(`-${n}`);
      expect([...pids.add(pid)].filter(isAlive).length).toBeLessThanOrEqual(2);
    }),
  );
  expect(pids.size).toBe(6);
});

test("a write that is cut off after its sign-in is not made again", async () => {
  const site = await serveGuardedMcp({ listsForAnyone: true });
  const home = tempFolder({ "anyrt.yaml": JSON.stringify({ mcpServers: { s: site.server } }) });
  const first = await startServe(home);
  const owner = connect({ url: first.url, token: OWNER });
  await owner.agents.add({ name: "a", tools: [{ name: "s", type: "mcp", mcp: { server: "s" } }] });
  const { runtime } = await open({ home, resume: false, config: { server: { url: first.url } } });
  const { link, runId } = signInOf(await runtime.workspace("acme").agents.callTool("a", "s_add"));

  const stopped = new Promise((resolve) => {
    site.served.push = (...calls) => {
      resolve(first.stop("SIGKILL"));
      return Array.prototype.push.apply(site.served, calls);
    };
  });
  await fetch(link).catch(() => {});
  await stopped;
  await eventually(async () => expect((await runtime.resume(runId)).digest).toContain("may or may not"));
  expect([...site.served]).toEqual(["add by 1"]);
});
