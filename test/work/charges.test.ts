// What effects cost a run, and how many of them are in flight.

import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { z } from "zod";
import { MiB } from "../../src/base/limits.ts";
import { defineEffect, type EffectContext } from "../../src/effects/effect.ts";
import type { EffectCost } from "../../src/runs/effects/declaration.ts";
import { PRICES } from "../../src/work/prices.ts";
import { sampleTools, T } from "../cells/fresh-kernels.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

/** A runtime in which `t.echo` is this effect. */
function openWith(cost: EffectCost, run: (input: any, context: EffectContext) => unknown, options = {}) {
  const echo = defineEffect({ name: "tools.echo", class: "read", cost, input: z.any(), run });
  return open({ tools: sampleTools().tools, ...options }, { effects: (all) => [...all, echo] });
}

const charging = ({ fuel }: { fuel: number }, { work }: EffectContext) => work.charge(fuel);

test("an effect's charge is in the result, the trace and the replay", async () => {
  const { runtime, cell } = await openWith("metered", charging);
  await cell(T);
  const [cheap, dear] = [
    await cell("await t.echo({ fuel: 1e6 })"),
    await cell("await t.echo({ fuel: 9e6 })"),
  ];
  expect(dear.fuel - cheap.fuel).toBeGreaterThan(7.9e6);
  const { entries } = await runtime.trace(dear.runId);
  const input = JSON.stringify({ fuel: 9e6 });
  expect(entries).toContainEqual(
    expect.objectContaining({ name: "tools.echo", charge: 9e6 + PRICES.effect + input.length }),
  );
  expect((await runtime.replay(dear.runId)).fuel).toBe(dear.fuel);
});

test("effects side by side share the run's fuel, and a cell cannot catch its end", async () => {
  const { runtime, cell, value } = await openWith("metered", charging);
  await value(`${T} let n = 1`);
  const code =
    "n = 2; await Promise.allSettled(Array.from({ length: 20 }, () => t.echo({ fuel: 1e7 }))); 'went on'";
  const result = await cell(code, { fuel: 1e8 });
  expect(result).toMatchObject({ error: { code: "out_of_fuel" }, rolledBack: true });
  expect(result.fuel / 1e8).toBeCloseTo(1);
  expect(result.error.message).toContain("calls to the host");
  expect(await runtime.replay(result.runId)).toMatchObject({ error: result.error, fuel: result.fuel });
  expect(await value("n")).toBe(1);
});

test("an effect that is cut off is paid for as far as it came, and counts toward a quota", async () => {
  const quotas = { spaces: { "*": { fuelPerDay: 1e9 } } };
  let hasEnded: Promise<unknown> | undefined;
  const endless = async ({ work }: EffectContext) => {
    work.charge(5e7);
    for (;;) await work.pause();
  };
  const { runtime, system, cell } = await openWith("metered", (_, context) => (hasEnded = endless(context)), {
    config: { quotas },
  });
  await cell(`${T} await sleep(1)`);
  const result = await cell("await t.echo({})", { timeoutMs: 3000 });
  expect(result.error.code).toBe("timeout");
  expect(result.fuel).toBeGreaterThan(5e7);
  await expect(hasEnded).rejects.toThrow();
  expect((await runtime.replay(result.runId)).fuel).toBe(result.fuel);
  const { space } = await runtime.trace(result.runId);
  expect((await system.quotas.report({ kind: "space", name: space })).fuel).toBeGreaterThan(5e7);
});

test("charges from before a suspension still count after a restart", async () => {
  const options = { home: tempFolder(), config: { waits: { parkAfterMs: 0 } }, resume: false };
  const first = await openWith("metered", charging, options);
  const code = `${T} await t.echo({ fuel: 6e7 }); await sleep(300); await t.echo({ fuel: 6e7 })`;
  const parked = await first.cell(code, { fuel: 1e8 });
  expect(parked.status).toBe("suspended");
  await first.runtime.close();
  const { runtime } = await openWith("metered", charging, options);
  await expect
    .poll(() => runtime.resume(parked.runId), { timeout: 30_000 })
    .toMatchObject({ error: { code: "out_of_fuel" } });
});

test("large reads all go through, in order", async () => {
  const started: number[] = [];
  const { value } = await openWith("metered", ({ n }) => started.push(n) && "x".repeat(2 * MiB));
  const lengths = await value(`${T}
    await Promise.all(Array.from({ length: 40 }, async (_, n) => (await t.echo({ n })).length))`);
  expect(lengths).toEqual(Array(40).fill(2 * MiB));
  expect(started).toEqual([...Array(40).keys()]);
});

test.each(["metered", "outside"] as const)(
  "%s results past the run's limit end it, and it is rolled back",
  async (cost) => {
    let made = 0;
    const { cell, value } = await openWith(cost, async () => {
      await nextTurn();
      return ++made && "x".repeat(MiB);
    });
    await value(`${T} let n = 1`);
    const code =
      "n = 2; await Promise.all(Array.from({ length: 1000 }, async () => (await t.echo({})).length))";
    expect(await cell(code, { traceBytes: 30 * MiB })).toMatchObject({
      error: { code: "too_large" },
      rolledBack: true,
    });
    expect(made).toBeLessThan(cost === "metered" ? 40 : 300);
    expect(await value("n")).toBe(1);
  },
);

test("no read starts while the kernel is far behind with their results", async () => {
  let made = 0;
  const { cell } = await openWith("metered", () => ++made && "x".repeat(2 * MiB));
  const code = `${T} await Promise.race(Array.from({ length: 100 }, () => t.echo({}))); for (;;);`;
  expect((await cell(code, { fuel: 6e8 })).error.code).toBe("out_of_fuel");
  expect(made).toBeLessThan(16);
});

test("the inputs that the runs of a space keep in flight are bounded together", async () => {
  const { runtime } = await open({ tools: sampleTools().tools, config: { memoryBudgetMiB: 256 } });
  const controller = new AbortController();
  const code = `${T} const text = "x".repeat(10e6); await Promise.all([1, 2, 3, 4].map(() => t.hang({ text })))`;
  const running = [1, 2].map(async () =>
    (await runtime.kernel()).runCell(code, { signal: controller.signal }),
  );
  expect(await Promise.race(running)).toMatchObject({ error: { code: "too_large" }, rolledBack: true });
  controller.abort();
  const codes = (await Promise.all(running)).map((result: any) => result.error.code);
  expect(codes.sort()).toEqual(["cancelled", "too_large"]);
  expect(okValue(await (await runtime.kernel()).runCell("1"))).toBe(1);
}, 120_000);
