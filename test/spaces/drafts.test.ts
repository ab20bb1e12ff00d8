import { expect, test } from "vitest";
import type { RuntimeOptions } from "../../src/index.ts";
import { putAtomic, readRevisions } from "../../src/spaces/atomic.ts";
import { requireFileFor } from "../../src/spaces/files.ts";
import { addressOf } from "../../src/spaces/objects.ts";
import { spaceId } from "../../src/spaces/spaces.ts";
import { readUpdates } from "../../src/spaces/store-objects.ts";
import { putFile } from "../../src/store/files.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { writeTo } from "../support/writes.ts";

const LINE = "Some words here.\n";

async function home(options?: RuntimeOptions) {
  const opened = await open(options);
  await opened.value(`var c = use("any@v1"); var line = ${JSON.stringify(LINE)};
    var make = async (markdown) => (await c.create_object(space, { name: "Note", markdown })).id;
    var many = (length, each) => Array.from({ length }, (_, i) => each(i));`);
  return { ...opened, store: opened.system.store };
}

test("writes that are made at once keep their order, be they large or small", async () => {
  const { value } = await home();
  const ending = await value(`const id = await make("");
    await Promise.all(many(40, (i) => c.append_markdown(space, id, i === 3 ? line.repeat(20000) : "n" + i)));
    (await c.get_markdown(space, id)).replaceAll(line, "")`);
  const numbers = Array.from({ length: 40 }, (_, i) => `n${i}`).filter((text) => text !== "n3");
  expect(ending).toBe(numbers.join("\n"));
});

test("a write finds the space that a call just before it makes", async () => {
  const { value } = await home();
  const code = `(await Promise.all([c.create_space("trip"), c.create_object("trip", { name: "Oslo" })]))[1].name`;
  expect(await value(code)).toBe("Oslo");
});

test("an operation sees what the batch has done before it", async () => {
  const { value } = await home();
  const found = await value(`const [target, source] = await c.batch(space, [
      { op: "create", name: "Old", properties: { tags: ["a"] } },
      { op: "create", name: "Source", markdown: "See [[Old]]" },
      { op: "update", id: "#0", name: "New" },
      { op: "append_markdown", id: "#0", markdown: "one" },
      { op: "append_markdown", id: "#0", markdown: "two" },
      { op: "edit_markdown", id: "#0", edits: [{ oldText: "one", newText: "[[Source]]" }] },
      { op: "delete", id: "#0" },
      { op: "restore", id: "#0" },
    ]);
    await c.append_markdown(space, target.id, "three");
    [await c.get_markdown(space, target.id),
     (await c.links(space, source.id))[0].name,
     (await c.backlinks(space, source.id))[0].name,
     (await c.query_objects(space, { type: "page", filter: { tags: "a" } })).objects.length]`);
  expect(found).toEqual(["[[Source]]\ntwo\nthree", "New", "New", 1]);
});

test.each(["changes", "makes"])(
  "a write is drafted again if another process %s its object first",
  async (what) => {
    const folder = tempFolder({});
    const [one, other] = [await home({ home: folder }), await home({ home: folder })];
    const upsert = { op: "upsert", type: "page", key: "k" } as const;
    if (what === "changes") await writeTo(one.store, "home", (writer) => writer.apply(upsert));
    const append = (to: typeof one, markdown: string, meanwhile?: () => Promise<unknown>): Promise<string> =>
      writeTo(
        to.store,
        "home",
        async (writer) => {
          const id = await writer.apply(upsert);
          await writer.apply({ op: "append_markdown", id, markdown });
          await meanwhile?.();
          return id;
        },
        // One client, whose two changes would have the same clock.
        7,
      );
    let attempts = 0;
    const id = await append(one, "second", async () => ++attempts === 1 && append(other, "first"));
    expect(attempts).toBe(2);
    await append(other, "third");
    expect(await one.value(`await c.get_markdown(space, "${id}")`)).toBe("first\nsecond\nthird");
  },
);

test("a write to a space that is removed meanwhile leaves no rows", async () => {
  const { value, store } = await home();
  await value(`await c.create_space("trip")`);
  const id = spaceId("home/trip");
  const writing = writeTo(store, "home/trip", async (writer) => {
    await writer.apply({ op: "create", type: "page" });
    await store.write((tx) => tx.deleteFrom("spaces").where("id", "=", id).execute());
  });
  await expect(writing).rejects.toMatchObject({ code: "space_not_found" });
  expect(await store.db.selectFrom("objects").select("id").where("space_id", "=", id).execute()).toEqual([]);
});

test("an error in a large note has its code, as in a small one", async () => {
  const { value } = await home();
  const code = await value(`const id = await make(line.repeat(20000));
    await c.edit_markdown(space, id, [{ oldText: "words", newText: "" }]).catch((error) => error.code)`);
  expect(code).toBe("edit_ambiguous");
});

test("many small operations on a large note end by fuel, write nothing, and free the space", async () => {
  const { value, cell } = await home();
  await value("var id = await make(line.repeat(60000))");
  const batch = `await c.batch(space, many(1000, () => ({ op: "append_markdown", id, markdown: "x" })))`;
  expect((await cell(batch, { fuel: 50_000_000 })).error.code).toBe("out_of_fuel");
  const length = await value(
    `await c.append_markdown(space, id, "y"); (await c.get_markdown(space, id)).length`,
  );
  expect(length).toBe(LINE.length * 60_000 + 1);
});

test("a write that no run pays for has a limit on its fuel too", async () => {
  const { store } = await home();
  const writing = writeTo(store, "home", async (writer) => {
    writer.draft.work.charge(2_000_000_001);
    await writer.apply({ op: "create", type: "page" });
  });
  await expect(writing).rejects.toThrow("One write may cost 2,000,000,000 fuel");
});

test("a write pays for what it adds, and for all of the object that it changes", async () => {
  const { value, cell } = await home();
  const fuelOf = async (code: string): Promise<number> => (await cell(code)).fuel;
  await value(`var small = await make("a"), text = line.repeat(18000), large`);
  const made = await fuelOf("large = await make(text)");
  const appended = await fuelOf(`await c.append_markdown(space, large, "b")`);
  expect(await fuelOf(`await c.append_markdown(space, small, "b")`)).toBeLessThan(appended / 5);
  expect(appended).toBeLessThan(made / 2);
  // This note is a hundredth of ten notes of 3 MB, which must take less than half of the default.
  expect(made * 100).toBeLessThan(1_000_000_000);
});

test("a write that would hold the store for long is refused by a stated limit", async () => {
  const { value } = await home();
  const [links, characters, length] =
    await value(`const refusal = (error) => error.code + ": " + error.message;
    const text = "x".repeat(4000000), ids = [];
    for (let i = 0; i < 5; i++) ids.push(await make(text));
    [await make(many(50001, (i) => "[[" + i + "]]").join("")).catch(refusal),
     await c.batch(space, ids.map((id) => ({ op: "append_markdown", id, markdown: "y" }))).catch(refusal),
     (await c.get_markdown(space, ids[0])).length]`);
  expect(links).toMatch(/^too_large: .*50,000 values, list items and links/);
  expect(characters).toMatch(
    /^too_large: Nothing was written. The operation at index 4 .*16,777,216 characters/,
  );
  expect(length).toBe(4_000_000);
});

test("bodies that a write leaves alone do not count against its limit, and stay", async () => {
  const { value } = await home();
  const found = await value(`const text = "x".repeat(3000000), ids = [];
    for (let i = 0; i < 6; i++) ids.push(await make(text));
    const deleted = await c.batch(space, ids.map((id) => ({ op: "delete", id })));
    await c.batch(space, ids.flatMap((id) => [{ op: "restore", id }, { op: "update", id, properties: { tags: ["a"] } }]));
    [deleted.length,
     (await c.query_objects(space, { type: "page", filter: { tags: "a" } })).objects.length,
     (await c.get_markdown(space, ids[5])) === text]`);
  expect(found).toEqual([6, 6, true]);
});

test("a rename keeps the former name if another process stores the first link to it meanwhile", async () => {
  const folder = tempFolder({});
  const [one, other] = [await home({ home: folder }), await home({ home: folder })];
  const id = await one.value('await make("")');
  let source: string | undefined;
  await writeTo(one.store, "home", async (writer) => {
    await writer.apply({ op: "update", id, name: "Renamed" });
    source ??= await writeTo(other.store, "home", (second) =>
      second.apply({ op: "create", type: "page", markdown: "[[Note]]" }),
    );
  });
  expect(await one.value(`await c.links(space, "${source}")`)).toMatchObject([{ id, name: "Renamed" }]);
});

test("a file that is removed before the commit is not attached", async () => {
  const { value, store } = await home();
  const id = await value('await make("")');
  const file = await putFile(store, Buffer.from("text"), {
    name: "a.txt",
    type: "text/plain",
    space: "home",
  });
  const writing = writeTo(store, "home", async (writer) => {
    await requireFileFor(writer.draft, "home", file);
    await writer.attach(id, file.name, file);
    await store.write((tx) => tx.deleteFrom("files").where("hash", "=", file.hash).execute());
  });
  await expect(writing).rejects.toMatchObject({ code: "unknown_file" });
  expect(await value(`await c.get_object(space, "${id}")`)).not.toHaveProperty("files");
});

test("a large body that is rewritten again and again is not kept many times over", async () => {
  const { value, store } = await home();
  const objectId = await value(`const id = await make("");
    for (const letter of "abcdefghij") await c.put_markdown(space, id, (letter.repeat(999) + "\\n").repeat(600));
    id`);
  const updates = await readUpdates(store.db, { spaceId: spaceId("home"), objectId });
  expect(updates.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(4.5 * 600_000);
  expect(await value("(await c.get_markdown(space, id)).replace(/j{999}\\n/g, '.')")).toBe(".".repeat(600));
});

test("of a large program, only the latest revisions are kept", async () => {
  const { store } = await home();
  const entry = { type: "program", name: "large@v1", value: "{}" };
  for (const letter of "abcdef") {
    const revision = { savedAt: 1, sources: { "large@v1.ts": letter.repeat(4_000_000) } };
    await store.write((tx) => putAtomic(tx, spaceId("home"), entry, revision));
  }
  const revisions = await readRevisions(store.db, addressOf(spaceId("home"), entry.type, entry.name));
  expect(revisions.map(({ number }) => number)).toEqual([3, 4, 5, 6]);
});
