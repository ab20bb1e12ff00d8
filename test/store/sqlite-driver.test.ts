// Where the driver's own ways would lose or change data.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { builtFile } from "../../src/base/paths.ts";
import { failureOf } from "../../src/cli/doctor/finding.ts";
import { loadBinding } from "../../src/store/sqlite/binding.ts";
import { Connection, failedWith } from "../../src/store/sqlite/connection.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";

function connect(...given: ConstructorParameters<typeof Connection>) {
  const database = new Connection(...given);
  onTestFinished(() => database.close());
  return database;
}

function thrownBy(work: () => unknown): unknown {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error("It did not throw.");
}

test("every kind of value comes back as it went in", () => {
  const database = connect(":memory:");
  database.exec("create table t (n integer, x real, s text, b blob)");
  const rows = [
    { n: 1e18, x: 1e-20, s: "a\0b😀", b: Buffer.from([0, 1]) },
    { n: -(2 ** 31) - 1, x: 0.1, s: "\0", b: Buffer.alloc(0) },
    { n: null, x: 2, s: "", b: null },
  ];
  const insert = database.prepare("insert into t values (?, ?, ?, ?)");
  for (const row of rows) insert.run(Object.values(row));
  expect(database.prepare("select * from t").all()).toStrictEqual(rows);
});

test("a text with a NUL is not its own start, whatever question marks the statement quotes", () => {
  const database = connect(":memory:");
  database.exec("create table t (s text primary key); insert into t values ('a')");
  database.prepare("insert into t values (?)").run(["a\0b"]);
  const find = database.prepare(`select 'it''s?' as "?", /* ? */ ? as first, s -- ?
    from t where s = ?`);
  expect(find.all([1, "a\0b"])).toEqual([{ "?": "it's?", first: 1, s: "a\0b" }]);
  expect(find.all([1, "a\0c"])).toEqual([]);
});

test("a pattern sees a text past its NUL", async () => {
  const { runtime } = await open({ databaseUrl: undefined });
  const kernel = await runtime.kernel("k");
  const result = await kernel.runCell(`const any = use("any@v1");
    await any.create_object(space, { type: "page", name: "before\\0after" });
    (await any.query_objects(space, { type: "page", filter: { name: { $regex: "after$" } } })).objects.length`);
  expect(result).toMatchObject({ status: "ok", value: 1 });
});

test("a statement that outlives a change of its table gives the new columns", () => {
  const database = connect(":memory:");
  database.exec("create table t (a, b); insert into t values (1, 2)");
  const select = database.prepare("select * from t");
  database.exec("alter table t drop column a; alter table t add column c default 3");
  expect(select.all()).toEqual([{ b: 2, c: 3 }]);
});

test("closing frees the file at once, and a lock is told from other failures", () => {
  const file = join(tempFolder({}), "a.db");
  const [first, second] = [connect(file), connect(file, { busyMs: 0 })];
  first.pragma("journal_mode = wal");
  first.exec("create table t (a); begin immediate");
  const insert = second.prepare("insert into t values (1) returning a");
  expect(
    failedWith(
      thrownBy(() => insert.all()),
      "busy",
    ),
  ).toBe(true);
  expect(
    failedWith(
      thrownBy(() => second.prepare("select * from none")),
      "busy",
    ),
  ).toBe(false);
  first.close();
  second.close();
  expect(existsSync(`${file}-wal`)).toBe(false);
});

test("a full database is a full disk, also to a write that returns rows", async () => {
  const store = await openSqlite(":memory:");
  onTestFinished(() => store.close());
  await sql`pragma max_page_count = 1`.execute(store.db);
  const insert = sql`insert into blobs (hash, data) values ('a', zeroblob(1000000)) returning hash`;
  await expect(store.write((tx) => insert.execute(tx))).rejects.toMatchObject({ code: "disk_full" });
});

test("an exit while a thread reads keeps its status", () => {
  const { status, stderr } = spawnSync(process.execPath, ["test/store/exit-victim.mjs"], {
    encoding: "utf8",
  });
  expect({ status, stderr }).toEqual({ status: 7, stderr: "" });
});

test("where no binary loads, the user's own build of the driver serves, or else doctor says how to get one", () => {
  const name = `${process.platform}-${process.arch}.node`;
  const folder = pathToFileURL(`${tempFolder({ [name]: "no binary" })}/`);
  const finding = failureOf(
    "store",
    thrownBy(() => loadBinding(folder)),
    "Restore a backup.",
  );
  expect(finding).toMatchObject({
    message: expect.stringMatching(`${name}.*Install anyrt again.*@photostructure/sqlite`),
    fix: expect.stringMatching(/^Mend the installation/),
  });
  // This folder has no binary, and lies below the project's node_modules.
  expect(loadBinding(builtFile("engine/")).DatabaseSync).toBeTypeOf("function");
});
