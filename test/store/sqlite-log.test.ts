import { randomBytes } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { MiB } from "../../src/base/limits.ts";
import { Connection } from "../../src/store/sqlite/connection.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import { HostWork } from "../../src/work/host-work.ts";
import { tempFolder } from "../support/folders.ts";

async function openFile() {
  const file = join(tempFolder(), "anyrt.db");
  const work = new HostWork();
  onTestFinished(() => work.close());
  const store = await openSqlite(file, undefined, work.own);
  let count = 0;
  const write = (bytes: number) =>
    store.writeUnflushed((tx) =>
      tx
        .insertInto("blobs")
        .values({ hash: `${++count}`, data: randomBytes(bytes) })
        .execute(),
    );
  return { file, store, write };
}

test("a large commit is moved into the database afterwards, and a close leaves no log", async () => {
  const { file, store, write } = await openFile();
  await write(6 * MiB);
  expect(statSync(file).size).toBeLessThan(MiB);
  await vi.waitFor(() => expect(statSync(file).size).toBeGreaterThan(6 * MiB), 30_000);
  await write(6 * MiB);
  await store.close();
  expect(existsSync(`${file}-wal`)).toBe(false);
  expect(statSync(file).size).toBeGreaterThan(12 * MiB);
});

test("the log starts over even while writes never stop", async () => {
  const { file, store, write } = await openFile();
  const sizes = [0];
  while (sizes.length < 1000 && sizes.at(-1)! >= Math.max(...sizes)) {
    await write(MiB);
    sizes.push(statSync(`${file}-wal`).size);
  }
  expect(sizes.length).toBeLessThan(1000);
  await store.close();
});

test("compacting waits a moment for a reader, so that deleted data leaves the log", async () => {
  const { file, store, write } = await openFile();
  await write(1000);
  const reader = new Connection(file, { readOnly: true });
  reader.exec("begin; select count(*) from blobs");
  await write(1000);
  setTimeout(() => reader.close(), 100);
  await store.compact();
  expect(statSync(`${file}-wal`).size).toBe(0);
  await store.close();
});
