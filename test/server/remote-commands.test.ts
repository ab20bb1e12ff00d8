import { once } from "node:events";
import { expect, test } from "vitest";
import { cli, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { eventually, GATE, OWNER, PAY, running, servedAgents, testTools } from "./served.ts";

async function remote() {
  const { tools, ...gate } = testTools();
  const server = await servedAgents({ tools });
  const home = tempFolder();
  const optionsOf = (token: string) => ({ home, env: { ANYRT_URL: server.url, ANYRT_TOKEN: token } });
  const as =
    (token: string, input?: string) =>
    (...args: string[]) =>
      cli(args, { ...optionsOf(token), input });
  return { ...server, gate, as, optionsOf };
}

test("a chat on a server keeps its kernel, and works in the token's own space", async () => {
  const { as, token, client } = await remote();
  const secret = await token("run", "acme");
  const first = await as(secret, "run let n = 6\nrun n * 7\n")("chat", "--chat", "talk");
  expect(first).toMatchObject({ status: 0, stdout: expect.stringContaining("42") });
  const later = await as(secret, "/chat\nrun space + n\n")("chat", "--continue");
  expect(later).toMatchObject({
    stdout: expect.stringContaining("acme6"),
    stderr: expect.stringMatching(/^talk /),
  });
  expect(await client.chats.list()).toEqual([]);
});

test("a chat on a server takes up the turn that is under way, and Ctrl-C cancels it there", async () => {
  const { client, gate, optionsOf } = await remote();
  const { runId } = await client.chats.send("talk", `run ${GATE}`);
  await gate.atGate();
  const child = startCli(["chat", "--chat", "talk"], optionsOf(OWNER));
  let shown = "";
  child.stderr.on("data", (chunk) => (shown += chunk));
  await eventually(() => expect(shown).toContain(GATE));
  child.kill("SIGINT");
  expect(await client.result(runId)).toMatchObject({ error: { code: "cancelled" } });
});

test("triggers are made, fired, read and removed on a server", async () => {
  const { as, token, client } = await remote();
  const anyrt = as(await token("run", "acme"));
  const source =
    '/** Posts. */\nexport async function main({ text }: any) {\n  await use("any@v1").chat_send(space, "news", text);\n  return text;\n}';
  await client.workspace("acme").programs.save("post@v1", source);
  const given = ["--cron", "0 0 29 2 *", "--program", "post@v1", "--args", '{"text":"Leap"}'];
  expect((await anyrt("triggers", "add", "leap", ...given)).stderr).toMatch(/^"leap" is active\. [^\n]*\n$/);
  expect(await anyrt("triggers", "run", "leap")).toMatchObject({ status: 0, stdout: "Leap\n" });
  expect((await anyrt("triggers", "unread")).stdout).toMatch(/^news, .*\n {2}Leap/);
  expect((await client.workspace("acme").chats.get("news")).unread).toBe(0);
  await anyrt("triggers", "pause", "leap");
  expect((await anyrt("triggers", "ls")).stdout).toMatch(/leap +paused/);
  await anyrt("triggers", "rm", "leap");
  expect((await anyrt("triggers", "show", "leap")).status).toBe(1);
});

test("spaces, memory and usage are read on a server under the names that they have in its home", async () => {
  const { as, client } = await remote();
  const acme = client.workspace("acme");
  await client.spaces.create("drafts");
  await acme.spaces.create("notes");
  await acme.spaces.change("notes", [{ op: "create", name: "Invoice 17" }]);
  await acme.memories.add({ text: "Ada likes tea." });
  const anyrt = as(OWNER);
  const replies = await Promise.all([
    anyrt("space", "ls"),
    anyrt("space", "search", "acme/notes", "invoice"),
    anyrt("memory", "ls", "--space", "acme"),
    anyrt("usage", "--space", "acme", "--json"),
  ]);
  expect(replies.map(({ stdout }) => stdout)).toEqual(
    [/home\/drafts +data.*acme +working/s, /Invoice 17/, /Ada likes tea/, /"name": ?"acme"/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
});

test("--continue goes on with the user's chat, and not with its sub-agent's, which is later", async () => {
  const { as, client } = await remote();
  await client.agents.add({ name: "child", tools: [{ name: "pay", type: "host" }] });
  await client.agents.add({ name: "a", tools: [{ name: "child", type: "agent", agent: { name: "child" } }] });
  const delegates = running(`await tools.child({ task: ${JSON.stringify(`run ${PAY}`)} })`);
  expect((await client.ask(delegates, { agent: "a", chat: "talk" })).status).toBe("suspended");
  expect(await client.chats.list()).toMatchObject([{ name: "talk" }]);
  expect(await as(OWNER, "")("chat", "--continue")).toMatchObject({ status: 3 });
});

test("a prompt that is fired by hand prints its answer, and a reader is told when nothing is unread", async () => {
  const { as, token, client } = await remote();
  expect(await as(await token("read"))("triggers", "unread")).toMatchObject({ status: 0, stdout: "" });
  await client.triggers.create({ name: "brief", on: "webhook", prompt: "Hello" });
  expect(await as(OWNER)("triggers", "run", "brief")).toMatchObject({
    status: 0,
    stdout: "Nothing to run.\n",
  });
});

test("Ctrl-C cancels a firing on the server, and the trigger can be fired again", async () => {
  const { client, gate, as, optionsOf } = await remote();
  const source = `/** Waits. */\nexport async function main() {\n  ${GATE};\n  return "through";\n}`;
  await client.programs.save("wait@v1", source);
  await client.triggers.create({ name: "brief", on: "webhook", program: "wait@v1" });
  const child = startCli(["triggers", "run", "brief"], optionsOf(OWNER));
  await gate.atGate();
  expect((await as(OWNER)("triggers", "run", "brief")).stderr).toContain("has not ended");
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([1, null]);
  expect((await client.triggers.get("brief")).firings).toMatchObject([{ status: "error" }]);
  gate.openGate();
  expect((await as(OWNER)("triggers", "run", "brief")).stdout).toContain("through");
});

test("a bound token lists and searches its own spaces, and no other's", async () => {
  const { as, client, token } = await remote();
  for (const owner of ["acme", "globex"]) {
    await client.workspace(owner).spaces.create("notes");
    await client.workspace(owner).spaces.change("notes", [{ op: "create", name: `Invoice of ${owner}` }]);
  }
  const anyrt = as(await token("run", "acme"));
  const listed = JSON.parse((await anyrt("space", "ls", "--json")).stdout);
  expect(listed.map(({ name }: any) => name)).toEqual(["acme", "acme/notes", "agent"]);
  expect((await anyrt("space", "search", "notes", "invoice")).stdout).toContain("Invoice of acme");
  expect(await anyrt("space", "search", "globex/notes", "invoice")).toMatchObject({ status: 1, stdout: "" });
});
