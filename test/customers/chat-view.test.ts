import { expect, test } from "vitest";
import { CHAT_VIEWS } from "../../src/api/chat-view.ts";
import { allOperations } from "../../src/api/operations.ts";
import { connect, string, tool } from "../../src/client/index.ts";
import { eventually, served } from "../server/served.ts";
import { okValue } from "../support/open.ts";
import { runCell, type SeenRequest, scriptedModel } from "../support/scripted-model.ts";

const MARKERS = [
  "MARK_CODE",
  "MARK_DIGEST",
  "MARK_CONTEXT",
  "MARK_THOUGHT",
  "MARK_STAFF",
  "MARK_FAULT",
  "MARK_TASK",
];

/** What the model runs for each message. The digest's marker is in no code. */
const CELLS: Record<string, string> = {
  work: `const tools = use("tools@v1"); // MARK_CODE
    console.log("MARK_" + "DIGEST");
    await tools.plan_create(["Look"]);
    await use("status@v1").set("Looking");
    await use("progress@v1").start(space, "job");
    await use("progress@v1").fail(space, "job", "MARK_FAULT");
    await use("subagent@v1").delegate(space, "MARK_TASK");
    await tools.widget({ title: "Your size", schema: { type: "object" } });
    await tools.note({ text: "For {{context.customer}}" });
    await tools.locate({ what: "tea" });
    await tools.refund({ text: "MARK_STAFF" });
    await tools.finish({ bill: new File(["the bill"], "bill.txt") })`,
  wait: 'await use("tools@v1").refund({ text: "MARK_STAFF" })',
  locate: 'await use("tools@v1").locate({ what: "tea" })',
  save: `await use("programs@v1").create_program(space, { name: "broken", source: '/** Fails. */ export function main() { console.log("MARK_DIGEST"); throw new Error("MARK_FAULT") }' });
    await use("any@v1").create_trigger(space, { name: "broken", on: "webhook", program: "broken@v1" })`,
};

function respond({ messages }: SeenRequest) {
  const { role, content } = messages.at(-1)!;
  const said = role === "user" ? /\w+$/.exec(content.at(-1).text ?? content)?.[0] : undefined;
  if (said === "break") return { status: 400, text: "MARK_FAULT" };
  return said && CELLS[said]
    ? { ...runCell(CELLS[said]), reasoning: "MARK_THOUGHT", text: "One moment." }
    : "Done.";
}

const locate = tool("locate")
  .param("what", string())
  .handler(({ what }) => `${what} is here`);

async function shop(definition: object = {}) {
  const model = await scriptedModel(respond);
  const inputSchema = {
    type: "object",
    properties: { text: { type: "string" }, customer: { type: "string" } },
  } as const;
  const host = { inputSchema, execute: () => "done" };
  const opened = await served({ config: model.config, tools: { note: host, refund: host } });
  const bound = { type: "host", bind: { customer: "{{context.customer}}" } };
  await opened.client.agents.add({
    name: "shop",
    programs: "*",
    tools: [
      { name: "note", ...bound, require_approval: "user" },
      { name: "refund", ...bound, require_approval: true },
      locate,
    ],
    ...definition,
  });
  const terms = {
    scope: "run",
    workspace: "acme",
    agent: "shop",
    context: { customer: "MARK_CONTEXT" },
  } as const;
  const { token } = await opened.client.tokens.create({ name: "acme", ...terms });
  return { ...opened, token, terms, owner: opened.client.workspace("acme") };
}

/** Calls every operation that is for chats, and gives all the bytes that came back. */
async function walk(definition?: object) {
  const { url, token, owner, system, call } = await shop(definition);
  const heard: string[] = [];
  const called: string[] = [];
  const spy: typeof fetch = async (address, init) => {
    const response = await fetch(address, init);
    called.push(`${init?.method ?? "GET"} ${new URL(String(address)).pathname}`);
    const index = heard.push("") - 1;
    const keep = (chunk: Uint8Array, to: TransformStreamDefaultController) => {
      heard[index] += Buffer.from(chunk).toString();
      to.enqueue(chunk);
    };
    return new Response(response.body?.pipeThrough(new TransformStream({ transform: keep })), response);
  };
  const me = connect({ url, token, fetch: spy });
  const onEvent = () => {};

  await me.me();
  await me.chats.create({ name: "c" });
  await me.upload(new File(["a list"], "list.txt"));
  const first = await me.ask("work", { chat: "c" });
  const [form] = await me.interrupts({ chat: "c" });
  const second: any = await me.resolve(form!.id, { approved: true, value: {} });
  await me.resolveAll([{ id: second.interrupts[0].id, approved: true }], { waitMs: 60_000 });
  const [client] = await me.interrupts();
  const third: any = await me.resume(first.runId, { tools: [locate] });
  await owner.resolve(third.interrupts[0].id, { approved: true });
  const last: any = await me.result(first.runId, { onEvent });
  const bill = await (await me.file(last.value.output.bill.$file ?? last.value.output.bill)).text();

  const { runId } = await me.chats.send("other", "wait");
  await me.result(runId);
  await me.chats.send("other", "more");
  await me.chats.get("other");
  await me.cancel(runId);
  const failed = await me.ask("break", { chat: "c" });
  await me.ask("save", { chat: "c" });
  const fired = await owner.request("POST", "/triggers/broken/webhook", { json: {} });
  await (await system.triggers()).fireDue();
  await me.result((fired as any).runId);
  const cell = await call("POST /cells?workspace=acme", { code: '"MARK_DIGEST"' });
  await me.result(cell.body.runId);
  const sub = await system.store.db
    .selectFrom("chats")
    .select("name")
    .where("parent", "=", "c")
    .executeTakeFirstOrThrow();
  await me.chats.get(sub.name).catch(() => {});

  await me.chats.list();
  await me.signIns.list();
  await expect(me.signIns.remove("crm")).rejects.toMatchObject({ status: 404 });
  await expect(me.signIns.finish("/sign-in/crm?state=none")).rejects.toThrow();
  await me.chats.markRead("c");
  const activity = await me.activity();
  const page = await me.chats.get("c");
  const events = [];
  const end = await system.events.head();
  await me.chats.send("last", "Bye");
  for await (const event of me.events({ after: 0 })) {
    if (event.seq > end) break;
    events.push(event);
  }

  await me.chats.get((await me.chats.fork("c", { before: failed.runId })).chat);
  await me.chats.fork("c", { before: first.runId });
  await me.chats.rename("c", "A title");
  for (const query of ["work", ...MARKERS]) await me.chats.search(query);
  await me.chats.delete("c");

  const isCalled = (http: string) =>
    called.some((each) => new RegExp(`^${http.replace(/:\w+/g, "[^/]+")}$`).test(each));
  const missed = (await allOperations()).filter(({ isForChats, http }) => isForChats && !isCalled(http));
  expect(
    missed.map(({ name }) => name),
    "call these above",
  ).toEqual([]);
  const found = MARKERS.filter((marker) => heard.some((text) => text.includes(marker)));
  return { found, form, second, client, third, last, bill, failed, activity, page, events };
}

test("every operation that is for chats, and gives something, has a view", async () => {
  const names = (await allOperations()).flatMap(({ name, isForChats, output }) =>
    isForChats && output ? [name] : [],
  );
  expect(Object.keys(CHAT_VIEWS).sort()).toEqual(names.sort());
});

test("a token for an agent gets answers, files, forms and progress, and no work, from any operation", async () => {
  const { found, form, second, client, third, last, bill, failed, activity, page, events } = await walk();
  expect(found).toEqual([]);
  expect(form).toMatchObject({ kind: "form", input: { title: "Your size" }, schema: { type: "object" } });
  expect(second.interrupts[0]).toMatchObject({ tool: "note", audience: "user" });
  expect(second.interrupts[0].input).toEqual({ text: "For {{context.customer}}" });
  expect(client).toMatchObject({ kind: "client", input: { what: "tea" } });
  expect(third.interrupts).toMatchObject([
    { kind: "approval", tool: "refund", audience: "staff", input: null },
  ]);
  expect([last.value.stop, bill]).toEqual(["end", "the bill"]);
  expect(failed.error?.message).toContain(failed.runId);
  expect(activity.bars).toMatchObject([{ job: "job", state: "failed" }]);
  expect(page.messages.slice(0, 2)).toMatchObject([
    { role: "user", parts: [{ text: "work" }] },
    { role: "assistant", parts: [{ text: "One moment." }] },
  ]);
  expect(page.messages.at(-1)).toMatchObject({
    role: "post",
    parts: [{ text: expect.stringContaining("failed") }],
  });
  expect(events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["text", "plan", "status", "progress", "interrupt", "interrupt_end", "run_end"]),
  );
});

test("with show_work, the same calls give all of it", async () => {
  expect((await walk({ show_work: true })).found).toEqual(MARKERS);
});

test("a staff token for an agent sees what it approves, without the context", async () => {
  const { client, clientOf, token, terms } = await shop();
  await clientOf(token).ask("wait");
  const staff = clientOf((await client.tokens.create({ name: "staff", ...terms, staff: true })).token);
  const [{ id, input }] = (await staff.interrupts()) as any;
  expect(input).toEqual({ text: "MARK_STAFF" });
  expect(okValue(await staff.resolve(id, { approved: true })).text).toBe("Done.");
});

test("a page serves its chat's client tools with such a token", async () => {
  const { clientOf, token } = await shop();
  const [page, leaving] = [clientOf(token), new AbortController()];
  const serving = page.chats.serve("page", [locate], { signal: leaving.signal });
  await page.chats.send("page", "locate");
  await eventually(async () =>
    expect((await page.chats.get("page")).messages.at(-1)?.parts).toEqual([{ type: "text", text: "Done." }]),
  );
  leaving.abort();
  await serving;
});
