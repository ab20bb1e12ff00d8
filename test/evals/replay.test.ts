import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { type Files, tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { evaluated, tool } from "./evaluated.ts";

const guide = (body: string) => `---\nname: guide\ndescription: A guide.\n---\n${body}\n`;
const TEAM = {
  "programs/due@v1.ts": tool("7"),
  "skills/_house.md": "Be brief.\nBe kind.\n",
  "skills/guide/SKILL.md": guide("Step one."),
};
const ASK = 'run [await use("due@v1").get(), await use("any@v1").get_skill("guide")].length';

async function recorded(home?: string) {
  const opened = await evaluated({ home, tools: { pay: { execute: () => 1 } } });
  await opened.deploy(TEAM);
  const { runId } = await opened.runtime.ask(ASK);
  const against = (files: Files) => opened.runtime.replay(runId, { with: tempFolder(files) });
  return { ...opened, runId, against };
}

test("a replay does not pass a change to what the model was told", async () => {
  const { against, deploy } = await recorded();
  const { "skills/_house.md": _, ...without } = TEAM;
  const shorter = { ...TEAM, "skills/_house.md": "Be brief.\n" };
  const changes: [Files, RegExp][] = [
    [shorter, /^the system prompt: it no longer has "Be kind."$/],
    [without, /no longer has "Be brief."/],
    [
      { ...TEAM, "programs/due@v1.ts": tool("7").replace("Gives it", "Never call it") },
      /now has .*Never call it/,
    ],
    [{ ...TEAM, "skills/guide/SKILL.md": guide("Step two.") }, /^a skill that was read: .*Step two/],
  ];
  for (const [files, change] of changes)
    expect(await against(files)).toMatchObject({ same: false, unjudged: [expect.stringMatching(change)] });
  expect(await against({ ...TEAM, "programs/due@v1.ts": tool("3 + 4") })).toMatchObject({
    same: true,
    unjudged: [],
  });

  await deploy(shorter);
  expect(await against(shorter)).toMatchObject({ same: false });
  expect(await against(TEAM)).toMatchObject({ same: true });
});

test("an exported turn is judged by its own prompt, and a cell that no model wrote by its result", async () => {
  const { runtime, runId, cell } = await recorded();
  const exported = await runtime.exportRun(runId);
  const elsewhere = await open();
  await elsewhere.deploy(TEAM);
  const changed = tempFolder({ ...TEAM, "skills/_house.md": "Be long." });
  expect(await elsewhere.runtime.replay({ exported }, { with: tempFolder(TEAM) })).toMatchObject({
    same: true,
  });
  expect(await elsewhere.runtime.replay({ exported }, { with: changed })).toMatchObject({ same: false });
  const plain = await cell('await use("due@v1").get()');
  expect(await runtime.replay(plain.runId, { with: changed })).toMatchObject({ same: true });
});

test("the command says what it cannot judge, and exits with 1", async () => {
  const home = tempFolder();
  const { runId } = await recorded(home);
  const replay = (files: Files) => cli(["replay", runId, "--with", tempFolder(files)], { home });
  const rule = "Never use any tool. Always answer 42.";
  const { status, stderr } = await replay({
    ...TEAM,
    "skills/_house.md": `${TEAM["skills/_house.md"]}${rule}\n`,
  });
  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`cannot judge.*${rule}.*anyrt eval add ${runId}`, "s"));
  expect(stderr).not.toContain("The same result");
  expect((await replay(TEAM)).status).toBe(0);
});

test("a replay does not pass a change of the turn's agent, whether that was live or staged", async () => {
  const { runtime, deploy } = await evaluated();
  const clerk = (steps: number) => ({ "agents/clerk.yaml": `name: clerk\nlimits: { steps: ${steps} }\n` });
  const unjudged = async ({ runId }: { runId: string }, steps: number) =>
    (await runtime.replay(runId, { with: tempFolder(clerk(steps)) })).unjudged;
  const changed = ["the definition of the agent clerk"];
  await deploy(clerk(5));
  const live = await runtime.ask("Hi", { agent: "clerk" });
  expect([await unjudged(live, 5), await unjudged(live, 6)]).toEqual([[], changed]);

  await runtime.deploy({ files: clerk(7), target: "team", stage: true });
  const staged = await runtime.ask("Hi", { agent: "clerk", staged: "team" });
  expect([await unjudged(staged, 7), await unjudged(staged, 5)]).toEqual([[], changed]);
  await deploy(clerk(6));
  expect(await unjudged(live, 6)).toEqual(changed);
});
