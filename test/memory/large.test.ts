import { expect, test } from "vitest";
import { beginForgetting } from "../../src/memory/forgetting.ts";
import { MemoryWriter } from "../../src/memory/writer.ts";
import { spaceId } from "../../src/spaces/spaces.ts";
import type { Store, Write } from "../../src/store/store.ts";
import { numbered, sweeping } from "./sweeping.ts";

/** `effect` in its cells calls the host as a program does. */
async function withEffects(...given: Parameters<typeof sweeping>) {
  const opened = await sweeping(...given);
  const relay =
    "/** Call the host. */\nexport const call = (name: string, input: unknown) => effect(name, input);";
  await opened.deploy({ "programs/relay@v1.ts": relay });
  await opened.value('const effect = use("team:relay@v1").call');
  return opened;
}

function write<Result>(store: Store, change: (writer: () => MemoryWriter) => Promise<Result>) {
  const writing = { working: "home", now: Date.now(), meter: store.work };
  return store.write((tx) => change(() => new MemoryWriter(tx, spaceId("home"), writing)));
}

test("long turns are read whole, and no more of them than a result can hold", async () => {
  const { cell, say, value } = await withEffects({}, { config: { limits: { valueBytes: 1_000_000 } } });
  await say(numbered(30, (n) => `Is turn ${n} long? ${"word ".repeat(18_000)}`));
  const [turn] = await value('history.get_turns(space, 7, 7, { chat: "c", full: true })');
  expect(turn.text).toHaveLength(90_016);
  expect(turn.steps).toEqual([{ role: "user", text: turn.text }]);
  const { candidates } = await value('effect("history.search", { space, query: "7", limit: 1 })');
  expect(candidates[0]).toMatchObject({ number: 5, chars: 90_016, asks: true });

  const fuelOf = async (last: number) => {
    const result = await cell(
      `history.get_turns(space, 1, ${last}, { chat: "c" }).catch((error) => error.code)`,
    );
    expect(result.value).toBe("output_undeliverable");
    return result.fuel;
  };
  await fuelOf(15);
  expect((await fuelOf(30)) - (await fuelOf(15))).toBeLessThan(90_000);
});

test("a turn that repeats a forgotten memory far into its text is withheld", async () => {
  const { runtime, say, value } = await withEffects();
  const filler = numbered(3000, (n) => `w${n}`).join(" ");
  await say([`${filler} The gate opens with zebrafish. ${filler}`, filler]);
  await runtime.memories.forget((await runtime.memories.add({ text: "The gate opens with zebrafish." })).id);
  const turns = '[{ chat: "c", turn: "t1" }, { chat: "c", turn: "t2" }]';
  expect(await value(`effect("memory.withheld", ${turns})`)).toEqual([true, false]);
});

test("forgetting goes in short transactions, and if it is cut short, forgetting again does the rest", async () => {
  const { runtime, system, all } = await withEffects();
  const { store } = system;
  const latest = await write(store, async (writer) => {
    let id: string | undefined;
    for (const text of numbered(40, (n) => `The code is ${n}.`)) {
      id = (await writer().save({ item: { text }, origin: "user", supersedes: id })).memory.id;
      const insight = { text: `Insight: ${text}`, edges: [{ type: "derived_from" as const, to: id }] };
      await writer().save({ item: insight, origin: "reflection" });
    }
    const edges = [{ type: "relates_to" as const, to: id as string }];
    for (const text of numbered(70)) await writer().save({ item: { text, edges }, origin: "user" });
    return id as string;
  });

  const { writeUnflushed } = store;
  let left = 90;
  const failing: Write = (change, lanes) =>
    left-- === 0 ? Promise.reject(new Error("Cut short.")) : writeUnflushed(change, lanes);
  store.writeUnflushed = failing;
  await expect(runtime.memories.forget(latest)).rejects.toThrow("Cut short.");
  expect((await runtime.memories.get(latest)).text).toBe("The code is 40.");
  await runtime.memories.forget(latest);
  const rest = await all();
  expect(rest.map(({ text }) => text).sort()).toEqual(numbered(70).sort());
  expect(rest.flatMap(({ edges }) => edges)).toEqual([]);
});

test("a neighbour that is linked or described again during a forgetting is cleaned again", async () => {
  const { runtime, system } = await withEffects();
  const { store } = system;
  const [source, target] = [
    await runtime.memories.add({ text: "A." }),
    await runtime.memories.add({ text: "B." }),
  ];
  const item = { text: "Secret.", edges: [{ type: "relates_to" as const, to: target.id }] };
  const { id } = (await write(store, (writer) => writer().save({ item, origin: "user" }))).memory;
  const sweep = (note: string) =>
    write(store, async (writer) => {
      const marking = { swept: { own: note }, changes: { context: "Secret.", keywords: ["secret"] } };
      await writer().mark(source.id, { ...marking, edges: [{ type: "relates_to", to: id }] });
      await writer().mark(target.id, { ...marking, edges: [] });
    });
  await sweep("before");
  const finish = await beginForgetting(
    store,
    { spaceId: spaceId("home"), working: "home", id },
    (tx) => new MemoryWriter(tx, spaceId("home"), { working: "home", now: Date.now(), meter: store.work }),
  );
  await sweep("meanwhile");
  expect(await store.write(finish)).toEqual([id]);
  for (const neighbour of [source, target]) {
    const memory = await runtime.memories.get(neighbour.id);
    expect([memory.edges, memory.keywords, memory.context]).toEqual([[], [], undefined]);
  }
});

test("a correction supersedes hundreds of insights, and is refused past the stated limit", async () => {
  const { runtime, system, texts } = await withEffects();
  const { id } = await runtime.memories.add({ text: "Wrong." });
  const edges = [{ type: "derived_from" as const, to: id }];
  const last = await write(system.store, async (writer) => {
    for (const text of numbered(250)) await writer().save({ item: { text, edges }, origin: "reflection" });
    return writer().save({ item: { text: "One more.", edges }, origin: "reflection" });
  });
  await expect(runtime.memories.update(id, { text: "Right." })).rejects.toThrow("may have 250 insights");
  await runtime.memories.forget(last.memory.id);
  await runtime.memories.update(id, { text: "Right." });
  expect(await texts()).toEqual(["Right."]);
});

test("a correction of an old version replaces the latest", async () => {
  const { runtime, value, texts } = await withEffects();
  const first = await runtime.memories.add({ text: "Version 0." });
  let { id } = first;
  for (const text of numbered(5)) ({ id } = await runtime.memories.update(id, { text }));
  const operation = { op: "save", item: { text: "Final." }, supersedes: first.id };
  await value(`effect("memory.write", { space, operations: [${JSON.stringify(operation)}] })`);
  expect(await texts()).toEqual(["Final."]);
});

test("a listing finds the few current memories behind a thousand superseded ones", async () => {
  const { system, value, texts } = await withEffects();
  await write(system.store, async (writer) => {
    await writer().save({ item: { text: "Oldest.", importance: 1 }, origin: "user" });
  });
  await write(system.store, async (writer) => {
    let id: string | undefined;
    for (const text of numbered(1050))
      id = (await writer().save({ item: { text, importance: 0.9 }, origin: "user", supersedes: id })).memory
        .id;
  });
  const current = ["Oldest.", "Turn number 1050"];
  expect(await texts()).toEqual(current);
  const listed = 'effect("memory.list", { space, minImportance: 0.9, oldestFirst: true, limit: 5 })';
  expect(await value(`(await ${listed}).records.map(({ memory }) => memory.text)`)).toEqual(current);
});

test("the feed of every tenth turn passes over any number of short chats", async () => {
  const { say, value } = await withEffects();
  for (const chat of numbered(12, String)) await say(numbered(9), chat);
  await say(numbered(10), "long");
  const fed = await value('effect("sweep.turns", { after: 0, limit: 1, every: 10, maxChars: 100 })');
  expect(fed).toMatchObject([{ turn: { chat: "long", number: 10 } }]);
});

test("an input that would make a long transaction is refused", async () => {
  const { value } = await withEffects();
  const codeOf = (call: string) => value(`${call}.catch((error) => error.code)`);
  const saves = 'Array.from({ length: 11 }, (_, i) => ({ op: "save", item: { text: "n" + i } }))';
  expect(await codeOf(`effect("memory.write", { space, operations: ${saves} })`)).toBe("invalid_input");
  const advance = 'effect("sweep.advance", { name: "own", from: 0, to: Array(200000).fill(0) })';
  expect(await codeOf(advance)).toBe("invalid_input");
});
