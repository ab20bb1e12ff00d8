import { describe, expect, test } from "vitest";
import { runCell } from "../support/scripted-model.ts";
import { DAY, MALFORMED, numbered, SENSIBLE, sweeping } from "./sweeping.ts";

describe("rollup", () => {
  test("ten turns make a chunk and ten chunks a higher one, in each chat", async () => {
    const { say, sweep, value, calls } = await sweeping();
    await say(numbered(9));
    await say(numbered(15), "other");
    await say(numbered(96));
    expect(await sweep("rollup")).toEqual({ chunks: 12, more: false });
    expect(await value('await history.chunks_at_level(space, 1, { chat: "other" })')).toMatchObject([
      { first: 1, last: 10, summary: "From Ana: Turn number 1 on." },
    ]);
    expect(await value('await history.chunks_at_level(space, 2, { chat: "c" })')).toMatchObject([
      { first: 1, last: 100, from: "2001-09-09T01:47:40.000Z", to: "2001-09-09T03:41:40.000Z" },
    ]);
    await sweep("rollup");
    expect(calls).toHaveLength(12);
  });

  test("a turn that was waiting when it was summarised is summarised again, with its end", async () => {
    const { say, sweep, value, script, runtime } = await sweeping(
      { rollup: (parts) => ({ summary: parts.at(-1).text }) },
      { tools: { pay: { needsApproval: true, execute: () => "paid" } } },
    );
    script.chat = ({ messages }) =>
      messages.at(-1)?.role === "tool" ? "It is paid." : runCell('await use("tools@v1").pay()');
    await say(numbered(9));
    const { interrupts }: any = await runtime.ask("Pay the rent.", { chat: "c" });
    await sweep("rollup");
    await runtime.resolve(interrupts[0].id, { approved: true });
    await sweep("rollup");
    expect(await value('await history.chunks_at_level(space, 1, { chat: "c" })')).toMatchObject([
      { last: 10, summary: expect.stringContaining("It is paid.") },
    ]);
  });

  test("after a malformed reply, the turns' first words stand in", async () => {
    const { say, sweep, value } = await sweeping({
      rollup: (parts) => (parts[0].text.endsWith(" 1") ? MALFORMED : SENSIBLE.rollup(parts)),
    });
    await say(numbered(20));
    expect(await sweep("rollup")).toEqual({ chunks: 2, badReplies: 1, more: false });
    expect(await value('await history.chunks_at_level(space, 1, { chat: "c" })')).toMatchObject([
      { summary: expect.stringMatching(/^Ana: Turn number 1 \| .* 10$/) },
      { summary: "From Ana: Turn number 11 on." },
    ]);
  });
});

describe("linkgen", () => {
  test("a memory gets at most three edges, of known types, among its nearest", async () => {
    const types = ["loves", "supports", "part_of", "relates_to", "caused_by"];
    const links = [{ number: 99, type: "supports" }, ...types.map((type, n) => ({ number: n + 1, type }))];
    const { add, sweep, runtime, calls } = await sweeping({ linkgen: () => ({ links }) });
    const [first, chess] = await add("Keeps bees.", "Plays chess.", ...numbered(5, (n) => `Bees ${n}.`));
    await sweep("linkgen");
    const { edges } = await runtime.memories.get(first.id);
    expect(edges.map(({ type }) => type)).toEqual(["supports", "part_of", "relates_to"]);
    expect(edges.map(({ to }) => to)).not.toContain(chess.id);
    calls.length = 0;
    await sweep("linkgen");
    expect(calls).toEqual([]);
  });

  test("a malformed reply leaves one memory without edges", async () => {
    const { add, sweep } = await sweeping({
      linkgen: (data) => (data.memory === "Keeps bees." ? MALFORMED : SENSIBLE.linkgen(data)),
    });
    await add("Keeps bees.", "Sells bees.");
    expect(await sweep("linkgen")).toEqual({ badReplies: 1, edges: 1, more: false });
  });
});

describe("evolution", () => {
  const link = (from: any, to: any) =>
    `await memory.update(space, "${from.id}", { edges: [{ type: "part_of", to: "${to.id}" }] })`;

  test("new neighbours refresh the context and the keywords, and never the text", async () => {
    const { add, value, sweep, runtime, calls } = await sweeping();
    const [bees, hive, honey] = await add("Keeps bees.", "Has a hive.", "Sells honey.");
    await value(link(hive, bees));
    expect(await sweep("evolution")).toEqual({ refreshed: 2, more: false });
    await sweep("evolution");
    expect(calls).toHaveLength(2);
    await value(link(honey, bees));
    expect(await sweep("evolution")).toEqual({ refreshed: 2, more: false });
    expect(await runtime.memories.get(bees.id)).toMatchObject({
      text: "Keeps bees.",
      context: "Near 2 others.",
    });
    expect(await value('await recall.search(space, "apiary")')).toHaveLength(3);
  });

  test("a malformed reply leaves one memory as it was", async () => {
    const { add, value, sweep, runtime } = await sweeping({
      evolution: (data) => (data.memory === "Keeps bees." ? MALFORMED : SENSIBLE.evolution(data)),
    });
    const [bees, hive] = await add("Keeps bees.", "Has a hive.");
    await value(link(hive, bees));
    expect(await sweep("evolution")).toEqual({ badReplies: 1, refreshed: 1, more: false });
    expect((await runtime.memories.get(bees.id)).context).toBeUndefined();
  });
});

describe("reflection", () => {
  const BEES = ["Keeps bees.", "Sells bees.", "Fears bees."];

  test("old memories yield an insight that links to them, and contradicting ones lose confidence", async () => {
    const { say, value, sweep, pass, all, calls, runtime } = await sweeping();
    await say(["All about bees."]);
    const sources = [{ chat: "c", turn: "t1" }];
    for (const text of BEES) await value(`await memory.add(space, ${JSON.stringify({ text, sources })})`);
    await sweep("reflection");
    expect(calls).toEqual([]);
    pass(31 * DAY);
    expect(await sweep("reflection")).toEqual({ insights: 1, contradictions: 1, more: false });
    const [insight, ...rest] = await all();
    const derived = { type: "derived_from" };
    expect(insight).toMatchObject({ text: "Cares about bees.", edges: [derived, derived], sources });
    const doubted = { confidence: 0.7, edges: [{ type: "contradicts" }] };
    expect(rest.filter(({ confidence }) => confidence < 1)).toMatchObject([doubted, doubted]);
    pass(31 * DAY);
    await sweep("reflection");
    expect(calls).toHaveLength(1);
    expect((await runtime.memories.forget(insight!.edges[0]!.to)).forgotten).toContain(insight!.id);
  });

  test("a malformed reply costs one cluster", async () => {
    const { add, sweep, pass, texts } = await sweeping({
      reflection: (cluster) => (cluster[0].text.includes("bees") ? MALFORMED : SENSIBLE.reflection(cluster)),
    });
    await add(...BEES, "Plays chess.", "Teaches chess.", "Hates chess.");
    pass(31 * DAY);
    expect(await sweep("reflection")).toMatchObject({ badReplies: 1, insights: 1, more: false });
    expect(await texts()).toContain("Cares about chess.");
  });
});

test("decay halves salience for each 30 days unused, once, down to a floor, and asks no model", async () => {
  const { add, sweep, pass, runtime, model, script } = await sweeping();
  const [bees, chess] = await add("Keeps bees.", "Plays chess.");
  const saliences = async () => {
    script.failure = { text: MALFORMED };
    await sweep("decay");
    await sweep("decay");
    script.failure = undefined;
    return Promise.all([bees, chess].map(async ({ id }) => (await runtime.memories.get(id)).salience));
  };
  pass(29 * DAY);
  expect(await saliences()).toEqual([1, 1]);
  await runtime.ask("How are my bees?");
  pass(32 * DAY);
  expect(await saliences()).toEqual([0.5, 0.25]);
  pass(1000 * DAY);
  expect(await saliences()).toEqual([0.1, 0.1]);
  expect(model.requests).toHaveLength(1);
});

test("the shipped triggers extract, summarise and link, and the other three are off", async () => {
  const { system, runtime, say, pass, calls } = await sweeping();
  const triggers = await system.triggers();
  const hours = async (count: number) => {
    for (let hour = 0; hour < count; hour++) {
      pass(3_600_000);
      await triggers.fireDue();
    }
  };
  await triggers.fireDue();
  await say(numbered(9));
  await runtime.ask("I keep bees.", { chat: "c" });
  await runtime.ask("I sell bees.", { chat: "c" });
  await hours(3);
  expect(new Set(calls)).toEqual(new Set(["extraction", "dedup", "rollup", "linkgen"]));
  calls.length = 0;
  await hours(25);
  expect(calls).toEqual([]);
  const ran = (await runtime.runs({ limit: 100 })).map(({ title }) => title).join();
  expect(ran).toContain("extraction");
  expect(ran).not.toMatch(/evolution|reflection|decay/);
});
