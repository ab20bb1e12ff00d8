import { expect, test } from "vitest";
import { okValue } from "../support/open.ts";
import { type Responder, runCell, type ScriptedReply } from "../support/scripted-model.ts";
import { lastText, openChat } from "./chat.ts";

const ANSWER = "So far, so good.";
/** Long enough that a slow machine still wraps up in the quarter that is held back. */
const TIME = { turn: { timeoutMs: 12_000 } };
const HANG = "await sleep(50_000)";
const delegating = 'await use("subagent@v1").delegate(space, "Dig.")';

function untilWrapUp(reply: ScriptedReply): Responder {
  return (request) => (request.tool_choice === "none" ? ANSWER : reply);
}

/** The agent at the top delegates once, and answers with the result. */
function withSubAgent(sub: Responder): Responder {
  return (request, index) => {
    if (index === 0) return runCell(delegating);
    return request.messages[1]?.content.includes("Dig.") ? sub(request, index) : lastText(request);
  };
}

test("a cell that burns the turn's fuel leaves enough for an answer, and the cells after it do not run", async () => {
  const script = untilWrapUp(runCell("for (;;);", "var late = 1"));
  const { ask, model } = await openChat(script, { config: { turn: { fuel: 100_000_000 } } });
  const result = await ask();
  expect(okValue(result)).toMatchObject({ text: ANSWER, stop: "fuel_limit", steps: 2 });
  expect(result.fuel).toBeLessThan(100_000_000);
  expect(model.toolResults()).toEqual([
    expect.stringContaining("out_of_fuel"),
    "Not run: the turn had reached its limit.",
  ]);
  expect(lastText(model.requests[1])).toContain("fuel limit (100000000 fuel)");
});

test("a loop whose own steps burn the fuel wraps up too", async () => {
  const script = untilWrapUp(runCell('console.log("row ".repeat(3900))'));
  const { answer } = await openChat(script, { config: { turn: { fuel: 60_000_000, steps: 500 } } });
  const turn = await answer();
  expect(turn).toMatchObject({ text: ANSWER, stop: "fuel_limit" });
  expect(turn.steps).toBeGreaterThan(3);
});

test("time that runs out inside a cell", async () => {
  const { answer, model } = await openChat(untilWrapUp(runCell(HANG, "1")), { config: TIME });
  expect(await answer()).toMatchObject({ text: ANSWER, stop: "time_limit", steps: 2 });
  expect(model.toolResults()).toEqual([
    expect.stringContaining("timeout"),
    expect.stringContaining("Not run"),
  ]);
});

test("time that runs out inside a model call keeps its text, and runs none of its calls", async () => {
  const script = untilWrapUp({ ...runCell("1"), text: "I begin", breaks: "hang" });
  const { answer, model, events } = await openChat(script, { config: TIME });
  expect(await answer()).toMatchObject({ text: `I begin\n\n${ANSWER}`, stop: "time_limit" });
  expect(model.requests[1]?.messages.at(-2)).toMatchObject({ role: "assistant", content: "I begin" });
  expect(events.filter(({ type }) => type === "cell_start")).toEqual([]);
});

test("a model that never answers cannot hold the turn past its time", async () => {
  const { answer } = await openChat(() => ({ breaks: "hang" }), { config: TIME });
  expect(await answer()).toMatchObject({
    text: "The turn reached its time limit (12000 ms) before there was an answer.",
    stop: "time_limit",
  });
});

test("a sub-agent reports within the fuel of the cell that called it", async () => {
  const script = withSubAgent(untilWrapUp(runCell("for (;;);")));
  const { answer } = await openChat(script, { config: { limits: { fuel: 200_000_000 } } });
  expect((await answer()).text).toMatch(/So far, so good[\s\S]*fuel_limit/);
});

test("a sub-agent reports within the time of the cell that called it", async () => {
  const script = withSubAgent(untilWrapUp(runCell(HANG)));
  const { answer } = await openChat(script, { config: { limits: TIME.turn } });
  expect((await answer()).text).toMatch(/So far, so good[\s\S]*time_limit/);
});
