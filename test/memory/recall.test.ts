import { describe, expect, test } from "vitest";
import { periodIn } from "../../programs/recall@v1/dates.ts";
import { embeddingMock } from "../search/embedding-mock.ts";
import { MALFORMED, sweeping } from "./sweeping.ts";

/** Each turn is [speaker, text, day], and its id is its index. */
async function withTurns(turns: string[][], ...rest: Parameters<typeof sweeping>) {
  const opened = await sweeping(...rest);
  await opened.runtime.importChat({
    chat: "c",
    turns: turns.map(([speaker = "", text = "", at = "2030-01-01"], id) => ({
      id: `${id}`,
      speaker,
      text,
      at,
    })),
  });
  const search = (query: string, options = {}): Promise<any[]> =>
    opened.value(`await recall.search(space, ${JSON.stringify(query)}, ${JSON.stringify(options)})`);
  return { ...opened, search, ids: async (query: string) => (await search(query)).map(({ id }) => id) };
}

describe("ranking", () => {
  test("an answer is found by the words of its question, within one sitting", async () => {
    const { ids } = await withTurns([
      ["Bo", "Good night.", "2029-12-01"],
      ["Bo", "Which instrument do you play?"],
      ["Ana", "The cello, since I was six."],
    ]);
    expect(await ids("What instrument does Ana play?")).toEqual(["2", "1"]);
  });

  test("the speaker and the date that a query names come first", async () => {
    const { ids } = await withTurns([
      ["Ana", "Cooked a stew.", "2030-01-10"],
      ["Bo", "Cooked a stew.", "2030-03-10"],
      ["Ana", "Cooked a stew.", "2030-05-10"],
    ]);
    expect((await ids("What did Bo cook?"))[0]).toBe("1");
    expect((await ids("What did Ana cook in May 2030?"))[0]).toBe("2");
    expect((await ids("What did Ana cook on 2030-01-10?"))[0]).toBe("0");
  });

  test("a salient memory comes first, and brings what it links to", async () => {
    const { value, add, search } = await withTurns([]);
    const [hive] = await add("The hive is blue.");
    await value('await memory.add(space, { text: "Bees one.", salience: 0.1 })');
    await value(
      `await memory.add(space, { text: "Bees two.", edges: [{ type: "part_of", to: "${hive.id}" }] })`,
    );
    await value('await memory.add(space, { text: "Bees six.", salience: 0.5 })');
    const snippets = (await search("bees")).map(({ snippet }) => snippet);
    expect(snippets).toEqual(["Bees two.", "Bees six.", "Bees one.", "The hive is blue."]);
  });

  test("an embedding model finds a turn that shares no word with the query", async () => {
    const turns = [
      ["Ana", "The invoice came.", "2030-01-01"],
      ["Ana", "Our puppy is ill.", "2030-02-01"],
    ];
    expect(await (await withTurns(turns)).ids("dog")).toEqual([]);
    const { config } = await embeddingMock();
    expect((await (await withTurns(turns, {}, { config })).ids("dog"))[0]).toBe("1");
  });

  test.each([
    ["on 8 May, 2030", "2030-05-08", "2030-05-09"],
    ["on May 8th 2030", "2030-05-08", "2030-05-09"],
    ["in Sept. 2030", "2030-09-01", "2030-10-01"],
    ["during 2029", "2029-01-01", "2030-01-01"],
    ["3 days ago", "2030-06-06", "2030-06-08"],
  ])("%s is a period", (text, from, to) => {
    expect(periodIn(text, Date.parse("2030-06-10"))).toEqual({ from: Date.parse(from), to: Date.parse(to) });
  });
});

test("one search covers three scopes, and each hit can be hydrated and followed", async () => {
  const { value, search } = await withTurns([
    ["Ana", "My bees swarmed."],
    ["Bo", "Oh no.", "2030-02-01"],
  ]);
  await value(`const page = await use("any@v1").create_object(space, { name: "Log", markdown: "Fed the bees." });
    const edges = [{ type: "relates_to", to: page.id }];
    await memory.add(space, { text: "Keeps bees.", edges, sources: [{ chat: "c", turn: "0" }] })`);
  const hits = (await search("bees")).sort((a, b) => a.scope.localeCompare(b.scope));
  expect(await value(`await recall.hydrate(space, ${JSON.stringify(hits)})`)).toMatchObject([
    { scope: "history", text: "My bees swarmed." },
    { scope: "memory", text: "Keeps bees." },
    { scope: "objects", name: "Log" },
  ]);
  const around = async (hit: object) =>
    (await value(`await recall.neighbors(space, ${JSON.stringify(hit)})`)).map(
      ({ relation, direction, scope }: any) => `${relation} ${direction} ${scope}`,
    );
  expect(await around(hits[0])).toEqual(["next out history", "source in memory"]);
  expect(await around(hits[1])).toEqual(["relates_to out objects", "source out history"]);
  expect(await around(hits[2])).toEqual(["relates_to in memory"]);
  expect(await search("bees", { scopes: ["objects"] })).toMatchObject([{ name: "Log" }]);
});

test("by_period takes whole days of the configured time zone", async () => {
  const times = ["01T22:59", "01T23:00", "02T22:59", "02T23:00"];
  const turns = times.map((time) => ["Ana", "Hi", `2001-01-${time}Z`]);
  const { value } = await withTurns(turns, {}, { config: { timezone: "Europe/Berlin" } });
  expect(await value('await recall.by_period(space, "2001-01-02")')).toMatchObject([
    { id: "1" },
    { id: "2" },
  ]);
});

test("a wrong call says how to mend it", async () => {
  const { cell } = await sweeping();
  for (const [code, message] of [
    ['recall.search("bees")', "Pass the space"],
    ['recall.search(space, "bees", { scopes: ["chats"] })', "The scopes are"],
    ['recall.search(space, "bees", { limit: 0 })', "from 1 to 100"],
    ['recall.hydrate(space, "nothing")', "Pass a hit"],
    ['recall.by_period(space, "03/04/2030")', "2030-03-01"],
    ['memory.add(space, { text: "x", sources: [{ chat: "c", turn: "made up" }] })', "has no turn"],
  ])
    expect((await cell(`await ${code}`)).error?.message, code).toContain(message);
});

describe("save_with_dedup", () => {
  async function saving(verdict: object | string) {
    const opened = await sweeping({ dedup: () => verdict });
    const save = (text: string, tag: string) =>
      opened.value(`await memory.save_with_dedup(space, { text: "${text}", tags: ["${tag}"] })`);
    const first = await save("Lives in Lisbon.", "home");
    await save("Plays chess.", "games");
    expect(opened.calls).toEqual([]);
    return { ...opened, old: first.memory, saved: await save("Lives in Berlin.", "city") };
  }

  test("a merge keeps the old text, and unites the tags", async () => {
    const { saved, old } = await saving({ action: "merge", number: 1 });
    expect(saved).toMatchObject({
      action: "merged",
      memory: { id: old.id, text: old.text, tags: ["home", "city"] },
    });
  });

  test("a correction keeps the old item, and only the new one is found", async () => {
    const { saved, old, value, runtime } = await saving({ action: "supersede", number: 1 });
    expect((await runtime.memories.get(old.id)).supersededBy).toBe(saved.memory.id);
    expect(await value('await recall.search(space, "lives")')).toMatchObject([{ id: saved.memory.id }]);
  });

  test.each([MALFORMED, { action: "merge", number: 7 }])("the verdict %j loses nothing", async (verdict) => {
    expect(await (await saving(verdict)).texts()).toEqual([
      "Lives in Berlin.",
      "Lives in Lisbon.",
      "Plays chess.",
    ]);
  });
});

test("what a cell forgets leaves the index at once", async () => {
  const { add, value, system } = await sweeping();
  const [{ id }] = await add("The code is zebra.");
  await value('await recall.search(space, "zebra")');
  const passages = system.store.db
    .selectFrom("search_passages")
    .select("id")
    .where("text", "like", "%zebra%");
  expect(await passages.execute()).toHaveLength(1);
  await value(`await memory.forget(space, "${id}")`);
  expect(await passages.execute()).toEqual([]);
});

test("an import skips the turns that it has, and stores nothing if one is wrong", async () => {
  const { runtime } = await sweeping();
  const turn = (id: string, at = "2030-01-01") => ({ id, speaker: "Ana", text: "Hi", at });
  const load = (...turns: any[]) => runtime.importChat({ chat: "c", turns });
  await load(turn("a"));
  await expect(load(turn("b"), turn("c", "soon"))).rejects.toThrow("index 1");
  await expect(load(turn("b"), turn("b"))).rejects.toThrow("Give each its own");
  expect(await load(turn("a"), turn("b"))).toEqual({ added: 1, skipped: 1 });
  await expect(load(turn("c"), { ...turn("a"), text: "Bye" })).rejects.toThrow('"a" and another text');
  expect(await load(turn("c"))).toEqual({ added: 1, skipped: 0 });
});

test("an imported time may be in seconds", async () => {
  const { runtime, value } = await sweeping();
  await runtime.importChat({
    chat: "c",
    turns: [{ id: "a", speaker: "Ana", text: "Hi", at: 1_898_589_600.5 }],
  });
  const [{ at }] = await value('history.recent_turns(space, { chat: "c" })');
  expect(Date.parse(at)).toBe(1_898_589_600_500);
});
