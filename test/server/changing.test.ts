// What is stored can be changed and removed through the API, and loses nothing by it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { guarded } from "../connector-tools/guarded.ts";
import { serve } from "../network/server.ts";
import { tempFolder } from "../support/folders.ts";
import { served } from "./served.ts";

const secretRef = (name: string) => `Bearer $\{secret:${name}}`;

async function servedHome(yaml: string) {
  const home = tempFolder({ "anyrt.yaml": yaml });
  return { ...(await served({ home })), file: () => readFileSync(join(home, "anyrt.yaml"), "utf8") };
}

test("an edited trigger keeps its agent, its pause and its webhook's path", async () => {
  const { client, call, system } = await served();
  await client.agents.add({ name: "a", context: [{ name: "who" }] });
  const { triggers } = client;
  await triggers.create({ name: "t", on: "webhook", prompt: "One", agent: "a", context: { who: "Ana" } });
  const { path } = await triggers.newPath("t");
  await triggers.pause("t");
  await triggers.update("t", { on: "webhook", prompt: "Two" });
  expect(await triggers.get("t")).toMatchObject({ prompt: "Two", state: "paused", agent: "a", chat: "t" });
  expect((await system.store.db.selectFrom("triggers").select("scope").execute())[0]?.scope).toContain("Ana");
  await triggers.resume("t");
  expect((await call(`POST ${path}`, {}, { token: null })).body.runId).toMatch(/^run_/);

  await triggers.update("t", { cron: "0 9 * * *", prompt: "Two", agent: null, chat: "other" });
  expect((await triggers.get("t")).agent).toBeUndefined();
  await expect(triggers.update("t", { cron: "9", prompt: "Three" })).rejects.toThrow("5 fields");
  await expect(triggers.update("u", { on: "webhook", prompt: "x" })).rejects.toMatchObject({ status: 404 });
  expect(await triggers.get("t")).toMatchObject({ prompt: "Two", cron: "0 9 * * *" });
});

test("a customer's trigger stays confined when the owner edits it, and a customer edits only their own", async () => {
  const { client, clientOf, token, system } = await served();
  const [customer, owner] = [clientOf(await token("run", "acme")), client.workspace("acme")];
  const daily = { cron: "0 9 * * *", prompt: "One" };
  await customer.triggers.create({ name: "theirs", ...daily });
  const scopes = () => system.store.db.selectFrom("triggers").select("scope").execute();
  const before = await scopes();
  await owner.triggers.update("theirs", { ...daily, prompt: "Two" });
  expect(await scopes()).toEqual(before);
  expect(before[0]?.scope).toContain("isConfined");
  await owner.triggers.create({ name: "ours", ...daily });
  await expect(customer.triggers.update("ours", daily)).rejects.toMatchObject({ status: 403 });
  expect(await customer.triggers.update("theirs", daily)).toMatchObject(daily);
});

test("only the owner adds a host to a secret without its value, and nobody does to a sign-in", async () => {
  const api = await serve();
  const { client, clientOf, token, value } = await served();
  await client.network.add("allow", api.host);
  await client.secrets.set("key", "the-same-value", { hosts: ["a.example"] });
  await client.secrets.setHosts("key", [api.host]);
  await value(`(await fetch("${api.url}", { auth: { type: "bearer", secret: "key" } })).status`);
  expect(api.seen).toMatchObject([{ headers: { authorization: "Bearer the-same-value" } }]);

  const { secrets } = clientOf(await token("admin", "acme"));
  await expect(secrets.setHosts("key", [])).rejects.toMatchObject({ status: 404 });
  await client
    .workspace("acme")
    .secrets.set("key", "the-owner-gave-it", { hosts: ["a.example", "b.example"] });
  await expect(secrets.setHosts("key", ["a.example:8080"])).rejects.toMatchObject({ status: 403 });
  await secrets.setHosts("key", ["b.example"]);
  expect(await secrets.list()).toMatchObject([{ hosts: ["b.example"] }]);
  await client.secrets.set("mcp.s", "an-account", { hosts: ["a.example"] });
  await expect(client.secrets.setHosts("mcp.s", [api.host])).rejects.toThrow("is a sign-in");
});

test("a private host is allowed and taken back at once, and the file keeps its comments", async () => {
  const api = await serve();
  const { client, value, file } = await servedHome("network:\n  allow:\n    - NAS.example # Upstairs.\n");
  const reach = () => value(`await fetch("${api.url}").then(({ status }) => status, ({ code }) => code)`);
  await client.network.add("allow", api.host);
  expect(await reach()).toBe(200);
  expect(file()).toBe(`network:\n  allow:\n    - NAS.example # Upstairs.\n    - ${api.host}\n`);
  await client.network.remove("allow", api.host);
  expect(await reach()).toBe("address_forbidden");
  await expect(client.network.add("allow", "*")).rejects.toThrow("expected a host");
  expect(await client.network.list()).toEqual({ allow: ["nas.example"], trusted: [] });
});

test("staff approve a host for a space and take that back, and a customer cannot", async () => {
  const { client, clientOf, token } = await served();
  await client.trustedHosts.add("Other.example:443");
  expect(await client.trustedHosts.list()).toEqual(["other.example"]);
  const customer = clientOf(await token("admin", "acme"));
  expect(await customer.trustedHosts.list()).toEqual([]);
  await expect(customer.trustedHosts.add("shop.example")).rejects.toMatchObject({ status: 403 });
  await expect(client.trustedHosts.add("*.example")).rejects.toThrow("one host");
  await client.trustedHosts.remove("other.example");
  expect(await client.trustedHosts.list()).toEqual([]);
});

test("a model keeps its key and its window on the same server, also in a tier that fell back on it", async () => {
  const { client, system } = await servedHome("");
  const local = { provider: "openai-compatible", model: "m", baseUrl: "https://models.example/v1" } as const;
  const keyOf = (tier: "codegen" | "vision") =>
    system.secrets.reveal(String(system.config.models[tier]?.apiKeySecret), new URL(local.baseUrl));
  await client.setModel("codegen", { ...local, contextWindow: 9000, apiKey: "the-first-key" });
  await client.setModel("codegen", { ...local, baseUrl: `${local.baseUrl}/` });
  expect(await keyOf("codegen")).toBe("the-first-key");
  const shown = { contextWindow: 9000, keyOrigin: "https://models.example" };
  expect(await client.modelSetting("vision")).toMatchObject({ ...shown, isOwn: false });

  await client.setModel("vision", { ...local, contextWindow: null });
  await client.setModel("codegen", { ...local, baseUrl: "https://other.example/v1", apiKey: "another-key" });
  expect(await keyOf("vision")).toBe("the-first-key");
  expect((await client.modelSetting("vision")).contextWindow).toBeUndefined();
  await client.setModel("vision", { ...local, baseUrl: "https://third.example/v1" });
  expect((await client.modelSetting("vision")).keyOrigin).toBeUndefined();
});

test("an MCP server is changed without showing its keys, or sending them elsewhere", async () => {
  const headers = { "X-Key": "written-in-the-file", Authorization: secretRef("docs") };
  const url = "https://mcp.example/s/k3y0123456789/mcp";
  const { client, system } = await servedHome(JSON.stringify({ mcpServers: { s: { url, headers } } }));
  const { mcpServers } = client;
  expect(await mcpServers.get("s")).toEqual({ host: "mcp.example", headers: { ...headers, "X-Key": null } });
  await mcpServers.update("s", { headers: { Authorization: null } });
  expect(system.config.mcpServers.s).toEqual({ url, headers: { "X-Key": headers["X-Key"] } });
  const moved = { url: "https://other.example/mcp" };
  await expect(mcpServers.update("s", moved)).rejects.toThrow("X-Key may hold a key");
  await expect(mcpServers.update("s", { headers: { A: "${HOME}" } })).rejects.toThrow("Only anyrt.yaml");
  await mcpServers.update("s", { ...moved, headers: { "X-Key": null } });
  expect(system.config.mcpServers.s).toEqual(moved);
});

test("the owner signs in to an MCP server through the server, with a link that works once", async () => {
  const { server } = await guarded({ authority: { code_challenge_methods_supported: ["S256"] } });
  const { client, clientOf, token } = await served();
  await client.mcpServers.set("s", server);
  const backFrom = async ({ url }: { url: string }) =>
    String((await fetch(url, { redirect: "manual" })).headers.get("location"));
  const replaced = await backFrom(await client.mcpServers.signIn("s"));
  const back = await backFrom(await client.mcpServers.signIn("s"));
  expect((await fetch(replaced)).status).toBe(404);
  const customer = clientOf(await token("run", "acme"));
  await expect(customer.signIns.finish(back)).rejects.toMatchObject({ code: "unknown_sign_in" });
  expect(await (await fetch(back)).text()).toContain("mcp.s is connected");
  expect((await fetch(back)).status).toBe(404);
  expect(await client.mcpServers.tools("s")).toMatchObject([{ name: "tell" }]);
  expect(await client.secrets.list()).toMatchObject([{ name: "mcp.s" }]);
});

test("what depends on an agent or a secret is named, and is known to be broken without it", async () => {
  const { client } = await served();
  await client.secrets.set("key", "a-long-value", { hosts: ["api.example"] });
  await client.mcpServers.set("s", {
    url: "https://api.example",
    headers: { Authorization: secretRef("key") },
  });
  await client.agents.add({ name: "writer", secrets: ["key"] });
  const call = { url: "https://api.example/a", auth: { type: "bearer", secret: "key" } } as const;
  const ask = { name: "ask", type: "agent", agent: { name: "writer" } } as const;
  await client.agents.add({ name: "a", tools: [ask, { name: "get", type: "call", call }] });
  const signature = { scheme: "github", secret: "key" } as const;
  await client.triggers.create({ name: "t", on: "webhook", signature, prompt: "Hi", agent: "writer" });
  await client.tokens.create({ name: "web", scope: "run", agent: "writer" });
  await client.setModel("codegen", { provider: "openai", apiKey: "a-model-key" });

  const named = async (kind: "agent" | "secret", name: string) =>
    (await client.dependents(kind, name)).map((each) => Object.values(each).join(" "));
  expect(await named("agent", "writer")).toEqual(["agent a ask", "trigger t home", "token web"]);
  expect(await named("secret", "key")).toEqual([
    "agent a get",
    "agent writer",
    "mcpServer s",
    "trigger t home",
  ]);
  expect(await named("secret", "model_codegen")).toEqual(["model codegen", "model classify", "model vision"]);

  const faults = async () => (await client.agents.faults("a")).map(({ message }) => message);
  expect(await faults()).toEqual([]);
  await client.secrets.setHosts("key", []);
  expect(await faults()).toEqual([expect.stringContaining("may not be sent to https://api.example")]);
  await client.secrets.remove("key");
  await client.agents.remove("writer");
  expect(await faults()).toEqual(['There is no agent "writer".', 'The secret "key" is not set.']);
});

test("the programs that quote a secret's name depend on it, in the spaces that it serves", async () => {
  const { client } = await served();
  const program = (body: string) => `/** P. */\nexport function main() { return ${body}; }\n`;
  const fetching = (secret: string) =>
    program(`fetch("https://api.example", { auth: { type: "bearer", secret: ${secret} } })`);
  await client.deploy({
    target: "team",
    files: {
      "lib/auth.ts": "export const SECRET = 'text';\n",
      "programs/direct@v1.ts": fetching('"text"'),
      "programs/helped@v1.ts": `${fetching("SECRET")}import { SECRET } from "../lib/auth.ts";\n`,
      "programs/longer@v1.ts": fetching('"text_too"'),
      "programs/bare@v1.ts": program("{ text: 1 }"),
    },
  });
  for (const name of ["ann", "bob"]) await client.workspace(name).programs.save("own@v1", fetching("`text`"));
  await client.programs.save("gone@v1", fetching('"text"'));
  await client.programs.remove("gone@v1");

  const named = async (asked: Pick<typeof client, "dependents">) =>
    (await asked.dependents("secret", "text")).map(({ kind, space, name }) => `${kind} ${space}:${name}`);
  const deployed = ["program team:direct@v1", "program team:helped@v1"];
  expect(await named(client)).toEqual(["program ann:own@v1", "program bob:own@v1", ...deployed]);
  expect(await named(client.workspace("bob"))).toEqual(["program bob:own@v1", ...deployed]);
});

test("tools that broke after they were saved block no save, and a new one that is broken does", async () => {
  let isUp = true;
  const paths = { "/a": { get: { operationId: "a" } } };
  const api = await serve((_, response) =>
    response.writeHead(isUp ? 200 : 404).end(JSON.stringify({ openapi: "3.0.0", paths })),
  );
  const { client } = await served({ config: { network: { allow: [api.host] } } });
  await client.deploy({
    target: "team",
    files: { "programs/p@v1.ts": "/** P. */\nexport function main() {}\n" },
  });
  const app = (name: string) => ({ name, type: "app", app: { program: "team:p@v1" } }) as const;
  const described = { name: "api", type: "openapi", openapi: { document: `${api.url}/api.json` } } as const;
  await client.agents.add({ name: "a", tools: [app("one"), app("two"), described] });
  await client.removeSpace("team");
  isUp = false;

  const { warnings } = await client.agents.add({ name: "a", tools: [app("two"), described] });
  expect(warnings.map(({ message }) => message.split(":")[0])).toEqual(["tools.1.openapi", "tools.0.app"]);
  expect((await client.agents.tools("a")).map(({ name }) => name)).toEqual(["two", "api_a"]);
  expect(await client.agents.faults("a")).toMatchObject([{ entry: "two" }]);
  await expect(client.agents.add({ name: "a", tools: [app("three")] })).rejects.toThrow("overlay");
});

test("a type or a property is removed only while no object uses it, and can then be made anew", async () => {
  const { spaces } = (await served()).client;
  const properties = ["tins", "tpyo"].map((xKey) => ({ xKey, kind: "text" as const }));
  for (const xKey of ["tea", "cup"]) await spaces.putType("home", { xKey, name: "Old", properties });
  const [tea] = await spaces.change("home", [{ op: "create", type: "tea", properties: { tins: "3" } }]);
  await spaces.change("home", [{ op: "delete", id: tea!.id }]);
  await expect(spaces.removeType("home", "tea")).rejects.toMatchObject({ code: "in_use", status: 409 });
  await expect(spaces.removeType("home", "tea", { property: "tins" })).rejects.toThrow("has a value");
  await expect(spaces.removeType("home", "page")).rejects.toThrow("Every space has");
  await spaces.removeType("home", "tea", { property: "tpyo" });
  await spaces.removeType("home", "cup");
  expect((await spaces.types("home")).slice(2)).toEqual([
    { xKey: "tea", name: "Old", properties: [properties[0]] },
  ]);
  await expect(spaces.change("home", [{ op: "create", type: "cup" }])).rejects.toThrow("No type");
  const anew = { xKey: "cup", properties: [{ xKey: "tins", kind: "number" as const }] };
  expect(await spaces.putType("home", anew)).toEqual({ ...anew, name: "cup" });
  expect(await spaces.types("home")).toHaveLength(4);
});
