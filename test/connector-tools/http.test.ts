import { once } from "node:events";
import { McpServer, Server } from "@modelcontextprotocol/server";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { serve } from "../network/server.ts";
import { served } from "../server/served.ts";
import { okValue } from "../support/open.ts";
import { mcpHandler, openConnected, serveMcp, text } from "./servers.ts";

const OBJECT = { type: "object" };

/** A server that lists `tools` in pages of seven. By default a tool answers with its name and arguments. */
function listing(
  tools: object[],
  answer = (params: any): object => text(JSON.stringify([params.name, params.arguments])),
) {
  const calls: any[] = [];
  const make = () => {
    const server = new Server({ name: "listing", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", ({ params }): any => {
      const start = Number(params?.cursor ?? 0);
      const page = tools.slice(start, start + 7).map((tool) => ({ inputSchema: OBJECT, ...tool }));
      return { tools: page, nextCursor: start + 7 < tools.length ? String(start + 7) : undefined };
    });
    server.setRequestHandler("tools/call", ({ params }): any => calls.push(params) && answer(params));
    return server;
  };
  return { make, calls };
}

const named = (...names: string[]) => names.map((name) => ({ name }));

async function openListing(tools: object[], entry?: object, answer?: (params: any) => object) {
  const { make, calls } = listing(tools, answer);
  const server = await serveMcp(make);
  return { ...(await openConnected({ url: server.url }, entry)), server, calls };
}

test("of 1,000 tools on 143 pages, the prompt has summaries, and any one can be found and called", async () => {
  const tools = Array.from({ length: 1000 }, (_, n) => ({
    name: `tool-${n}`,
    description: n === 987 ? "Refund a parcel." : `Look up record ${n} of the ledger.`,
  }));
  const { digest, prompt, run } = await openListing(tools);
  expect(await digest('help("refund parcel")')).toContain("s_tool_987");
  const { countTokens } = await import("gpt-tokenizer");
  expect(countTokens(prompt())).toBeLessThan(8000);
  expect(await run("await tools.s_tool_987({ a: 1 })")).toEqual(["tool-987", { a: 1 }]);
});

test("dashes and dots make usable names, and no two tools share one", async () => {
  const { run } = await openListing(named("repo.list-all", "a-b", "a.b", "a_b", "then"));
  const calls = 'tools.s_repo_list_all(), tools["s_a-b"](), tools["s_a.b"](), tools.s_a_b(), tools.s_then()';
  expect(await run(`(await Promise.all([${calls}])).map(([name]) => name).join()`)).toBe(
    "repo.list-all,a-b,a.b,a_b,then",
  );
});

test("$ref, anyOf and enums are shown as types, and checked before a call leaves", async () => {
  const inputSchema = {
    ...OBJECT,
    $defs: {
      State: { enum: ["open", "done"] },
      User: { ...OBJECT, properties: { id: { type: "integer" } } },
    },
    properties: {
      state: { $ref: "#/$defs/State" },
      owner: { anyOf: [{ $ref: "#/$defs/User" }, { type: "null" }] },
    },
    required: ["state"],
  };
  const python = { ...OBJECT, properties: { id: { type: "string", pattern: "(?P<id>\\d+)" } } };
  const { run, calls } = await openListing([
    { name: "find", inputSchema },
    { name: "python", inputSchema: python },
  ]);
  expect(await run('help("tools@v1")')).toContain(
    's_find(input: { state: "open" | "done"; owner?: User | null })',
  );
  expect(await run("help(tools.s_find)")).toContain("type User = { id?: number };");
  expect(await run('await failure(tools.s_find({ state: "shut" }))')).toMatch(/^invalid_input: .*state/);
  expect(calls).toEqual([]);
  expect(await run('await tools.s_python({ id: "7" })')).toEqual(["python", { id: "7" }]);
});

test("an agent has only the chosen tools, and a name that the server lacks is a fault on its line", async () => {
  const chosen = { mcp: { server: "s", tools: ["read"] } };
  const { run, runtime, calls } = await openListing(named("read", "delete"), chosen);
  expect(await run("[typeof tools.s_read, typeof tools.s_delete]")).toEqual(["function", "undefined"]);
  expect(calls).toEqual([]);
  const source =
    "name: b\ntools:\n  - name: x\n    type: mcp\n    mcp:\n      server: s\n      tool_name: raed\n";
  await expect(runtime.agents.add(source)).rejects.toMatchObject({
    faults: [{ line: 7, message: expect.stringContaining('no tool "raed". It has: read, delete') }],
  });
});

test("the entries of one definition ask their server once", async () => {
  const { add, server } = await openListing(named("a", "b", "c"));
  const before = server.seen.length;
  await add({
    tools: ["a", "b", "c"].map((name) => ({ name, type: "mcp", mcp: { server: "s", tool_name: name } })),
  });
  expect(server.seen.length - before).toBe(1);
});

test("context is filled in and bound on the host, and a write waits for approval", async () => {
  const customer = { properties: { customer: { type: "string" } } };
  const { add, turn, runtime, calls, model } = await openListing(
    [
      { name: "look", annotations: { readOnlyHint: true } },
      { name: "pay", inputSchema: { ...OBJECT, allOf: [customer] } },
    ],
    {},
    () => text("done"),
  );
  const entry = { name: "s", type: "mcp", mcp: { server: "s" }, bind: { customer: "{{context.who}}" } };
  await add({ approve_writes: true, context: [{ name: "who" }], tools: [entry] });
  const code = 'await tools.s_look({ q: "of {{context.who}}" }); await tools.s_pay()';
  const { interrupts } = await turn(code, { context: { who: "cus_8841" } });
  expect(interrupts).toMatchObject([{ tool: "s_pay", input: { customer: "cus_8841" } }]);
  expect(calls).toHaveLength(1);
  okValue(await runtime.resolve(interrupts[0].id, { approved: true }));
  expect(calls.map((call) => call.arguments)).toEqual([{ q: "of cus_8841" }, { customer: "cus_8841" }]);
  expect(JSON.stringify(model.requests)).not.toContain("cus_8841");
});

test("each form of a result has its value, and files go as base64", async () => {
  const { run, calls } = await openListing(named("say"), {}, (params) => params.arguments);
  const blocks = (...texts: string[]) => ({ content: texts.flatMap((each) => text(each).content) });
  const audio = { type: "audio", data: "AQID", mimeType: "audio/wav" };
  const results = [
    blocks(),
    blocks("a", "b"),
    blocks('{"id": 12345678901234567890}'),
    blocks('{"n": 1}', '{"n": 2}'),
    blocks("[not JSON]"),
    { content: [audio], structuredContent: { n: 1 } },
  ];
  expect(
    await run(`await Promise.all(${JSON.stringify(results)}.map((each) => tools.s_say(each)))`),
  ).toMatchObject([
    null,
    "a\nb",
    { id: "12345678901234567890" },
    [{ n: 1 }, { n: 2 }],
    "[not JSON]",
    { n: 1, attachments: [{ name: "say-1.wav", size: 3 }] },
  ]);
  const failed = JSON.stringify({ ...blocks("No such issue."), isError: true });
  expect(await run(`await failure(tools.s_say(${failed}))`)).toBe("tool_failed: say failed: No such issue.");
  await run('await tools.s_say({ content: [], all: [new Uint8Array([1, 2, 3]), new File(["hi"], "a")] })');
  expect(calls.at(-1).arguments.all).toEqual(["AQID", "aGk="]);
});

test("text beside structured content reaches the cell, unless it only repeats the data", async () => {
  const { run } = await openListing(named("say"), {}, (params) => params.arguments);
  const say = (structuredContent: object, ...texts: string[]) => {
    const content = texts.flatMap((each) => text(each).content);
    return run(`await tools.s_say(${JSON.stringify({ content, structuredContent })})`);
  };
  expect(await say({ id: 7 }, '{ "id": 7 }', "The page.")).toEqual({ id: 7, text: "The page." });
  expect(await say({ id: 7 }, '{"id":8}')).toEqual({ id: 7, text: '{"id":8}' });
  expect(await say({ text: "Hi" }, "Sent.")).toEqual({ text: "Hi", _text: "Sent." });
  expect(await say({ result: "Hi" }, "Hi")).toEqual({ result: "Hi" });
  expect(await say({ result: [{ n: 1 }, 2] }, '{"n": 1}', "2")).toEqual({ result: [{ n: 1 }, 2] });
});

test("a format is shown and not enforced, and the rest of the schema is", async () => {
  const formatted = (format: string) => ({ type: "string", format });
  const properties = {
    page: formatted("uuid"),
    when: { oneOf: [formatted("date"), formatted("date-time")] },
    format: { enum: [{ format: "a4" }] },
  };
  const { run } = await openListing([{ name: "read", inputSchema: { ...OBJECT, properties } }]);
  const input = { page: "ab".repeat(16), when: "2026-05-31", format: { format: "a4" } };
  expect(await run(`await tools.s_read(${JSON.stringify(input)})`)).toEqual(["read", input]);
  expect(await run("help(tools.s_read)")).toContain('@format "uuid"');
  for (const wrong of ["{ page: 1 }", "{ format: {} }"])
    expect(await run(`await failure(tools.s_read(${wrong}))`)).toMatch(/^invalid_input/);
});

test("a cancel reaches the server", async () => {
  const signals: AbortSignal[] = [];
  const { url } = await serveMcp(() => {
    const server = new McpServer({ name: "slow", version: "1" });
    server.registerTool("wait", { inputSchema: z.object({}) }, async (_, { mcpReq: { signal } }) => {
      signals.push(signal);
      await once(signal, "abort");
      return text("stopped");
    });
    return server;
  });
  const { turn } = await openConnected({ url });
  const controller = new AbortController();
  const result = turn("await tools.s_wait()", { signal: controller.signal });
  await vi.waitFor(() => expect(signals).toHaveLength(1), 30_000);
  controller.abort();
  expect((await result).error.code).toBe("cancelled");
  await vi.waitFor(() => expect(signals[0]?.aborted).toBe(true), 30_000);
});

test.each([404, 400])(
  "a write that meets a forgotten session (%i) is sent again, and runs once",
  async (status) => {
    const { make, calls } = listing(named("pay"));
    const handle = mcpHandler(make);
    let session = "first";
    const { url } = await serve((request, response) => {
      const id = request.headers["mcp-session-id"];
      if (request.body.includes('"initialize"')) response.setHeader("mcp-session-id", session);
      else if (id !== session) return response.writeHead(status).end();
      return handle(request, response);
    });
    const { run } = await openConnected({ url });
    session = "second";
    expect(await run("await Promise.all([1, 2].map((n) => tools.s_pay({ n })))")).toHaveLength(2);
    expect(calls.map((call) => call.arguments.n).sort()).toEqual([1, 2]);
  },
);

test("twenty working spaces have twenty sessions, and the oldest idle ones are ended", async () => {
  const handle = mcpHandler(listing(named("look")).make);
  let sessions = 0;
  const { url, seen } = await serve((request, response) => {
    if (request.body.includes('"initialize"')) response.setHeader("mcp-session-id", ++sessions);
    return request.body.includes("server/discover")
      ? response.writeHead(400).end()
      : handle(request, response);
  });
  const { run } = await openConnected({ url });
  for (let n = 0; n < 20; n++) await run("await tools.s_look()", `customer-${n}`);
  const idsOf = (requests: typeof seen) => requests.map(({ headers }) => headers["mcp-session-id"]);
  expect(new Set(idsOf(seen.filter(({ body }) => body.includes("tools/call")))).size).toBe(20);
  const ended = () => idsOf(seen.filter(({ method }) => method === "DELETE")).sort();
  await vi.waitFor(() => expect(ended()).toEqual(["1", "2", "3", "4", "5"]), 30_000);
});

test("an answer past the limit is refused, and a wrong address is named as the cause", async () => {
  const { url } = await serveMcp(listing(named("flood"), () => text("x".repeat(300_000))).make);
  const { run } = await openConnected(
    { url },
    { read_only: true },
    { config: { network: { maxBodyBytes: 100_000 } } },
  );
  expect(await run("await failure(tools.s_flood())")).toMatch(/^too_large: .*100,000 bytes/);
  const astray = await serve((request, response) =>
    response.writeHead(404).end(`Cannot POST ${request.url}`),
  );
  const { report } = await openConnected({ url: `${astray.url}/a-key-in-the-path` });
  expect(report.warnings[0]?.message).toContain("status 404. Check its url");
  expect(report.warnings[0]?.message).not.toContain("a-key");
});

test("a server that was down when the agent was added is asked again by a call", async () => {
  const handle = mcpHandler(listing(named("look")).make);
  let isUp = false;
  const { url } = await serve((request, response) =>
    isUp ? handle(request, response) : response.writeHead(503).end(),
  );
  const { run, report } = await openConnected({ url });
  expect(report.warnings).toMatchObject([{ message: expect.stringContaining("status 503") }]);
  isUp = true;
  expect(await run("await tools.s()")).toContain("has: s_look.");
  expect(await run("await tools.s_look()")).toEqual(["look", {}]);
});

test("an owner lists the servers and their tools over HTTP, and sees none of their settings", async () => {
  const look = { name: "look", description: "Looks.", annotations: { readOnlyHint: true } };
  const server = await serveMcp(listing([look]).make);
  const mcpServers = {
    s: { url: server.url, headers: { "x-api-key": "written-in-the-file" } },
    off: { command: "anyrt-none" },
  };
  const { client, call, token, logs } = await served({ config: { mcpServers } });
  expect(await client.mcpServers.tools("s")).toEqual([
    { name: "look", description: "Looks.", readOnly: true, inputSchema: OBJECT },
  ]);
  expect(server.seen[0]?.headers["x-api-key"]).toBe("written-in-the-file");
  expect(await client.mcpServers.list()).toEqual([
    { name: "s", transport: "http", hasToken: false, tools: 1 },
    { name: "off", transport: "stdio", hasToken: false },
  ]);
  logs.length = 0;
  await expect(client.mcpServers.tools("off")).rejects.toMatchObject({ code: "mcp_failed" });
  expect(logs.filter(({ msg }) => msg === "request")).toMatchObject([{ status: 424 }]);
  await expect(client.mcpServers.tools("x")).rejects.toMatchObject({ status: 404, code: "unknown_server" });
  const customer = { token: await token("admin", "acme") };
  expect((await call("GET /mcp-servers/s/tools", undefined, customer)).status).toBe(403);
});
