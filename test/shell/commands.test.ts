import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Capture } from "../../src/effects/shell/capture.ts";
import { startCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { openShell, PATH, SANDBOXES } from "./shell.ts";

const SLOW = { timeout: 30_000 };

/** A `sleep` that can be told from every other process, and that ends by itself if a test fails. */
function sleeper() {
  const command = `sleep 120.${randomInt(1e9)}`;
  const lines = () => execFileSync("ps", ["-A", "-o", "args"], { encoding: "utf8" }).split("\n");
  return { command, count: () => lines().filter((line) => line.trim() === command).length };
}

test("the shell is off unless the owner turns it on", async () => {
  const { cell, runtime } = await open();
  for (const call of ['run("true")', 'read("a")', 'read_bytes("a")', 'write("a", "")', 'edit("a", [])']) {
    expect((await cell(`await use("shell@v1").${call}`)).error.thrownCode).toBe("shell_off");
  }
  expect(await runtime.systemPrompt()).not.toMatch(/shell@v1|bash/);
});

describe.each(SANDBOXES)("with sandbox: %s", (sandbox) => {
  test("a command runs in the working folder, and reports both streams and its status", async () => {
    const { run, folder } = await openShell({ sandbox });
    expect(await run("pwd; echo wrong >&2; exit 3")).toEqual({
      exitCode: 3,
      stdout: `${folder}\n`,
      stderr: "wrong\n",
    });
    expect((await run("cat")).stdout).toBe("");
    expect((await run("cat", { stdin: "$(né) 'x'" })).stdout).toBe("$(né) 'x'");
    expect((await run("--version")).exitCode).toBe(127);
  });

  test("the environment holds nothing of the host's but PATH", async () => {
    const { run } = await openShell({ sandbox, env: { CI: true } });
    const names = (await run("env")).stdout
      .match(/^\w+(?==)/gm)
      .filter((name: string) => !/^(_|PWD|SHLVL)/.test(name));
    expect(names.sort()).toEqual(["CI", "HOME", "LANG", "PATH", "TERM"]);
  });

  test("the time limit ends a command, and a call cannot raise it", async () => {
    // A busy machine must have time to set the trap.
    const { run } = await openShell({ sandbox, timeoutMs: 2000 });
    const { command, count } = sleeper();
    expect(await run(`trap "" TERM; ${command}`, { timeoutMs: 1e9 })).toMatchObject({
      stopped: "timeout",
      exitCode: 137,
    });
    await expect.poll(count, SLOW).toBe(0);
  });

  test("long output keeps its start and its end, and a flood is ended", async () => {
    const { run } = await openShell({ sandbox, outputBytes: 2000 });
    const { stdout, exitCode } = await run("seq 1 99999");
    expect(stdout).toMatch(/^1\n2\n.*… 586,888 bytes left out ….*99999\n$/s);
    expect(exitCode).toBe(0);
    expect((await run("yes")).stopped).toBe("output");
  }, 60_000);

  test("a cancel ends the whole process group", async () => {
    const { cell } = await openShell({ sandbox });
    const { command, count } = sleeper();
    const controller = new AbortController();
    const running = cell(`await shell.run("(${command} &); ${command} | cat")`, {
      signal: controller.signal,
    });
    await expect.poll(count, SLOW).toBe(2);
    controller.abort();
    expect((await running).error.code).toBe("cancelled");
    await expect.poll(count, SLOW).toBe(0);
  });

  test("what a command leaves in the background ends with it", async () => {
    const { run } = await openShell({ sandbox });
    const { command, count } = sleeper();
    expect((await run(`${command} & echo started`)).stdout).toBe("started\n");
    await expect.poll(count, SLOW).toBe(0);
  });

  test("a command does not outlive a killed host", async () => {
    const { command, count } = sleeper();
    const home = tempFolder({ "anyrt.yaml": `shell: { enabled: true, sandbox: ${sandbox} }` });
    const host = startCli(["cell", "-e", `await use("shell@v1").run("${command}; true")`], {
      home,
      env: { PATH: PATH! },
    });
    await expect.poll(count, SLOW).toBe(1);
    host.kill("SIGKILL");
    await expect.poll(count, SLOW).toBe(0);
  }, 60_000);
});

test("a replay runs no command again", async () => {
  const { cell, runtime, folder } = await openShell({ sandbox: false });
  const { runId } = await cell('await shell.run("echo once | tee -a log")');
  expect((await runtime.replay(runId)).same).toBe(true);
  expect(readFileSync(join(folder, "log"), "utf8")).toBe("once\n");
});

test("with approval, a command waits for a person and a read does not", async () => {
  const { cell, runtime, value } = await openShell({ sandbox: false, approval: true }, { a: "text" });
  expect(await value('await shell.read("a")')).toBe("text");
  const { interrupts } = await cell('await shell.run("cat a")');
  expect(interrupts).toMatchObject([{ tool: "shell.run", input: { command: "cat a" } }]);
  expect(okValue(await runtime.resolve(interrupts[0].id, { approved: true })).stdout).toBe("text");
});

test("each working space has a folder of its own", async () => {
  const { runtime, run } = await openShell({ sandbox: false, folder: undefined }, {}, { home: tempFolder() });
  await run("touch mine");
  const other = await (await runtime.workspace("acme")).kernel();
  const { stdout } = okValue(await other.runCell('await use("shell@v1").run("pwd; ls")'));
  expect(stdout).toMatch(/\/work\/acme\n$/);
});

test.each([
  [{ folder: undefined }, "must set shell.folder"],
  [{ folder: "/no/such/folder" }, "shell.folder names /no/such/folder"],
  [{ folder: "/" }, "cannot be /"],
])("wrong settings name the fix: %j", async (settings, message) => {
  const { cell } = await openShell({ sandbox: false, ...settings });
  expect((await cell('await shell.run("true")')).error.message).toContain(message);
});

test("a command that cannot be passed on is refused", async () => {
  const { cell } = await openShell({ sandbox: false });
  expect((await cell('await shell.run("é".repeat(60000))')).error.message).toContain("pass it as stdin");
  expect((await cell('await shell.run("a\\0")')).error.message).toContain("NUL");
  expect((await cell('await shell.run("ls", { cwd: "a" })')).error.message).toContain('no key "cwd"');
});

test("what is kept of a stream does not depend on how it arrived", () => {
  const property = fc.property(fc.array(fc.string({ maxLength: 30 })), (chunks) => {
    const capture = new Capture(20);
    for (const chunk of chunks) capture.add(Buffer.from(chunk));
    const all = chunks.join("");
    const cut = `${all.slice(0, 10)}\n… ${all.length - 20} bytes left out …\n${all.slice(-10)}`;
    expect(capture.text()).toBe(all.length > 20 ? cut : all);
  });
  fc.assert(property, { seed: 1 });
});
