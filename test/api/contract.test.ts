// One suite for `openRuntime()` and `connect()`.

import { describe, expect, test, vi } from "vitest";
import { allOperations } from "../../src/api/operations.ts";
import { ApiError, connect, tool } from "../../src/client/index.ts";
import { AnyrtError } from "../../src/index.ts";
import { counter } from "../connector-tools/servers.ts";
import { eventually, PAY, running, testTools } from "../server/served.ts";
import { okValue, open } from "../support/open.ts";
import { openSide, SIDES } from "./sides.ts";
import { TOUR } from "./tour.ts";

const methodsOf = (api: object): string[] =>
  Object.entries(api).flatMap(([name, member]) =>
    typeof member === "function" ? name : methodsOf(member).map((inner) => `${name}.${inner}`),
  );

test("a runtime has every method of the client but the one that is about the wire", async () => {
  const { runtime } = await open();
  const client = methodsOf(connect({ url: "http://127.0.0.1:9", token: "unused" }));
  const shared = client.filter((name) => name !== "request").sort();
  expect(shared.length).toBeGreaterThan(85);
  expect(methodsOf(runtime).sort()).toEqual([...shared, "close", "deliverCallback"].sort());
  expect(methodsOf(await runtime.workspace("acme")).sort()).toEqual(shared);
});

describe.each(SIDES)("the %s", (side) => {
  const failure = side === "library" ? AnyrtError : ApiError;

  test("performs every operation, and each output is what its schema says", {
    timeout: 180_000,
  }, async () => {
    const operations = await allOperations();
    const spies = operations.map((operation) => vi.spyOn(operation, "run"));
    const mcpServers = { counter };
    const { api } = await openSide(side, { tools: testTools().tools, config: { mcpServers } });
    for (const stop of TOUR) await stop(api);

    const unused = operations
      .filter((_, index) => spies[index]!.mock.calls.length === 0)
      .map(({ name }) => name);
    // The library's cells go straight to their kernel.
    expect(unused).toEqual(side === "library" ? ["closeScratch", "runCell"] : []);
    for (const [index, { name, output, gives, waits }] of operations.entries()) {
      for (const { type, value } of gives ? [] : spies[index]!.mock.settledResults) {
        if (type !== "fulfilled" || (waits && [value].flat().some((one: any) => one.status === "running")))
          continue;
        const sent = value === undefined ? value : JSON.parse(JSON.stringify(value));
        // Parsing drops the keys that a schema does not know.
        expect.soft(output?.parse(sent), name).toEqual(sent);
      }
    }
  });

  test("refuses with the same codes", async () => {
    const { api } = await openSide(side);
    const loose = api as any;
    const refusals: [string, () => Promise<unknown>][] = [
      ["invalid_argument", () => loose.runs({ limt: 1 })],
      ["invalid_argument", () => loose.runs({ limit: 0 })],
      ["invalid_argument", () => loose.runs("latest")],
      ["invalid_argument", () => loose.trace()],
      ["invalid_argument", () => loose.run("a@v1", {}, { fule: 1 })],
      ["invalid_argument", () => loose.ask(" ")],
      ["invalid_argument", () => loose.agents.add(7)],
      ["invalid_argument", () => loose.replay({})],
      ["invalid_argument", () => loose.deploy({ target: "team" })],
      ["invalid_argument", () => loose.ask("Hi", { tools: [tool("unfinished")] })],
      ["invalid_argument", () => loose.workspace("not a name").chats.create()],
      ["invalid_argument", () => loose.resolve("int_0", { approved: false }, { approved: true })],
      ["invalid_argument", () => loose.memories.add({ text: "Tea" }, { text: "Coffee" })],
      ["unknown_run", () => api.trace("run_0")],
      ["unknown_run", () => api.result("run_0")],
      ["unknown_run", () => api.result("run_0", { onEvent() {} })],
      ["unknown_interrupt", () => api.resolve("int_0", { approved: true })],
      ["unknown_chat", () => api.chats.get("none")],
      ["unknown_token", () => api.tokens.revoke("none")],
      ["space_not_found", () => api.spaces.types("none")],
      ["invalid_source", () => api.programs.save("bad@v1", "export {")],
    ];
    for (const [code, call] of refusals) {
      const error = await call().catch((error: unknown) => error);
      expect(error, `${call}`).toBeInstanceOf(failure);
      expect(error, `${call}`).toMatchObject({ code });
    }
  });

  test("a method that is handed to map takes only its own arguments", async () => {
    const { api } = await openSide(side);
    const { runId } = await (await api.kernel()).runCell("1");
    expect(await Promise.all([runId].map(api.trace))).toMatchObject([{ runId }]);
  });

  test("a call takes its arguments as they are when it is made", async () => {
    const { api } = await openSide(side);
    await api.agents.add({ name: "a", context: [{ name: "customer", in_prompt: true }] });
    const context = { customer: "" };
    const made = ["c_1", "c_2"].map((name) => {
      context.customer = name;
      return api.chats.create({ name, agent: "a", context });
    });
    await Promise.all(made);
    expect(await api.chats.create({ name: "c_1", agent: "a", context: { customer: "c_1" } })).toMatchObject({
      name: "c_1",
    });
    await expect(api.chats.create({ name: "c_1", agent: "a", context })).rejects.toMatchObject({
      code: "chat_bound",
    });

    const batch: any[] = [{ op: "create", name: "Kept" }];
    const changing = api.spaces.change("home", batch);
    batch.length = 0;
    expect(await changing).toMatchObject([{ name: "Kept" }]);
  });

  test("an answer whose signal has aborted pays nothing, with client tools too", async () => {
    const { tools, paid } = testTools();
    const { api } = await openSide(side, { tools });
    for (const listening of [{}, { tools: [] }]) {
      const { interrupts }: any = await (await api.kernel()).runCell(PAY);
      const options = { ...listening, signal: AbortSignal.abort() };
      const outcome: any = await api
        .resolve(interrupts[0].id, { approved: true }, options)
        .catch((error) => ({ error }));
      expect(outcome.error.code).toBe("cancelled");
    }
    expect(paid).toEqual([]);
  });

  test("a working space sees nothing of another", async () => {
    const { api } = await openSide(side, { tools: testTools().tools });
    const [acme, globex] = [api.workspace("acme"), api.workspace("globex")];
    await globex.chats.create();
    const waiting: any = await (await acme.kernel()).runCell(PAY);
    const file = await acme.upload(new File(["private"], "a.txt"));
    expect([await globex.runs(), await globex.interrupts()]).toEqual([[], []]);
    for (const method of ["trace", "cancel", "resume", "result", "replay", "exportRun"] as const)
      await expect(globex[method](waiting.runId), method).rejects.toMatchObject({ code: "unknown_run" });
    const answer = globex.resolve(waiting.interrupts[0].id, { approved: true });
    await expect(answer).rejects.toMatchObject({ code: "unknown_interrupt" });
    await expect(globex.file(file)).rejects.toBeInstanceOf(failure);
    expect(await api.interrupts()).toHaveLength(1);
  });

  test("files and bytes reach a run as they are", async () => {
    const { api } = await openSide(side);
    const source =
      "/** Reads. */\nexport const main = async (a) => [await a.file.text(), [...a.bytes], a.$file];";
    await api.programs.save("read@v1", source);
    const args = { file: new File(["text"], "a.txt"), bytes: new Uint8Array([1, 2]), $file: "a key" };
    expect(okValue(await api.run("read@v1", args))).toEqual(["text", [1, 2], "a key"]);
  });

  test("serve answers a chat's calls, those that were open already too, and a signal cancels a turn", async () => {
    const { api } = await openSide(side);
    const calls: AbortSignal[] = [];
    const note = tool("note").handler((_, { signal }) =>
      calls.push(signal) > 1 ? new Promise(() => {}) : "noted",
    );
    await api.agents.add({ name: "a", tools: [note] });
    const waiting = await api.ask(running("await tools.note({})"), { agent: "a", chat: "c" });
    expect(waiting.interrupts).toMatchObject([{ kind: "client" }]);

    const stop = new AbortController();
    const serving = api.chats.serve("c", [note], { signal: stop.signal });
    await eventually(async () => expect(await api.result(waiting.runId)).toMatchObject({ status: "ok" }));
    stop.abort();
    await serving;

    const cancel = new AbortController();
    const turn = api.ask(running("await tools.note({})"), {
      agent: "a",
      tools: [note],
      signal: cancel.signal,
    });
    await eventually(() => expect(calls).toHaveLength(2));
    cancel.abort();
    expect(await turn).toMatchObject({ error: { code: "cancelled" } });
    expect(calls[1]?.aborted).toBe(true);
  });
});
