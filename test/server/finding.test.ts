import { expect, test } from "vitest";
import { addPost } from "../../src/agents/posts.ts";
import { getRun, insertRuns } from "../../src/runs/table.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { GATE, PAY, served, testTools } from "./served.ts";

const titlesOf = (runs: { title: string }[]) => runs.map(({ title }) => title);

test("runs are found by how they ended, and a turn's trace has its cell's error", async () => {
  const model = await scriptedModel([runCell("null.x"), "Sorry."]);
  const { client } = await served({ tools: testTools().tools, config: model.config });
  const turn = await client.ask("Try it");
  const cell = async (code: string) => (await client.kernel()).runCell(code);
  await cell("1");
  await cell("throw 2");
  await client.cancel((await cell(`3; ${PAY}`)).runId);
  await cell(`4; ${PAY}`);

  expect(await client.runs({ state: "failed" })).toMatchObject([
    { title: "throw 2" },
    { status: "ok", hasFailedCell: true },
  ]);
  expect(await client.runs({ state: "stopped" })).toMatchObject([{ title: `3; ${PAY}`, isStopped: true }]);
  expect(titlesOf(await client.runs({ state: "suspended" }))).toEqual([`4; ${PAY}`]);
  expect(titlesOf(await client.runs({ state: "ok", kind: "cell" }))).toEqual(["1"]);
  expect((await client.trace(turn.runId)).entries).toContainEqual(
    expect.objectContaining({ status: "ok", childError: expect.objectContaining({ name: "TypeError" }) }),
  );
});

test("a search of runs reaches the oldest, pages without a gap, and takes its words as text", async () => {
  const { client, clientOf, system, token } = await served();
  const { runId } = await (await client.kernel()).runCell("0");
  const row = await getRun(system.store.db, runId);
  const titles: Record<number, string> = { 0: "Größe ÜBER 50%", 1: "a_b", 2: "axb 500" };
  const rows = Array.from({ length: 2500 }, (_, n) => ({
    ...row,
    id: `run_${String(n).padStart(4, "0")}`,
    kernel_id: `kernel_${n}`,
    title: titles[n] ?? (n % 10 === 0 ? `tenth ${n}` : "other"),
    started_at: 1 + Math.floor(n / 300),
  }));
  await system.store.write((tx) => insertRuns(tx, rows));
  const found = async (query: string, before?: string) => client.runs({ query, before, limit: 100 });

  for (const query of ["über GRÖßE", "50%"]) expect(titlesOf(await found(query))).toEqual([titles[0]]);
  expect(titlesOf(await found("a_b"))).toEqual(["a_b"]);
  expect(titlesOf(await found("run_0002"))).toEqual(["axb 500"]);
  expect(await clientOf(await token("read", "acme")).runs({ query: "run_0002" })).toEqual([]);
  const all = [];
  for (let page = await found("tenth"); page.length > 0; page = await found("tenth", page.at(-1)?.runId))
    all.push(...titlesOf(page));
  expect(all).toEqual(titlesOf(rows.filter(({ title }) => title.startsWith("tenth"))).reverse());
});

test("a message with a key is stored once, whether it starts a turn or joins one, and also after its end", async () => {
  const { tools, openGate, atGate } = testTools();
  const model = await scriptedModel([runCell(GATE), "Done."]);
  const { client } = await served({ tools, config: model.config });
  const send = (text: string) => client.chats.send("c", text, { key: "k" });
  const [first, again] = await Promise.all([send("One"), send("One")]);
  expect(again).toMatchObject({ runId: first.runId, joined: false });
  await atGate();
  for (const sent of [await send("Two"), await send("Two")]) expect(sent.joined).toBe(true);
  openGate();
  await client.result(first.runId);
  for (const text of ["One", "Two"]) expect((await send(text)).runId).toBe(first.runId);

  const said = (await client.chats.get("c")).messages.filter(({ role }) => role === "user");
  expect(said.map(({ parts }) => parts.at(-1))).toMatchObject([{ text: "One" }, { text: "Two" }]);
  expect(await client.runs()).toHaveLength(1);
});

test("the inbox has other working spaces' approvals for staff, and a bound token only its own", async () => {
  const { client, clientOf, system, token } = await served({ tools: testTools().tools });
  const acme = clientOf(await token("run", "acme"));
  for (const each of [acme, client.workspace("beta"), client]) await (await each.kernel()).runCell(PAY);
  const spacesOf = async (api: typeof client, customers: boolean) =>
    (await api.inbox({ customers })).waiting.map(({ origin }) => origin.space);
  expect(await spacesOf(client.workspace("home"), true)).toEqual(["home", "acme", "beta"]);
  expect(await spacesOf(client, false)).toEqual(["home"]);
  expect(await spacesOf(acme, true)).toEqual(["acme"]);

  await system.store.write(async (tx) => {
    for (let n = 0; n < 103; n++)
      await addPost(tx, { space: "home", name: `c${n % 102}` }, "run_1", `Post ${n}`);
  });
  const { unread, more } = await client.inbox();
  expect([unread.length, more]).toEqual([100, 2]);
  expect(unread[0]).toMatchObject({ chat: { name: "c0" }, count: 2, text: "Post 102" });
  expect((await acme.inbox()).unread).toEqual([]);
});
