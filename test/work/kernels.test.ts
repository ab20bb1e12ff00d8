// Kernels under a small memory budget, and threads among spaces.

import { expect, test, vi } from "vitest";
import { MiB } from "../../src/base/limits.ts";
import { sampleTools, T } from "../cells/fresh-kernels.ts";
import { testTools } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

const config = { memoryBudgetMiB: 256 };
const COUNTED = 128 * MiB;
const GATE = 'await use("tools@v1").gate();';
/** The first is quick to make again from its trace, and the second is worth storing. */
const FILLS = ["", "for (let n = 0; n < 3e7; n++);"];

test.each(FILLS)(
  "waiting kernels are put away, and go on with all that they held (%s)",
  async (work) => {
    const { tools, openGate, atGate } = testTools();
    const { runtime, system } = await open({ home: tempFolder(), tools, config });
    const kernels = await Promise.all([0, 1, 2, 3, 4].map((n) => runtime.kernel(`k${n}`)));
    const running = kernels.map((kernel, n) =>
      kernel.runCell(`const held = new Uint8Array(40e6).fill(${n}); let drawn = Math.random(); console.log(drawn); ${work}
      await sleep(1); held[0] = 9; ${GATE} [held[0], held.at(-1), drawn]`),
    );
    await atGate(5);
    await vi.waitFor(() => expect(system.work.budget.countedBytes).toBeLessThan(COUNTED), 30_000);
    const stored = await system.store.db
      .selectFrom("checkpoints")
      .selectAll()
      .where("progress", "is not", null)
      .execute();
    expect(stored.length > 0).toBe(work !== "");
    openGate();
    for (const [n, result] of (await Promise.all(running)).entries()) {
      expect(okValue(result)).toEqual([9, n, Number(result.output[0])]);
      expect(okValue(await kernels[n]!.runCell("held.at(-1) + held[0]"))).toBe(n + 9);
    }
    const first = await running[0]!;
    expect(await runtime.replay(first.runId)).toMatchObject({ value: okValue(first), fuel: first.fuel });
  },
  240_000,
);

test.each(FILLS)(
  "a run whose kernel was put away is rolled back like any other (%s)",
  async (work) => {
    const { tools, atGate } = testTools();
    const { runtime, system, value } = await open({ tools, config });
    await value("let n = 1");
    const controller = new AbortController();
    const kernel = await runtime.kernel("test");
    const code = `n = 2; const held = new Uint8Array(110e6).fill(1); ${work.replace("3e7", "9e7")} ${GATE}`;
    const running = kernel.runCell(code, { signal: controller.signal });
    await atGate();
    await vi.waitFor(() => expect(system.work.budget.countedBytes).toBeLessThan(100e6), 60_000);
    controller.abort();
    expect(await running).toMatchObject({ error: { code: "cancelled" }, rolledBack: true });
    expect(await value("[n, typeof held]")).toEqual([1, "undefined"]);
  },
  240_000,
);

test("a new run waits while its space is full, and one of another space does not", async () => {
  const { runtime, system, cell } = await open({ config });
  const full = { space: "full", bytes: 0 };
  void system.work.budget.withdraw(full);
  system.work.budget.set(full, COUNTED);
  const kernel = await (await runtime.workspace("full")).kernel();
  expect(await kernel.runCell("1", { timeoutMs: 200 })).toMatchObject({
    error: { code: "timeout" },
    fuel: 0,
  });
  const waiting = kernel.runCell("2");
  expect(okValue(await cell("3"))).toBe(3);
  system.work.budget.close(full);
  expect(okValue(await waiting)).toBe(2);
});

test("nothing stays counted after its run and its runtime have ended", async () => {
  const { runtime, system, cell } = await open({ tools: sampleTools().tools });
  await cell(`${T} const text = "x".repeat(3e6); t.hang({ text }); await t.echo({ text }); for (;;);`, {
    fuel: 2e8,
  });
  await cell(`${T} await t.echo({ text: "x".repeat(3e6) }); 1`);
  await runtime.close();
  expect(system.work.budget.countedBytes).toBe(0);
});

test("one space cannot hold all the threads", async () => {
  const { tools, notes } = sampleTools();
  const { runtime, value } = await open({ tools, config: { workers: 2 } });
  const noisy = await runtime.workspace("noisy");
  const controller = new AbortController();
  const limits = { fuel: Number.MAX_SAFE_INTEGER, signal: controller.signal };
  const spinning = [1, 2, 3].map(async () =>
    (await noisy.kernel()).runCell(`${T} await t.note({}); for (;;);`, limits),
  );
  await vi.waitFor(() => expect(notes).not.toEqual([]), 30_000);
  for (const n of [1, 2, 3]) expect(await value(`for (let i = 0; i < 1e7; i++); ${n}`)).toBe(n);
  controller.abort();
  for (const result of await Promise.all(spinning))
    expect(result).toMatchObject({ error: { code: "cancelled" } });
});
