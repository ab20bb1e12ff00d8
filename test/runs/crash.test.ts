import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { NODE_FLAGS } from "../support/node-flags.ts";
import { open } from "../support/open.ts";
import { serve } from "../support/scripted-model.ts";
import { T } from "./tools.ts";

const KILLS = Number(process.env.ANYRT_KILLS ?? 6);
const VICTIM = fileURLToPath(new URL("crash-victim.mjs", import.meta.url));

/** A kill comes some milliseconds after the home begins to open, or after the server has seen some writes. */
const killPoints = fc.oneof(
  { weight: 1, arbitrary: fc.record({ writes: fc.constant(0), ms: fc.nat(250) }) },
  { weight: 4, arbitrary: fc.record({ writes: fc.integer({ min: 1, max: 20 }), ms: fc.nat(4) }) },
);

test(`${KILLS} kills repeat no write and lose none`, { timeout: 30_000 + KILLS * 10_000 }, async () => {
  const home = tempFolder();
  const arrivals = new Map<string, string[]>();
  let onWrite = () => {};
  const origin = await serve(async (request, response) => {
    const id = request.url!.slice(1);
    arrivals.set(id, [...(arrivals.get(id) ?? []), await text(request).catch(() => "cut off")]);
    onWrite();
    response.end(`receipt ${id}`);
  });

  /** Returns the run's result, or `undefined` if the process was killed. */
  async function live(round: number, point?: { writes: number; ms: number }) {
    const child = spawn(process.execPath, [...NODE_FLAGS, VICTIM, home, origin, String(round)]);
    let left = point?.writes ?? -1;
    const killIfDue = () =>
      left-- === 0 && (point?.ms ? setTimeout(() => child.kill("SIGKILL"), point.ms) : child.kill("SIGKILL"));
    onWrite = killIfDue;
    let stdout = "";
    child.stdout.once("data", killIfDue).on("data", (data) => (stdout += data));
    const [stderr, [status, signal]] = await Promise.all([text(child.stderr), once(child, "close")]);
    expect({ stderr, status: status ?? 0 }).toEqual({ stderr: "", status: 0 });
    return signal ? undefined : JSON.parse(stdout.split("\n")[1]!);
  }

  // Two early kills in a row can make three deaths with no progress, for which a run is rightly given up.
  const points = fc
    .sample(killPoints, { seed: 9, numRuns: KILLS * 4, unbiased: true })
    .filter(({ writes }, index, all) => writes > 0 || all[index - 1]?.writes !== 0);
  const results = [];
  let [kills, unknown] = [0, 0];
  for (let round = 0; kills < KILLS; round++) {
    const killsBefore = kills;
    let result;
    while (!(result = await live(round, kills < KILLS ? points.shift() : undefined))) kills += 1;
    expect(result).toMatchObject({ status: "ok", value: { attempts: 50 * (round + 1) } });
    const receipts: string[] = result.value.receipts;
    for (const [i, receipt] of receipts.entries()) {
      const seen = arrivals.get(`${round}/${i}`) ?? [];
      if (receipt === "outcome_unknown") expect(seen.length).toBeLessThanOrEqual(1);
      else
        expect([receipt, seen]).toEqual([`receipt ${round}/${i}`, [expect.stringContaining(result.runId)]]);
    }
    const cutOff = receipts.filter((receipt) => receipt === "outcome_unknown").length;
    expect(cutOff).toBeLessThanOrEqual((kills - killsBefore) * (1 + (round % 3)));
    unknown += cutOff;
    results.push(result);
  }
  expect(unknown).toBeGreaterThan(0);

  const { runtime } = await open({ home });
  for (const { runId, fuel } of results)
    expect(await runtime.replay(runId)).toMatchObject({ same: true, fuel });
  console.info(
    `${kills} kills in ${results.length} runs; ${arrivals.size} writes arrived; ${unknown} of unknown outcome`,
  );
});

test("nothing outside hears of a write's outcome before that is stored", async () => {
  const stored = async () => {
    const [run] = await runtime.runs();
    return (await runtime.trace(run!.runId)).entries.findLast((entry: any) => entry.name === "tools.note");
  };
  const tools = { note: { execute: () => "noted" }, stored: { readOnly: true, execute: stored } };
  const { runtime, value } = await open({ tools });
  const seen = await value(`${T} const seen = [];
    while (seen.length < 30) { await t.note(); seen.push((await t.stored()).status) }
    seen`);
  expect(seen).toEqual(Array(30).fill("ok"));
});
