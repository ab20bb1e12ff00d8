import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { runCli } from "../../src/cli/run.ts";
import { cli, spawnedCli, testIo } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";

const PROGRAM = "/** Says seven. */\nexport const main = () => 7;";

test("relative paths start in the folder that is given", async () => {
  const files = { "cell.ts": "6 * 7", "a.yaml": "name: a", "team/programs/seven@v1.ts": PROGRAM };
  const cwd = tempFolder(files);
  async function anyrt(...args: string[]) {
    const { status, stdout, stderr } = await cli(args, {
      home: "home",
      cwd,
      env: { ANYRT_DATABASE_URL: "" },
    });
    expect(status, stderr).toBe(0);
    return stdout;
  }
  const { runId, value } = JSON.parse(await anyrt("cell", "cell.ts", "--json"));
  expect(value).toBe(42);
  await anyrt("trace", "export", runId, "--out", "run.json");
  expect(await anyrt("replay", "run.json")).toBe("42\n");
  expect(await anyrt("agent", "add", "a.yaml")).toBe("a: added\n");
  await anyrt("deploy", "--source", "team", "--target", "team");
  await anyrt("programs", "pull", "seven@v1", "pulled");
  await anyrt("space", "export", "notes");
  await anyrt("backup", "home.tar.gz");
  await anyrt("restore", "home.tar.gz", "--home", "copy");
  for (const file of ["home/anyrt.db", "copy/anyrt.db", "pulled/programs/seven@v1.ts", "notes"])
    expect(existsSync(join(cwd, file)), file).toBe(true);
});

test("the process's own environment is not read", async () => {
  vi.stubEnv("ANYRT_URL", "no URL").stubEnv("OPENAI_API_KEY", "never-sent");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { stdout } = await cli(["doctor", "--offline"], { home: tempFolder() });
  expect(stdout).toMatch(/^error +model codegen/m);
});

test("the stop signal cancels a cell, and ends a server", async () => {
  async function stoppedAt(sign: string, ...args: string[]) {
    const [stop, stdin, output] = [new AbortController(), new PassThrough(), new PassThrough()];
    let printed = "";
    output.on("data", (chunk) => (printed += chunk).includes(sign) && stop.abort());
    const io = testIo({ env: { ANYRT_HOME: tempFolder() }, stdin, stdout: output, stderr: output });
    return { status: await runCli(args, { ...io, stopSignal: () => stop.signal }), printed };
  }
  expect(await stoppedAt("Busy", "cell", "-e", 'await use("status@v1").set("Busy"); for (;;) {}')).toEqual({
    status: 1,
    printed: expect.stringContaining("cancelled"),
  });
  expect(await stoppedAt("Serving on", "serve", "--port", "0")).toEqual({
    status: 0,
    printed: expect.stringContaining('"msg":"stopping"'),
  });
});

test.skipIf(isSuiteOnPostgres)("a command that fails closes its home too", async () => {
  const home = tempFolder();
  expect((await cli(["trace", "show", "run_none"], { home })).status).toBe(1);
  // SQLite removes its log with the last connection.
  expect(readdirSync(home)).toEqual(["anyrt.db"]);
});

test.each([
  [["--version"], 0],
  [["triggers", "add", "--help"], 0],
  [["triggers"], 2],
  [["cell", "--fule", "1"], 2],
  [["cell", "-"], 1],
])("the binary prints and returns the same for %j", async (args, status) => {
  const options = { home: ":memory:", input: "console.log('said'); (" };
  const called = await cli(args, options);
  expect(called.status).toBe(status);
  expect(await spawnedCli(args, options)).toEqual(called);
});
