import { expect, test, vi } from "vitest";
import { type Mocks, withMocks } from "../../src/adapters/testing/mocks.ts";
import { notingTools, T } from "../runs/tools.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { emulator, KEYS, pasted } from "./emulator.ts";

const IDLE = /Trace: .*\nyou>$/;
const PAY = runCell(`${T} await t.pay({ to: "ann" })`);

async function chatWith(script: Parameters<typeof scriptedModel>[0], mocks: Mocks = {}) {
  const model = await scriptedModel(script);
  const { tools, calls } = notingTools();
  const config = { ...model.config, waits: { parkAfterMs: 10 } };
  const opened = await open({ config, tools, resume: false }, { effects: (all) => withMocks(all, mocks) });
  const terminal = emulator(opened);
  const start = () => terminal.run("chat", "--chat", "c");
  const ended = start();
  await terminal.sees(/you>$/);
  return { ...terminal, ...opened, model, calls, start, ended };
}

test("a turn shows its cell, the result, the answer and the tokens, and leaves nothing else behind", async () => {
  const usage = { input: 1200, output: 5 };
  const answer = `It is 42.\n${"Long words wrap. ".repeat(20).trim()}`;
  const chat = await chatWith([
    { ...runCell("6 * 7"), text: "One moment.", usage },
    { text: answer, usage },
  ]);
  chat.type("Six times seven?\r");
  await chat.sees(IDLE);
  chat.type("/usage\r");
  chat.type(KEYS.ctrlD);
  expect(await chat.ended).toBe(0);
  await chat.sees("To go on");
  expect(
    chat
      .text()
      .replace(/run_\w+/, "RUN")
      .split("\n")
      .slice(1),
  ).toEqual([
    "you> Six times seven?",
    "One moment.",
    "> 6 * 7",
    "  Value:",
    "  42",
    ...answer.split("\n"),
    "2 steps, 2,400 tokens in, 10 out. Chat: c. Trace: RUN",
    "you> /usage",
    "2,400 tokens in, 10 out.",
    "To go on: anyrt chat --chat c",
  ]);
  expect(chat.input.setRawMode.mock.calls).toEqual([[true], [false]]);
});

test("text shows before its reply ends, and cannot send codes to the terminal", async () => {
  const chat = await chatWith([{ text: "Half a \x1b[2Jsentence", breaks: "hang" }]);
  chat.type("Go\r");
  await chat.sees("you> Go\nHalf a \ufffd[2Jsentence");
  chat.type(KEYS.ctrlC + KEYS.ctrlD);
  await chat.ended;
});

test("bars and the status are drawn, and Ctrl-C ends the turn but not the chat or its variables", async () => {
  const chat = await chatWith([
    runCell(
      "let n = 42",
      `const p = use("progress@v1");
       await p.start(space, "a", { label: "Mail", total: 4 }); await p.tick(space, "a");
       await use("status@v1").set("Reading"); n = 0; for (;;) await use("tools@v1").save({ what: "", ms: 20 })`,
    ),
    runCell("n"),
    "Back.",
  ]);
  chat.type("Go\r");
  await chat.sees(/█{5}░{15} 1\/4 {2}Mail\n. Reading\nyou>$/);
  chat.type(`half typed${KEYS.ctrlC}`);
  await chat.sees(/cancelled.*\n.* tokens in, .*\nyou> half typed$/);
  expect(chat.text()).not.toContain("█");
  chat.type("\r");
  await chat.sees("Back.");
  expect(chat.model.toolResults().at(-1)).toMatch(/\b42$/);
});

test.each([
  ["y", { approved: true }, "paid ann"],
  ["ALWAYS", { approved: true, always: true }, "paid ann"],
  ["no, wrong account", { approved: false, reason: "wrong account" }, "refused: wrong account"],
  ["n", { approved: false }, "This call was refused."],
])("an approval is answered with %s", async (typed, answer, result) => {
  const chat = await chatWith([PAY, "Done."]);
  const resolve = vi.spyOn(chat.runtime, "resolve");
  chat.type("Pay\r");
  await chat.sees(/pay needs your approval:\n {2}\{"to":"ann"\}\nAllow\? .*:$/);
  chat.type(`${typed}\r`);
  await chat.sees(/Done\.\n2 steps/);
  expect(chat.text().match(/t\.pay/g)).toHaveLength(answer.approved ? 1 : 2);
  expect(resolve.mock.calls[0]?.[1]).toEqual(answer);
  expect(chat.model.toolResults()[0]).toContain(result);
});

test("nothing typed before an approval, and no yes with a condition, approves it", async () => {
  const chat = await chatWith([PAY]);
  chat.type("Pay\ry");
  await chat.sees(/Allow\? .*:$/);
  chat.type("\r");
  await chat.sees(/Type one of these.*\nAllow\? .*:$/);
  chat.type("yes but only 5\r");
  await chat.sees(/only 5\nType one of these/);
  chat.type(KEYS.ctrlC);
  await chat.sees(/cancelled.*\n.*\nyou> y$/);
  expect([chat.calls, await chat.runtime.interrupts()]).toEqual([[], []]);
});

test("Ctrl-D leaves an approval open, and the chat asks again when it is next opened", async () => {
  const chat = await chatWith([PAY, "Done."]);
  chat.type("Pay Ann\r");
  await chat.sees(/Allow\? .*:$/);
  chat.type(KEYS.ctrlD);
  expect(await chat.ended).toBe(3);
  void chat.start();
  await chat.sees(/you> Pay Ann\nIts last turn has not ended[\s\S]*Allow\? .*:$/);
  chat.type("y\r");
  await chat.sees(IDLE);
  expect(chat.calls).toHaveLength(1);
});

test("a form is asked field by field, and again if an answer does not fit", async () => {
  const properties = { seats: { type: "integer" }, aisle: { type: "boolean" }, name: { type: "string" } };
  const schema = { type: "object", properties, required: ["seats"] };
  const question = { kind: "form", tool: "widget", input: { title: "Trip" }, schema };
  const chat = await chatWith([runCell('JSON.stringify(await use("config@v1").list())'), "Booked."], {
    "config.list": (_, { interrupt }) => interrupt(question),
  });
  chat.type("Book\r");
  for (const seats of ["two", "2"]) {
    for (const [label, typed] of [
      ["seats \\(integer\\)", seats],
      ["aisle .*", "y"],
      ["name .*", "007"],
    ]) {
      await chat.sees(new RegExp(`${label}:$`));
      chat.type(`${typed}\r`);
    }
  }
  await chat.sees("Booked.");
  expect(chat.text()).toContain("does not fit the form");
  expect(chat.model.toolResults()[0]).toContain('{"seats":2,"aisle":true,"name":"007"}');
});

test("a message sent while a turn sleeps joins it", async () => {
  const chat = await chatWith([runCell("await sleep(3000)"), "Both."]);
  chat.type("First\r");
  await chat.sees("Waiting for a sleep");
  chat.type("Second\r");
  await chat.sees(/Both\.\n2 steps/);
  expect(chat.model.requests[1]?.messages.at(-1)?.content).toBe("Second");
});

test("a paste, a backslash and Alt-Enter make one message, and a slash a command", async () => {
  const chat = await chatWith(["Got it.", "Fresh."]);
  chat.type(`${pasted("a\r\n\tb")}\\\rc\x1b\rd\r`);
  await chat.sees(IDLE);
  expect(chat.model.requests[0]?.messages.at(-1)?.content).toContain("a\n\tb\nc\nd");
  chat.type("/nwe\r/new\r/etc/hosts is what?\r");
  await chat.sees(/No command \/nwe[\s\S]*Fresh\./);
  expect(JSON.stringify(chat.model.requests[1])).not.toContain("Got it.");
});

test("from a pipe each line is a turn, and the first failure ends the command", async () => {
  const model = await scriptedModel(["One.", "Two.", { status: 400, text: "No." }]);
  const home = tempFolder({ "anyrt.yaml": JSON.stringify(model.config) });
  expect(await cli(["chat"], { home, input: "a\r\n" })).toMatchObject({ status: 0, stdout: "One.\n" });
  const run = await cli(["chat", "--continue"], { home, input: "b\n\nc\nd" });
  expect(run).toMatchObject({ status: 1, stdout: "Two.\n" });
  expect(model.requests).toHaveLength(3);
  expect(JSON.stringify(model.requests[1])).toContain("One.");
});

test("--agent, --context and --space bind a new chat", async () => {
  const model = await scriptedModel(["Hello."]);
  const home = tempFolder({ "anyrt.yaml": JSON.stringify(model.config) });
  const { runtime } = await open({ home });
  await runtime.agents.add(
    "name: desk\ninstructions: Serve tea.\ncontext: [{ name: guest, in_prompt: true }]",
  );
  const flags = ["--agent", "desk", "--context", "guest=Ann-7", "--space", "shop"];
  expect(await cli(["chat", ...flags], { home, input: "Hi" })).toMatchObject({ status: 0 });
  expect(JSON.stringify(model.requests[0])).toMatch(/Serve tea.*Ann-7/);
  expect(await (await runtime.workspace("shop")).runs()).toHaveLength(1);
});
