import { expect, test } from "vitest";
import { withTasks } from "./tasks.ts";

async function withPages(count: number, markdown = '"tea"') {
  const opened = await withTasks();
  await opened.value(`await c.batch(space, Array.from({ length: ${count} }, (_, i) =>
    ({ op: "create", name: "n" + i, markdown: ${markdown} }))); 0`);
  const digest = async (code: string): Promise<string> => {
    const result = await opened.cell(code);
    expect(result.status, result.digest).toBe("ok");
    return result.digest;
  };
  return { ...opened, digest };
}

test("the digest says that the default limit cut a page, and so does its replay", async () => {
  const { cell, runtime } = await withPages(137);
  const { digest, runId } = await cell("(await c.query_objects(space)).objects.length");
  expect(digest).toContain("query_objects gave only 100 objects, and more match.");
  expect(await runtime.replay(runId)).toMatchObject({ same: true });
});

test("it says nothing if the cell gave a limit, got all, or went on to the last page", async () => {
  const { digest } = await withPages(237);
  const pages = (count: number) => `{ let page = {};
    for (let i = 0; i < ${count}; i++) page = await c.query_objects(space, { cursor: page.cursor }); }`;
  expect(await digest("(await c.query_objects(space, { limit: 100 })).hasMore")).not.toContain("gave only");
  expect(await digest('await c.query_objects(space, { filter: { name: "n1" } })')).not.toContain("gave only");
  expect(await digest(pages(3))).not.toContain("gave only");
  expect(await digest(pages(2))).toContain("gave only");
  expect(await digest(`await c.query_objects(space, { sort: "name" }); ${pages(3)}`)).toContain("gave only");
});

test("a page that its size cut short of the cell's own limit is pointed out", async () => {
  const { digest } = await withPages(3, '"x".repeat(1.5e6)');
  expect(await digest("(await c.query_objects(space, { limit: 10, markdown: true })).hasMore")).toContain(
    "gave only 2 objects",
  );
});

test.each([
  ['c.search(space, "tea")', 'c.search(space, "tea", { limit: 10 })', 10],
  ['recall.search(space, "tea")', 'recall.search(space, "tea", { limit: 10 })', 10],
  ['c.chat_messages(space, "old")', 'c.chat_messages(space, "old", 20)', 20],
  [
    'history.recent_turns(space, { chat: "old" })',
    'history.recent_turns(space, { chat: "old", limit: 10 })',
    10,
  ],
])("%s says that it was cut, unless it has a limit", async (usual, limited, count) => {
  const { digest, value, runtime } = await withPages(11);
  const turns = Array.from({ length: 21 }, (_, id) => ({ id, speaker: "Ana", text: `Turn ${id}`, at: id }));
  await runtime.importChat({ chat: "old", turns });
  await value('const recall = use("recall@v1"), history = use("history@v1")');
  expect(await digest(`(await ${usual}).length`)).toMatch(new RegExp(`gave only the \\w+ ${count} `));
  expect(await digest(`(await ${limited}).length`)).not.toContain("gave only");
  expect(await value(`await ${usual}`)).toEqual(await value(`await ${limited}`));
});

test("a search that leaves out no match says nothing", async () => {
  const { digest } = await withPages(10);
  expect(await digest('(await c.search(space, "tea")).length')).not.toContain("gave only");
});

test("backlinks says that it was cut", async () => {
  const { digest } = await withPages(1000, '"[[hub]]"');
  const count = "(await c.backlinks(space, id)).length";
  expect(await digest(`const { id } = await add("hub"); ${count}`)).not.toContain("gave only");
  expect(await digest(`await add("one more", {}, "[[hub]]"); ${count}`)).toContain("gave only");
});

test("the listing says how a query gets bodies", async () => {
  const { cell } = await withTasks();
  expect((await cell("help(c)")).digest).toMatch(/query_objects.*\n?.*markdown: true/);
});
