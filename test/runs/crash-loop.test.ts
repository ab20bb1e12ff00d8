import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import type { RuntimeOptions } from "../../src/index.ts";
import { tempFolder } from "../support/folders.ts";
import { NODE_FLAGS } from "../support/node-flags.ts";
import { open } from "../support/open.ts";
import { onSuiteStore } from "../support/postgres.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { T } from "./tools.ts";

const VICTIM = fileURLToPath(new URL("crash-loop-victim.mjs", import.meta.url));
const MAX_LIVES = 15;
const GIVEN_UP = {
  status: "error",
  rolledBack: true,
  error: { code: "exception", message: expect.stringContaining("process died 3 times") },
};

function host(config?: RuntimeOptions["config"]) {
  const [home, log] = [tempFolder(), join(tempFolder(), "deaths")];
  const options = onSuiteStore({ home, env: {}, config });

  /** Returns the results, or `undefined` if the process was killed. */
  async function live(job: object): Promise<any[] | undefined> {
    const args = [...NODE_FLAGS, VICTIM, JSON.stringify({ options, log, ...job })];
    const child = spawn(process.execPath, args);
    const [stdout, stderr, [, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    expect(stderr).toBe("");
    return signal ? undefined : JSON.parse(stdout);
  }

  async function restartUntilDone(job: object) {
    for (let lives = 0; lives < MAX_LIVES; lives++) {
      const results = await live(job);
      if (!results) continue;
      return { results, deaths: existsSync(log) ? readFileSync(log, "utf8").split("\n").length - 1 : 0 };
    }
    throw new Error("The host never came to rest.");
  }

  return { home, live, restartUntilDone };
}

describe("a run that kills its process", { timeout: 180_000 }, () => {
  test("is given up after three deaths, and rolled back", async () => {
    const { home, restartUntilDone } = host();
    const code = `${T} globalThis.kept = 1; console.log("x".repeat(3000));
      await t.save(); t.hang(); await t.die({ afterMs: 300 })`;
    const { results, deaths } = await restartUntilDone({ cells: [code] });
    const [result] = results;
    expect(result).toMatchObject({ ...GIVEN_UP, output: ["x".repeat(3000)] });
    expect(result.digest).toMatch(/unknown.*hang|hang.*unknown/s);
    expect(result.digest).toContain("save");
    // A later life makes progress once, as it stores that the outcome of `hang` is unknown.
    expect(deaths).toBeLessThanOrEqual(5);

    const { runtime } = await open({ home });
    expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
    expect(await (await runtime.kernel("k0")).runCell("typeof kept")).toMatchObject({ value: "undefined" });
  });

  test("is counted before it has stored a record", async () => {
    const { results, deaths } = await host().restartUntilDone({ cells: [`${T} await t.die()`] });
    expect(results).toMatchObject([GIVEN_UP]);
    // On a slow machine, a heartbeat stores the first step in one of the lives.
    expect([3, 4, 5]).toContain(deaths);
  });

  test("is given up if it tries the deadly write again and again", async () => {
    const code = `${T} for (;;) await t.dieWriting().catch(() => {})`;
    const { results, deaths } = await host().restartUntilDone({ cells: [code] });
    expect(results[0].error.message).toContain("10 times in a row during a write");
    expect([results[0].rolledBack, deaths]).toEqual([true, 10]);
  });

  test("goes on as long as it makes progress between the deaths", async () => {
    const code = `${T} for (const name of "abcd") {
        await t.save();
        await t.dieOnce({ mark: ${JSON.stringify(tempFolder())} + "/" + name });
      } "done"`;
    expect(await host().restartUntilDone({ cells: [code] })).toMatchObject({
      results: [{ status: "ok", value: "done" }],
      deaths: 4,
    });
  });

  test("costs a turn one cell", async () => {
    const model = await scriptedModel([runCell(`${T} await t.save(); await t.die()`), "I lost a cell."]);
    const { results, deaths } = await host(model.config).restartUntilDone({ message: "Go." });
    expect([results[0].status, deaths]).toEqual(["ok", 3]);
    expect(model.toolResults()).toEqual([expect.stringContaining("process died 3 times")]);
  });

  test("takes no run with it that was under way beside it", async () => {
    const cells = [
      `${T} await t.save(); await sleep(12_000); "slept"`,
      `${T} await t.save(); await t.die({ afterMs: 300 })`,
      `${T} await t.save(); await t.outlast()`,
      `${T} await t.save(); await t.outlast(); await t.outlast()`,
    ];
    const { results } = await host().restartUntilDone({ cells });
    expect(results.filter(({ status }) => status !== "ok")).toMatchObject([GIVEN_UP]);
    expect(results.flatMap(({ value }) => value ?? []).sort()).toEqual(["outlasted", "outlasted", "slept"]);
  });
});

test("a runtime that closes is no death", async () => {
  const home = tempFolder();
  let calls = 0;
  const tools = { look: { readOnly: true, execute: () => (++calls < 6 ? new Promise(() => {}) : "seen") } };
  const first = await open({ home, tools, resume: false });
  const task = { kind: "cell", source: `${T} await t.look()` } as const;
  const { runId, result } = await first.system.runs.launch({ space: "main", task, isBackground: true });
  let [{ runtime }, latest] = [first, result];
  for (let life = 1; life < 6; life++) {
    await expect.poll(() => calls).toBe(life);
    await runtime.close();
    await latest;
    const next = await open({ home, tools, resume: false });
    [runtime, latest] = [next.runtime, next.system.runs.take(runId)];
  }
  expect(await latest).toMatchObject({ status: "ok", value: "seen" });
});
