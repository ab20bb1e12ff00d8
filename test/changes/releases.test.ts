import { expect, test } from "vitest";
import { KEPT_RELEASES } from "../../src/catalog/releases.ts";
import { renderReport } from "../../src/cli/views/eval.ts";
import { openAgents } from "../agents/agent.ts";
import { FORBIDDEN, servedDesk, YEARLY } from "../customers/desk.ts";
import { storedByFormat11 } from "../releases/released.ts";
import { daysPass } from "../runs/tools.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";

const target = "team";
const tool = (word: string) =>
  `/** Says a word. */\nexport const __any_tool__ = true;\n/**\n * The word.\n * @span getter\n */\nexport function word() { return "${word}"; }\n`;
const version = (word: string) => ({
  "programs/say@v1.ts": tool(word),
  "skills/_house.md": `The house rule is ${word}.\n`,
  "skills/guide/SKILL.md": `---\nname: guide\ndescription: Be ${word}.\n---\nRead it.\n`,
  "skills/guide/data.txt": `data ${word}`,
  "agents/billing.yaml": `name: billing\ninstructions: You are ${word}.\nprograms: [say@v1, any@v1]\nskills: "*"\n`,
});
const SAY = 'await use("say@v1").word()';
const GUIDE = 'await use("any@v1").get_skill("guide", "data.txt")';

test("a rollback restores all of a release with no source, also after its files would have been collected", async () => {
  const { runtime, value, cell } = await open({}, { sweeps: false });
  expect(await runtime.deploy({ files: version("sound"), target })).toMatchObject({ release: 1 });
  const extras = { "programs/extra@v1.ts": tool("x"), "agents/extra.yaml": "name: extra\n" };
  await runtime.deploy({ files: { ...version("broken"), ...extras }, target });
  daysPass(40);
  await runtime.gc();
  expect(await runtime.rollback({ target })).toMatchObject({
    ...{ release: 3, origin: 1, added: [], removed: ["agents/extra", "extra@v1"] },
    updated: ["agents/billing", "guide", "say@v1", "_house"],
  });
  expect(await value(`[${SAY}, ${GUIDE}]`)).toEqual(["sound", "data sound"]);
  expect((await cell('use("extra@v1")')).status).toBe("error");
  expect(await runtime.systemPrompt({ agent: "billing" })).toMatch(/You are sound[\s\S]*house rule is sound/);
  expect(await runtime.agents.list()).toMatchObject([{ name: "billing" }]);
  expect(await runtime.rollback({ target })).toMatchObject({
    origin: 2,
    added: ["agents/extra", "extra@v1"],
  });
});

test("a deploy that changes nothing makes no release, and a faulty agent stops all of one", async () => {
  const { runtime, value } = await open();
  await runtime.deploy({ files: version("one"), target });
  expect(await runtime.deploy({ files: version("one"), target })).toMatchObject({ release: 1, updated: [] });
  const app = "name: shop\ntools:\n  - { name: say, type: app, app: { program: say@v1, method: gone } }\n";
  const files = { ...version("two"), "agents/shop.yaml": app, "agents/twin.yml": "name: billing\n" };
  await expect(runtime.deploy({ files, target })).rejects.toMatchObject({
    code: "invalid_source",
    faults: [
      { file: "agents/shop.yaml", line: 3, message: expect.stringContaining('no method "gone"') },
      { file: "agents/twin.yml", message: expect.stringContaining("also defines the agent billing") },
    ],
  });
  expect(await value(SAY)).toBe("one");
  expect(await runtime.releases.list()).toHaveLength(1);
});

test("an agent is checked against its own release: its app, its sub-agent and its document", async () => {
  const { runtime } = await open();
  const paths = { "/ping": { get: { operationId: "ping", responses: {} } } };
  const document = { openapi: "3.1.0", info: {}, servers: [{ url: "https://api.example.com" }], paths };
  const tools = [
    { name: "say", type: "app", app: { program: "say@v1", method: "word" } },
    { name: "bill", type: "agent", agent: { name: "billing" } },
    { name: "api", type: "openapi", openapi: { document: "specs/api.json" } },
  ];
  const files = {
    ...version("one"),
    "agents/shop.json": JSON.stringify({ name: "shop", tools }),
    "agents/specs/api.json": JSON.stringify(document),
    "agents/notes.txt": "",
  };
  const { warnings } = await runtime.deploy({ source: tempFolder(files), target });
  expect(warnings).toEqual([expect.stringContaining("agents/notes.txt is not deployed")]);
  expect(await runtime.agents.tools("shop")).toHaveLength(3);

  const { "programs/say@v1.ts": _gone, ...rest } = files;
  await expect(runtime.deploy({ files: rest, target, prune: true })).rejects.toThrow(/shop.json.*say@v1/);
  await expect(
    runtime.deploy({ files: { "agents/b.yaml": "name: billing" }, target: "other" }),
  ).rejects.toThrow('the agent billing belongs to "team"');
});

test("what was changed by hand is kept as a release, and pruning takes only the target's own agents", async () => {
  const { runtime } = await open();
  await runtime.agents.add({ name: "billing", description: "by hand" });
  await runtime.agents.add({ name: "other" });
  await runtime.deploy({ files: version("one"), target });
  await runtime.agents.add({ name: "billing", description: "edited" });
  const report = await runtime.deploy({ files: { "skills/_house.md": "None." }, target, prune: true });
  expect(report.removed).toEqual(["agents/billing", "guide", "say@v1"]);
  expect((await runtime.releases.list()).map(({ kind }) => kind)).toEqual([
    "deploy",
    "found",
    "deploy",
    "found",
  ]);
  await runtime.rollback({ target });
  expect(await runtime.agents.list()).toMatchObject([{ description: "edited" }, { name: "other" }]);
  await runtime.rollback({ target, to: 1 });
  expect(await runtime.agents.get("billing")).toMatchObject({ description: "by hand" });
});

test("an agent that a discarded release would have replaced is not the target's", async () => {
  const { runtime } = await open();
  await runtime.agents.add({ name: "billing", description: "by hand" });
  await runtime.deploy({ files: version("one"), target, stage: true });
  await runtime.releases.discard(target);
  await runtime.deploy({ files: { "skills/_house.md": "None." }, target, prune: true });
  expect(await runtime.agents.list()).toMatchObject([{ description: "by hand" }]);
  await expect(runtime.rollback({ target })).rejects.toThrow("an empty programs/");

  await runtime.deploy({ files: version("one"), target, stage: true });
  await runtime.promote({ target });
  await runtime.rollback({ target });
  expect(await runtime.agents.list()).toMatchObject([{ description: "by hand" }]);
});

test("in the working space a rollback leaves the agent's own programs", async () => {
  const { runtime, value } = await open();
  await runtime.deploy({ files: { "programs/say@v1.ts": tool("one") }, target: "home" });
  await runtime.deploy({ files: { "programs/say@v1.ts": tool("two") }, target: "home" });
  await runtime.programs.save("own@v1", tool("own"));
  await runtime.rollback({ target: "home" });
  expect(await value(`[${SAY}, await use("own@v1").word()]`)).toEqual(["one", "own"]);
  await expect(runtime.deploy({ files: version("x"), target: "home", stage: true })).rejects.toThrow(
    "only an overlay",
  );
});

test.skipIf(isSuiteOnPostgres)(
  "an overlay of an earlier release can be gone back to after its next deploy",
  async () => {
    const { runtime } = await open({ home: storedByFormat11().home });
    const before = (await runtime.programs.list()).filter(({ space }) => space === target);
    expect(before).not.toEqual([]);
    await runtime.deploy({ files: version("one"), target, prune: true });
    await runtime.rollback({ target });
    expect((await runtime.programs.list()).filter(({ space }) => space === target)).toEqual(before);
  },
);

test("one chat tries a staged release, with its sub-agents, and everyone else keeps the live one", async () => {
  const { runtime, model, value } = await openAgents();
  const front = {
    name: "front",
    programs: ["any@v1"],
    tools: [{ name: "bill", type: "agent", agent: { name: "billing" } }],
  };
  await runtime.deploy({ files: version("old"), target });
  const live = await runtime.systemPrompt();
  const files = { ...version("new"), "agents/front.json": JSON.stringify(front) };
  expect(await runtime.deploy({ files, target, stage: true })).toMatchObject({ release: 2 });
  expect(await runtime.systemPrompt()).toBe(live);
  expect(await runtime.agents.list()).toHaveLength(1);

  const ask = async (code: string, options: object) => runtime.ask(`run ${code}`, options);
  const both = `[${SAY}, ${GUIDE}].join()`;
  const tried = await ask(both, { chat: "trial", staged: target });
  expect(tried.value?.text).toContain("new,data new");
  expect(model.requests.at(-1)?.messages[0]?.content).toMatch(/house rule is new[\s\S]*Be new/);
  expect((await runtime.trace(tried.runId)).releases).toEqual([{ target, number: 2, isStaged: true }]);
  expect(await runtime.replay(tried.runId)).toMatchObject({ same: true });
  const source = '(await use("programs@v1").get_program("team", "say@v1")).source';
  expect((await ask(source, { chat: "trial" })).value?.text).toContain('return "new"');
  const usual = await ask(both, { chat: "usual", agent: "billing" });
  expect([usual.value?.text, await value(SAY)]).toEqual([expect.stringContaining("old,data old"), "old"]);
  expect((await runtime.trace(usual.runId)).releases).toEqual([{ target, number: 1 }]);

  const delegated = `(await use("tools@v1").bill({ task: ${JSON.stringify(`run ${SAY}`)} })).text`;
  expect((await ask(delegated, { agent: "front", staged: target })).value?.text).toContain("new");
  const trigger = { name: "t", cron: YEARLY, prompt: `run ${SAY} //` };
  await ask(`await use("any@v1").create_trigger(space, ${JSON.stringify({ ...trigger, chat: "fired" })})`, {
    chat: "trial",
  });
  expect((await runtime.trace((await runtime.triggers.fire("t")).runId)).releases).toEqual([
    { target, number: 1 },
  ]);

  expect((await ask(SAY, { chat: "trial" })).value?.text).toContain("new");
  await runtime.releases.discard(target);
  expect((await ask(SAY, { chat: "trial" })).value?.text).toContain("old");
  await expect(ask("1", { staged: target })).rejects.toThrow("has no staged release");
});

test("an eval tries the staged release, and a promotion never drops a later one", async () => {
  const { runtime, value } = await openAgents();
  await runtime.deploy({ files: version("old"), target });
  await runtime.deploy({ files: version("new"), target, stage: true });
  const files = {
    "evals/word.yaml": JSON.stringify({ agent: "billing", ask: `run ${GUIDE}`, expect: { contains: "new" } }),
  };
  expect((await runtime.evals.run({ files })).status).toBe("failed");
  const report = await runtime.evals.run({ files, staged: target });
  expect(renderReport(report, { hasCells: false })).toMatch(/1 of 1 case passed.*release 2 of "team"/);

  await expect(runtime.rollback({ target, to: 2 })).rejects.toThrow("was never live");
  await expect(runtime.releases.discard(target, { release: 9 })).rejects.toMatchObject({ code: "conflict" });
  await expect(runtime.promote({ target, release: 9 })).rejects.toMatchObject({ code: "conflict" });
  await runtime.deploy({ files: version("fix"), target });
  await expect(runtime.promote({ target })).rejects.toThrow("release 3 went live after 2 was staged");
  await runtime.deploy({ files: version("new"), target, stage: true });
  expect(await runtime.promote({ target })).toMatchObject({ origin: 4, release: 5 });
  expect(await value(SAY)).toBe("new");
  const states = (await runtime.releases.list({ target })).map(({ state }) => state);
  expect(states).toEqual(["live", "unused", "past", "unused", "past"]);
  const { diff } = await runtime.releases.diff(target, { from: 1 });
  expect(diff).toMatch(/\+\+\+ b\/programs\/say@v1.ts[\s\S]*\+\+\+ b\/skills\/guide\/data.txt/);
});

test("a replay against a folder whose agent has changed does not pass", async () => {
  const { runtime } = await openAgents();
  await runtime.deploy({ files: version("one"), target });
  const { runId } = await runtime.ask("run 1", { agent: "billing" });
  const edited = {
    ...version("one"),
    "agents/billing.yaml": `${version("one")["agents/billing.yaml"]}shell: false\n`,
  };
  expect(await runtime.replay(runId, { with: tempFolder(version("one")) })).toMatchObject({ same: true });
  expect(await runtime.replay(runId, { with: tempFolder(edited) })).toMatchObject({
    same: false,
    unjudged: ["the definition of the agent billing"],
  });
});

test("old releases lose their content, and the values that only they had", async () => {
  const { runtime, system } = await open();
  for (let n = 1; n <= KEPT_RELEASES + 2; n++)
    await runtime.deploy({ files: { "skills/_n.md": `${n}` }, target });
  await expect(runtime.rollback({ target, to: 2 })).rejects.toThrow("Only the last 100");
  expect(await system.store.db.selectFrom("release_values").select("hash").execute()).toHaveLength(
    KEPT_RELEASES,
  );
  expect(await runtime.rollback({ target, to: 3 })).toMatchObject({ updated: ["_n"] });
  await expect(runtime.rollback({ target: "tema" })).rejects.toThrow(/has no releases.*team/);
});

test("no customer tries a staged release", async () => {
  const { client, customer, holder } = await servedDesk();
  await client.deploy({ files: version("new"), target, stage: true });
  for (const caller of [await customer("ana"), await holder("app", {})])
    await expect(caller.ask("Hi", { staged: target })).rejects.toMatchObject(FORBIDDEN);
  expect(okValue(await client.ask(`run ${SAY}`, { staged: target })).text).toContain("new");
});
