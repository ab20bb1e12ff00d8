import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { MiB } from "../../src/base/limits.ts";
import { MemoryBudget } from "../../src/work/memory-budget.ts";

/** It counts 100 MiB, of which one space may have 75. */
function budgetWith() {
  const budget = new MemoryBudget(200 * MiB);
  function working(space: string, size: number) {
    const holding = { space, bytes: 0 };
    void budget.withdraw(holding);
    budget.set(holding, size * MiB);
    return holding;
  }
  function resting(space: string, size: number, isCheap = false) {
    const holding = working(space, size);
    budget.rest(holding, { isCheap, putAway: () => budget.close(holding) });
    return holding;
  }
  return { budget, working, resting };
}

const isSettled = (promise: unknown) =>
  Promise.race([Promise.resolve(promise).then(() => true), sleep(100).then(() => false)]);

test("a space past its share waits, and another does not", async () => {
  const { budget, working } = budgetWith();
  const large = working("noisy", 200);
  const next = budget.enter({ space: "noisy", bytes: 0 }, MiB);
  expect(budget.enter({ space: "quiet", bytes: 0 }, 20 * MiB)).toBeUndefined();
  expect(await isSettled(next)).toBe(false);
  budget.close(large);
  await next;
  expect(budget.countedBytes).toBe(21 * MiB);
});

test("of the spaces that hold much, what is cheap goes first, then the largest, and no more than is needed", async () => {
  const { budget, resting } = budgetWith();
  const all = [resting("a", 10, true), resting("b", 40), resting("d", 5, true), resting("d", 30)];
  await budget.enter({ space: "e", bytes: 0 }, 50 * MiB);
  expect(all.map(({ bytes }) => bytes / MiB)).toEqual([10, 0, 0, 30]);
});

test("a space that is over its share puts away only its own", async () => {
  const { budget, resting } = budgetWith();
  const [other, own] = [resting("quiet", 20, true), resting("noisy", 70)];
  await budget.enter({ space: "noisy", bytes: 0 }, 10 * MiB);
  expect([other.bytes, own.bytes]).toEqual([20 * MiB, 0]);
});

test("of steps that wait for each other, one at a time passes the count", async () => {
  const { budget, working } = budgetWith();
  const [first, second] = [working("a", 35), working("a", 35)];
  const growing = [budget.grow(first, 50 * MiB), budget.grow(second, 50 * MiB)];
  await growing[0];
  expect(budget.grow(first, 50 * MiB)).toBeUndefined();
  expect(await isSettled(growing[1])).toBe(false);
  budget.close(first);
  await growing[1];
  expect(budget.countedBytes).toBe(85 * MiB);
});

test("a kernel that is larger than the budget still gets its turn", async () => {
  const { budget } = budgetWith();
  const holding = { space: "a", bytes: 0 };
  await budget.enter(holding, 500 * MiB);
  expect(holding.bytes).toBe(500 * MiB);
});

test("a wait ends at its signal, and takes nothing", async () => {
  const { budget, working } = budgetWith();
  const large = working("a", 75);
  const controller = new AbortController();
  const waiting = budget.enter({ space: "a", bytes: 0 }, MiB, controller.signal);
  controller.abort(new Error("stop"));
  await expect(waiting).rejects.toThrow("stop");
  budget.close(large);
  expect(budget.countedBytes).toBe(0);
});

test("a holding that is being put away is waited for, and one that is withdrawn is left", async () => {
  const { budget, working, resting } = budgetWith();
  const kept = resting("a", 20);
  void budget.withdraw(kept);
  const slow = working("a", 60);
  let finish = () => {};
  const putAway = vi.fn(() =>
    new Promise<void>((resolve) => (finish = resolve)).then(() => budget.set(slow, 0)),
  );
  budget.rest(slow, { isCheap: false, putAway });
  const back = budget.withdraw(slow);
  expect(await isSettled(back)).toBe(false);
  finish();
  await back;
  expect([putAway.mock.calls.length, slow.bytes, kept.bytes]).toEqual([1, 0, 20 * MiB]);
});

test("bodies in flight share a bound in each space, and give their room back", () => {
  const { budget } = budgetWith();
  const [first, second] = [budget.bodiesOf("a"), budget.bodiesOf("a")];
  first.take(30 * MiB);
  expect(() => second.take(30 * MiB)).toThrow(expect.objectContaining({ code: "too_large" }));
  second.take(1000);
  budget.bodiesOf("b").take(30 * MiB);
  first.set(0);
  second.take(30 * MiB);
  expect(budget.countedBytes).toBe(60 * MiB + 1000);
});
