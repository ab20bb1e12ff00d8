import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { replaceFile } from "../../src/base/flush.ts";
import { openStore } from "../../src/store/open.ts";
import { watchDisk } from "../runs/power.ts";
import { tempFolder } from "../support/folders.ts";
import { databaseUrl, hasPostgres } from "../support/postgres.ts";

async function opened(where: Parameters<typeof openStore>[0]) {
  const store = await openStore(where);
  onTestFinished(() => store.close());
  return store;
}

const put = (hash: string) => (tx) =>
  tx
    .insertInto("blobs")
    .values({ hash, data: Buffer.alloc(1) })
    .execute();

test("SQLite flushes around its checkpoints, past the drive's cache", async () => {
  const { db } = await opened({ file: join(tempFolder(), "anyrt.db") });
  expect((await sql`pragma synchronous`.execute(db)).rows).toEqual([{ synchronous: 1 }]);
  expect((await sql`pragma fullfsync`.execute(db)).rows).toEqual([{ fullfsync: 1 }]);
});

test("a flush is made for what any connection has committed, also through a link, and for nothing else", async () => {
  const [home, elsewhere] = [tempFolder(), tempFolder()];
  const other = await opened({ file: join(home, "anyrt.db") });
  symlinkSync(join(home, "anyrt.db"), join(elsewhere, "anyrt.db"));
  const store = await opened({ file: join(elsewhere, "anyrt.db") });
  const disk = await watchDisk(home);
  await store.write(put("a"));
  await store.flushToDisk();
  expect(disk.flushes).toBe(1);
  await other.writeUnflushed(put("b"));
  expect(disk.flushes).toBe(1);
  await store.flushToDisk();
  expect(disk.flushes).toBe(2);
});

test.skipIf(!hasPostgres).each([
  ["off", "on"],
  ["remote_apply", "remote_apply"],
])("where PostgreSQL's synchronous_commit is %s, anyrt's is %s", async (given, used) => {
  const url = new URL(databaseUrl());
  url.searchParams.set("options", `-c synchronous_commit=${given}`);
  const { db } = await opened({ databaseUrl: url.href, file: ":memory:" });
  expect((await sql`show synchronous_commit`.execute(db)).rows).toEqual([{ synchronous_commit: used }]);
});

test("a file that is replaced keeps its mode, and a link to it stays one", async () => {
  const folder = tempFolder({ "real.yaml": "old" });
  const [real, link] = [join(folder, "real.yaml"), join(folder, "anyrt.yaml")];
  symlinkSync(real, link);
  const { mode } = statSync(real);
  await replaceFile(link, "new", 0o600);
  expect([readFileSync(real, "utf8"), statSync(real).mode]).toEqual(["new", mode]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readdirSync(folder).sort()).toEqual(["anyrt.yaml", "real.yaml"]);
});
