import { expect, test } from "vitest";
import { spokenMessages } from "../../src/agents/posts.ts";
import { listUnread } from "../../src/agents/unread.ts";
import { GATE, testTools } from "../server/served.ts";
import { okValue } from "../support/open.ts";
import { runCell } from "../support/scripted-model.ts";
import { lastText, openChat } from "./chat.ts";

const NEVER_STARTED = "Not run: the turn was stopped before this cell started.";
const CHAT = { space: "home", name: "c" };

test.each([undefined, "same"])(
  "the model is told what became of each cell of a stopped turn (id: %s)",
  async (id) => {
    const { tools, atGate } = testTools();
    const write = 'await use("any@v1").create_object(space, { name: "Kept" })';
    const calls = runCell("6 * 7", `${write}; ${GATE}`, "3", "4").calls?.map((call) => ({ ...call, id }));
    const { ask, answer, runtime, model, events } = await openChat([{ text: "On it.", calls }, "Back."], {
      tools,
    });
    const turn = ask();
    await atGate();
    await runtime.cancel(events[0]!.runId);
    expect(await turn).toMatchObject({ error: { code: "cancelled" } });
    await answer();
    expect(model.toolResults()).toEqual([
      expect.stringContaining("42"),
      expect.stringMatching(/interrupted[\s\S]*Writes:[\s\S]*Kept/),
      NEVER_STARTED,
      NEVER_STARTED,
    ]);
    expect(JSON.stringify(model.requests[1]).match(/On it\./g)).toHaveLength(1);
  },
);

test("a turn that is stopped as its first cell is announced says that none started", async () => {
  const { runtime, answer, model } = await openChat([runCell("1", "2"), "Back."]);
  const controller = new AbortController();
  const onEvent = ({ type }: { type: string }) => type === "cell_start" && controller.abort();
  await runtime.ask("Go", { chat: "c", signal: controller.signal, onEvent });
  await answer();
  expect(model.toolResults()).toEqual([NEVER_STARTED, NEVER_STARTED]);
});

test("a reply that is whole, and not yet stored, is kept too", async () => {
  const { runtime, system } = await openChat(["All of it."]);
  const controller = new AbortController();
  const onEvent = ({ type }: { type: string }) => type === "step_end" && controller.abort();
  await runtime.ask("Go", { chat: "c", signal: controller.signal, onEvent });
  const spoken = await spokenMessages(system.store.db, CHAT, { limit: 10 });
  expect(spoken.map(({ text }) => text)).toEqual(["Go", "All of it."]);
});

test("a message that joined a stopped turn is marked unread, and the next turn sees it", async () => {
  const { tools, atGate } = testTools();
  const { ask, answer, runtime, system, model } = await openChat([runCell(GATE), "Back."], { tools });
  const turn = ask();
  await atGate();
  const { runId, joined } = await system.turns.send("home", { chat: "c", text: "Also the invoices" });
  expect(joined).toBe(true);
  await runtime.cancel(runId);
  await turn;
  expect(await listUnread(system.store.db, "home", 10)).toMatchObject([
    { chat: "c", text: expect.stringMatching(/^Unread: .*"Also the invoices"/) },
  ]);
  await answer("Go on");
  expect(lastText(model.requests[1])).toMatch(/^Also the invoices\n[\s\S]*Unread: [\s\S]*Go on$/);
});

test("a message that joins before the wrap-up is answered in it, and a later one gets a turn", async () => {
  const send = (text: string) => chat.system.turns.send("home", { chat: "c", text });
  let late: Awaited<ReturnType<typeof send>> | undefined;
  const chat: Awaited<ReturnType<typeof openChat>> = await openChat(
    [
      () => send("Early").then(() => ({ text: "Cut", finish: "length" as const })),
      async () => {
        late = await send("Late");
        return " short.";
      },
      "For the late one.",
    ],
    { config: { turn: { steps: 2 } } },
  );
  expect(await chat.answer()).toMatchObject({ stop: "step_limit" });
  expect(lastText(chat.model.requests[1])).toMatch(/Early[\s\S]*Wrap up/);
  expect(late?.joined).toBe(false);
  expect(okValue(await late!.result).text).toBe("For the late one.");
});
