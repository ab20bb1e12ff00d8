// Retention that nobody asks for: in the background, and at the end of a command.

import { execFile } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { builtFile } from "../../src/base/paths.ts";
import { newSweep, type Position, passOver } from "../../src/runs/retention/sweep.ts";
import type { System } from "../../src/runtime.ts";
import { putFile } from "../../src/store/files.ts";
import { storedByFormat11 } from "../releases/released.ts";
import { allRows } from "../server/stored.ts";
import { cli, spawnedCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { databaseUrl, hasPostgres, isSuiteOnPostgres, SECRET_KEY, suiteEnv } from "../support/postgres.ts";
import { daysPass, notingTools, T } from "./tools.ts";

const BY_HAND = { sweeps: false } as const;
const PATIENT = { timeout: 30_000 };
const noise = (bytes: number) => Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString("hex");

async function throwaways({ runtime }: Awaited<ReturnType<typeof open>>, count: number, bytes = 10) {
  for (let index = 0; index < count; index++) {
    const kernel = await runtime.kernel();
    okValue(await kernel.runCell(`"${noise(bytes)}".length`));
    await kernel.close();
  }
}

/** Takes one step from `from`, as a process that then ends. `undefined`: the pass is complete. */
async function oneStep({ store, kernels }: System, from?: Position): Promise<Position | undefined> {
  const sweep = newSweep(store, { cutoff: Date.now(), engineTag: kernels.engine.tag });
  return (await passOver(sweep, from).next()).value;
}

test("old runs go soon after opening, in two processes at once, and the file and its log shrink", async () => {
  const home = tempFolder();
  const first = await open({ home }, BY_HAND);
  await first.value("let n = 41");
  await throwaways(first, 60, 60_000);
  await first.runtime.close();
  const sizeOf = (file: string) => statSync(join(home, file), { throwIfNoEntry: false })?.size ?? 0;
  const before = sizeOf("anyrt.db");

  daysPass(31);
  const [{ runtime, value }] = [await open({ home }), await open({ home })];
  expect(await value("++n")).toBe(42);
  await expect.poll(async () => (await runtime.runs()).length, PATIENT).toBe(2);
  if (!isSuiteOnPostgres)
    await expect.poll(() => sizeOf("anyrt.db") + sizeOf("anyrt.db-wal"), PATIENT).toBeLessThan(before - 3e6);
  expect(await value("n")).toBe(42);
});

test("a pass that is stopped after every step gets past kernels that cannot be cut, and leaves the home whole", async () => {
  const opened = await open({ tools: notingTools().tools }, BY_HAND);
  const { system, runtime, value } = opened;
  for (let index = 0; index < 30; index++)
    await (await runtime.kernel(`k${index}`)).runCell(`let n = ${index}`);
  await throwaways(opened, 30);
  await value(`${T} let sum = 0; for (let i = 0; i < 600; i++) await t.save({ what: i })`);
  for (let index = 0; index < 120; index++) await value("sum += 1");
  await value("for (let i = 0; i < 3e6; i++);");
  await system.runs.checkpoints.flush();

  const counts = async () => {
    const count = async (table: "runs" | "records") =>
      (
        await system.store.db
          .selectFrom(table)
          .select("records" === table ? "seq" : "id")
          .execute()
      ).length;
    return [await count("runs"), await count("records")] as const;
  };
  let [runs, records] = await counts();
  for (let at = await oneStep(system); at; at = await oneStep(system, at)) {
    const [runsLeft, recordsLeft] = await counts();
    expect(runs - runsLeft).toBeLessThanOrEqual(50);
    expect(records - recordsLeft).toBeLessThanOrEqual(250);
    [runs, records] = [runsLeft, recordsLeft];
  }
  expect(runs).toBe(30);
  expect(await runtime.gc({ days: 0 })).toEqual({ runs: 0, kernels: 0, images: 0, files: 0, bytes: 0 });
  for (const { id } of await system.store.db.selectFrom("kernels").select("id").execute())
    system.runs.history.forget(id);
  expect(await value("sum")).toBe(120);
  expect(okValue(await (await runtime.kernel("k7")).runCell("n"))).toBe(7);
});

test("a pass goes through a table of several pages", async () => {
  const { system, runtime } = await open({}, BY_HAND);
  for (let index = 0; index < 520; index++)
    await putFile(system.store, Buffer.from(`${index}`), { name: "", type: "", space: "home" });
  daysPass(29);
  expect(await runtime.gc()).toMatchObject({ files: 0 });
  daysPass(2);
  expect(await runtime.gc()).toMatchObject({ files: 520 });
});

test("a command takes a slice, and in a small home with nothing to remove it writes nothing", async () => {
  const home = tempFolder();
  for (const code of ["1", "2"]) await spawnedCli(["cell", "-e", code], { home });
  const { runtime, system } = await open({ home }, BY_HAND);
  expect(await runtime.runs()).toHaveLength(2);
  expect(await system.store.db.selectFrom("sweeps").selectAll().execute()).toEqual([]);

  writeFileSync(join(home, "anyrt.yaml"), "retention: { days: 0 }");
  const runsAfterCommand = () => spawnedCli(["agent", "ls"], { home }).then(() => runtime.runs());
  await expect.poll(runsAfterCommand, PATIENT).toEqual([]);
});

test("a runtime that is never closed lets its process end", async () => {
  const home = tempFolder();
  const script = `const { openRuntime } = await import(${JSON.stringify(String(builtFile("index.js")))});
    await openRuntime(); console.log("opened")`;
  const env = { ANYRT_HOME: home, ...suiteEnv(home) };
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    env,
  });
  expect(stdout).toBe("opened\n");
});

async function doctorSays(home: string, env = {}) {
  const { stdout } = await cli(["doctor", "--json", "--offline"], { home, env });
  return JSON.parse(stdout).findings.find(({ check }: any) => check === "retention");
}

test("a process that sets no retention keeps runs for as long as the last one that did", async () => {
  const home = tempFolder();
  const visit = async (config = {}) => (await open({ home, config })).runtime.close();
  const opened = await open({ home }, BY_HAND);
  await visit({ retention: { days: 365 } });
  expect((await doctorSays(home)).message).toContain("365 days");
  await throwaways(opened, 1);
  const runs = await opened.runtime.runs();

  daysPass(31);
  await visit();
  await opened.runtime.gc();
  expect(await opened.runtime.runs()).toEqual(runs);

  await visit({ retention: { days: 30 } });
  await opened.runtime.gc();
  expect(await opened.runtime.runs()).toEqual([]);
});

test.skipIf(isSuiteOnPostgres)(
  "a home of format 11 is swept only once retention is set, also as a backup",
  async () => {
    const [old, archive, home] = [
      storedByFormat11().home,
      join(tempFolder(), "a.tgz"),
      join(tempFolder(), "home"),
    ];
    expect((await cli(["backup", archive], { home: old })).status).toBe(0);
    expect((await cli(["restore", archive], { home })).status).toBe(0);
    for (const each of [old, home]) expect(await doctorSays(each)).toMatchObject({ level: "warning" });

    const options = { home, resume: false };
    const { runtime, system } = await open(options, BY_HAND);
    const before = await allRows(system);
    daysPass(4000);
    await (await open(options)).runtime.close();
    expect(await allRows(system)).toEqual(before);

    const runs = (await runtime.runs()).length;
    writeFileSync(join(home, "anyrt.yaml"), "retention: { days: 30 }");
    await open(options);
    await expect.poll(async () => (await runtime.runs()).length, PATIENT).toBeLessThan(runs);
    expect(await doctorSays(home)).toMatchObject({ level: "ok" });
  },
);

test.skipIf(!hasPostgres)("so is one that has moved to PostgreSQL", async () => {
  const [{ home }, url] = [storedByFormat11(), databaseUrl()];
  expect((await cli(["migrate", "--to", url], { home, env: { ANYRT_DATABASE_URL: "" } })).status).toBe(0);
  const env = { ANYRT_DATABASE_URL: url, ANYRT_SECRET_KEY: SECRET_KEY };
  expect(await doctorSays(home, env)).toMatchObject({ level: "warning" });
});
