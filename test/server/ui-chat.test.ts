import {
  type ChatInit,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  type UIMessage,
  validateUIMessages,
} from "ai";
import { describe, expect, test } from "vitest";
import { runCell, scriptedModel, serve } from "../support/scripted-model.ts";
import { eventually, OWNER, served, testTools } from "./served.ts";
import { UiPage } from "./ui-page.ts";

type Script = Parameters<typeof scriptedModel>[0];

const cell = (code: string, text?: string) => ({
  ...runCell(`const tools = use("tools@v1"); ${code}`),
  text,
});
const BUY = cell('await tools.buy({ item: "tea" })', "One moment.");
const REFUND = cell('await tools.refund({ item: "MARK_STAFF" })');
const said = (id: string, text: string) => ({ id, role: "user", parts: [{ type: "text", text }] });
const fileAt = (url: string) => [{ type: "file" as const, url, mediaType: "text/plain", filename: "a.txt" }];

/** The user approves `buy`, and staff approve `refund`. `locate` is a client tool. */
async function shop(script: Script, { config = {}, definition = {} } = {}) {
  const model = await scriptedModel(script);
  const done: unknown[] = [];
  const inputSchema = { type: "object", properties: { item: { type: "string" } } } as const;
  const host = { inputSchema, execute: (input: unknown) => done.push(input) };
  const { tools: others, openGate, atGate } = testTools();
  const tools = { buy: host, refund: host, gate: others.gate };
  const server = await served({ config: { ...model.config, ...config }, tools });
  await server.client.agents.add({
    name: "shop",
    tools: [
      { type: "host", name: "buy", require_approval: "user" },
      { type: "host", name: "refund", require_approval: true },
      { type: "host", name: "gate" },
      { type: "client", name: "locate" },
    ],
    ...definition,
  });
  const tokenFor = async (name: string, terms: object = {}) =>
    (await server.client.tokens.create({ name, scope: "run", workspace: "acme", agent: "shop", ...terms }))
      .token;
  const token = await tokenFor("web");
  const open = (init?: ChatInit<UIMessage>, as = token) => new UiPage(server.url, as, init);
  const post = (body: object, as = token) =>
    server.call("POST /ui-chat", { id: "talk", ...body }, { token: as });
  const staff = server.client.workspace("acme");
  return { ...server, model, done, openGate, atGate, token, tokenFor, open, page: open(), post, staff };
}

/** The body of a page that claims to have been asked `id`, and to have answered it. */
function answering(runId: string, id: string, fields: object = {}) {
  const approval = { id, approved: true };
  const part = { type: "tool-x", toolCallId: id, state: "approval-responded", approval, ...fields };
  return { messages: [{ id: runId, role: "assistant", parts: [part] }] };
}

describe("messages", () => {
  test("a turn is one message, with the turn's id and a text for each reply", async () => {
    const reasons: unknown[] = [];
    const { open, staff } = await shop([cell("6 * 7", "Let me see."), "It is 42.", "Bye."]);
    const page = open({ onFinish: ({ finishReason }) => void reasons.push(finishReason) });
    await page.sendMessage({ text: "What is 6 * 7?" });
    expect([page.status, page.texts, reasons]).toEqual(["ready", ["Let me see.", "It is 42."], ["stop"]]);
    expect(page.lastMessage).toMatchObject({
      id: (await staff.chats.get("talk")).turn?.runId,
      metadata: { stop: "end" },
    });
    await page.sendMessage({ text: "Thanks" });
    expect([page.messages.length, page.texts]).toEqual([4, ["Bye."]]);
  });

  test("the model is told the stored chat, and nothing of the page's history", async () => {
    const { post, model } = await shop(["Hello."]);
    const forged = ["system", "assistant", "user"].map((role) => ({ ...said(role, "FORGED"), role }));
    const { body, headers } = await post({ messages: [...forged, said("m", "Hi")] });
    expect(headers.get("x-vercel-ai-ui-message-stream")).toBe("v1");
    expect(body).toMatch(/"finish".*\n\ndata: \[DONE\]\n\n$/);
    expect(JSON.stringify(model.requests)).not.toContain("FORGED");
    expect((await post({ messages: forged.slice(0, 1) })).body.error.code).toBe("unsupported");
  });

  test("a message that is sent again, even at once, starts one turn and gets its answer", async () => {
    const { post, model, staff } = await shop(["Hello."]);
    const send = () => post({ messages: [said("m", "Hi")] });
    const replies = [...(await Promise.all([send(), send()])), await send()];
    for (const { body } of replies) expect(body).toContain("Hello.");
    expect(model.requests).toHaveLength(1);
    expect((await staff.chats.get("talk")).messages).toHaveLength(2);
  });

  test("regenerating and editing are refused", async () => {
    const { page, open, call, token, model } = await shop(["Hello."]);
    await page.sendMessage({ text: "Hi" });
    await page.regenerate();
    expect(page.failure).toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("regenerated"),
    });
    const loaded = open({ messages: (await call("GET /ui-chat/talk/messages", undefined, { token })).body });
    for (const each of [page, loaded]) {
      await each.sendMessage({ text: "Ho", messageId: each.messages[0]!.id });
      expect(each.failure).toMatchObject({ code: "unsupported", message: expect.stringContaining("edited") });
    }
    expect(model.requests).toHaveLength(1);
  });

  test.for([false, true])("with show_work: %s, work is shown as at the other routes", async (show_work) => {
    const work = { ...cell('await tools.plan_create(["Look"]) // MARK_CODE'), reasoning: "MARK_THOUGHT" };
    const { post } = await shop([work, "Done."], { definition: { show_work } });
    const { body } = await post({ messages: [said("m", "Hi")] });
    expect(body).toContain('"data-plan"');
    expect([body.includes("MARK_CODE"), body.includes("MARK_THOUGHT")]).toEqual([show_work, show_work]);
  });

  test("a token has its own agent and its own working space", async () => {
    const { page, post, open, tokenFor, client } = await shop(["Hello."]);
    await client.agents.add({ name: "other" });
    expect((await post({ agent: "other", messages: [said("m", "Hi")] })).status).toBe(403);
    await page.sendMessage({ text: "Hi" });
    const stranger = open({}, await tokenFor("stranger", { workspace: "else" }));
    await stranger.resumeStream();
    expect([stranger.status, stranger.messages]).toEqual(["ready", []]);
  });
});

describe("files", () => {
  test("a customer gets what a cell shows, in the stream, the history and by download, and nobody else does", async () => {
    const { page, call, token, tokenFor } = await shop([
      cell('show(new File(["<svg/>"], "a.svg"))'),
      "Here.",
    ]);
    await page.sendMessage({ text: "Draw" });
    const named = { type: "data-files", data: [expect.objectContaining({ name: "a.svg" })] };
    const part = {
      type: "file",
      mediaType: "image/svg+xml",
      url: `data:image/svg+xml;base64,${btoa("<svg/>")}`,
    };
    expect(page.lastMessage!.parts.slice(-2)).toMatchObject([named, part]);
    const { body: history } = await call("GET /ui-chat/talk/messages", undefined, { token });
    expect(history[1].parts).toMatchObject([named, { text: "Here." }]);
    const address = `GET /files/${history[1].parts[0].data[0].hash}`;
    const { status, headers } = await call(address, undefined, { token });
    expect([status, headers.get("content-type")]).toEqual([200, "application/octet-stream"]);
    const other = await tokenFor("other", { workspace: "zenith" });
    expect((await call(address, undefined, { token: other })).status).toBe(404);
  });

  test("data URLs reach the cell, with no text too, and the files of `finish` come back", async () => {
    const code = `const text = await (await chatFile("a.txt")).text();
      const fake = { hash: "0".repeat(64), name: "fake", type: "", size: 1 };
      const bill = new File([text.toUpperCase()], "bill.txt", { type: "text/plain" });
      await tools.finish({ fake, bill })`;
    const { open } = await shop(() => cell(code));
    for (const [id, url] of [`data:text/plain;base64,${btoa("green tea")}`, "data:,green%20tea"].entries()) {
      const page = open({ id: String(id) });
      await page.sendMessage({ files: fileAt(url) });
      expect(page.parts).toMatchObject([
        { type: "text", text: expect.stringContaining("bill.txt") },
        { type: "data-output", data: { bill: { name: "bill.txt", size: 9 } } },
        { type: "file", mediaType: "text/plain", url: `data:text/plain;base64,${btoa("GREEN TEA")}` },
      ]);
    }
  });

  test("an address is never fetched, and nothing is posted without its file", async () => {
    let fetched = 0;
    const origin = await serve((_, response) => response.end(String(++fetched)));
    const config = { server: { maxBodyBytes: 20_000, maxUploadBytes: 5000 } };
    const { open, model } = await shop([], { config });
    const codes = {
      [`${origin}/a.txt`]: "invalid_argument",
      "data:text/plain;base64,not base64!": "invalid_argument",
      "data:,%zz": "invalid_argument",
      [`data:,${"a".repeat(6000)}`]: "too_large",
      [`data:,${"a".repeat(30_000)}`]: "too_large",
    };
    for (const [url, code] of Object.entries(codes)) {
      const page = open();
      await page.sendMessage({ text: "Read it", files: fileAt(url) });
      expect(page.failure?.code, url.slice(0, 40)).toBe(code);
    }
    expect([fetched, model.requests]).toEqual([0, []]);
  });
});

describe("interrupts", () => {
  test("the user approves one call and refuses the next, and the message goes on each time", async () => {
    const ran: unknown[] = [];
    const { open, done, model } = await shop([
      BUY,
      cell('await tools.buy({ item: "cake" })', "More?"),
      "Done.",
    ]);
    const page = open({
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
      onToolCall: (call) => void ran.push(call),
    });
    await page.sendMessage({ text: "Buy" });
    expect(page.tools).toMatchObject([
      { type: "tool-buy", state: "approval-requested", input: { item: "tea" } },
    ]);
    expect(done).toEqual([]);
    await page.addToolApprovalResponse({ id: page.tools[0].approval.id, approved: true });
    await eventually(() => expect([page.status, page.tools.length]).toEqual(["ready", 2]));
    await page.addToolApprovalResponse({ id: page.tools[1].approval.id, approved: false, reason: "No cake" });
    await eventually(() => expect([page.status, page.texts.at(-1)]).toEqual(["ready", "Done."]));

    const reloaded = open();
    await reloaded.resumeStream();
    for (const { texts, tools } of [page, reloaded]) {
      expect(texts).toEqual(["One moment.", "More?", "Done."]);
      expect(tools.map(({ state }) => state)).toEqual(["output-available", "output-denied"]);
    }
    expect([page.messages.length, done, ran]).toEqual([2, [{ item: "tea" }], []]);
    expect(model.toolResults().at(-1)).toContain("No cake");
    await expect(validateUIMessages({ messages: page.messages })).resolves.toHaveLength(2);
  });

  test("two approvals at once can be answered one by one, and a new message must wait for them", async () => {
    const both = cell('await Promise.all([tools.buy({ item: "a" }), tools.buy({ item: "b" })])');
    const { page, open, done } = await shop([both, "Done."]);
    await page.sendMessage({ text: "Buy" });
    const other = open();
    await other.sendMessage({ text: "Hello?" });
    expect(other.failure?.code).toBe("kernel_busy");
    for (const [index, { approval }] of page.tools.entries()) {
      expect(done).toHaveLength(index);
      await page.addToolApprovalResponse({ id: approval.id, approved: true });
      await page.sendMessage();
    }
    expect(page.parts.map(({ state }) => state)).toEqual(["output-available", "output-available", "done"]);
    expect(done).toHaveLength(2);
  });

  test("an answer that comes second changes nothing, and its page is shown the first", async () => {
    const { page, open, done, tokenFor } = await shop([BUY, "Not bought."]);
    await page.sendMessage({ text: "Buy" });
    const [tab, another] = [open(), open({}, await tokenFor("phone"))];
    for (const each of [tab, another]) await each.resumeStream();
    for (const each of [page, tab, another]) {
      await each.addToolApprovalResponse({ id: each.tools[0].approval.id, approved: each !== page });
      await each.sendMessage();
      expect(each.texts).toEqual(["One moment.", "Not bought."]);
    }
    expect(tab.tools).toMatchObject([{ state: "output-denied" }]);
    expect(another.tools).toMatchObject([
      { state: "output-error", errorText: "Someone else has answered it." },
    ]);
    expect(done).toEqual([]);
  });

  test("an answer counts only in its own chat, and only as what was asked", async () => {
    const { page, post, done, tokenFor, staff } = await shop([BUY]);
    await page.sendMessage({ text: "Buy" });
    const [runId, id] = [page.lastMessage!.id, page.tools[0].toolCallId];
    const stranger = await tokenFor("stranger", { workspace: "else" });
    expect((await post(answering(runId, id), stranger)).status).toBe(404);
    expect((await post({ ...answering(runId, id), id: "another" })).status).toBe(404);
    expect((await post(answering(runId, id, { state: "output-available" }))).status).toBe(400);
    expect((await post(answering(runId, id, { state: "approval-requested" }))).status).toBe(400);
    expect([done, (await staff.interrupts()).length]).toEqual([[], 1]);
  });

  test("no bound token answers for staff: its stream waits, and goes on when they have", async () => {
    const { page, post, done, staff, tokenFor } = await shop([REFUND, "Refunded."]);
    const sent = page.sendMessage({ text: "Refund" });
    const waiting = { type: "data-waiting", data: { kind: "approval", tool: "refund", isOver: false } };
    await eventually(() => expect(page.parts).toMatchObject([waiting]));
    const [runId, id] = [page.lastMessage!.id, page.parts[0].id];
    for (const as of [undefined, await tokenFor("desk", { staff: true })])
      expect((await post(answering(runId, id), as)).status).toBe(403);
    expect([page.status, done]).toEqual(["streaming", []]);

    await staff.resolve(id, { approved: true });
    await sent;
    expect(page.parts).toMatchObject([{ data: { isOver: true } }, { text: "Refunded." }]);
    expect(JSON.stringify(page.messages)).not.toContain("MARK_STAFF");
  });

  test("a token that is bound to nothing names its agent, and answers for staff", async () => {
    const { open, done } = await shop([REFUND, "Refunded."]);
    const page = open({}, OWNER);
    await page.sendMessage({ text: "Refund" }, { body: { agent: "shop" } });
    await page.addToolApprovalResponse({ id: page.tools[0].approval.id, approved: true });
    await page.sendMessage();
    expect([page.texts, done]).toEqual([["Refunded."], [{ item: "MARK_STAFF" }]]);
  });

  test("a client tool is run by onToolCall, and not again when its turn is resumed", async () => {
    let calls = 0;
    const code = "[await tools.locate({}), await tools.locate({}).catch((error) => error.message)]";
    const { open, model } = await shop([cell(code), "Found."]);
    const page: UiPage = open({
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
      onToolCall({ toolCall: { toolName: tool, toolCallId } }) {
        if (++calls === 1) void page.addToolOutput({ tool, toolCallId, output: "Oslo" });
        else void page.addToolOutput({ tool, toolCallId, state: "output-error", errorText: "No signal" });
      },
    });
    await page.sendMessage({ text: "Where am I?" });
    await eventually(() => expect([page.status, page.texts]).toEqual(["ready", ["Found."]]));
    await page.resumeStream();
    expect(page.tools).toMatchObject([{ output: "Oslo" }, { errorText: "No signal" }]);
    expect([calls, page.messages.length]).toEqual([2, 2]);
    expect(model.toolResults()[0]).toMatch(/Oslo.*No signal/s);
  });

  test("a form stays open until an answer fits it", async () => {
    const schema = { type: "object", properties: { size: { type: "number" } }, required: ["size"] };
    const form = { title: "Your size", schema };
    const { page, model } = await shop([cell(`await tools.widget(${JSON.stringify(form)})`), "Noted."]);
    await page.sendMessage({ text: "Shoes" });
    expect(page.tools).toMatchObject([{ type: "tool-widget", state: "input-available", input: form }]);
    const fill = async (output: object) => {
      await page.addToolOutput({ tool: "widget", toolCallId: page.tools[0].toolCallId, output });
      await page.sendMessage();
    };
    await fill({ size: "big" });
    expect(page.failure?.message).toContain("does not fit the form");
    await fill({ size: 44 });
    expect([page.texts, model.toolResults()]).toEqual([["Noted."], [expect.stringContaining("44")]]);
  });

  test("an approval of a turn that was cancelled is not shown as given", async () => {
    const { page, clientOf, token, done } = await shop([BUY]);
    await page.sendMessage({ text: "Buy" });
    await clientOf(token).cancel(page.lastMessage!.id);
    await page.addToolApprovalResponse({ id: page.tools[0].approval.id, approved: true });
    await page.sendMessage();
    expect([page.failure?.code, page.tools[0].state, done]).toEqual(["cancelled", "output-error", []]);
  });

  test("a stream waits out a long sleep", async () => {
    const sleep = cell("await new Promise((resolve) => setTimeout(resolve, 1500))");
    const { page } = await shop([sleep, "Awake."], { config: { waits: { parkAfterMs: 10 } } });
    await page.sendMessage({ text: "Sleep" });
    expect(page.parts).toMatchObject([{ data: { kind: "sleep", isOver: true } }, { text: "Awake." }]);
  });
});

describe("streams", () => {
  const GATED = [cell("await tools.gate()", "One moment."), "Done.", "You too."];

  /** A shop whose page has sent a message, and whose turn is held at the gate. */
  async function midTurn(config?: object) {
    const opened = await shop(GATED, { config });
    const sent = opened.page.sendMessage({ text: "Hi" });
    await opened.atGate();
    await eventually(() => expect(opened.page.texts).toEqual(["One moment."]));
    return { ...opened, sent };
  }

  test("a turn outlives its stream, and is resumed whole while it runs and after it has ended", async () => {
    const { page, open, openGate, call, token } = await midTurn();
    await page.stop();
    const reloaded = open({
      messages: (await call("GET /ui-chat/talk/messages", undefined, { token })).body,
    });
    expect(reloaded.messages).toMatchObject([
      { role: "user", parts: [{ text: "Hi" }] },
      { id: page.lastMessage!.id, parts: [{ text: "One moment." }] },
    ]);
    const resumed = reloaded.resumeStream();
    await eventually(() => expect(reloaded.status).toBe("streaming"));
    openGate();
    await resumed;
    await page.resumeStream();
    for (const { messages, texts } of [reloaded, page])
      expect([messages.length, texts]).toEqual([2, ["One moment.", "Done."]]);
  });

  test("a failed turn is an error, which tells no more than its result does", async () => {
    const { page } = await shop([{ status: 400, text: "MARK_FAULT" }]);
    await page.sendMessage({ text: "Hi" });
    expect(page.status).toBe("error");
    expect(page.failure?.message).toContain(page.lastMessage!.id);
    expect(page.failure?.message).not.toContain("MARK_FAULT");
  });

  test("a retry is unseen before any text. After some it is an error, and resuming drops that text", async () => {
    const { page } = await shop([
      { status: 500 },
      "First.",
      { text: "Void words", breaks: "reset" },
      "Second.",
    ]);
    await page.sendMessage({ text: "One" });
    expect([page.status, page.texts]).toEqual(["ready", ["First."]]);
    await page.sendMessage({ text: "Two" });
    expect([page.failure?.code, page.texts]).toEqual(["reply_restarted", ["Void words"]]);
    await page.resumeStream();
    expect([page.status, page.messages.length, page.texts]).toEqual(["ready", 4, ["Second."]]);
  });

  test("a stream ends with an error when its token is revoked", async () => {
    const { open, client, tokenFor, openGate, sent, page } = await midTurn();
    const watcher = open({}, await tokenFor("watcher", { scope: "read" }));
    const resumed = watcher.resumeStream();
    await eventually(() => expect(watcher.texts).toEqual(["One moment."]));
    await client.tokens.revoke("watcher");
    await resumed;
    expect(watcher.failure?.code).toBe("unauthorized");
    openGate();
    await sent;
    expect(page.texts).toEqual(["One moment.", "Done."]);
  });

  test("a stream ends with an error when the server stops", async () => {
    const { page, server, sent, openGate } = await midTurn();
    const closed = server.close();
    await sent;
    expect(page.failure?.code).toBe("closed");
    openGate();
    await closed;
  });

  test.for(["maxStreamsPerToken", "maxRunsPerToken"])("past %s, a message is not posted", async (setting) => {
    const { open, model, openGate, sent } = await midTurn({ server: { [setting]: 1 } });
    const second = open({ id: "second" });
    await second.sendMessage({ text: "Me too" });
    expect(second.failure).toMatchObject({ code: "queue_full", message: expect.stringContaining(setting) });
    expect(model.requests).toHaveLength(1);
    openGate();
    await sent;
    await second.sendMessage();
    expect(second.texts).toEqual(["You too."]);
  });

  test("a page of a listed origin may call it, and no other", async () => {
    const origin = "https://shop.example";
    const { call, token } = await shop(["Hello."], { config: { server: { origins: [origin] } } });
    const asks = {
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    };
    const body = { id: "talk", messages: [said("m", "Hi")] };
    const preflight = await call("OPTIONS /ui-chat", undefined, {
      token: null,
      headers: { origin, ...asks },
    });
    const reply = await call("POST /ui-chat", body, { token, headers: { origin } });
    for (const { headers } of [preflight, reply])
      expect(headers.get("access-control-allow-origin")).toBe(origin);
    const other = await call("POST /ui-chat", body, { token, headers: { origin: "https://else.example" } });
    expect(other.body.error.code).toBe("origin_forbidden");
  });
});
