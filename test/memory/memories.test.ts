import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { OWNER, served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";

const texts = ({ memories }: { memories: { text: string }[] }) => memories.map(({ text }) => text);

describe("a user's memories", () => {
  test("the same text is stored once", async () => {
    const { memories } = (await open()).runtime;
    const first = await memories.add({ text: "Likes tea.", tags: ["Drinks"] });
    const second = await memories.add({ text: " likes  TEA\r\n", tags: ["tea"], importance: 0.8 });
    expect(second).toMatchObject({
      id: first.id,
      text: "Likes tea.",
      tags: ["drinks", "tea"],
      importance: 0.8,
    });
  });

  test("a new text supersedes the old, which is kept and not found", async () => {
    const { memories } = (await open()).runtime;
    const old = await memories.add({ text: "Lives in Lisbon.", tags: ["home"] });
    const next = await memories.update(old.id, { text: "Lives in Berlin." });
    expect(next).toMatchObject({ text: "Lives in Berlin.", tags: ["home"], origin: "user" });
    expect(await memories.get(old.id)).toMatchObject({ text: "Lives in Lisbon.", supersededBy: next.id });
    expect(texts(await memories.list())).toEqual(["Lives in Berlin."]);
    expect(texts(await memories.list({ query: "Lisbon" }))).toEqual([]);
    expect((await memories.list({ superseded: true })).memories).toHaveLength(2);
    await expect(memories.update(old.id, { importance: 1 })).rejects.toThrow(`Change ${next.id} instead`);
    expect(await memories.update(next.id, { importance: 1 })).toMatchObject({ id: next.id, importance: 1 });
  });

  test("forgetting erases every version from the objects and the index", async () => {
    const { runtime, system } = await open();
    const { memories } = runtime;
    const old = await memories.add({ text: "The gate's code is zebrafish." });
    const next = await memories.update(old.id, { text: "The gate's code is zebrawood.", tags: ["zebras"] });
    const held = async () => {
      const tables = ["objects", "object_updates", "object_values", "search_passages", "search_terms"];
      const all = tables.map((name) =>
        sql<object>`select * from ${sql.table(name)}`.execute(system.store.db),
      );
      const cells = (await Promise.all(all)).flatMap(({ rows }) => rows.flatMap(Object.values));
      return cells.filter((cell) =>
        Buffer.from(cell instanceof Uint8Array ? cell : String(cell)).includes("zebra"),
      );
    };
    expect((await held()).length).toBeGreaterThan(5);
    expect(await memories.forget(next.id)).toEqual({ forgotten: [next.id, old.id], chats: [] });
    expect(await held()).toEqual([]);
    await expect(memories.get(old.id)).rejects.toMatchObject({ code: "memory_not_found" });
  });

  test("pages hold each memory once", async () => {
    const { memories } = (await open()).runtime;
    for (let n = 0; n < 7; n++) await memories.add({ text: `Fact ${n}` });
    const seen = [];
    for (
      let page = await memories.list({ limit: 3 });
      ;
      page = await memories.list({ limit: 3, cursor: page.cursor })
    ) {
      seen.push(...texts(page));
      if (!page.cursor) break;
    }
    expect(seen.sort()).toEqual(Array.from({ length: 7 }, (_, n) => `Fact ${n}`));
  });

  test("neither another working space nor any@v1 reaches them", async () => {
    const { runtime, value, cell } = await open();
    const { id } = await runtime.memories.add({ text: "Keeps bees." });
    const other = (await runtime.workspace("other")).memories;
    expect(texts(await other.list({ query: "bees" }))).toEqual([]);
    await expect(other.forget(id)).rejects.toMatchObject({ code: "memory_not_found" });
    await expect(other.list({ space: "home" })).rejects.toMatchObject({ code: "space_not_found" });
    expect(await value('await use("any@v1").search(space, "bees")')).toEqual([]);
    expect((await cell(`await use("any@v1").get_object(space, "${id}")`)).status).toBe("error");
  });

  test.each([
    [{ text: " " }, "expected some text"],
    [{ text: "x".repeat(2001) }, "at most 2000"],
    [{ text: "x", importance: 7 }, "importance"],
    [{ content: "x" }, "The keys are"],
  ])("%j is refused", async (memory, message) => {
    await expect((await open()).runtime.memories.add(memory as any)).rejects.toThrow(message);
  });
});

test("the client lists, edits and forgets, and a read token only lists", async () => {
  const { url, token } = await served();
  const client = connect({ url, token: OWNER });
  const { id } = await client.memories.add({ text: "Drinks tea." });
  const next = await client.memories.update(id, { text: "Drinks coffee." });
  const reader = connect({ url, token: await token("read") }).memories;
  expect(texts(await reader.list({ query: "drink" }))).toEqual(["Drinks coffee."]);
  expect((await reader.list({ superseded: true, limit: 1 })).cursor).toBeDefined();
  await expect(reader.forget(next.id)).rejects.toMatchObject({ code: "forbidden" });
  expect(await client.memories.forget(next.id)).toEqual({ forgotten: [next.id, id], chats: [] });
  await expect(reader.get(id)).rejects.toMatchObject({ code: "memory_not_found" });

  const turns = [{ id: 1, speaker: "Ana", text: "Hello", at: new Date(1e12) }];
  expect(await client.importChat({ chat: "old", turns })).toEqual({ added: 1, skipped: 0 });
  expect((await client.chats.get("old")).messages).toMatchObject([
    { role: "user", at: "2001-09-09T01:46:40.000Z" },
  ]);
});

test("anyrt memory adds, lists, edits and forgets", async () => {
  const home = tempFolder();
  const memory = (...args: string[]) => cli(["memory", ...args], { home });
  const id = (await memory("add", "Lives in Lisbon.", "--tag", "home")).stdout.trim();
  const next = (await memory("edit", id, "Lives in Berlin.", "--importance", "0,9")).stdout.trim();
  expect((await memory("ls", "--superseded")).stdout).toMatch(
    /fact +Lives in Berlin[\s\S]*superseded +Lives in Lisbon/,
  );
  expect(await memory("forget", next, "nothing")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("No memory"),
  });
  expect(JSON.parse((await memory("forget", next, id, "--json")).stdout)).toEqual({
    forgotten: [next, id],
    chats: [],
  });
});
