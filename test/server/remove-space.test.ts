import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TABLES } from "../../src/store/schema.ts";
import { createToken } from "../../src/sync/tokens.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";
import { GATE, OWNER, running, served, servedAgents, testTools } from "./served.ts";
import { allRows, tablesOf } from "./stored.ts";

/** What `removeSpace` and the search index find by way of other rows. */
const INDIRECT =
  /^(spaces|checkpoints|images|blobs|blob_owners|loose_blobs|files|file_holders|file_readers|search_\w+)$/;
const OF_THE_HOME = /^(migrations|counters|engines|secrets|sessions|heartbeats|sweeps|jobs|evals)$/;

test("every table is either cleared of a space that is removed, or belongs to the whole home", async () => {
  const { system } = await open();
  const listed = Object.entries(TABLES).flatMap(([name, { owner }]) => (owner ? [name] : []));
  const forgotten = (await tablesOf(system)).filter(({ name, columns }) => {
    const namesAnOwner = columns.some((column) => /^(chat_id|run_id|space_id|space)$/.test(column.name));
    return !listed.includes(name) && !INDIRECT.test(name) && (namesAnOwner || !OF_THE_HOME.test(name));
  });
  expect(
    forgotten.map(({ name }) => name),
    "give these an owner in src/store/tables, or deal with them in src/api/erasing/space.ts",
  ).toEqual([]);
});

test("a working space goes with all that is its own, and what it shares with another stays", async () => {
  const home = tempFolder({});
  const config = { shell: { enabled: true, sandbox: false, approval: false } };
  const { client, clientOf, token, system, runtime } = await servedAgents({
    home,
    config,
    tools: testTools().tools,
    resume: false,
    env: { OPENAI_API_KEY: "never-sent", PATH: process.env.PATH },
  });
  await client.agents.add({ name: "a", programs: "*", spaces: "*", tools: [{ name: "pay", type: "host" }] });

  async function furnish(name: string) {
    const customer = clientOf(await token("run", name));
    const terms = { name: `${name}-web`, scope: "run", workspace: name, agent: "a", staff: true } as const;
    const chatting = clientOf((await client.tokens.create(terms)).token);
    const files = [new File(["in both"], "same.txt"), new File([`of ${name}`], "own.txt")];
    const work = `const any = use("any@v1");
      globalThis.kept = "${name}".repeat(2000);
      await any.create_space("notes");
      const page = await any.create_object("notes", { name: "${name}", markdown: "See [[Other]]" });
      await any.attach_file("notes", page.id, new File(["attached in ${name}"], "a.txt"));
      await any.create_type(space, { xKey: "order", properties: [{ xKey: "total", kind: "number" }] });
      await any.create_object(space, { type: "order", name: "First", properties: { total: 5 } });
      await any.search("notes", "other");
      await any.chat_send(space, "talk", "A post");
      await any.create_trigger(space, { name: "daily", cron: "0 0 29 2 *", program: "remind@v1", args: { text: "Hi" } });
      await use("status@v1").set("Busy");
      await use("progress@v1").start(space, "job");
      await tools.memory_set("note", 1);
      await tools.pay();
      await tools.plan_create(["One"]);
      await tools.widget({ title: "Why?", schema: { type: "object" } })`;
    const paying: any = await chatting.ask(running(work), { chat: "talk", files });
    expect(paying.status, paying.digest + JSON.stringify(paying.value)).toBe("suspended");
    await chatting.resolve(paying.interrupts[0].id, { approved: true, always: true });
    await chatting.chats.send("talk", "Are you there?");
    await customer.programs.save("greet@v1", "/** Greets. */\nexport function main() {}");
    const kernel = await customer.kernel("k");
    okValue(
      await kernel.runCell(
        `await use("shell@v1").write("${name}.txt", "x"); await use("config@v1").set_model("classify", "openai-compatible/scripted")`,
      ),
    );
    okValue(await kernel.runCell("let n = 0; for (let i = 0; i < 1e6; i++) n += i"));
    await (await runtime.workspace(name)).importChat({
      chat: "old",
      turns: [{ id: 1, speaker: "Ada", text: name, at: 0 }],
    });
    await createToken(system.store, name, { access: "read" });
    await Promise.all([system.events.flush(), system.runs.checkpoints.flush()]);
    return customer;
  }

  const neighbour = await furnish("acme-2");
  // The images that its checkpoints have left behind would go with the other's.
  await runtime.gc();
  const before = await allRows(system);
  const acme = await furnish("acme");
  const furnished = await allRows(system);
  const grown = Object.keys(before).filter((table) => furnished[table]!.length > before[table]!.length);
  expect(grown.length).toBeGreaterThan(35);
  expect(existsSync(join(home, "work/acme/acme.txt"))).toBe(true);

  expect(await client.removeSpace("acme")).toEqual(["acme", "acme/notes"]);
  const lasting = ({ counters, files, ...rest }: typeof before) => ({
    ...rest,
    counters: counters!.length,
    files: files!.map((row) => JSON.parse(row).hash),
  });
  expect(lasting(await allRows(system))).toEqual(lasting(before));
  expect(existsSync(join(home, "work/acme"))).toBe(false);
  await expect(acme.me()).rejects.toMatchObject({ status: 401 });
  const [form] = await neighbour.interrupts();
  okValue(await neighbour.resolve(form!.id, { approved: true, value: {} }));

  const again = await client.workspace("acme").kernel("k");
  expect(okValue(await again.runCell('[typeof n, (await use("shell@v1").run("ls")).stdout]'))).toEqual([
    "undefined",
    "",
  ]);
});

test.skipIf(isSuiteOnPostgres)("the text of a removed space is not left in the database's file", async () => {
  const home = tempFolder({});
  const { client } = await servedAgents({ home });
  const [acme, text] = [client.workspace("acme"), "Ada owes 17 pounds"];
  await acme.spaces.change("acme", [{ op: "create", name: "Debt", markdown: text }]);
  okValue(await acme.ask(running(`"${text}"`)));
  const holders = () => readdirSync(home).filter((name) => readFileSync(join(home, name)).includes(text));
  expect(holders()).not.toEqual([]);
  await client.removeSpace("acme");
  expect(holders()).toEqual([]);
});

test("a running cell is cancelled, and a process that had its kernel in memory does not bring it back", async () => {
  const home = tempFolder({});
  const { tools, atGate } = testTools();
  const [one, other] = [await open({ home, tools }), await open({ home, tools })];
  const cellIn = async ({ runtime }: typeof one, code: string, name = "k") =>
    (await (await runtime.workspace("acme")).kernel(name)).runCell(code);
  await cellIn(one, 'const secret = "old"');
  const waiting = cellIn(one, GATE, "busy");
  await atGate();
  await other.runtime.removeSpace("acme");
  expect(await waiting).toMatchObject({ error: { code: "cancelled" } });
  await cellIn(other, "const fresh = 1");
  expect(okValue(await cellIn(one, "[typeof secret, fresh]"))).toEqual(["undefined", 1]);
});

test("the command removes an overlay or an owned space, and never the home's own", async () => {
  const { url, client, deploy, cell } = await served();
  await deploy({ "programs/greet@v1.ts": "/** Greets. */\nexport function main() {}" });
  await client.workspace("acme").spaces.create("notes");
  const options = { home: tempFolder({}), env: { ANYRT_TOKEN: OWNER, ANYRT_URL: url } };
  okValue(await cell('use("greet@v1"); 1'));
  expect(await cli(["space", "rm", "team"], options)).toMatchObject({ status: 0, stdout: "Removed team.\n" });
  expect((await cell('use("greet@v1")')).digest).toContain("No program");

  await expect(client.workspace("acme").removeSpace("notes")).rejects.toThrow('"acme/notes"');
  expect(await client.removeSpace("acme/notes")).toEqual(["acme/notes"]);
  await expect(client.removeSpace("acne")).rejects.toThrow("There are: acme");
  for (const name of ["home", "agent"])
    await expect(client.removeSpace(name)).rejects.toMatchObject({ code: "not_allowed" });
});
