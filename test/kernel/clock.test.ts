import { expect, test } from "vitest";
import { readRecords } from "../../src/runs/stored/records.ts";
import { notingTools, T } from "../runs/tools.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

const WORK = "const work = () => { for (let i = 0; i < 2e6; i++); };";

test("heavy work takes time, which replays and survives a restart", async () => {
  const home = tempFolder();
  const { runtime, cell } = await open({ home });
  const result = await cell(`${WORK} const start = performance.now(); console.time("t"); work();
    console.timeEnd("t"); const took = performance.now() - start; took`);
  expect(okValue(result)).toBeGreaterThan(0);
  expect(result.output[0]).toMatch(/^t: [1-9]\d*ms$/);
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
  await runtime.close();
  expect(await (await open({ home })).value("took")).toBe(result.value);
});

test("a loop on the clock ends, and replays to the same count", async () => {
  const { runtime, cell } = await open();
  const result = await cell("const end = Date.now() + 300; let n = 0; while (Date.now() < end) n++; n");
  expect(okValue(result)).toBeGreaterThan(0);
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
});

test("a light step sees one time, and records nothing for it", async () => {
  const { system, cell } = await open();
  const { value, runId } = await cell("new Set(Array.from({ length: 50 }, Date.now)).size");
  expect(value).toBe(1);
  expect(JSON.stringify(await readRecords(system.store.db, runId))).not.toContain("ticks");
});

test("a sleep after heavy work lasts its whole time", async () => {
  const { value } = await open();
  expect(await value(`${WORK} work(); const t = Date.now(); await sleep(20); Date.now() - t >= 20`)).toBe(
    true,
  );
});

test("an interval that is always due lets an effect settle", async () => {
  const { value } = await open({ tools: notingTools().tools });
  const code = `${T} ${WORK} const timer = setInterval(work, 1); work();
    try { await t.look({ at: 7 }) } finally { clearInterval(timer) }`;
  expect(await value(code)).toBe(7);
});

test("a clock that a test has set stands still", async () => {
  const { value } = await open({}, { chance: { now: () => 1e12 } });
  expect(await value(`${WORK} work(); Date.now()`)).toBe(1e12);
});
