import { expect, test, vi } from "vitest";
import type { Effect } from "../../src/effects/effect.ts";
import type { Seams } from "../../src/runtime.ts";
import { addressOf, readValue } from "../../src/spaces/objects.ts";
import { spaceId } from "../../src/spaces/spaces.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { answering } from "./sources.ts";

/** Replaces what the effect of this name does. It gets the real one first. */
const swapping = (name: string, run: (real: any, input: any, context: any) => unknown): Seams => ({
  effects: (effects) =>
    effects.map((effect) =>
      effect.name === name
        ? ({ ...effect, run: (input, context) => run((effect as any).run, input, context) } as Effect)
        : effect,
    ),
});

/** The type checker takes seconds to start, so only the tests of hints have it. */
async function author(options = {}, seams = swapping("programs.typeHints", () => [])) {
  const opened = await open(options, seams);
  const code = (method: string, values: unknown[]) =>
    `await use("programs@v1").${method}(...${JSON.stringify(values)})`;
  const call = (method: string, ...values: unknown[]) => opened.value(code(method, ["home", ...values]));
  return {
    ...opened,
    call,
    create: (name: string, source: string) => call("create_program", { name, source }),
    refusal: (method: string, ...values: unknown[]) =>
      opened.value(`${code(method, values)}.then(() => "passed", (e) => e.code + ": " + e.message)`),
    stored: (space: string, name: string) =>
      readValue(opened.system.store.db, addressOf(spaceId(space), "program", name)),
  };
}

test("a saved program is stored just as a deploy stores it, and each change is live at once", async () => {
  const { call, create, deploy, stored, value, runtime, cell } = await author();
  const source = answering('"één"', "Count.");
  const saved = await create("n", `\uFEFF${source.replaceAll("\n", "\r\n")}`);
  expect(saved).toEqual({
    ok: true,
    saved: true,
    objectId: expect.any(String),
    spec: "n@v1",
    revision: 1,
    anyTool: true,
    probe: { ok: true, runId: expect.any(String) },
  });
  const other = await author();
  await other.deploy({ "programs/n@v1.ts": source }, "home");
  expect(await stored("home", "n@v1")).toBe(await other.stored("home", "n@v1"));
  expect((await deploy({ "programs/n@v1.ts": source }, "home")).unchanged).toEqual(["n@v1"]);
  expect(await runtime.systemPrompt()).toContain('Count.\nImport: use("n@v1")');

  expect(await value('use("n@v1").answer()')).toBe("één");
  await call("edit_program", "n@v1", [
    { oldText: "één", newText: "$& two" },
    { oldText: "two", newText: "three" },
  ]);
  expect(await value('use("n@v1").answer()')).toBe("$& three");
  expect(await call("create_program", { name: "n", version: 2, source: "/** Plain. */" })).toMatchObject({
    ok: true,
    spec: "n@v2",
    anyTool: false,
  });
  await call("delete_program", "n@v1");
  expect((await cell('use("n@v1")')).error.message).toContain("Nearest: n@v2");
});

test("a refused save names the cause and writes nothing", async () => {
  const { create, refusal, stored, call, value } = await author();
  const creating = (name: string, source: string) => refusal("create_program", "home", { name, source });
  expect(await creating("x", answering("1 +"))).toMatch(/^invalid_source: .*\n {2}x@v1\.ts:4: Syntax error/);
  expect(await creating("x", `${answering("z")}import { z } from "zod";`)).toMatch(/"zod" is a package/);
  expect(await creating("x", answering('"\0"'))).toMatch(/^invalid_source: Line 4 has a NUL/);
  const big = 'use("programs@v1").create_program(space, { name: "x", source: "é".repeat(2 ** 19 + 1) })';
  expect(await value(`await ${big}.catch((error) => error.code)`)).toBe("too_large");
  expect(await creating("../x", answering("1"))).toMatch(/not a valid program name/);
  expect(await creating("tools", answering("1"))).toMatch(/reserved/);
  expect(await refusal("update_program", "home", "x@v1", answering("1"))).toMatch(/^program_not_found/);
  expect(await refusal("create_program", "hom", { name: "x", source: "" })).toMatch(/Nearest: home/);
  expect(await stored("home", "x@v1")).toBeUndefined();

  await create("x", answering('"aaa"'));
  const editing = (...texts: string[]) =>
    refusal(
      "edit_program",
      "home",
      "x@v1",
      texts.map((oldText) => ({ oldText, newText: "" })),
    );
  expect(await editing("aaa", "absent")).toMatch(/^edit_not_found: "absent"/);
  expect(await editing("aa")).toMatch(/^edit_ambiguous/);
  expect(await editing('"aaa"')).toMatch(/^invalid_source/);
  expect(await creating("x", answering("1"))).toMatch(/^program_exists/);
  expect(await call("list_revisions", "x@v1")).toHaveLength(1);
});

test.each([
  ["throws", 'throw new Error("at load");', /at load/],
  ["runs away", "for (;;) {}", /ran out of fuel/],
  ["loads what is not there", 'use("absent@v1");', /No program "absent@v1"/],
  ["starts a write", 'use("tools@v1").send();', /starts a call or a timer/],
  ["needs an approval", 'use("tools@v1").pay();', /starts a call or a timer/],
  ["starts a timer", "setInterval(() => {}, 1e9);", /starts a call or a timer/],
])("a program whose top level %s is saved as no tool, and does nothing", async (_, line, cause) => {
  const execute = vi.fn();
  const { create, call, runtime } = await author({
    tools: { send: { execute }, pay: { execute, needsApproval: true } },
  });
  const saved = await create("shaky", answering("1", "A shaky tool.") + line);
  expect(saved).toMatchObject({ ok: false, saved: true, anyTool: false, hint: expect.stringMatching(cause) });
  expect(await runtime.systemPrompt()).not.toContain("A shaky tool.");
  expect(execute).not.toHaveBeenCalled();
  expect(await runtime.interrupts()).toEqual([]);

  await call("edit_program", "shaky@v1", { oldText: line, newText: "" });
  expect(await runtime.systemPrompt()).toContain("A shaky tool.");
});

test("the probe's fuel counts against the cell, and the save replays without happening again", async () => {
  const { cell, call, runtime } = await author();
  const source = JSON.stringify(`${answering("1")}for (;;) {}`);
  const result = await cell(
    `await use("programs@v1").create_program(space, { name: "s", source: ${source} })`,
  );
  expect(result.fuel).toBeGreaterThan(50_000_000);
  await call("delete_program", "s@v1");
  expect(await runtime.replay(result.runId)).toMatchObject({ value: result.value });
  expect(await call("get_program", "s@v1")).toMatchObject({ deleted: true });
});

test("a cancel between the save and its probe leaves no tool, and saving again binds it", async () => {
  const [home, controller] = [tempFolder(), new AbortController()];
  const first = await author(
    { home },
    swapping("programs.probe", () => controller.abort()),
  );
  const source = JSON.stringify(answering("1", "Cut off."));
  const code = `await use("programs@v1").create_program(space, { name: "cut", source: ${source} })`;
  expect((await first.cell(code, { signal: controller.signal })).error.code).toBe("cancelled");
  await first.runtime.close();

  const { runtime, call } = await author({ home });
  expect(await runtime.systemPrompt()).not.toContain("Cut off.");
  expect(await call("restore_program", "cut@v1", 1)).toMatchObject({ anyTool: true, revision: 1 });
});

test("a program that calls the effects itself gets no tool without that save's probe", async () => {
  const { create, value, runtime } = await author();
  await create("raw", "/** Raw. */\nexport const call = (name, input) => effect(name, input);");
  const [good, bad] = [answering("1", "Unproven."), `${answering("1", "Unproven.")}throw 1;`];
  const probed = await value(`const { call } = use("raw@v1"), target = { space, spec: "t@v1" };
    const { saveId } = await call("programs.save", { ...target, type: "create", source: ${JSON.stringify(good)} });
    await call("programs.save", { ...target, type: "update", source: ${JSON.stringify(bad)}, isTool: true });
    await call("programs.probe", { ...target, saveId })`);
  expect(probed).toEqual({ laterSaveId: expect.any(String) });
  expect(await runtime.systemPrompt()).not.toContain("Unproven.");
  expect(await value('await call("catalog.listPrograms", { space })')).toEqual([
    { spec: "raw@v1", anyTool: false, summary: "Raw." },
    { spec: "t@v1", anyTool: false, summary: "Unproven." },
  ]);
});

test("edits made at once all land, and of whole sources written at once the loser is told", async () => {
  const { create, value } = await author();
  await create("c", answering('"A1 B1 C1 D1"'));
  const results = await value(`const p = use("programs@v1");
    await Promise.all([..."ABCD"].map((k) => p.edit_program(space, "c@v1", [{ oldText: k + 1, newText: k + 2 }])))`);
  expect(results.map(({ ok, anyTool }: any) => ok && anyTool)).toEqual([true, true, true, true]);
  expect(await value('use("c@v1").answer()')).toBe("A2 B2 C2 D2");

  const racing = (call: string) =>
    value(`(await Promise.allSettled(${JSON.stringify([answering("1"), answering("2")])}.map((source) => ${call})))
      .map(({ reason }) => reason?.code ?? "saved").sort()`);
  expect(await racing('p.update_program(space, "c@v1", source)')).toEqual(["conflict", "saved"]);
  expect(await racing('p.create_program(space, { name: "d", source })')).toEqual(["program_exists", "saved"]);
});

test("the agent can neither shadow an overlay's program nor touch a person's shadow", async () => {
  const { deploy, refusal, value, call } = await author();
  const source = answering('"agent"');
  await deploy({ "programs/greet@v1.ts": answering('"overlay"') });
  expect(await refusal("create_program", "home", { name: "greet", source })).toMatch(/^overlay_spec/);
  expect(await refusal("create_program", "team", { name: "new", source })).toMatch(/^read_only/);
  expect(await refusal("update_program", "home", "team:greet@v1", source)).toMatch(/^read_only/);
  await deploy({ "programs/greet@v1.ts": answering('"person"') }, "home");
  expect(await refusal("update_program", "home", "greet@v1", source)).toMatch(/^overlay_spec/);
  expect(await refusal("delete_program", "home", "greet@v1")).toMatch(/^overlay_spec/);
  expect(await refusal("restore_program", "home", "greet@v1")).toMatch(/^overlay_spec/);
  expect(await value('use("greet@v1").answer()')).toBe("person");
  expect((await call("get_program", "team:greet@v1")).source).toBe(answering('"overlay"'));
});

test("revisions can be read, compared and restored, also of a folder and after a deletion", async () => {
  const { deploy, call, value, refusal } = await author();
  const program = `${answering("word")}import { word } from "./word.ts";\n`;
  await deploy(
    { "programs/f@v1/program.ts": program, "programs/f@v1/word.ts": 'export const word = "old";\n' },
    "home",
  );
  await call("edit_program", "f@v1", [{ file: "word.ts", oldText: "old", newText: "new" }]);
  expect(await call("diff_program", "f@v1")).toBe(
    '--- a/word.ts\n+++ b/word.ts\n@@ -1,1 +1,1 @@\n-export const word = "old";\n+export const word = "new";\n',
  );
  expect(await call("list_revisions", "f@v1")).toEqual([
    { revision: 1, savedAt: expect.any(String), current: false },
    { revision: 2, savedAt: expect.any(String), runId: expect.stringMatching(/^run_/), current: true },
  ]);
  expect(await call("restore_program", "f@v1")).toMatchObject({ revision: 3, anyTool: true });
  expect(await value('use("f@v1").answer()')).toBe("old");
  expect(await call("diff_program", "f@v1", 1, 3)).toBe("");
  expect(await refusal("get_program", "home", "f@v1", 9)).toMatch(/no revision 9\. It has 1 to 3/);

  await call("delete_program", "f@v1");
  expect(await call("get_program", "f@v1", 2)).toMatchObject({ source: program, deleted: true });
  await call("restore_program", "f@v1", 2);
  expect(await value('use("f@v1").answer()')).toBe("new");
});

test("type errors come back as hints, with use() typed from the other program", {
  timeout: 60_000,
}, async () => {
  const { create, deploy } = await author({}, {});
  await deploy({ "programs/half@v1.ts": "/** Half. */\nexport const of = (n: number): number => n / 2;" });
  const { ok, anyTool, hint } = await create("wrong", answering('use("half@v1").of("four")'));
  expect({ ok, anyTool }).toEqual({ ok: true, anyTool: true });
  expect(hint).toMatch(/wrong@v1\.ts:4: Argument of type 'string' is not assignable/);
  expect(await create("right", answering('use("team:half@v1").of(4)'))).not.toHaveProperty("hint");
});

test.each([
  ["fails", () => Promise.reject(new Error("It broke."))],
  ["never answers", () => new Promise<never>(() => {})],
])("a checker that %s does not fail the save", async (_, check) => {
  const impatient = swapping("programs.typeHints", (real, input, context) =>
    real(input, { ...context, limits: { ...context.limits, timeoutMs: 200 } }),
  );
  const { create, system } = await author({}, impatient);
  system.catalog.checker.check = check;
  expect(await create("t", answering("1"))).toMatchObject({
    ok: true,
    anyTool: true,
    hint: expect.stringContaining("Types were not checked."),
  });
});

test("pruning the working space keeps what the agent saved, and says so", async () => {
  const { create, deploy, value, runtime } = await author();
  await deploy({ "programs/old@v1.ts": answering("1") }, "home");
  await create("own", answering("2"));
  const source = tempFolder({ "skills/_soul.md": "Be brief." });
  expect(await runtime.deploy({ source, target: "home", prune: true })).toMatchObject({
    removed: ["old@v1"],
    warnings: [expect.stringContaining("anyrt programs rm own@v1")],
  });
  expect(await value('use("own@v1").answer()')).toBe(2);
});

test("any@v1 can neither make a program nor change one", async () => {
  const { create, cell, value } = await author();
  const id = JSON.stringify((await create("own", answering("2"))).objectId);
  const refusal = async (call: string) => (await cell(`await use("any@v1").${call}`)).error.message;
  expect(await refusal('create_object(space, { type: "program", name: "x@v1" })')).toMatch(/anyrt's own/);
  for (const call of [
    `put_markdown(space, ${id}, "x")`,
    `update_object(space, ${id}, { name: "x@v1" })`,
    `delete_object(space, ${id})`,
  ])
    expect(await refusal(call)).toMatch(/is the program own@v1.*programs@v1/);
  expect(await value('use("own@v1").answer()')).toBe(2);
});

test("a wrong version, and a program in another space, are named", async () => {
  const { cell } = await author();
  const refusal = async (call: string) => (await cell(`await use("programs@v1").${call}`)).error.message;
  expect(await refusal('create_program(space, { name: "a", version: "v2", source: "" })')).toMatch(
    /as a number/,
  );
  expect(await refusal('get_program(space, "status@v1")')).toMatch(/It is in "agent"/);
});

test("a use() of no program comes back as a hint", { timeout: 120_000 }, async () => {
  const { create } = await author({}, {});
  const saved = await create(
    "own",
    '/** Own. */\nexport const main = () => [use("any@v1"), use("statsu@v1")];',
  );
  expect(saved).toMatchObject({
    ok: true,
    hint: expect.stringMatching(/:\nown@v1.ts:2: No program "statsu@v1". Nearest: status@v1.*$/),
  });
});
