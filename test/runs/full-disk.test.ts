import { sql } from "kysely";
import { expect, test } from "vitest";
import { checkStore } from "../../src/cli/doctor/home.ts";
import type { RuntimeOptions } from "../../src/index.ts";
import { eventually, served } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";
import { T } from "./tools.ts";

const FULL = { code: "disk_full", message: expect.stringMatching(/disk is full\. Free some space/) };
/** Every commit of a run makes one of these. On a disk that is really full, even the release of a lease fails. */
const WRITES = ["insert on kernels", "update on kernels", "insert on secrets"];

const SQLITE = {
  fill: [
    "pragma max_page_count = 1",
    ...WRITES.map(
      (write, n) => `create temp trigger full${n} before ${write}
        begin insert into blobs (hash, data) values ('filler', zeroblob(4000000)); end`,
    ),
  ],
  free: ["pragma max_page_count = 1000000", ...WRITES.map((_, n) => `drop trigger full${n}`)],
};
const POSTGRES = {
  fill: [
    "create function no_room() returns trigger language plpgsql as 'begin raise disk_full; end'",
    ...[...WRITES, "insert on blobs"].map(
      (write, n) => `create trigger full${n} before ${write} execute function no_room()`,
    ),
  ],
  free: ["drop function no_room cascade"],
};

/** `send` fills the disk as it goes out, if it is told to, and `look` always does. */
async function withDisk(options: RuntimeOptions = {}) {
  const sent: string[] = [];
  let wasFilled = false;
  async function run(statements: string[]) {
    for (const text of statements) await sql.raw(text).execute(opened.system.store.db);
  }
  const { fill, free } = isSuiteOnPostgres ? POSTGRES : SQLITE;
  async function fillOnce() {
    if (!wasFilled) await run(fill);
    wasFilled = true;
  }
  async function send({ what, fills }: any) {
    sent.push(what);
    if (fills) await fillOnce();
    return `sent ${what}`;
  }
  const tools = { send: { execute: send }, look: { readOnly: true, execute: fillOnce } };
  // With a lease this long, whatever waits for one to run out fails the test.
  const config = { storage: { leaseMs: 3_600_000 } };
  const opened = await served({ home: tempFolder(), tools, config, ...options });
  return { ...opened, sent, fill: fillOnce, free: () => run(free) };
}

test("a full disk is named by writes, runs, /health and doctor, until there is room", async () => {
  const { runtime, system, cell, value, call, fill, free } = await withDisk();
  await value("let kept = 41");
  await fill();
  await expect(runtime.secrets.set("key", "sk-live-1234", { hosts: ["example.com"] })).rejects.toMatchObject(
    FULL,
  );
  await expect(cell("kept += 100")).rejects.toMatchObject(FULL);
  expect(await call("POST /cells", { code: "1" })).toMatchObject({ status: 507, body: { error: FULL } });
  expect(await call("GET /health")).toMatchObject({
    status: 503,
    body: { status: "disk_full", error: FULL },
  });
  expect(await checkStore(system)).toMatchObject([{ level: "error", message: FULL.message }]);
  expect((await call("GET /runs")).status).toBe(200);

  await free();
  expect(await call("GET /health")).toMatchObject({ status: 200, body: { status: "ok" } });
  expect(await value("kept + 1")).toBe(42);
  expect((await checkStore(system))[0]?.level).not.toBe("error");
});

test("doctor finds a full disk that no write has met yet", async () => {
  const { system, fill } = await withDisk();
  await fill();
  expect(await checkStore(system)).toMatchObject([{ level: "error", message: FULL.message }]);
});

test("a run that it cuts off fails at once, and so does the next in its kernel; then both go on", async () => {
  const { runtime, cell, value, sent, free } = await withDisk({ resume: false });
  const code = `${T} const receipts = [await t.send({ what: "a", fills: true }), await t.send({ what: "b" })]`;
  const error = await cell(code).catch((thrown) => thrown);
  const { runId } = (await runtime.runs())[0]!;
  expect(error).toMatchObject(FULL);
  expect(error.message).toContain(`Run ${runId} then goes on by itself`);
  await expect(cell("1")).rejects.toMatchObject(FULL);
  expect(sent).toEqual(["a"]);

  await free();
  expect(await value("receipts")).toEqual(["sent a", "sent b"]);
  expect(sent).toEqual(["a", "b"]);
  expect((await runtime.replay(runId)).same).toBe(true);
});

test("a request whose run is cut off is answered, and the run ends by itself once there is room", async () => {
  const { runtime, call, free, value } = await withDisk();
  const code = `${T} await t.look(); (await use("any@v1").create_object(space, { name: "once" })).name`;
  expect(await call("POST /cells", { code })).toMatchObject({ status: 507, body: { error: FULL } });
  const { runId } = (await runtime.runs())[0]!;
  expect((await call(`GET /runs/${runId}/result?waitMs=600000`)).status).toBe(507);

  await free();
  await eventually(async () => expect((await runtime.trace(runId)).status).toBe("ok"));
  expect(okValue(await runtime.resume(runId))).toBe("once");
  expect(await value('(await use("any@v1").query_objects(space, {})).objects.length')).toBe(1);
});

test("a client that follows a run's events is told, and does not reconnect for ever", async () => {
  const { client } = await withDisk();
  const kernel = await client.kernel("followed");
  await expect(kernel.runCell(`${T} await t.look()`, { onEvent: () => {} })).rejects.toMatchObject(FULL);
});

test.skipIf(isSuiteOnPostgres)(
  "a write that is too large for the room that is left is undone whole",
  async () => {
    const { system, value } = await withDisk();
    const { db, write } = system.store;
    const { rows } = await sql<{ page_count: number }>`pragma page_count`.execute(db);
    await sql.raw(`pragma max_page_count = ${rows[0]!.page_count + 1000}`).execute(db);
    const put = (tx, hash: string, bytes: number) =>
      tx
        .insertInto("blobs")
        .values({ hash, data: Buffer.alloc(bytes) })
        .execute();
    await expect(
      write((tx) => put(tx, "small", 1).then(() => put(tx, "large", 8_000_000))),
    ).rejects.toMatchObject(FULL);
    expect(await db.selectFrom("blobs").select("hash").where("hash", "=", "small").execute()).toEqual([]);
    expect(await value("1 + 1")).toBe(2);
  },
);

test.skipIf(isSuiteOnPostgres)("opening a home and reading it writes nothing", async () => {
  const home = tempFolder();
  const { system, value } = await withDisk({ home, resume: false });
  await value("1");
  const commitsOfOthers = async () => (await sql`pragma data_version`.execute(system.store.db)).rows;
  const before = await commitsOfOthers();
  const { runtime } = await open({ home });
  expect(await runtime.runs()).toHaveLength(1);
  await runtime.close();
  expect(await commitsOfOthers()).toEqual(before);
});

test("a queued cell that meets a full disk says that it goes on by itself, and does", async () => {
  const { runtime, cell, value, sent, free } = await withDisk();
  await value(T);
  const [first, queued] = await Promise.all([
    cell("await sleep(300); await t.look({}); await t.send({ what: 1 })").catch((error) => error),
    cell("await t.send({ what: 2 })").catch((error) => error),
  ]);
  const [{ runId }] = (await runtime.runs()) as [any];
  expect(first).toMatchObject(FULL);
  expect(queued).toMatchObject(FULL);
  expect(queued.message).toContain(`Run ${runId} then goes on by itself`);
  await free();
  await expect.poll(() => sent, { timeout: 20_000 }).toEqual([1, 2]);
});
