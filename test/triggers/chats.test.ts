import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { unreadCounts } from "../../src/agents/unread.ts";
import { getRun, withPlan } from "../../src/runs/table.ts";
import { scopeOf } from "../../src/runs/trace/records.ts";
import { okValue } from "../support/open.ts";
import { runCell, scriptedModel, serve } from "../support/scripted-model.ts";
import { clocked, HOUR, MINUTE, PAY } from "./clocked.ts";

test("the agent sets a reminder, and it comes to that chat as unread", async () => {
  const model = await scriptedModel([
    runCell(`await use("any@v1").create_trigger(space,
      { at: "2030-01-07T09:00", program: "remind@v1", args: { text: "Call Ada" } })`),
    "I will.",
  ]);
  const { runtime, pass, value, system } = await clocked({ config: model.config });
  okValue(await runtime.ask("Remind me at nine", { chat: "mine" }));
  expect(model.toolResults()[0]).toContain("No server is running");
  await pass(HOUR);
  expect(await value('(await any.chat_messages(space, "mine")).at(-1).text')).toBe("Call Ada");
  expect(await unreadCounts(system.store.db, "home")).toEqual(new Map([["mine", 1]]));
});

test("a prompt starts a turn, which is shown what set it off, and its answer is unread", async () => {
  const model = await scriptedModel(["One new page."]);
  const { create, pass, value, posts } = await clocked({ config: model.config });
  await create({ name: "pages", on: { type: "page" }, prompt: "Sum up what is new." });
  await value('await any.create_object(space, { name: "Plan" })');
  await pass();
  expect(model.requests[0]?.messages.at(-1)?.content).toMatch(/Sum up what is new.*"pages".*data.*"Plan"/s);
  expect(await posts("pages")).toEqual(["One new page."]);
});

test("a prompt waits for a suspended turn in its chat", async () => {
  const model = await scriptedModel([runCell('await use("tools@v1").pay()'), "Paid.", "Good morning."]);
  const { create, pass, runtime, get, posts } = await clocked({ config: model.config, tools: PAY });
  await create({ name: "greet", at: "2030-01-07T09:00", prompt: "Greet me.", chat: "mine" });
  await runtime.ask("Pay", { chat: "mine" });
  await pass(HOUR);
  expect((await get("greet")).last?.status).toBe("queued");
  await runtime.resolve((await runtime.interrupts())[0]?.id ?? "", { approved: true });
  await pass(MINUTE);
  expect(await posts("mine")).toEqual(["Good morning."]);
});

test("a firing has its creator's scope, without its chat and its model", async () => {
  const { system, pass, get, value } = await clocked();
  const source =
    'await use("any@v1").create_trigger(space, { name: "t", cron: "0 9 * * *", program: "log@v1" })';
  const scope = { chat: "inner", topChat: "top", model: { model: "large" }, context: { customer: "c-77" } };
  okValue(await system.runs.start({ task: { kind: "cell", source }, space: "home", scope }));
  await pass(HOUR);
  const { db } = system.store;
  const { last, chat } = await get("t");
  const { plan } = await withPlan(db, await getRun(db, last?.runId ?? ""));
  expect([chat, scopeOf(plan)]).toEqual([
    "top",
    { context: { customer: "c-77" }, cell: {}, tokens: 2_000_000 },
  ]);
  const visible = [
    await value("await any.list_triggers(space)"),
    await db.selectFrom("objects").select("value").execute(),
  ];
  expect(JSON.stringify(visible)).not.toContain("c-77");
});

test("one working space does not see another's triggers", async () => {
  const { runtime, create } = await clocked();
  await create({ name: "mine", cron: "0 9 * * *", program: "log@v1" });
  const other = await (await runtime.workspace("other")).kernel();
  expect(okValue(await other.runCell('await use("any@v1").list_triggers(space)'))).toEqual([]);
  for (const space of ["space", '"home"']) {
    const { status } = await other.runCell(`await use("any@v1").delete_trigger(${space}, "mine")`);
    expect(status).toBe("error");
  }
});

test("what a trigger posts goes to the notification webhook, signed, and again after a failure", async () => {
  const seen: { headers: any; body: string }[] = [];
  const url = await serve(async (request, response) => {
    seen.push({ headers: request.headers, body: await text(request) });
    response.writeHead(seen.length === 1 ? 503 : 204).end();
  });
  const { create, pass, runtime, value, warnings } = await clocked({
    config: { triggers: { notify: { url, secret: "notify" } } },
  });
  const key = `whsec_${Buffer.from("a key of twenty-four bytes").toString("base64")}`;
  await runtime.secrets.set("notify", key, { hosts: [new URL(url).host] });
  await value('await any.chat_send(space, "mine", "No trigger said this.")');
  await create({
    name: "tea",
    at: "2030-01-07T09:00",
    program: "remind@v1",
    args: { text: "Tea ☕" },
    chat: "mine",
  });
  await pass(HOUR);
  expect(warnings).toEqual([expect.stringContaining("503")]);
  await pass(MINUTE);
  await pass(24 * HOUR);
  const told = { type: "trigger.post", space: "home", chat: "mine", trigger: "tea", text: "Tea ☕" };
  expect(seen.map(({ body, headers }) => new Webhook(key).verify(body, headers))).toMatchObject([told, told]);
  expect(seen[1]?.headers["webhook-id"]).toBe(seen[0]?.headers["webhook-id"]);
});

test("a notification names the files of a post, which can then be fetched", async () => {
  const seen: any[] = [];
  const url = await serve(async (request, response) => {
    seen.push(JSON.parse(await text(request)));
    response.writeHead(204).end();
  });
  const { create, pass, runtime, value } = await clocked({ config: { triggers: { notify: { url } } } });
  const source = `/** Posts a file. */ export async function main() {
    await use("any@v1").chat_send(space, "news", "The week.", [new File(["7"], "week.csv")]);
  }`;
  await value(`await use("programs@v1").create_program(space, ${JSON.stringify({ name: "week", source })})`);
  await create({ at: "2030-01-07T09:00", program: "week@v1" });
  await pass(HOUR);
  expect(seen).toMatchObject([{ text: "The week.", files: [{ name: "week.csv" }] }]);
  expect(await (await runtime.file(seen[0].files[0])).text()).toBe("7");
});

test("a prompt's answer that has a file and no words is announced too", async () => {
  const seen: any[] = [];
  const url = await serve(async (request, response) => {
    seen.push(JSON.parse(await text(request)));
    response.writeHead(204).end();
  });
  const model = await scriptedModel([
    runCell('show(new File(["7"], "week.csv")); await use("tools@v1").finish("")'),
  ]);
  const { pass, runtime } = await clocked({ config: { ...model.config, triggers: { notify: { url } } } });
  await runtime.agents.add({ name: "clerk", output_schema: { type: "string" } });
  await runtime.triggers.create({ at: "2030-01-07T09:00", prompt: "Sum the week.", agent: "clerk" });
  await pass(HOUR);
  expect(seen).toMatchObject([{ text: "", files: [{ name: "week.csv" }] }]);
  expect((await runtime.unread.list()).posts).toMatchObject([{ text: "week.csv" }]);
});

test("a notification is given up after seven attempts, and the post stays unread", async () => {
  let attempts = 0;
  const url = await serve((_request, response) => void response.writeHead(500).end(String(++attempts)));
  const { create, pass, posts, warnings } = await clocked({ config: { triggers: { notify: { url } } } });
  await create({ at: "2030-01-07T09:00", program: "remind@v1", args: { text: "Tea" } });
  for (let day = 0; day < 9; day++) await pass(24 * HOUR);
  expect([attempts, await posts("triggers")]).toEqual([7, ["Tea"]]);
  expect(warnings.at(-1)).toContain("given up");
});
