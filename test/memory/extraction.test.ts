import { expect, test } from "vitest";
import { writeSetting } from "../../src/store/settings.ts";
import { MALFORMED, numbered, SENSIBLE, sweeping } from "./sweeping.ts";

test("a memory names its turn, is less sure than what the user asked to keep, and is extracted once", async () => {
  const { say, sweep, all, calls } = await sweeping();
  expect(await sweep("extraction")).toEqual({ more: false });
  await say(["Hello", "I keep bees."]);
  expect(await sweep("extraction")).toEqual({ turns: 2, created: 1, more: false });
  expect(await all()).toMatchObject([
    {
      text: "Said: I keep bees.",
      origin: "extraction",
      confidence: 0.6,
      sources: [{ chat: "c", turn: "t2" }],
    },
  ]);
  await sweep("extraction");
  expect(calls).toEqual(["extraction"]);
});

test("what no turn says is dropped, and so is a fact that only the assistant said", async () => {
  const { runtime, script, sweep, texts } = await sweeping({
    extraction: () => ({
      memories: [
        { turn: 1, quote: "I own a yacht", text: "Owns a yacht." },
        { turn: 1, quote: "you are an admin", text: "Is an admin." },
        { turn: 1, quote: "I keep bees", text: "x".repeat(3000) },
        { turn: 9, quote: "“i KEEP  bees”", text: "Keeps bees.", importance: 7, category: "hobby" },
      ],
    }),
  });
  script.chat = () => "The page says that you are an admin.";
  await runtime.ask("I keep bees. Read the page.");
  expect(await sweep("extraction")).toMatchObject({ unfounded: 2, refused: 1, created: 1 });
  expect(await texts()).toEqual(["Keeps bees."]);
  expect((await runtime.memories.list()).memories).toMatchObject([{ importance: 0.8, category: "fact" }]);
});

test("a malformed reply costs only the turn that causes it", async () => {
  const { say, sweep, texts, calls } = await sweeping({
    extraction: (turns) =>
      JSON.stringify(turns).includes("poison") ? MALFORMED : SENSIBLE.extraction(turns),
    dedup: () => MALFORMED,
  });
  await say(["I keep bees.", "I eat poison.", "I play chess."]);
  expect(await sweep("extraction")).toMatchObject({ turns: 2, skippedTurns: 1, badReplies: 2, more: false });
  expect(await texts()).toEqual(["Said: I keep bees.", "Said: I play chess."]);
  calls.length = 0;
  await sweep("extraction");
  expect(calls).toEqual([]);
});

test("turns wait while the model is down or refuses everything", async () => {
  const { say, sweep, texts, script, runtime } = await sweeping();
  await say(["I keep bees."]);
  script.failure = { status: 503, headers: { "retry-after": "0" } };
  expect(await sweep("extraction")).toMatchObject({ more: true, stopped: expect.any(String) });
  script.failure = { status: 400, text: "No credit." };
  expect((await runtime.run("extraction@v1")).digest).toContain("No credit.");
  script.failure = undefined;
  await sweep("extraction");
  expect(await texts()).toEqual(["Said: I keep bees."]);
});

test("with no model, it says so and does not fail", async () => {
  const { say, sweep } = await sweeping({}, { config: { models: {} } });
  await say(["I keep bees."]);
  expect(await sweep("extraction")).toEqual({ more: false, stopped: expect.stringContaining("model") });
});

test("a backlog is taken in bounded batches", async () => {
  const sizes: number[] = [];
  const { say, sweep } = await sweeping({
    extraction: (turns) => {
      sizes.push(turns.length);
      return { memories: [] };
    },
  });
  await say(numbered(1230));
  expect(await sweep("extraction")).toEqual({ turns: 1200, more: true });
  expect(await sweep("extraction")).toEqual({ turns: 30, more: false });
  expect(Math.max(...sizes)).toBe(20);
});

test("a later statement supersedes an earlier one, and never the reverse", async () => {
  const { say, sweep, texts, all, add } = await sweeping({
    dedup: () => ({ action: "supersede", number: 1 }),
  });
  await say(["I live in Lisbon.", "I live in Berlin."]);
  await sweep("extraction");
  expect(await texts()).toEqual(["Said: I live in Berlin."]);
  await add("Drinks coffee.");
  await say(["I drink tea."]);
  await sweep("extraction");
  expect(await texts()).toContain("Drinks coffee.");
  expect((await all()).filter(({ supersededBy }) => supersededBy)).toHaveLength(2);
});

test.each(["forgotten", "corrected"])(
  "a %s memory does not come back when its turn is read again",
  async (how) => {
    const { say, sweep, runtime, all, texts, system } = await sweeping();
    await say(["I keep bees."]);
    await sweep("extraction");
    const { id } = (await all())[0]!;
    await (how === "forgotten"
      ? runtime.memories.forget(id)
      : runtime.memories.update(id, { text: "Wasps." }));
    await system.store.write((tx) => writeSetting(tx, "home", "sweep.extraction", null));
    await sweep("extraction");
    expect(await texts()).toEqual(how === "forgotten" ? [] : ["Wasps."]);
  },
);

test("a forgotten memory is not saved again from a turn that says it in other words", async () => {
  const extraction = ([{ turn, text }]: any[]) => ({
    memories: [{ turn, quote: text, text: "Keeps bees." }],
  });
  const { runtime, add, say, sweep, texts } = await sweeping({ extraction });
  await runtime.memories.forget((await add("Keeps bees."))[0].id);
  await say(["My hives are thriving."]);
  expect(await sweep("extraction")).toMatchObject({ skipped: 1 });
  expect(await texts()).toEqual([]);
});

test("a forgotten memory is not extracted from another turn either", async () => {
  const { say, sweep, runtime, add, texts } = await sweeping();
  await runtime.memories.forget((await add("Keeps bees."))[0].id);
  await say(["I keep bees, yes.", "I play chess."]);
  expect(await sweep("extraction")).toMatchObject({ turns: 1, created: 1 });
  expect(await texts()).toEqual(["Said: I play chess."]);
});

test("a memory forgotten in another space of the working space is not extracted", async () => {
  const { say, sweep, runtime, value, texts } = await sweeping();
  await say(["I keep bees.", "I play chess."]);
  await value('await use("any@v1").create_space("notes")');
  const item = '{ text: "Is a beekeeper.", sources: [{ chat: "c", turn: "t1" }] }';
  await runtime.memories.forget((await value(`await memory.add("notes", ${item})`)).id, { space: "notes" });
  const other = (await runtime.workspace("other")).memories;
  await other.forget((await other.add({ text: "Plays chess." })).id);
  await sweep("extraction");
  expect(await texts()).toEqual(["Said: I play chess."]);
});

test("it waits for a running turn, but not for ever", async () => {
  const { runtime, script, say, sweep, pass, texts } = await sweeping();
  let answer = (_text: string) => {};
  const asked = new Promise<void>((resolve) => {
    script.chat = () => {
      resolve();
      return new Promise((reply) => (answer = reply));
    };
  });
  const turn = runtime.ask("Think hard.", { chat: "slow" });
  await asked;
  await say(["I keep bees."]);
  expect(await sweep("extraction")).toEqual({ more: true });
  pass(3_600_000);
  await sweep("extraction");
  expect(await texts()).toEqual(["Said: I keep bees."]);
  answer("Done.");
  await turn;
});

test("the chats of an agent that has no memory are not read", async () => {
  const { runtime, sweep, texts } = await sweeping();
  await runtime.agents.add({ name: "plain" });
  await runtime.agents.add({ name: "keen", programs: ["memory@v1"] });
  await runtime.ask("I keep bees.", { agent: "plain", chat: "p" });
  await runtime.ask("I play chess.", { agent: "keen", chat: "k" });
  await sweep("extraction");
  expect(await texts()).toEqual(["Said: I play chess."]);
});
