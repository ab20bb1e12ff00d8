// Which data loses a secret: that from where it was sent, and no other.

import { join } from "node:path";
import { expect, test } from "vitest";
import { openWithService } from "../agents/service.ts";
import { filesystem, openConnected } from "../connector-tools/servers.ts";
import { eventually, running, servedAgents, startServe } from "../server/served.ts";
import { openShell } from "../shell/shell.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { openWithServer, redirect, serve } from "./server.ts";

const WORD = "postgres";
const NOTE = `We run ${WORD} 16.`;
const KEY = "sk-live-7731-zq";
const ELSEWHERE = { hosts: ["db.example.com"] };

test("a secret changes no object and no host tool's result, and is still taken out of an error", async () => {
  const tools = {
    note: { execute: () => ({ text: NOTE, file: new File([NOTE], `${WORD}.txt`) }) },
    fail: { execute: () => Promise.reject(new Error(NOTE)) },
  };
  const { runtime, value } = await open({ tools });
  await runtime.secrets.set("db", WORD, ELSEWHERE);
  expect(
    await value(`const c = use("any@v1"), tools = use("tools@v1");
      const { id } = await c.create_object(space, { name: "n", markdown: "${NOTE}" });
      const { text, file } = await tools.note();
      [await c.get_markdown(space, id), text, file.name, await file.text(), await tools.fail().catch((e) => e.message)]`),
  ).toEqual([NOTE, NOTE, `${WORD}.txt`, NOTE, "We run [secret:db] 16."]);
});

test("only its own hosts' answers lose a secret, with or without auth, and after it has moved", async () => {
  const other = await serve((_, response) => response.end(Buffer.from(`\xff${NOTE}`, "latin1")));
  const { runtime, value, server } = await openWithServer(
    ({ url }, response) => (url === "/away" ? redirect(response, 302, other.url) : response.end(NOTE)),
    { config: { network: { allow: [other.host] } } },
  );
  await runtime.secrets.set("db", WORD, { hosts: [server.host] });
  const read = (request: string) => value(`await (await (await fetch(${request})).file()).text("latin1")`);
  expect(await read(`"${other.url}"`)).toBe(`ÿ${NOTE}`);
  expect(await read('base + "/away", { auth: { type: "bearer", secret: "db" } }')).toBe(`ÿ${NOTE}`);
  expect(await read("base")).toBe("We run [secret:db] 16.");
  await runtime.secrets.set("db", WORD, ELSEWHERE);
  expect(await read("base")).toBe("We run [secret:db] 16.");
});

test("a redirect to one of a secret's hosts loses it too", async () => {
  const bound = await serve((_, response) => response.end(KEY));
  const { runtime, value } = await openWithServer((_, response) => redirect(response, 302, bound.url), {
    config: { network: { allow: [bound.host] } },
  });
  await runtime.secrets.set("key", KEY, { hosts: [bound.host] });
  expect(await value("await (await fetch(base)).text()")).toBe("[secret:key]");
});

test("a call tool's data loses a secret that its JSON spells in escapes, and no other host's", async () => {
  const escaped = KEY.replace(/./g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  const { runtime, add, digest, service } = await openWithService((_, response) =>
    response.setHeader("content-type", "application/json").end(`["${escaped}", "${NOTE}"]`),
  );
  await runtime.secrets.set("key", KEY, { hosts: [service.host] });
  await runtime.secrets.set("db", WORD, ELSEWHERE);
  await add({ tools: [{ name: "t", type: "call", call: { url: service.url } }] });
  expect(await digest("(await tools.t()).join()")).toContain(`[secret:key],${NOTE}`);
});

test("a call tool works where a secret is also in its host's name", async () => {
  const { runtime, add, digest, service } = await openWithService((_, response) => response.end(KEY));
  await runtime.secrets.set("key", KEY, { hosts: [service.host] });
  await runtime.secrets.set("tenant", new URL(service.url).hostname, { hosts: [service.host] });
  await add({ tools: [{ name: "t", type: "call", call: { method: "POST", url: service.url } }] });
  expect(await digest("await tools.t()")).toContain("[secret:key]");
});

test("a search's notice loses the key that the embedding server echoes in another spelling", async () => {
  const key = "sk/live+7731/zq";
  const server = await serve((_, response) =>
    response.writeHead(403).end(JSON.stringify({ error: { message: `No ${encodeURIComponent(key)}` } })),
  );
  const { runtime, cell } = await open({
    config: {
      models: {
        embedding: { provider: "openai-compatible", model: "e", baseUrl: server.url, apiKeySecret: "key" },
      },
    },
  });
  await runtime.secrets.set("key", key, { hosts: [server.host] });
  const { digest } = await cell(`const c = use("any@v1");
    await c.create_object(space, { name: "tea" });
    await c.search(space, "tea")`);
  expect(digest).toContain("HTTP 403: No [secret:key]");
});

test("a webhook's callback loses the secrets of its service", async () => {
  const service = await serve();
  const { runtime, client } = await servedAgents({ config: { network: { allow: [service.host] } } });
  await runtime.secrets.set("key", KEY, { hosts: [service.host] });
  await runtime.secrets.set("db", WORD, ELSEWHERE);
  const hook = { url: service.url, auth: { type: "bearer", secret: "key" } };
  await runtime.agents.add({ name: "a", tools: [{ name: "t", type: "hook", hook }] });
  const { runId } = await runtime.ask(running("await tools.t()"), { agent: "a" });
  const { headers, body } = service.seen[0]!;
  const result = `${headers.authorization}. ${NOTE}`;
  await fetch(JSON.parse(`${body}`).callback_url, { method: "POST", body: JSON.stringify({ result }) });
  const told = await eventually(async () => okValue(await client.result(runId)).text);
  expect(told).toContain(`Bearer [secret:key]. ${NOTE}`);
});

test("an MCP process's result loses only the secrets that it was given", async () => {
  const folder = tempFolder({ "note.txt": `${NOTE} ${KEY}` });
  const { runtime, run } = await openConnected({ ...filesystem(folder), env: { PASS: "${secret:key}" } });
  await runtime.secrets.set("key", KEY, { hosts: ["localhost"] });
  await runtime.secrets.set("db", WORD, { hosts: ["localhost"] });
  await runtime.mcpServers.tools("s");
  const path = JSON.stringify(`${folder}/note.txt`);
  expect(await run(`await tools.s_read_text_file({ path: ${path} })`)).toEqual({
    content: `${NOTE} [secret:key]`,
  });
});

test("a model's code runs as it was written, even if its own key is a word in it", async () => {
  const model = await scriptedModel([runCell(`"${WORD}".length * 1000`), NOTE]);
  const { runtime } = await open({ config: { models: { codegen: { ...model.entry, apiKeySecret: "db" } } } });
  await runtime.secrets.set("db", WORD, { hosts: [new URL(model.baseUrl).host] });
  expect(okValue(await runtime.ask("Count.")).text).toBe(NOTE);
  expect(model.toolResults()).toEqual([expect.stringContaining("8000")]);
});

test("a key that a model's server echoes is taken out, unless the model was shown it", async () => {
  const model = await scriptedModel(() => `Got ${KEY}`);
  const { runtime, value } = await open({
    config: { models: { codegen: { ...model.entry, apiKeySecret: "key" } } },
  });
  await runtime.secrets.set("key", KEY, { hosts: [new URL(model.baseUrl).host] });
  const reply = (text: string) => value(`(await use("llm@v1").chat("${text}")).text`);
  expect([await reply("Hi"), await reply(`Repeat ${KEY}`)]).toEqual(["Got [secret:key]", `Got ${KEY}`]);
});

test("the shell loses only the secrets in its env, and a file keeps a word", async () => {
  const env = { URL: `https://ann:${KEY}@example.com`, PGPASSWORD: WORD, TOOLS: "/opt/grafana/bin" };
  const { runtime, run, value } = await openShell({ sandbox: false, env }, { "note.txt": NOTE });
  for (const [name, secret] of Object.entries({ key: KEY, db: WORD, board: "grafana" }))
    await runtime.secrets.set(name, secret, ELSEWHERE);
  const { stdout } = await run('echo "$URL" | tee url.txt; echo "$PGPASSWORD $TOOLS"');
  const url = "https://ann:[secret:key]@example.com\n";
  expect(stdout).toBe(`${url}[secret:db] /opt/grafana/bin\n`);
  expect(await value('[await shell.read("url.txt"), await shell.read("note.txt")]')).toEqual([url, NOTE]);
});

test("the server's log holds no secret", async () => {
  // The log names the home.
  const home = join(tempFolder({ [`${KEY}/anyrt.yaml`]: "" }), KEY);
  const { runtime } = await open({ home });
  await runtime.secrets.set("key", KEY, ELSEWHERE);
  await runtime.close();
  const server = await startServe(home);
  const logged = JSON.stringify((await server.stop()).logs);
  expect([logged.includes("[secret:key]"), logged.includes(KEY)]).toEqual([true, false]);
});
