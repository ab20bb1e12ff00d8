import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { generateText, stepCountIs, ToolLoopAgent, tool } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { openKernels } from "../../src/adapters/ai-sdk.ts";
import { answers, isVersion7, modelOf, NO_POLICY, openAgent, pay } from "./agent.ts";
import { PIXEL, SHOW_PIXEL } from "./pixel.ts";

const inputSchema = z.object({});

describe.each(["generateText", "streamText"])("%s", (api) => {
  test("a conversation keeps its variables, past a runaway, and another has none of them", async () => {
    const script = [["let n = 41"], "Set.", ["n = 0; for (;;);", "n + 1"], "42.", ["typeof n"], "No."];
    const { say, results, seen } = await openAgent(script, { config: { limits: { fuel: 2e7 } } }, api);
    await say("Go", {}, { system: "Be brief." });
    expect(seen[0].tools.map(({ name }: any) => name)).toEqual(["run_cell"]);
    expect(seen[0].prompt[0].content).toMatch(
      /^Be brief\.\n\n# Running code.*pay\(input: \{ to: string \}\)/s,
    );
    expect((await say()).text).toBe("42.");
    expect(results().slice(1)).toEqual([expect.stringContaining("out_of_fuel"), "Value:\n42"]);
    await say("Go", {}, {}, "other");
    expect(results().at(-1)).toContain("undefined");
  });

  test("an abort reaches the tool, and cancels the cell", async () => {
    const controller = new AbortController();
    let wasAborted = false;
    const wait = tool({
      inputSchema,
      async execute(_input, { abortSignal }) {
        setImmediate(() => controller.abort());
        await once(abortSignal!, "abort");
        wasAborted = true;
      },
    });
    const { say, kernels } = await openAgent([['await use("tools@v1").wait()']], { tools: { wait } }, api);
    await say("Go", { abortSignal: controller.signal }).catch(() => {});
    await expect
      .poll(async () => (await kernels.runtime.runs())[0]?.status, { timeout: 30_000 })
      .toBe("error");
    expect(wasAborted).toBe(true);
  });
});

test.skipIf(isVersion7)(
  "requests side by side each give their own context and messages to execute and needsApproval",
  async () => {
    const asked: unknown[] = [];
    const who = tool({
      inputSchema,
      needsApproval(_input, { experimental_context }) {
        asked.push(experimental_context);
        return false;
      },
      execute: (_input, { experimental_context, messages }: any) =>
        `${experimental_context.user} ${messages[0].content}`,
    });
    const { kernels } = await openAgent([], { tools: { who } });
    const users = ["a", "b", "c", "d"];
    const told = users.map(async (user, n) => {
      const { model, results } = modelOf([['await sleep(5); await use("tools@v1").who()'], "Done."]);
      const settings = await kernels.conversation(`chat ${n % 2}`);
      await generateText({ model, prompt: `asks ${user}`, experimental_context: { user }, ...settings });
      return results()[0];
    });
    expect(await Promise.all(told)).toEqual(
      users.map((user) => expect.stringContaining(`${user} asks ${user}`)),
    );
    expect(asked).toEqual(expect.arrayContaining(users.map((user) => ({ user }))));
  },
);

test("the application's stopWhen and prepareStep see only the model's steps", async () => {
  const { say, send, seen } = await openAgent([[`await ${pay("a")}`], "Paid."]);
  const prepared: unknown[] = [];
  const prepareStep = ({ stepNumber, messages }: any) => {
    prepared.push([stepNumber, messages.length]);
    return { system: "Prepared." };
  };
  const own = { stopWhen: stepCountIs(1), prepareStep };
  const { requests } = await say("Go", {}, own);
  expect((await send(answers(requests), {}, own)).text).toBe("Paid.");
  expect(prepared).toEqual([
    [0, 1],
    [0, 3],
  ]);
  expect(seen[1].prompt[0].content).toBe("Prepared.");
});

test("a tool with no execute stays the model's own", async () => {
  const { say, seen } = await openAgent(["Hi."], { tools: { pick_colour: tool({ inputSchema }) } });
  await say();
  expect(seen[0].tools.map(({ name }: any) => name)).toEqual(["pick_colour", "run_cell"]);
  expect(seen[0].prompt[0].content).not.toContain("pick_colour");
});

test("a ToolLoopAgent takes the settings too", async () => {
  const { kernels, model, results } = await openAgent([["6 * 7"], "42."]);
  const { system, ...settings } = await kernels.conversation("chat", { ...NO_POLICY, space: "acme" });
  await new ToolLoopAgent({ model, instructions: system, ...settings }).generate({ prompt: "Go" });
  expect(results()).toEqual(["Value:\n42"]);
  expect(await (await kernels.runtime.workspace("acme")).runs()).toHaveLength(1);
});

test("the model sees an image that a cell shows", async () => {
  const { say, results } = await openAgent([[SHOW_PIXEL], "A dot."]);
  await say();
  const image = isVersion7 ? { type: "file-data", data: PIXEL } : { type: "image-data", data: PIXEL };
  expect(results()[0]?.[1]).toMatchObject({ ...image, mediaType: "image/png" });
});

test("another file is a file part of the tool's output, and the model is sent only its name", async () => {
  const { kernels } = await openAgent([]);
  const { model, seen } = modelOf([['show(new File(["a,b"], "a.csv"))'], "Here."]);
  const { steps } = await generateText({
    model,
    prompt: "Go",
    ...(await kernels.conversation("c", NO_POLICY)),
  });
  const url = `data:text/csv;base64,${btoa("a,b")}`;
  const files = [{ type: "file", filename: "a.csv", mediaType: "text/csv", url, stored: { size: 3 } }];
  expect(steps[0]!.toolResults[0]!.output).toMatchObject({ files });
  expect(JSON.stringify(seen)).not.toContain(btoa("a,b"));
});

test("wrong arguments name the fault", async () => {
  const { kernels } = await openAgent([]);
  await expect(kernels.conversation(undefined as any, NO_POLICY)).rejects.toThrow("conversation id");
  await expect(kernels.conversation("a", { model: "x" } as any)).rejects.toThrow('"model"');
  const tools = { run_cell: tool({ inputSchema, execute: () => 1 }) };
  await expect(openKernels({ home: ":memory:", tools })).rejects.toMatchObject({ code: "invalid_tool" });
});

test.runIf(isVersion7)("the example asks for two refunds, and its model is shown their sum", async () => {
  const args = ["--import", "./examples/ai-sdk/in-a-clone.mjs", "examples/ai-sdk/agent.mjs"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: {} });
  expect(stdout).toMatch(/refund\(\{"id":0\}\).*refund\(\{"id":802\}\).*orders\W+2,\W*cents\W+1802/s);
});
