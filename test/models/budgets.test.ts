import { describe, expect, test } from "vitest";
import { type Responder, runCell, type SeenRequest, tokensOf } from "../support/scripted-model.ts";
import { lastText, openChat } from "./chat.ts";

const WINDOW = 8192;
const sizes = { contextWindow: WINDOW };

const untilWrapUp = (reply: object): Responder => {
  return (request) => (request.tool_choice === "none" ? "So far, so good." : reply);
};

/** Refuses what does not fit, as vLLM does, and checks that calls and results are paired. */
function smallServer(respond: Responder, refused: SeenRequest[] = []): Responder {
  return (request, index) => {
    const calls = request.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(request.messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(calls);
    expect(request.messages[1]?.role).toBe("user");
    if (tokensOf(request) + request.max_tokens <= WINDOW) return respond(request, index - refused.length);
    refused.push(request);
    return { status: 400, text: `This model's maximum context length is ${WINDOW} tokens.` };
  };
}

describe("limits of a turn", () => {
  test("the last step asks the model to wrap up", async () => {
    const { answer, model } = await openChat(untilWrapUp(runCell("1")), { config: { turn: { steps: 4 } } });
    expect(await answer()).toMatchObject({ text: "So far, so good.", stop: "step_limit", steps: 4 });
    expect(lastText(model.requests[3])).toContain("step limit (4 steps)");
  });

  test("a call in place of the wrap-up does not run, and still has a result", async () => {
    const { answer, model } = await openChat([runCell("var ran = 1"), "Hello."], {
      config: { turn: { steps: 1 } },
    });
    expect((await answer()).text).toContain("reached its step limit");
    await answer();
    expect(model.toolResults()).toEqual([expect.stringContaining("Not run")]);
  });

  test.each([undefined, null])("a turn wraps up within its tokens (usage reported: %s)", async (usage) => {
    const reply = { ...runCell('"x".repeat(2000)'), usage };
    const { answer } = await openChat(untilWrapUp(reply), { config: { turn: { tokens: 20_000 } } });
    const turn = await answer();
    expect(turn).toMatchObject({ text: "So far, so good.", stop: "token_limit" });
    expect(turn.usage.inputTokens + turn.usage.outputTokens).toBeGreaterThan(10_000);
    expect(turn.usage.inputTokens + turn.usage.outputTokens).toBeLessThan(20_000);
  });

  test("a cell's model calls count, and the user gets an answer when they use everything", async () => {
    const usage = { input: 4000, output: 1000 };
    const { answer, model, events } = await openChat(
      (request, index) => {
        if (!request.tools) return { text: "Inner.", usage };
        return {
          ...(index === 0 ? runCell('for (;;) await use("llm@v1").chat("Hi")') : { text: "Spent." }),
          usage,
        };
      },
      { config: { turn: { tokens: 20_000 } } },
    );
    expect(await answer()).toMatchObject({ stop: "token_limit", usage: { inputTokens: 20_000 } });
    expect(model.toolResults()[0]).toContain("has used its 20,000 tokens");
    expect(events.filter(({ type }) => type === "text")).toMatchObject([{ delta: "Spent." }]);
  });

  test("runaways draw on the turn's fuel", async () => {
    const config = { limits: { fuel: 20_000_000 }, turn: { fuel: 50_000_000 } };
    const { ask } = await openChat(untilWrapUp(runCell("for (;;) {}")), { config });
    const result = await ask();
    expect(result.value).toMatchObject({ text: "So far, so good.", stop: "fuel_limit" });
    expect(result.fuel).toBeLessThan(50_000_000);
  });
});

describe("a window of 8,192 tokens", () => {
  const bulky = (index: number) => runCell(`console.log("row ${index} ".repeat(3000)); "end ${index}"`);

  test("holds a long turn, with its question and the latest result", async () => {
    const refused: SeenRequest[] = [];
    const script = smallServer((_request, index) => (index < 30 ? bulky(index) : "Done."), refused);
    const { answer, model } = await openChat(script, { sizes });
    expect(await answer("Find the needle")).toMatchObject({ text: "Done.", steps: 31 });
    expect(refused).toEqual([]);
    for (const [index, request] of model.requests.slice(1).entries()) {
      expect(request.messages[1]?.content).toContain("Find the needle");
      expect(lastText(request)).toContain(`end ${index}`);
    }
    expect(model.requests[30]?.messages[1]?.content).toContain("left out");
  });

  test("holds a long chat, and most turns begin with the bytes of the one before", async () => {
    const refused: SeenRequest[] = [];
    const script = smallServer((_request, index) => `Answer ${index}. ${"word ".repeat(100)}`, refused);
    const { answer, model } = await openChat(script, { sizes });
    for (let turn = 0; turn < 40; turn++) await answer(`Question ${turn}.`);
    expect(refused).toEqual([]);
    const sent = model.requests.map(({ messages }) => JSON.stringify(messages).slice(0, -1));
    expect(sent[39]).toContain("Answer 35.");
    expect(sent[39]).not.toContain("Answer 0.");
    const misses = sent.filter((text, index) => !text.startsWith(sent[index - 1] ?? ""));
    expect(misses.length).toBeLessThanOrEqual(8);
  });

  test("holds a reply of many calls, and cuts no character in half", async () => {
    const refused: SeenRequest[] = [];
    const code = (index: number) => `${" ".repeat(index)}"${"🧮".repeat(900)}"`;
    const many = runCell(...Array.from({ length: 12 }, (_, index) => code(index)));
    const { answer, model } = await openChat(
      smallServer((_request, index) => (index < 2 ? many : "Done."), refused),
      { sizes },
    );
    await answer();
    expect(refused).toEqual([]);
    expect(JSON.stringify(model.requests)).not.toMatch(/\\ud[89a-f]/);
  });

  test("lists tools by their summaries when their listings would fill it", async () => {
    const { answer, model, deploy, runtime } = await openChat(
      smallServer(() => "Done."),
      { sizes },
    );
    const method = (n: number) =>
      `/**\n * Does job ${n}, at some length.\n * @span getter\n */\nexport function job_${n}(a: string): string { return a; }`;
    const source = `/** Many jobs. */\nexport const __any_tool__ = true;\n${Array.from({ length: 200 }, (_, n) => method(n)).join("\n")}`;
    await deploy({ "programs/jobs@v1.ts": source });
    await answer();
    expect(await runtime.systemPrompt()).toContain("job_42");
    expect(model.requests[0]?.messages[0]?.content).toContain("jobs@v1");
    expect(model.requests[0]?.messages[0]?.content).not.toContain("job_42");
  });

  test("is found out when the configuration claims more", async () => {
    const refused: SeenRequest[] = [];
    const script = smallServer((_request, index) => (index < 12 ? bulky(index) : "Done."), refused);
    const { answer } = await openChat(script);
    expect((await answer()).text).toBe("Done.");
    expect(refused.length).toBeGreaterThan(0);
    expect(refused.length).toBeLessThanOrEqual(3);
  });

  test.each([30_000, 2_000_000])(
    "refuses a message of %i characters, and the chat goes on",
    async (chars) => {
      const { ask, answer } = await openChat(
        smallServer(() => "Hello."),
        { sizes },
      );
      expect((await ask("x".repeat(chars))).error.message).toContain("Send less");
      expect((await answer("Hi")).text).toBe("Hello.");
    },
  );
});
