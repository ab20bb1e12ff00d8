import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { watchFlushes } from "../support/flushes.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { filesIn, lines, withVault } from "./vault.ts";

const EVERYTHING = `await Promise.all((await all()).map(async ({ updatedAt, files = [], properties: { path, ...properties }, ...rest }) =>
  ({ ...rest, properties, files: (await Promise.all(files.map((file) => file.text()))).sort() })))`;

async function expectRoundTrip(first: Awaited<ReturnType<typeof withVault>>) {
  expect((await first.exporting()).faults).toEqual([]);
  const second = await withVault();
  expect(await second.importing({ folder: first.folder })).toMatchObject({ warnings: [], faults: [] });
  expect(await second.value(EVERYTHING)).toEqual(await first.value(EVERYTHING));
  return second;
}

test("a space comes back from its export with its ids, kinds, links and files", async () => {
  const first = await withVault();
  await first.value(`
    await c.create_type(space, { xKey: "task", name: "Task", properties: [
      { xKey: "status", kind: "select", options: ["open", "done"] }, { xKey: "code", kind: "text" },
      { xKey: "owner", kind: "link" }, { xKey: "needs", kind: "links" }, { xKey: "due", kind: "date" } ] });
    const [ann, , task] = await c.batch(space, [
      { op: "create", name: "Ann", markdown: "---\\nnot: front matter\\n---\\n" }, { op: "create", name: "ann" },
      { op: "create", type: "task", name: "Plan: a/b?", properties: {
        status: "open", code: "2026-01-01", owner: "#0", needs: ["#1", "#0"], due: new Date(1e12 + 5) } }]);
    await c.attach_file(space, task.id, new File(["1,2"], "data.csv"));
    await c.attach_file(space, task.id, new File(["# Notes"], "../notes.md"));`);
  const second = await expectRoundTrip(first);
  const files = filesIn(first.folder);
  expect(Object.keys(files)).toEqual([
    "Ann.md",
    "ann 2.md",
    "task/Plan a b.files/data.csv",
    "task/Plan a b.files/notes.md",
    "task/Plan a b.md",
  ]);
  expect(files["task/Plan a b.md"]).toContain('owner: "[[Ann]]"\n');
  expect((await second.value("await c.list_types(space)")).at(-1).properties).toEqual(
    expect.arrayContaining(await first.value('await c.list_properties(space, "task")')),
  );
  expect(await first.importing()).toMatchObject({ added: [], updated: [], unchanged: 3 });
});

test("any name, text and JSON survives an export and an import", async () => {
  const pieces = [
    ..."-#:[]{}\"'|>*&!%@`,.\\/ \n\té😀",
    "---",
    "[[a]]",
    ": ",
    " #",
    "007",
    "1e3",
    "true",
    "null",
    "a",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(""));
  const json = fc.oneof(
    fc.array(fc.array(text)),
    fc.dictionary(text, text),
    fc.array(fc.dictionary(text, text)),
    text,
  );
  const number = fc.double({ noNaN: true, noDefaultInfinity: true });
  const properties = fc.record({ text, list: fc.uniqueArray(text), json, number });
  const objects = fc.sample(fc.record({ name: text, markdown: text, properties }), { seed: 4, numRuns: 300 });
  const first = await withVault();
  await first.value(`
    await c.create_type(space, { xKey: "t", properties: [{ xKey: "text", kind: "text" }, { xKey: "list", kind: "tags" },
      { xKey: "json", kind: "json" }, { xKey: "number", kind: "number" }] });
    void await c.batch(space, ${JSON.stringify(objects)}.map((o) => ({ op: "create", type: "t", ...o })))`);
  await expectRoundTrip(first);
}, 60_000);

test("a vault is exported as it was, and an edit leaves the rest of a note as it was typed", async () => {
  const typed =
    "---\n# Mine\nid: 7\ntags: #a #b\nstatus: draft\nseen: 2026-03-01 09:30\nempty:\nlist:\n  - 1\n---\n\nText\n";
  const vault = { "a.md": typed.replaceAll("\n", "\r\n"), "Zoe\u0308/b.md": "Plain", "img/x.png": "PNG" };
  const { importing, exporting, value, folder } = await withVault(vault);
  await importing();
  const copy = tempFolder();
  await exporting({ folder: copy });
  expect(filesIn(copy)).toEqual({
    "a.md":
      '---\nlist:\n  - "1"\nseen: 2026-03-01T08:30:00.000Z\nstatus: draft\ntags:\n  - a\n  - b\nid: 7\n---\n\nText\n',
    "Zoë/b.md": "Plain",
    "img/x.png": "PNG",
  });

  await value(`await c.update_object(space, (await named("a")).id, { properties: { status: "done", list: null } });
    await c.update_object(space, (await named("b")).id, { properties: { tags: ["new"] } })`);
  expect(await exporting()).toMatchObject({ added: [], updated: { length: 2 }, unchanged: 1 });
  expect(filesIn(folder)).toEqual({
    ...vault,
    "a.md": vault["a.md"].replace("draft", "done").replace("list:\r\n  - 1\r\n", ""),
    "Zoe\u0308/b.md": "---\ntags:\n  - new\n---\nPlain",
  });
  expect(await importing()).toMatchObject({ updated: [], kept: [], unchanged: 3 });
});

test("a change made in a file is not lost to an export", async () => {
  const { importing, exporting, value, folder } = await withVault({
    "a.md": "A",
    "b.md": "B",
    "c.md": "C",
    "d.md": "D",
  });
  await importing();
  const edited = { "a.md": "A, user", "b.md": "B, user", "c.md": "C, user", "Mine.md": "Not imported" };
  writeFiles(folder, edited);
  await value(`await c.put_markdown(space, (await named("b")).id, "B, agent");
    for (const name of ["c", "d"]) await c.delete_object(space, (await named(name)).id);
    await c.create_object(space, { name: "mine" })`);
  const expected = { added: ["mine 2.md"], kept: ["a.md"], removed: ["d.md"], warnings: [{ file: "c.md" }] };
  expect(await exporting({ prune: true, dryRun: true })).toMatchObject(expected);
  const report = await exporting({ prune: true });
  expect(report).toMatchObject(expected);
  expect(lines(report.faults)).toEqual([expect.stringMatching(/^b.md:1: .*both changed/)]);
  expect(filesIn(folder)).toMatchObject(edited);

  rmSync(join(folder, "mine 2.md"));
  await exporting({ prune: true, overwrite: true });
  expect(filesIn(folder)).toEqual({
    "a.md": "A",
    "b.md": "B, agent",
    "Mine.md": "Not imported",
    "mine 2.md": expect.any(String),
  });
});

test("no name or path leads out of the folder, into a hidden one, or through a link", async () => {
  const { exporting, value } = await withVault();
  const parent = tempFolder({ "vault/keep.txt": "", "outside/keep.txt": "" });
  const folder = join(parent, "vault");
  symlinkSync(join(parent, "outside"), join(folder, "link"));
  await value(`await c.add_property(space, "page", { xKey: "path", kind: "text" });
    for (const path of ["../a.md", ${JSON.stringify(join(parent, "a.md"))}, ".git/a.md", "run.sh", "link/a.md"])
      await c.create_object(space, { name: "../..", properties: { path } })`);
  const { added, faults } = await exporting({ folder });
  expect(added).toEqual(["Untitled.md", "Untitled 2.md", "Untitled 3.md", "Untitled 4.md"]);
  expect(lines(faults)).toEqual([expect.stringMatching(/^link\/a.md:1: link is a link/)]);
  expect([readdirSync(parent), readdirSync(join(parent, "outside"))]).toEqual([
    ["outside", "vault"],
    ["keep.txt"],
  ]);
});

test("the files are on the disk before the home records that they agree", async () => {
  const { value, exporting, folder, system } = await withVault();
  await value(`await c.create_type(space, { xKey: "task", name: "Task" });
    const [ann, task] = await c.batch(space, [
      { op: "create", name: "Ann", markdown: "one" }, { op: "create", type: "task", name: "Plan" }]);
    await c.attach_file(space, task.id, new File(["1,2"], "data.csv"));`);
  const afterPowerCut = await watchFlushes(folder);
  const { write } = system.store;
  const spy = vi.spyOn(system.store, "write");
  const exportedPaths = async () => {
    let atRecord = {};
    spy.mockImplementation((...given) => {
      atRecord = afterPowerCut();
      return write(...given);
    });
    await exporting({ folder: join(folder, "new/vault"), prune: true });
    expect(atRecord).toEqual(filesIn(folder));
    return Object.keys(atRecord);
  };
  expect(await exportedPaths()).toHaveLength(4);
  await value(
    `await c.batch(space, [{ op: "update", id: ann.id, markdown: "two" }, { op: "delete", id: task.id }])`,
  );
  await exportedPaths();
  expect(afterPowerCut()["new/vault/Ann.md"]).toContain("two");
});
