import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { storageSchema } from "../../src/base/config.ts";
import { openRuntime } from "../../src/index.ts";
import { raiseCounter, readCounter } from "../../src/store/counters.ts";
import { findPgvector, postgresMatcher } from "../../src/store/postgres/matcher.ts";
import { openPostgres } from "../../src/store/postgres/open.ts";
import { serve } from "../network/server.ts";
import { served } from "../server/served.ts";
import { cli, spawnedCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { databaseUrl, hasPostgres, psql, SECRET_KEY } from "../support/postgres.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { program } from "../triggers/clocked.ts";

async function opened(url = databaseUrl(), settings = {}) {
  const store = await openPostgres(url, storageSchema.parse(settings));
  onTestFinished(() => store.close());
  return store;
}

function gate() {
  let open = () => {};
  return { passed: new Promise<void>((resolve) => (open = resolve)), open };
}

test.each([
  "",
  "db.example.com/app",
  "mysql://u:hunter2@h/d",
  "postgres://u:hunter2#1@h/d",
  "postgres://u:hunter2@h/d?schema=A-b",
])("the URL %j is refused, and not repeated", async (url) => {
  const error = await openRuntime({ home: ":memory:", databaseUrl: url }).catch((error) => error);
  expect(error.code).toBe("invalid_database_url");
  expect(error.message).not.toContain("hunter2");
});

test("a server that is not there is named, without the password", async () => {
  const { host, close } = await serve();
  await close();
  const env = { ANYRT_DATABASE_URL: ` "postgres://u:hunter2@${host}/app"\r\n` };
  const { status, stderr } = await cli(["cell", "-e", "1"], { home: tempFolder(), env });
  expect(status).toBe(1);
  expect(stderr).toContain(`No connection to PostgreSQL at ${host}/app`);
  expect(stderr).not.toContain("hunter2");
  const backup = await cli(["backup", tempFolder()], { home: tempFolder(), env });
  expect(backup.stderr).toMatch(/^No backup was made: No connection to PostgreSQL .* the server\.\n$/);
});

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  test("nothing is written to disk, and a kernel goes on in the next process", async () => {
    const folder = tempFolder();
    const options = { home: join(folder, "home"), env: { ANYRT_DATABASE_URL: databaseUrl(), HOME: folder } };
    await spawnedCli(["cell", "--kernel", "k", "-e", "const n = 6"], options);
    expect(await spawnedCli(["cell", "--kernel", "k", "-e", "n * 7"], options)).toMatchObject({
      stdout: "42\n",
    });
    expect((await spawnedCli(["doctor", "--offline"], options)).stdout).toContain("PostgreSQL answers");
    expect(readdirSync(folder)).toEqual([]);
  });

  test("secrets need the key from the environment, and no file is made for one", async () => {
    const [home, url] = [tempFolder(), databaseUrl()];
    const server = await serve();
    const terms = { hosts: [server.host] };
    const keyless = await open({ home, databaseUrl: url, env: { ANYRT_SECRET_KEY: "" } });
    await expect(keyless.runtime.secrets.set("key", "sk-123456", terms)).rejects.toThrow(
      /need ANYRT_SECRET_KEY/,
    );
    expect(existsSync(join(home, "secret.key"))).toBe(false);

    const options = { databaseUrl: url, env: { ANYRT_SECRET_KEY: SECRET_KEY } };
    await (await open(options)).runtime.secrets.set("key", "sk-123456", terms);
    expect(await (await open(options)).system.secrets.reveal("key", new URL(server.url))).toBe("sk-123456");
  });

  test("a process with another key stores no secret, until those of the lost key are removed", async () => {
    const url = databaseUrl();
    const terms = { hosts: ["example.com"] };
    const secretsWith = async (key: string) =>
      (await open({ databaseUrl: url, env: { ANYRT_SECRET_KEY: key } })).runtime.secrets;
    const [right, wrong] = [await secretsWith(SECRET_KEY), await secretsWith("x".repeat(32))];
    for (const name of ["one", "two"]) await right.set(name, "sk-123456", terms);

    const stored = await right.list();
    for (const name of ["one", "three"])
      await expect(wrong.set(name, "sk-654321", terms)).rejects.toThrow(/opens none.*secrets rm/);
    expect(await right.list()).toEqual(stored);

    await wrong.remove("two");
    for (const name of ["one", "three"]) await wrong.set(name, "sk-654321", terms);
    expect(await wrong.list()).toMatchObject([{ name: "one" }, { name: "three" }]);
  });

  test("a schema with another's tables is left alone", async () => {
    const url = databaseUrl();
    await psql(
      url,
      `create schema ${new URL(url).searchParams.get("schema")}; create table migrations (id int)`,
    );
    await expect(openPostgres(url)).rejects.toThrow(/not anyrt's.*schema=NAME/);
  });

  test("a write goes on while one in another lane is under way", async () => {
    const store = await opened();
    const [entered, leave] = [gate(), gate()];
    const slow = store.write(() => {
      entered.open();
      return leave.passed;
    }, ["kernel a", "space a"]);
    await entered.passed;
    expect(await store.write((tx) => raiseCounter(tx, "n"), ["kernel b", "space b"])).toBe(1);
    leave.open();
    await slow;
  });

  test.each([
    [undefined, "rejected", 10],
    [["space a"] as const, "fulfilled", 11],
  ])("a stalled write in %j loses its lock, and is %s", async (lanes, status, total) => {
    const url = databaseUrl();
    const other = await opened(url);
    const stalling = await opened(url, { leaseMs: 3000 });
    const [entered, leave] = [gate(), gate()];
    const stalled = stalling.write(async (tx) => {
      await raiseCounter(tx, "n");
      entered.open();
      await leave.passed;
      await readCounter(tx, "n");
    }, lanes);
    await entered.passed;
    expect(await other.write((tx) => raiseCounter(tx, "n", 10))).toBe(10);
    leave.open();
    expect(await Promise.allSettled([stalled])).toMatchObject([{ status }]);
    expect(await readCounter(stalling.db, "n")).toBe(total);
  });

  test("inserts that are sent with the commit keep their values, and one that fails undoes the write", async () => {
    const store = await opened();
    const blob = { hash: "a\0b", data: Buffer.from([0, 1, 255]) };
    const hashes = Array.from({ length: 100 }, (_, n) => ({ hash: `${n}` }));
    await store.write(async (tx) => {
      for (const row of hashes) await tx.insertInto("loose_blobs").values(row).execute();
      await tx.insertInto("blobs").values(blob).execute();
    }, []);
    expect(await store.db.selectFrom("blobs").selectAll().execute()).toEqual([blob]);
    expect(await store.db.selectFrom("loose_blobs").selectAll().execute()).toHaveLength(100);

    const failing = store.write(async (tx) => {
      await raiseCounter(tx, "n");
      await tx
        .insertInto("blobs")
        .values({ hash: "c", data: null as never })
        .execute();
    }, []);
    await expect(failing).rejects.toMatchObject({ code: "23502" });
    expect(await readCounter(store.db, "n")).toBe(0);
  });

  test("a runtime goes on after the server has ended all its connections", async () => {
    const url = new URL(databaseUrl());
    const name = url.searchParams.get("schema") as string;
    const admin = url.href;
    url.searchParams.set("application_name", name);
    const { value } = await open({ databaseUrl: url.href });
    await value("const n = 6");
    const ended = `select pg_terminate_backend(pid, 10000) from pg_stat_activity where application_name = '${name}'`;
    expect(await psql(admin, ended)).not.toEqual([]);
    expect(await value("n * 7")).toBe(42);
  });

  test("a connection that is lost in the middle of an effect is not the program's failure", async () => {
    const url = databaseUrl();
    const blocker = new pg.Client(url);
    await blocker.connect();
    onTestFinished(() => blocker.end());
    const objects = `${new URL(url).searchParams.get("schema")}.objects`;
    // The run may repeat this read when it goes on.
    const api = await serve((_, response) =>
      api.seen.length > 1
        ? response.end()
        : blocker.query(`begin; lock ${objects}`).then(() => response.end()),
    );
    const { call, deploy } = await served({ databaseUrl: url, config: { network: { allow: [api.host] } } });
    await deploy({
      "programs/count@v1.ts": program(`
        await any.create_object(space, { name: "Once" });
        await fetch(args.url);
        return (await any.query_objects(space, { type: "page" })).objects.map(({ name }) => name);`),
    });
    const result = call("POST /run", { spec: "count@v1", args: { url: api.url } });

    const cut = `select pg_terminate_backend(pid, 10000) from pg_locks where relation = 'objects'::regclass and not granted`;
    await vi.waitFor(async () => expect(await psql(url, cut)).not.toEqual([]), { timeout: 50_000 });
    await blocker.query("rollback");
    expect(okValue((await result).body)).toEqual(["Once"]);
  });

  test("a turn that loses its lease does not cancel its cell", async () => {
    const url = databaseUrl();
    const api = await serve((_, response) => api.seen.length > 1 && response.end("arrived"));
    const model = await scriptedModel(({ messages }) => {
      const last = messages.at(-1);
      return last?.role === "tool" ? last.content : runCell(`await (await fetch("${api.url}")).text()`);
    });
    const config = { ...model.config, network: { allow: [api.host] }, storage: { leaseMs: 3000 } };
    const { call } = await served({ databaseUrl: url, config });
    const { runId } = (await call("POST /chats/c/messages", { text: "Go." })).body;
    await vi.waitFor(() => expect(api.seen).toHaveLength(1), { timeout: 50_000 });
    const ofTurn = `id = (select kernel_id from runs where id = '${runId}')`;
    await psql(url, `update kernels set lease_epoch = lease_epoch + 1 where ${ofTurn}`);
    expect(okValue((await call(`GET /runs/${runId}/result?waitMs=50000`)).body).text).toContain("arrived");
  });

  test("a job is queued once, and goes to one taker", async () => {
    const url = databaseUrl();
    const clusters = (await Promise.all([opened(url), opened(url)])).map(({ cluster }) => cluster!);
    const ids = Array.from({ length: 20 }, (_, n) => `run${n + 10}`);
    await Promise.all(clusters.map((cluster) => cluster.addJobs(ids)));
    const taken = await Promise.all(clusters.map((cluster) => cluster.takeJobs(12)));
    expect([...taken.flat(), ...(await clusters[0]!.takeJobs(99))].sort()).toEqual(ids);
  });

  test.for(["pgvector", "bit_count"])("%s finds the nearest vectors", async (way, { skip }) => {
    const { db, write } = await opened();
    const pgvector = way === "pgvector" ? await findPgvector(db) : undefined;
    skip(way === "pgvector" && !pgvector, "the database has no pgvector");
    const signs = (byte: number) => Uint8Array.of(byte, 0, 0, 0, 0, 0, 0, 1);
    const of = { collection: 1, model: "m" };
    await write(async (tx) => {
      await tx
        .insertInto("search_clusters")
        .values({ ...of, id: 1, kind: "", size: 4, signs: signs(0) })
        .execute();
      const rows = [0, 255, 15, 127].map((passage) => ({
        passage,
        cluster: 1,
        signs: signs(passage),
        vector: signs(0),
      }));
      await tx.insertInto("search_vectors").values(rows).execute();
    });
    expect(await postgresMatcher(pgvector).near(db, { ...of, signs: signs(255), scan: 9 }, 3)).toEqual([
      255, 127, 15,
    ]);
  });
});
