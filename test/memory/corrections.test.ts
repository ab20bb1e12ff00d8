import { expect, test } from "vitest";
import { DAY, sweeping } from "./sweeping.ts";

const superseding = { dedup: () => ({ action: "supersede", number: 1 }) };

test("an edit stands, though the old memory's turn is dated later than the clock", async () => {
  const { runtime, sweep, all, texts } = await sweeping();
  const turns = [{ id: 1, speaker: "Ana", text: "I moved to Porto.", at: Date.now() + DAY }];
  await runtime.importChat({ chat: "old", turns });
  await sweep("extraction");
  await runtime.memories.update((await all())[0]!.id, { text: "Moved to Faro." });
  expect(await texts()).toEqual(["Moved to Faro."]);
});

test("a correction keeps the old importance, unless it gives its own", async () => {
  const { runtime, value } = await sweeping(superseding);
  await runtime.memories.add({ text: "Prefers metric units.", importance: 0.9 });
  const save = async (item: object) =>
    (await value(`await memory.save_with_dedup(space, ${JSON.stringify(item)})`)).memory.importance;
  expect(await save({ text: "Prefers imperial units." })).toBe(0.9);
  expect(await save({ text: "Prefers any units.", importance: 0.2 })).toBe(0.2);
});

/** Each turn that is said and swept gives one memory with its words, which the judge takes for a correction. */
async function correcting() {
  let category = "";
  const extraction = (turns: any[]) => ({
    memories: turns.map(({ turn, text }) => ({ turn, quote: text, text, category })),
  });
  const opened = await sweeping({ ...superseding, extraction });
  async function extract(as: string, text: string, at?: number): Promise<void> {
    category = as;
    opened.pass(DAY);
    if (at === undefined) await opened.runtime.ask(text);
    else await opened.runtime.importChat({ chat: "old", turns: [{ id: at, speaker: "Ana", text, at }] });
    await opened.sweep("extraction");
  }
  return { ...opened, extract };
}

test("what the user says later corrects a standing wish, which keeps its importance", async () => {
  const { runtime, extract } = await correcting();
  await runtime.memories.add({ text: "Use metric units.", importance: 0.9 });
  await extract("preference", "Use imperial units.");
  expect((await runtime.memories.list()).memories).toMatchObject([
    { text: "Use imperial units.", importance: 0.9 },
  ]);
});

test.each(["saved", "saved by the agent", "said", "saved after it was a lesson"])(
  "an extracted lesson does not supersede what was %s",
  async (how) => {
    const { runtime, extract, add, texts, all } = await correcting();
    const text = "Use metric units.";
    if (how.endsWith("lesson")) await extract("lesson", text);
    if (how === "said") await extract("preference", text);
    else await (how.endsWith("agent") ? add(text) : runtime.memories.add({ text }));
    await extract("lesson", "Use imperial units.");
    expect(await texts()).toEqual([text]);
    expect(await all()).toHaveLength(2);
  },
);

test("an extracted lesson corrects another, and gives way even to what was said before it", async () => {
  const { extract, texts } = await correcting();
  await extract("lesson", "Use any units.");
  await extract("lesson", "Use imperial units.");
  expect(await texts()).toEqual(["Use imperial units."]);
  await extract("preference", "Use metric units.", 1e12);
  expect(await texts()).toEqual(["Use metric units."]);
});

test("what was corrected before its turn was swept does not come back in other words", async () => {
  const { runtime, say, value, sweep, texts } = await sweeping({
    dedup: ({ stored }) => {
      const same = stored.find(({ text }: any) => text.includes("bees"));
      return same ? { action: "merge", number: same.number } : { action: "create" };
    },
  });
  await say(["I keep bees."]);
  const { id } = await value(
    'await memory.add(space, { text: "Keeps bees.", sources: [{ chat: "c", turn: "t1" }] })',
  );
  await runtime.memories.update(id, { text: "Keeps wasps." });
  expect(await sweep("extraction")).toMatchObject({ merged: 1 });
  expect(await texts()).toEqual(["Keeps wasps."]);
});

test("an insight is superseded with a memory that it was drawn from", async () => {
  const { runtime, add, sweep, pass, all, texts } = await sweeping();
  await add("Keeps bees.", "Sells bees.", "Fears bees.");
  pass(31 * DAY);
  await sweep("reflection");
  const insight = (await all()).find(({ origin }) => origin === "reflection")!;
  const next = await runtime.memories.update(insight.edges[0]!.to, { text: "Keeps wasps." });
  expect(await texts()).not.toContain(insight.text);
  expect(await runtime.memories.get(insight.id)).toMatchObject({ supersededBy: next.id });
});

test("a memory edited into one that it links to leaves no edge from that one to itself", async () => {
  const { runtime, add, value } = await sweeping();
  const [bees, hive] = await add("Keeps bees.", "Has a hive.");
  await value(`await memory.update(space, "${hive.id}", { edges: [{ type: "part_of", to: "${bees.id}" }] })`);
  expect(await runtime.memories.update(hive.id, { text: "Keeps bees." })).toMatchObject({
    id: bees.id,
    edges: [],
  });
});
