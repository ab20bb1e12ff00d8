// Each provider's real wire format, against aimock.

import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { cells, EVERY_PROVIDER, KEY, type Provider, providerMock } from "./provider-mock.ts";

interface Wire {
  path: string;
  keyHeader: [string, string];
  system(body: any): string;
  tool(body: any): string;
  /** In the order sent: `[id, code]` for each call and `[id, text]` for each result. */
  calls(body: any): string[][];
  results(body: any): string[][];
  forbidsTools(body: any): boolean;
}

const ofType = (items: any[], type: string) => items.filter((item) => item.type === type);
const blocks = (body: any) => body.messages.flatMap(({ content }: any) => content);
const parts = (body: any, field: string) =>
  body.contents.flatMap(({ parts }: any) => parts).flatMap((part: any) => part[field] ?? []);

const WIRES: Record<Provider, Wire> = {
  anthropic: {
    path: "/v1/messages",
    keyHeader: ["x-api-key", KEY],
    system: (body) => body.system[0].text,
    tool: (body) => body.tools[0].name,
    calls: (body) => ofType(blocks(body), "tool_use").map(({ id, input }) => [id, input.code]),
    results: (body) => ofType(blocks(body), "tool_result").map((block) => [block.tool_use_id, block.content]),
    forbidsTools: (body) => body.tool_choice.type === "none",
  },
  openai: {
    path: "/v1/responses",
    keyHeader: ["authorization", `Bearer ${KEY}`],
    system: (body) => body.input[0].content,
    tool: (body) => body.tools[0].name,
    calls: (body) =>
      ofType(body.input, "function_call").map((item) => [item.call_id, JSON.parse(item.arguments).code]),
    results: (body) => ofType(body.input, "function_call_output").map((item) => [item.call_id, item.output]),
    forbidsTools: (body) => body.tool_choice === "none",
  },
  google: {
    path: "/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse",
    keyHeader: ["x-goog-api-key", KEY],
    system: (body) => body.systemInstruction.parts[0].text,
    tool: (body) => body.tools[0].functionDeclarations[0].name,
    calls: (body) => parts(body, "functionCall").map(({ id, args }: any) => [id, args.code]),
    results: (body) => parts(body, "functionResponse").map(({ id, response }: any) => [id, response.content]),
    forbidsTools: (body) => body.toolConfig.functionCallingConfig.mode === "NONE",
  },
  "openai-compatible": {
    path: "/v1/chat/completions",
    keyHeader: ["authorization", `Bearer ${KEY}`],
    system: (body) => body.messages[0].content,
    tool: (body) => body.tools[0].function.name,
    calls: (body) =>
      body.messages
        .flatMap((message: any) => message.tool_calls ?? [])
        .map((call: any) => [call.id, JSON.parse(call.function.arguments).code]),
    results: (body) =>
      body.messages
        .filter(({ role }: any) => role === "tool")
        .map((message: any) => [message.tool_call_id, message.content]),
    forbidsTools: (body) => body.tool_choice === "none",
  },
};

describe.each(EVERY_PROVIDER)("%s", (provider) => {
  const wire = WIRES[provider];

  test("anyrt ask completes a turn of several cells", async () => {
    const codes = ["const n: number = 6", "n + 1", "n * 7"] as const;
    const mock = await providerMock(provider, [
      { content: "Let me see.", ...cells(codes[0], codes[1]) },
      cells(codes[2]),
      { content: "It is 42." },
    ]);
    const run = await cli(["ask", "What is 6 * 7?", ...mock.flags], { home: tempFolder(), env: mock.env });
    expect(run, run.stderr).toMatchObject({ status: 0, stdout: "It is 42.\n" });
    expect(run.stderr).toContain("3 steps, 300 tokens in, 21 out");

    const { path, headers, body } = mock.request(2);
    expect([path, headers[wire.keyHeader[0]]]).toEqual([wire.path, wire.keyHeader[1]]);
    expect(wire.tool(body)).toBe("run_cell");
    expect(wire.system(body)).toContain("run_cell");
    const ids = wire.calls(body).map(([id]) => id);
    expect(new Set(ids).size).toBe(3);
    expect(wire.calls(body).map(([, code]) => code)).toEqual(codes);
    expect(wire.results(body)).toEqual([
      [ids[0], expect.any(String)],
      [ids[1], expect.stringMatching(/\b7$/)],
      [ids[2], expect.stringMatching(/\b42$/)],
    ]);
  });

  test("a turn goes on after a 429, a 503 and a stream that ends early", async () => {
    const mock = await providerMock(
      provider,
      [
        { error: { message: "Slow down.", type: "rate_limit_error" }, status: 429 },
        { error: { message: "Overloaded.", type: "overloaded_error" }, status: 503 },
        { content: "This reply is lost. ".repeat(20) },
        { content: "Done." },
      ],
      (response, index) => {
        const events = response.split("\n\n");
        return index === 2 ? `${events.slice(0, events.length / 2).join("\n\n")}\n\n` : response;
      },
    );
    const { runtime } = await open(mock.options);
    expect(okValue(await runtime.ask("Hi"))).toMatchObject({ text: "Done.", steps: 1 });
    expect(mock.request(3).body).toEqual(mock.request(0).body);
  });

  test("an answer that is cut at the token limit is continued", async () => {
    const cut = { content: "One, two,", finishReason: "length" };
    const mock = await providerMock(provider, [cut, { content: " three." }], (response, index) =>
      // aimock leaves out the reason that OpenAI gives for an incomplete response.
      index === 0
        ? response.replace('"status":"incomplete"', '$&,"incomplete_details":{"reason":"max_output_tokens"}')
        : response,
    );
    const { runtime } = await open(mock.options);
    expect(okValue(await runtime.ask("Count")).text).toBe("One, two, three.");
  });

  test("the request to wrap up forbids tools, and keeps their definition", async () => {
    const mock = await providerMock(provider, [cells("1"), { content: "So far: 1." }]);
    const { runtime } = await open({ env: mock.env, config: { ...mock.options.config, turn: { steps: 2 } } });
    expect(okValue(await runtime.ask("Go"))).toMatchObject({ text: "So far: 1.", stop: "step_limit" });
    expect(mock.requests.map(({ body }) => wire.forbidsTools(body))).toEqual([false, true]);
    expect(wire.tool(mock.request(1).body)).toBe("run_cell");
  });

  test("every call has a result after a cancel", async () => {
    const mock = await providerMock(provider, [cells("1 + 1", "for (;;) {}", "3"), { content: "Back." }]);
    const { runtime } = await open(mock.options);
    const controller = new AbortController();
    const cancelled = await runtime.ask("Go", {
      chat: "c",
      signal: controller.signal,
      onEvent: (event) => event.type === "cell_start" && event.code.includes("for") && controller.abort(),
    });
    expect(cancelled).toMatchObject({ status: "error", error: { code: "cancelled" } });

    expect(okValue(await runtime.ask("Again", { chat: "c" })).text).toBe("Back.");
    const { body } = mock.request(1);
    const ids = wire.calls(body).map(([id]) => id);
    expect(wire.results(body)).toEqual([
      [ids[0], expect.stringMatching(/\b2$/)],
      [ids[1], expect.stringContaining("Not run")],
      [ids[2], expect.stringContaining("Not run")],
    ]);
  });

  test("a cell gets data that fits its schema", async () => {
    const mock = await providerMock(provider, [{ content: '{"spam":true}' }]);
    const { value } = await open(mock.options);
    const schema = { type: "object", properties: { spam: { type: "boolean" } }, required: ["spam"] };
    const reply = await value(`use("llm@v1").chat("Buy now!", { schema: ${JSON.stringify(schema)} })`);
    expect(reply.data).toEqual({ spam: true });
  });
});
