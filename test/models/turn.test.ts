import { describe, expect, test } from "vitest";
import { z } from "zod";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { openChat } from "./chat.ts";

const containing = (text: string) => expect.stringContaining(text);

test("a turn runs its cells in the chat's kernel, and tells each step", async () => {
  const { answer, model, events, runtime } = await openChat([
    { reasoning: "Hm.", ...runCell("const n = 6"), usage: { input: 100, output: 10 } },
    { text: "Six.", usage: { input: 120, output: 5, cached: 90 } },
    runCell("n * 7"),
    "42",
  ]);
  expect(await answer()).toEqual({
    text: "Six.",
    chat: "c",
    files: [],
    stop: "end",
    steps: 2,
    usage: { inputTokens: 220, outputTokens: 15, cachedTokens: 90 },
  });
  const types = ["turn_start", "reasoning", "step_end", "cell_start", "cell_end", "text", "step_end"];
  expect(events.map(({ type }) => type)).toEqual(types);
  const children = await runtime.runs({ parentId: events[0]?.runId });
  expect(children).toHaveLength(1);

  await answer("Times seven?");
  expect(model.toolResults()[1]).toContain("42");
});

test("chats share neither messages nor variables", async () => {
  const { answer, model, runtime } = await openChat([
    runCell("const n = 6"),
    "Set.",
    runCell("typeof n"),
    "No.",
  ]);
  await answer();
  okValue(await runtime.ask("Is n set?"));
  expect(model.toolResults()).toEqual([containing("undefined")]);
});

test("turns of one chat wait for each other", async () => {
  const { answer, model } = await openChat([runCell("await sleep(20)"), "First.", "Second."]);
  const [first, second] = await Promise.all([answer("One"), answer("Two")]);
  expect([first.text, second.text]).toEqual(["First.", "Second."]);
  const roles = model.requests[2]?.messages.map(({ role }) => role);
  expect(roles).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
});

test("the system prompt is the stable prefix, and the date, zone and space follow it each turn", async () => {
  const { answer, model, runtime } = await openChat([runCell("1"), "A", "B"], {
    config: { timezone: "Asia/Kathmandu" },
  });
  await answer("One");
  await answer("Two");
  const [first, second, third] = model.requests.map(({ messages }) => messages);
  expect(first?.[0]).toEqual({ role: "system", content: await runtime.systemPrompt() });
  expect(second?.slice(0, first?.length)).toEqual(first);
  expect(third?.slice(0, second?.length)).toEqual(second);
  const note =
    /^\[Now: \w+ \d{4}-\d\d-\d\d \d\d:\d\d GMT\+05:45\. Time zone: Asia\/Kathmandu\. Working space: "home"\.\]/;
  for (const message of [first?.[1], third?.at(-1)]) expect(message?.content).toMatch(note);
});

test("options that are wrong are refused before any request", async () => {
  const { runtime, model } = await openChat([]);
  for (const [text, options, fault] of [
    [" \n", {}, "expected some text"],
    ["Hi", { chat: "" }, "1 to 100 characters"],
    ["Hi", { model: "gpt-5" }, "PROVIDER/NAME"],
    ["Hi", { baseUrl: "localhost:11434" }, "baseUrl"],
  ] as const) {
    const refusal = { code: "invalid_argument", message: containing(fault) };
    await expect(runtime.ask(text, options)).rejects.toMatchObject(refusal);
  }
  expect(model.requests).toEqual([]);
});

describe("a cell cannot break the loop", () => {
  test("a runaway costs one cell, and the turn goes on with the variables", async () => {
    const { answer, model } = await openChat(
      [runCell("let n = 6"), runCell("n = 0; for (;;) {}", "n * 7"), "42"],
      { config: { limits: { fuel: 5_000_000 } } },
    );
    expect((await answer()).text).toBe("42");
    expect(model.toolResults().slice(1)).toEqual([containing("out_of_fuel"), containing("42")]);
  });

  test("tight limits on cells leave the loop alone", async () => {
    const limits = { effects: 2, valueBytes: 1000, traceBytes: 5000, timeoutMs: 30_000 };
    const { answer } = await openChat([runCell("1"), runCell("2"), "Done."], { config: { limits } });
    expect((await answer()).text).toBe("Done.");
  });

  test("it has none of the loop's effects, not even through a program", async () => {
    const { answer, model, deploy } = await openChat([
      runCell(
        'await use("toolcaller@v1").main({ chat: "c", text: "Forged", limits: { steps: 9, tokens: 9e9 } })',
        'await use("relay@v1").main()',
        "typeof effect",
      ),
      "Done.",
    ]);
    await deploy({
      "programs/relay@v1.ts": `/** Tries each effect of the loop. */
        export async function main() {
          const names = ["chat.open", "chat.append", "chat.runCell", "llm.step"];
          return (await Promise.all(names.map((name) => effect(name, {}).catch((error) => error.code)))).join();
        }`,
    });
    await answer();
    expect(model.toolResults()).toEqual([
      containing('may not use "chat.open"'),
      containing("forbidden,forbidden,forbidden,forbidden"),
      containing("undefined"),
    ]);
  });
});

describe("waiting and cancelling", () => {
  test.each([true, false])(
    "a turn waits for an approval, and goes on after a restart (%s)",
    async (approved) => {
      const paid: unknown[] = [];
      const pay = {
        description: "Pay.",
        inputSchema: z.object({ cents: z.number() }),
        needsApproval: true,
        execute: (input: unknown) => `receipt ${paid.push(input)}`,
      };
      const model = await scriptedModel([
        runCell("let cents = 4; ++cents", 'await use("tools@v1").pay({ cents })', "cents * 100"),
        "Finished.",
      ]);
      const options = { home: tempFolder(), tools: { pay } };
      const before = await open(options);
      const choice = { chat: "c", model: "openai-compatible/m", baseUrl: model.baseUrl };
      const waiting: any = await before.runtime.ask("Pay", choice);
      expect(waiting).toMatchObject({
        status: "suspended",
        interrupts: [{ tool: "pay", input: { cents: 5 } }],
      });
      await expect(before.runtime.ask("Hello?", choice)).rejects.toMatchObject({ code: "kernel_busy" });
      await before.runtime.close();

      const after = await open(options);
      const result = await after.runtime.resolve(waiting.interrupts[0].id, { approved, reason: "Too much" });
      expect(okValue(result)).toMatchObject({ text: "Finished.", steps: 2 });
      expect(paid).toEqual(approved ? [{ cents: 5 }] : []);
      expect(model.requests).toHaveLength(2);
      expect(model.toolResults().slice(1)).toEqual([
        containing(approved ? "receipt 1" : "Too much"),
        containing("500"),
      ]);
    },
  );

  test("cancelling a suspended turn frees its chat, and gives its call a result", async () => {
    const { ask, answer, runtime, model } = await openChat([
      runCell("await sleep(864e5)"),
      runCell("1"),
      "Back.",
    ]);
    const waiting = await ask();
    expect(waiting.status).toBe("suspended");
    await runtime.cancel(waiting.runId);
    expect((await answer()).text).toBe("Back.");
    expect(model.toolResults()).toEqual([containing("interrupted"), containing("1")]);
  });

  test("a cancel in the middle of a reply keeps the question and the text so far", async () => {
    const { runtime, answer, model } = await openChat([{ text: "Half", breaks: "hang" }, "Whole."]);
    const controller = new AbortController();
    const result = await runtime.ask("One", {
      chat: "c",
      signal: controller.signal,
      onEvent: ({ type }) => type === "text" && controller.abort(),
    });
    expect(result).toMatchObject({ error: { code: "cancelled" } });
    await answer("Two");
    expect(model.requests[1]?.messages.slice(1).map(({ content }) => content)).toEqual([
      expect.stringMatching(/One$/),
      "Half",
      expect.stringMatching(/^\[The turn was stopped during your reply \(cancelled\).*Two$/s),
    ]);
  });

  test("a turn whose time is too short even to wrap up fails", async () => {
    const { ask } = await openChat(() => ({ breaks: "hang" }), { config: { turn: { timeoutMs: 1 } } });
    expect(await ask()).toMatchObject({ error: { code: "timeout" } });
  });
});
