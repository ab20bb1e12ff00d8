import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { okValue, open } from "../support/open.ts";
import { png } from "./samples.ts";

const SMALL_VALUES = { limits: { valueBytes: 100_000 } };

const shout = {
  inputSchema: z.object({ pages: z.array(z.file().mime("text/plain")) }),
  execute: async ({ pages }: { pages: File[] }) => ({
    made: new Map([
      ["loud", new File([(await new Blob(pages).text()).toUpperCase()], `${pages[0]?.name}.csv`)],
    ]),
  }),
};

function daysLater() {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3 * 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test("a tool takes and gives files larger than any value, and the run replays", async () => {
  const { runtime, cell, value } = await open({ tools: { shout }, config: SMALL_VALUES });
  const result = await cell(`
    const page = new File(["ab".repeat(90_000)], "a", { type: "text/plain" });
    const { loud } = (await use("tools@v1").shout({ pages: [page, page] })).made;
    console.log(loud instanceof File, await loud.slice(-3).text());
    loud`);
  expect(okValue(result)).toMatchObject({ name: "a.csv", type: "text/csv", size: 360_000 });
  expect(result.output).toEqual(["true BAB"]);
  expect(await (await runtime.file(result.value)).text()).toBe("AB".repeat(180_000));
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
  expect(await value('help("tools@v1")')).toContain("pages: File[]");
});

test("a tool's schema judges a file before anyone is asked to approve it", async () => {
  const { runtime, cell } = await open({ tools: { shout: { ...shout, needsApproval: true } } });
  const call = (type: string) =>
    cell(`await use("tools@v1").shout({ pages: [new File(["a"], "a", { type: "${type}" })] })`);
  expect((await call("image/png")).error).toMatchObject({ thrownCode: "invalid_input" });
  const [interrupt] = (await call("text/plain")).interrupts;
  expect(await (await runtime.file(interrupt.input.pages[0])).text()).toBe("a");
  expect(okValue(await runtime.resolve(interrupt.id, { approved: true })).made.loud.size).toBe(1);
});

test("a JSON Schema asks for a file with the format binary", async () => {
  const properties = { file: { type: "string", format: "binary" }, note: { type: "string" } };
  const read = { inputSchema: { type: "object", properties }, execute: ({ file }: any) => file.text() };
  const { cell, value } = await open({ tools: { read } });
  expect(await value('const file = new File(["é"], "a"); await use("tools@v1").read({ file })')).toBe("é");
  expect((await cell('await use("tools@v1").read({ note: file })')).error.message).toContain("note");
});

test("the host passes a File to a program, and to an object by way of it", async () => {
  const { runtime, deploy, value } = await open();
  await deploy({
    "programs/keep@v1.ts": `/** Keep. */
      export async function main({ file }: { file: File }) {
        const any = use("agent:any@v1");
        const { id } = await any.create_object(space, { type: "page", name: "Scan" });
        await any.attach_file(space, id, file);
        return id;
      }`,
  });
  const id = okValue(await runtime.run("keep@v1", { file: new File([png()], "scan.png") }));
  daysLater();
  await runtime.gc({ days: 0 });
  expect(
    await value(`const file = await use("any@v1").file_content(space, "${id}");
      [file instanceof File, file.type, [...(await file.bytes())]]`),
  ).toEqual([true, "image/png", [...png()]]);
});

test("a kernel's own file, once stored, outlives a collection", async () => {
  const { runtime, value } = await open({ tools: { shout } });
  await value('const page = new File(["a"], "a", { type: "text/plain" }); page');
  daysLater();
  await runtime.gc({ days: 0 });
  expect(await value('await (await use("tools@v1").shout({ pages: [page] })).made.loud.text()')).toBe("A");
});

test("a reference to another working space's file reads nothing, by any road", async () => {
  const { runtime, value } = await open({
    tools: { shout },
    config: {
      models: { codegen: { provider: "openai-compatible", model: "m", baseUrl: "http://127.0.0.1:9" } },
    },
  });
  const stored = await value('new File(["private"], "a.txt", { type: "text/plain" })');
  const other = await runtime.workspace("other");
  const kernel = await other.kernel();
  const tried = await kernel.runCell(`
    const file = File[Symbol.for("anyrt.fromReference")](${JSON.stringify(stored)});
    const any = use("any@v1");
    const { id } = await any.create_object(space, { type: "page", name: "Mine" });
    const roads = [
      () => file.text(),
      () => file.bytes(),
      () => show(file),
      () => any.attach_file(space, id, file),
      () => any.attach_file(space, id, new File([file, "!"], "b")),
      () => use("tools@v1").shout({ pages: [file] }),
      () => use("llm@v1").read(file, "What does it say?"),
    ];
    await Promise.all(roads.map((road) => Promise.resolve().then(road).catch(({ code }) => code)))`);
  expect(okValue(tried)).toEqual(Array(7).fill("unknown_file"));
  await expect(other.file(stored)).rejects.toMatchObject({ code: "unknown_file" });
  await expect(other.ask("Read it", { files: [stored] })).rejects.toMatchObject({ code: "unknown_file" });

  const own = okValue(await kernel.runCell('new File(["private"], "own.txt")'));
  expect(await (await other.file(own)).text()).toBe("private");
});

test("every working space reads the files of an overlay", async () => {
  const { runtime, deploy } = await open();
  await deploy({
    "skills/tax/SKILL.md": "---\nname: tax\ndescription: Work out tax.\n---\nSee rates.csv.",
    "skills/tax/rates.csv": "de,19",
  });
  const kernel = await (await runtime.workspace("other")).kernel();
  const result = await kernel.runCell(`const any = use("any@v1");
    await (await any.file_content("team", (await any.get_skill("tax")).id, "rates.csv")).text()`);
  expect(okValue(result)).toBe("de,19");
});
