import { expect, test } from "vitest";
import { openAgents } from "../agents/agent.ts";
import { embeddingMock } from "../search/embedding-mock.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

test("with no quota, usage is counted by space, agent and model", async () => {
  const { add, turn, runtime } = await openAgents();
  await add({});
  await add({ name: "b", model: { model: "other" } });
  const acme = await runtime.workspace("acme");
  const first = await turn("1");
  const second = await turn("1", { agent: "b" });
  const third = await acme.ask("Hi", { agent: "a" });
  const tokensOf = (result: any) => {
    const { inputTokens, outputTokens } = okValue(result).usage;
    return { inputTokens, outputTokens };
  };

  const home = await runtime.usage();
  expect(home).toMatchObject({ fuel: first.fuel + second.fuel, quota: {} });
  expect(home.lines).toMatchObject([
    { space: "home", agent: "a", fuel: first.fuel, inputTokens: 0 },
    { agent: "a", model: expect.stringContaining("/"), fuel: 0, ...tokensOf(first) },
    { agent: "b", fuel: second.fuel },
    { agent: "b", model: expect.stringMatching(/\/other$/), ...tokensOf(second) },
  ]);
  const { lines, tokens } = await runtime.usage({ agent: "a" });
  expect(lines.filter(({ model }) => model)).toMatchObject([
    { space: "acme", ...tokensOf(third) },
    { space: "home", ...tokensOf(first) },
  ]);
  expect(tokens).toBe(
    [first, third].flatMap((each) => Object.values(tokensOf(each))).reduce((a, b) => a + b),
  );
});

test("cells side by side are each counted once, and earlier days are given on request", async () => {
  let now = Date.UTC(2030, 0, 1, 12);
  const { runtime } = await open({}, { chance: { now: () => now } });
  const cell = async () => (await (await runtime.kernel()).runCell("for (let i = 0; i < 100; i++);")).fuel;
  const fuel = (await Promise.all(Array.from({ length: 40 }, cell))).reduce((a, b) => a + b);
  now += 86_400_000;
  const later = await cell();
  expect(await runtime.usage()).toMatchObject({ fuel: later, lines: [{ day: "2030-01-02" }] });
  expect((await runtime.usage({ days: 2 })).lines).toMatchObject([
    { day: "2030-01-01", fuel },
    { day: "2030-01-02", fuel: later },
  ]);
});

test("anyrt usage shows the lines, and the quota of a space that has a bound token", async () => {
  const home = tempFolder();
  await cli(["cell", "--fuel", "50000", "-e", "for (;;);"], { home });
  const { stdout } = await cli(["usage"], { home });
  expect(stdout).toMatch(/fuel today +50,000 +none/);
  expect(stdout).toMatch(/\d{4}-\d\d-\d\d +home +\(default\) +50,000/);
  await cli(["tokens", "create", "app", "--workspace", "acme"], { home });
  expect((await cli(["usage", "--space", "acme"], { home })).stdout).toMatch(/tokens today +0 +2,000,000/);
});

test("an embedding model's tokens are listed, and count toward no quota", async () => {
  const { runtime, value } = await open({ config: (await embeddingMock()).config });
  await value(
    'await use("any@v1").create_object(space, { name: "Rex" }); await use("any@v1").search(space, "a dog")',
  );
  const { tokens, lines } = await runtime.usage();
  expect(tokens).toBe(0);
  expect(lines.find(({ model }) => model === "openai-compatible/embedder")?.inputTokens).toBeGreaterThan(0);
});
