import { expect, test } from "vitest";
import { tool } from "../runs/tools.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";

const getter = (name: string, value: string) =>
  `/** Says it.\n * @span getter */\nexport async function ${name}(): Promise<unknown> { return ${value}; }\n`;
const rate = (body: string) => ({ "programs/rate@v1.ts": tool("A rate.", body) });
const plain = (body: string) => `/** Plain. */\n${body}`;

test("a held program, and what was taken out of it, run the newest code from the next cell on", async () => {
  const { runtime, cell, value, deploy } = await open();
  const program = (n: number, more: string) => ({
    "programs/rate@v1.ts": plain(`${getter("who", String(n))} ${more}
      export const LIMIT = ${n}; export class Box { n = ${n} } export const twice = (): number => 2 * ${n};`),
  });
  await deploy(program(111, getter("gone", "0")));
  await value('const rate = use("rate@v1"), { who, twice } = rate, kept = { rate }');
  await deploy(program(90, getter("added", '"new"')));
  const result = await cell(
    "[await rate.who(), await who(), await kept.rate.added(), twice(), rate.LIMIT, new rate.Box().n]",
  );
  expect(okValue(result)).toEqual([90, 90, "new", 180, 90, 90]);
  expect((await cell("await rate.gone()")).error.message).toContain('has no "gone" any more');
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
  await deploy(program(80, ""));
  expect(await value("await who()")).toBe(80);
});

test("the cell that edits a program keeps the code that it holds", async () => {
  const { value } = await open();
  const program = JSON.stringify({ name: "rate", source: tool("Mine.", getter("who", "111")) });
  await value(
    `const p = use("programs@v1"); await p.create_program(space, ${program}); const rate = use("rate@v1")`,
  );
  const edit = 'await p.edit_program(space, "rate@v1", [{ oldText: "111", newText: "90" }])';
  expect(await value(`${edit}; [await rate.who(), await use("rate@v1").who()]`)).toEqual([111, 90]);
  expect(await value("await rate.who()")).toBe(90);
});

test("a shadow reaches only the references that it shadows", async () => {
  const { value, deploy } = await open();
  await deploy(rate(getter("who", '"team"')));
  await value('const rate = use("rate@v1"), pinned = use("team:rate@v1")');
  await deploy(rate(getter("who", '"mine"')), "home");
  expect(await value("[await rate.who(), await pinned.who()]")).toEqual(["mine", "team"]);
});

test("a program keeps its variables until it, or one that its top level loaded, changes", async () => {
  const { value, deploy } = await open();
  const files = (step: number, other: number) => ({
    "programs/step@v1.ts": plain(`export const STEP = ${step};`),
    "programs/other@v1.ts": plain(`export const N = ${other};`),
    "programs/count@v1.ts": plain(
      `const { STEP } = use("step@v1"); let n = 0; ${getter("next", "n += STEP")}`,
    ),
  });
  await deploy(files(1, 1));
  expect(await value('const count = use("count@v1"); await count.next()')).toBe(1);
  await deploy(files(1, 2));
  expect(await value('[await count.next(), await use("count@v1").next()]')).toEqual([2, 3]);
  await deploy(files(10, 2));
  expect(await value("await count.next()")).toBe(10);
});

test("with no change, a held program asks the catalog nothing", async () => {
  const { runtime, cell, value, deploy } = await open();
  await deploy(rate(getter("who", "1")));
  await value('const rate = use("rate@v1")');
  const { entries } = await runtime.trace((await cell("await rate.who()")).runId);
  expect(entries.map(({ type }) => type)).toEqual(["span"]);
});

test("a program that is gone does not run on", async () => {
  const { runtime, cell, value, deploy } = await open();
  await deploy(rate(getter("who", "1")));
  await value('const rate = use("rate@v1")');
  await runtime.removeSpace("team");
  expect((await cell("await rate.who()")).error.message).toContain("rate@v1");
});

test("an object from a setup method says when its program has changed", async () => {
  const { cell, value, deploy } = await open();
  const program = (n: number) =>
    rate(`/** Binds.\n * @span setup */\nexport function bind() { return {
      /** Says it.\n * @span getter */\n async who(): Promise<number> { return ${n}; } }; }`);
  await deploy(program(1));
  await value('const bound = use("rate@v1").bind()');
  expect((await cell("await bound.who()")).digest).toBe("Value:\n1");
  await deploy(program(2));
  expect((await cell("await bound.who()")).digest).toContain("has changed since its bind()");
});

test("an agent's chat gets the newest code too", async () => {
  const model = await scriptedModel([
    runCell('const rate = use("rate@v1")'),
    "Ok.",
    runCell("await rate.who()"),
    "Ok.",
  ]);
  const { runtime, deploy } = await open({ config: model.config });
  await deploy(rate(getter("who", "111")));
  await runtime.agents.add({ name: "clerk", programs: ["rate@v1"] });
  await runtime.ask("Load it.", { agent: "clerk", chat: "c" });
  await deploy(rate(getter("who", "90")));
  await runtime.ask("Use it.", { chat: "c" });
  expect(model.toolResults().at(-1)).toContain("Value:\n90");
});
