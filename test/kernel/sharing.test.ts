import { expect, it, vi } from "vitest";
import { sampleTools, T } from "../cells/fresh-kernels.ts";
import { okValue, open } from "../support/open.ts";

const ENDLESS = { fuel: Number.MAX_SAFE_INTEGER };
const SPIN = `${T}await t.note({ text: "spinning" }); /(a*)*b/.test("a".repeat(99))`;

it("runs other kernels, and the host, while cells spin until they are cancelled", async () => {
  const { tools, notes } = sampleTools();
  const { runtime, value } = await open({ tools });
  const controller = new AbortController();
  const spinning = [1, 2, 3].map(async () =>
    (await runtime.kernel()).runCell(SPIN, { ...ENDLESS, signal: controller.signal }),
  );
  await vi.waitFor(() => expect(notes).toHaveLength(3), 30_000);
  expect(await value("await sleep(20); 'served'")).toBe("served");
  controller.abort();
  for (const result of await Promise.all(spinning)) {
    expect(result).toMatchObject({ error: { code: "cancelled" }, rolledBack: true });
    expect(result.digest).toMatch(/tools\.note[\s\S]*not undone/);
  }
});

it.each([
  ["spins", "for (;;);"],
  ["waits for a tool", `${T}await t.hang()`],
  ["has forgotten a tool", `${T}t.hang(); 1`],
  ["takes very long to parse", Array.from({ length: 60_000 }, (_, n) => `let a${n};`).join("")],
])("ends a cell that %s at its deadline", async (_title, code) => {
  const { cell, value } = await open({ tools: sampleTools().tools });
  await value("let n = 1");
  const result = await cell(`n = 2; ${code}`, { ...ENDLESS, timeoutMs: 150 });
  expect(result).toMatchObject({ error: { code: "timeout" }, rolledBack: true });
  expect(await value("n")).toBe(1);
});

it("counts the wait for a thread toward the deadline", async () => {
  const { tools, notes } = sampleTools();
  const { runtime, cell } = await open({ tools, config: { workers: 1 } });
  const hog = await runtime.kernel();
  const spinning = hog.runCell(SPIN, ENDLESS);
  await vi.waitFor(() => expect(notes).toHaveLength(1), 30_000);
  await vi.waitFor(
    async () =>
      expect((await cell("for (let i = 0; i < 1e6; i++);", { timeoutMs: 1000 })).error?.code).toBe("timeout"),
    30_000,
  );
  await hog.close();
  expect(await spinning).toMatchObject({ error: { code: "cancelled" } });
});

it("runs nothing of a cell whose signal is already aborted", async () => {
  const { tools, notes } = sampleTools();
  const { cell } = await open({ tools });
  expect((await cell(`${T}t.note()`, { signal: AbortSignal.abort() })).error.code).toBe("cancelled");
  expect(notes).toEqual([]);
});

it("keeps kernels apart that take turns on one thread, through rollbacks", async () => {
  const { runtime } = await open({ tools: sampleTools().tools, config: { workers: 1 } });
  const histories = [0, 1, 2, 3, 4].map(async (id) => {
    const kernel = await runtime.kernel();
    const setup = `${T}const own = new Uint8Array(${id * 3e6 + 1}).fill(${id}); Array.prototype.id ??= ${id}; const draws = []`;
    okValue(await kernel.runCell(setup));
    let draws: unknown;
    for (let turn = 0; turn < 3; turn++) {
      draws = okValue(
        await kernel.runCell("draws.push(await t.echo({ r: Math.random(), at: Date.now() })); draws"),
      );
      await kernel.runCell("own.fill(99); await t.echo(); draws.pop(); for (;;);", { fuel: 2_000_000 });
    }
    expect(okValue(await kernel.runCell("[own.at(-1), [].id, draws]"))).toEqual([id, id, draws]);
    expect(draws).toHaveLength(3);
  });
  await Promise.all(histories);
});

it("gives the event loop its turns during a long series of light steps", async () => {
  let turns = 0;
  let timer;
  const count = () => {
    turns += 1;
    timer = setImmediate(count);
  };
  count();
  const { value } = await open({ tools: { turns: { readOnly: true, execute: () => turns } } });
  const seen = await value(
    `${T}const seen = []; while (seen.length < 2000) seen.push(await t.turns()); seen`,
  );
  clearImmediate(timer);
  expect(seen.at(-1)).toBeGreaterThan(seen[1000]);
});

it("moves a kernel between the host's thread and a worker, with its state and its fuel", async () => {
  const { runtime } = await open();
  // After a heavy step, the kernel is in a worker, and stays there for the next.
  const kernel = await runtime.kernel();
  await kernel.runCell("let n = 0; for (let i = 0; i < 1e5; i++) n += i");
  const results = [];
  for (const code of ["n += 1", "n += 2", "function f(d) { return d && f(d - 1) + 1 } f(5000)", "n"])
    results.push(await kernel.runCell(code));
  expect(results.map(okValue).slice(2)).toEqual([5000, 4999950003]);
  for (const { runId, fuel } of results)
    expect(await runtime.replay(runId)).toMatchObject({ same: true, fuel });
});

it("lets the event loop turn during an unbroken series of queries", async () => {
  const { system } = await open();
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  for (let query = 0; query < 100_000 && turns < 3; query++)
    await system.store.db.selectFrom("counters").selectAll().execute();
  clearInterval(timer);
  expect(turns).toBeGreaterThanOrEqual(3);
});
