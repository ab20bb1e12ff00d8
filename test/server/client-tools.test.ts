import { expect, expectTypeOf, onTestFinished, test } from "vitest";
import {
  array,
  type ClientTool,
  connect,
  enumOf,
  integer,
  object,
  optional,
  string,
  tool,
} from "../../src/client/index.ts";
import { obedient } from "../agents/agent.ts";
import { png } from "../network/samples.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { eventually, OWNER, running, servedAgents, startServe } from "./served.ts";

async function withTools(tools: ClientTool[], options = {}) {
  const server = await servedAgents(options);
  await server.client.agents.add({ name: "a", tools });
  const ask = (code: string, more = {}): Promise<any> =>
    server.client.ask(running(code), { agent: "a", tools, ...more });
  return { ...server, ask, digest: async (code: string): Promise<string> => okValue(await ask(code)).text };
}

function doubler() {
  const seen: number[] = [];
  const builder = tool("double").param("n", integer());
  return { seen, builder, double: builder.handler(({ n }) => seen.push(n) && 2 * n) };
}

const IN_TURN = "const got = []; for (const n of [1, 2, 3]) got.push(await tools.double({ n })); got.join()";

test("the builder gives the model a signature, the host a check and the handler its types", async () => {
  const search = tool("search_ui")
    .describe("Scans the UI.")
    .param("query", string("Search query"))
    .param("within", optional(array(object({ role: enumOf(["link", "button"]) }))))
    .handler(async (input) => {
      expectTypeOf(input.within).toExtend<{ role: "link" | "button" }[] | undefined>();
      return JSON.stringify({ results: [input.query] });
    });
  const { digest, model } = await withTools([search]);
  expect(await digest('JSON.parse(await tools.search_ui({ query: "save" })).results[0]')).toContain("save");
  expect(model.requests[0]?.messages[0]?.content).toMatch(
    /search_ui\(.*query: string.*within\?.*"link" \| "button".*Scans the UI/,
  );
  expect(await digest("await tools.search_ui({})")).toContain("Wrong input for search_ui");
});

test("calls in a loop and side by side are each made once, and no event is heard twice", async () => {
  const { seen, double } = doubler();
  const { ask, digest } = await withTools([double]);
  const heard: number[] = [];
  expect(okValue(await ask(IN_TURN, { onEvent: ({ seq }: any) => heard.push(seq) })).text).toContain("2,4,6");
  expect(heard).toEqual([...new Set(heard)].sort((a, b) => a - b));
  expect(await digest("(await Promise.all([4, 5, 6].map((n) => tools.double({ n })))).join()")).toContain(
    "8,10,12",
  );
  expect(seen.sort()).toEqual([1, 2, 3, 4, 5, 6]);
});

test("what a handler throws is the cell's error, and so is a result that cannot be sent", async () => {
  const broken = tool("broken").handler(() => Promise.reject(new Error("No such button")));
  const huge = tool("huge").handler(() => "x".repeat(20_000));
  const { digest } = await withTools([broken, huge], { config: { server: { maxBodyBytes: 10_000 } } });
  expect(await digest("await tools.broken()")).toContain("No such button");
  expect(await digest("await tools.huge()")).toMatch(
    /huge ran, and its result could not be sent.*10,000 bytes/,
  );
});

test("a result carries files, and the images among its attachments reach the model", async () => {
  let uploaded: unknown;
  const capture = tool("capture").handler(() => ({
    log: new File(["all well"], "log.txt"),
    attachments: [uploaded, new File(["no picture"], "fake.png", { type: "image/png" })],
  }));
  const { client, digest, model } = await withTools([capture]);
  uploaded = await client.upload(new File([png()], "shot.png"));
  await digest("await (await tools.capture()).log.text()");
  expect(model.toolResults()[0]).toContain("all well");
  const images = JSON.stringify(model.requests.at(-1)).match(/data:image[^"]*/g);
  expect(images).toEqual([`data:image/png;base64,${png().toString("base64")}`]);
});

test("a tool that needs approval reaches its handler only afterwards", async () => {
  const { seen, builder } = doubler();
  const tools = [builder.requireApproval().handler(({ n }) => seen.push(n) && 2 * n)];
  const { ask, client } = await withTools(tools);
  const { interrupts } = await ask("await tools.double({ n: 21 })");
  expect([interrupts, seen]).toMatchObject([[{ kind: "approval" }], []]);
  expect(okValue(await client.resolve(interrupts[0].id, { approved: true }, { tools })).text).toContain("42");
});

test("a sub-agent's calls reach the client, and a tool that no agent declares is refused", async () => {
  const { double } = doubler();
  const { client, ask } = await withTools([double]);
  await client.agents.add({ name: "top", tools: [{ name: "below", type: "agent", agent: { name: "a" } }] });
  const task = JSON.stringify(running("await tools.double({ n: 21 })"));
  expect(okValue(await ask(`await tools.below({ task: ${task} })`, { agent: "top" })).text).toContain("42");
  await expect(ask("1", { tools: [tool("stray").handler(() => 1)] })).rejects.toThrow(
    'no client tool "stray"',
  );
  await expect(ask("1", { tools: [tool("bare")] })).rejects.toThrow("no handler");
});

test("a handler is told when its call has expired or its turn is cancelled", async () => {
  const signals: AbortSignal[] = [];
  const hang = (_: unknown, { signal }: { signal: AbortSignal }) => new Promise(() => signals.push(signal));
  const { ask, digest } = await withTools([
    tool("brief").timeout(3000).handler(hang),
    tool("long").handler(hang),
  ]);
  expect(await digest("await tools.brief()")).toContain("No answer came for brief in time");
  const before = signals.length;
  const stop = new AbortController();
  const turn = ask("await tools.long()", { signal: stop.signal });
  await eventually(() => expect(signals).toHaveLength(before + 1));
  stop.abort();
  expect((await turn).error.code).toBe("cancelled");
  expect(signals.filter(({ aborted }) => !aborted)).toEqual([]);
});

test("a client that comes later gets the open call, and none that was answered", async () => {
  const { seen, double } = doubler();
  const { client, ask } = await withTools([double]);
  const first = await ask(IN_TURN, { tools: undefined });
  await client.resolve(first.interrupts[0].id, { approved: true, value: "by hand" });
  expect(okValue(await client.result(first.runId, { tools: [double] })).text).toContain("by hand,4,6");
  expect(seen).toEqual([2, 3]);
});

test("serve answers one chat's calls and leaves another's", async () => {
  const { seen, double } = doubler();
  const { client, ask } = await withTools([double]);
  await ask("await tools.double({ n: 9 })", { tools: undefined, chat: "theirs" });
  const { runId } = await ask(IN_TURN, { tools: undefined, chat: "ours" });
  const stop = new AbortController();
  const serving = client.chats.serve("ours", [double], { signal: stop.signal });
  await eventually(async () => okValue(await client.result(runId)));
  stop.abort();
  await serving;
  expect(seen).toEqual([1, 2, 3]);
});

test("a result is delivered once the killed server is back, and its handler does not run again", async () => {
  const model = await scriptedModel(obedient);
  const home = tempFolder({ "anyrt.yaml": JSON.stringify(model.config) });
  const first = await startServe(home);
  const client = connect({ url: first.url, token: OWNER, reconnectMs: 200_000 });
  const { seen, builder } = doubler();
  let second: Promise<unknown> | undefined;
  const double = builder.handler(async ({ n }) => {
    seen.push(n);
    if (n !== 2) return 2 * n;
    await first.stop("SIGKILL");
    second = startServe(home, undefined, new URL(first.url).port);
    return 2 * n;
  });
  await client.agents.add({ name: "a", tools: [double] });
  expect(okValue(await client.ask(running(IN_TURN), { agent: "a", tools: [double] })).text).toContain(
    "2,4,6",
  );
  await second;
  expect(seen).toEqual([1, 2, 3]);
});

/** A turn in the chat "c" that waits for one call of `pay`, and prints the code of its error. */
async function withOpenCall(builder = tool("pay")) {
  const server = await withTools([builder.handler(() => {})]);
  const code = "await tools.pay().catch((error) => error.code)";
  const { runId, interrupts } = await server.ask(code, { tools: undefined, chat: "c" });
  const calls: string[] = [];
  const page = (handle: () => unknown, client = server.client) => {
    const stop = new AbortController();
    const pay = builder.handler((_, { id }) => calls.push(id) && handle());
    const serving = client.chats.serve("c", [pay], { signal: stop.signal });
    onTestFinished(() => stop.abort());
    return () => {
      stop.abort();
      return serving;
    };
  };
  const answer = () => eventually(async () => okValue(await server.client.result(runId)).text);
  return { ...server, id: interrupts[0].id as string, calls, page, answer };
}

const never = () => new Promise(() => {});

test("of two pages that serve one chat, one runs a call", async () => {
  const { page, calls, answer, url } = await withOpenCall();
  let claims = 0;
  const counting: typeof fetch = async (address, init) => {
    const response = await fetch(address, init);
    if (String(address).endsWith("/claim")) claims += 1;
    return response;
  };
  const pay = () =>
    eventually(() => expect(Math.max(claims, calls.length)).toBeGreaterThan(1)).then(() => "paid");
  for (const _ of [1, 2]) page(pay, connect({ url, token: OWNER, fetch: counting }));
  expect(await answer()).toContain("paid");
  expect(calls).toHaveLength(1);
});

test.each([
  ["a write ends as unknown", tool("pay"), "outcome_unknown", 1],
  ["a read runs again", tool("pay").readOnly(), "again", 2],
])("after a reload in the middle of a handler, %s", async (_, builder, text, count) => {
  const { page, calls, answer } = await withOpenCall(builder);
  const leave = page(never);
  await eventually(() => expect(calls).toHaveLength(1));
  await leave();
  page(() => "again");
  expect(await answer()).toContain(text);
  expect(calls).toHaveLength(count);
});

test("a claim that has lapsed still takes its answer while nobody else has asked", async () => {
  const { client, id, answer } = await withOpenCall();
  const claim = (claimant: string, holdMs?: number) =>
    client.request("POST", `/interrupts/${id}/claim`, { json: { claimant, holdMs } });
  expect([await claim("a"), await claim("b"), await claim("a", 0)]).toEqual(
    [true, false, true].map((isGranted) => ({ isGranted })),
  );
  await client.resolve(id, { approved: true, value: "late" });
  expect(await answer()).toContain("late");
  await expect(claim("b")).rejects.toMatchObject({ code: "already_resolved" });
});

test.each([
  [true, "outcome_unknown"],
  [false, "expired"],
])("a call that runs out of time, claimed: %s, ends as %s", async (isClaimed, code) => {
  const { client, id, answer, system } = await withOpenCall();
  if (isClaimed) await client.request("POST", `/interrupts/${id}/claim`, { json: { claimant: "a" } });
  await system.store.write((tx) => tx.updateTable("waits").set({ due_at: 0 }).where("id", "=", id).execute());
  expect(await answer()).toContain(code);
});
