import { countTokens } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { addConnectors } from "../connectors/connected.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";

const specs = (names: string) => names.split(/\s+/).map((name) => `${name}@v1`);

const TOOLS = specs(`any llm config memory recall history subagent webSearch deepResearch enrich miniapp
  programs progress status documents`);
/** The prompt has only their summaries. */
const BRIEF = specs("config enrich history progress");
const PLUMBING = specs(
  "toolcaller autorecall extraction rollup linkgen evolution reflection decay remind ui",
);
const MAX_TOKENS = 5000;

test("anyrt prompt lists the 15 tools and nothing else, in under 5,000 tokens", async () => {
  const { stdout: prompt } = await cli(["prompt"], { home: tempFolder({}) });
  const listed = prompt.match(/(?<=^Import: use\("agent:).*(?="\)$)/gm);
  expect([...listed!, ...BRIEF].sort()).toEqual(TOOLS.toSorted());
  for (const spec of BRIEF) expect(prompt).toContain(`agent:${spec} — `);
  expect(PLUMBING.filter((spec) => prompt.includes(spec))).toEqual(["remind@v1"]);
  expect(countTokens(prompt)).toBeLessThan(MAX_TOKENS);
});

test("all 25 programs resolve, with and without their alias, and only the 15 are tools", async () => {
  const { value } = await open();
  const all = [...TOOLS, ...PLUMBING];
  const loaded = await value(`${JSON.stringify(all)}.filter((spec) =>
    [spec, "agent:" + spec].every((name) => Object.values(use(name)).some((each) => typeof each === "function")))`);
  expect(loaded).toEqual(all);
  const tools = await value(`(await use("any@v1").list_programs("agent"))
    .filter(({ anyTool }) => anyTool).map(({ spec }) => spec.replace("agent:", "")).sort()`);
  expect(tools).toEqual(TOOLS.toSorted());
});

test("eight system skills ship, and the soul opens the prompt", async () => {
  const home = tempFolder({});
  const skills = JSON.parse((await cli(["skills", "ls", "--json"], { home })).stdout);
  expect(skills.map(({ name }: any) => name).sort()).toEqual(
    "_any _coding _core _gmailSync _memory _meta_skill _soul _space_context".split(" "),
  );
  const { stdout: soul } = await cli(["skills", "show", "_soul"], { home });
  expect((await (await open({ home })).runtime.systemPrompt()).slice(0, soul.length)).toBe(soul);
});

test("each connector that is not connected adds one line to the prompt", async () => {
  const opened = await open();
  const lines = async () => (await opened.runtime.systemPrompt()).split("\n");
  const before = await lines();
  await addConnectors(opened);
  expect((await lines()).filter((line) => !before.includes(line))).toEqual(
    ["github", "gmail", "linear"].map((name) =>
      expect.stringMatching(`^connectors:${name}@v1 .*connect ${name}$`),
    ),
  );
});
