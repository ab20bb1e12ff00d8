import { expect, test } from "vitest";
import { spaceId } from "../../src/spaces/spaces.ts";
import { receive } from "../../src/sync/receive.ts";
import { okValue } from "../support/open.ts";
import { withNotes } from "./notes.ts";

test("a cell finds objects by name, body, property and file name", async () => {
  const { value, found } = await withNotes();
  const id = await value(`
    const page = await note("Boiler", "Call the plumbers on Monday.");
    const task = await add("Taxes", { note: "ask Zoë", tags: ["paperwork"], cost: 4711, owner: page.id });
    await c.attach_file(space, task.id, new File(["x"], "receipts.txt"));
    page.id`);
  expect(await value('await c.search(space, "plumber")')).toEqual([
    { id, type: "page", name: "Boiler", score: 1, snippet: "Call the plumbers on Monday." },
  ]);
  expect(await found("boilers")).toEqual(["Boiler"]);
  for (const query of ["zoe", "paperwork", "4711", "receipt"]) expect(await found(query)).toEqual(["Taxes"]);
});

test("a search sees each edit, deletion and restoration at once", async () => {
  const { value, found } = await withNotes();
  await value('const { id } = await note("List", "apples")');
  expect(await found("apple")).toEqual(["List"]);
  await value('await c.put_markdown(space, id, "pears")');
  expect([await found("apple"), await found("pear")]).toEqual([[], ["List"]]);
  await value("await c.delete_object(space, id)");
  expect(await found("pear")).toEqual([]);
  await value("await c.restore_object(space, id)");
  expect(await found("pear")).toEqual(["List"]);
});

test("edits from a replica are found, also when they come out of order", async () => {
  const [there, here] = [await withNotes(), await withNotes()];
  const objectId = await there.value(`
    const { id } = await note("Trip", "ferry");
    await c.put_markdown(space, id, "train");
    id`);
  const updates = await there.system.store.db
    .selectFrom("object_updates")
    .select("data")
    .where("object_id", "=", objectId)
    .orderBy("seq", "desc")
    .execute();
  expect(await here.found("train")).toEqual([]);
  const sent = updates.map(({ data }) => ({ id: objectId, data: Buffer.from(data).toString("base64") }));
  await receive(here.system.store, { spaceId: spaceId("home"), updates: sent, origin: "peer" });
  expect([await here.found("train"), await here.found("ferry")]).toEqual([["Trip"], []]);
});

test("type and limit narrow a search, and a wrong option names the right ones", async () => {
  const { value, found, failure } = await withNotes();
  await value('await note("Paint samples"); await add("Paint the shed"); await add("Paint the long fence")');
  expect(await found("paint", { type: "task" })).toEqual(["Paint the shed", "Paint the long fence"]);
  expect(await found("paint", { limit: 1 })).toEqual(["Paint samples"]);
  expect(await failure('c.search(space, "paint", { type: "tsak" })')).toMatch(/^unknown_type: .*task/);
  expect(await failure('c.search(space, "paint", { limt: 1 })')).toMatch(/limt.*limit/s);
  expect(await failure('c.search(space, "paint", { limit: 1001 })')).toMatch(/limit.*1000/s);
  expect(await failure('c.search("paint")')).toMatch(/text to search for/);
});

test("definitions of types and programs are not hits", async () => {
  const { value, found } = await withNotes();
  expect(await found("task status")).toEqual([]);
  expect(
    await value('(await c.search("agent", "any export function")).map((hit) => hit.type)'),
  ).not.toContain("program");
});

test("one working space's search never shows another's data", async () => {
  const { runtime } = await withNotes();
  const cellIn = async (space: string, code: string) =>
    (await (await runtime.workspace(space)).kernel()).runCell(`const c = use("any@v1"); ${code}`);
  for (const space of ["acme", "globex"]) {
    const names = await cellIn(
      space,
      `await c.create_space("files");
      for (const each of [space, "files"]) await c.create_object(each, { name: "${space} salaries" });
      [...(await c.search(space, "acme globex salaries")), ...(await c.search("files", "salaries"))].map((h) => h.name)`,
    );
    expect(okValue(names)).toEqual([`${space} salaries`, `${space} salaries`]);
  }
  for (const other of ["acme", "acme/files", spaceId("acme"), spaceId("acme/files")]) {
    const code = await cellIn(
      "globex",
      `await c.search("${other}", "salaries").catch((error) => error.code)`,
    );
    expect(okValue(code)).toBe("space_not_found");
  }
});
