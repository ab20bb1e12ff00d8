import { expect, test } from "vitest";
import type { Effect } from "../../src/effects/effect.ts";
import { okValue, open } from "../support/open.ts";

/** A runtime that notes each call of the guest's own effects. */
async function openWatched() {
  const calls: any[] = [];
  const watch = (effect: any): Effect => ({
    ...effect,
    run(input: unknown, context: unknown) {
      calls.push(input);
      return effect.run(input, context);
    },
  });
  const effects = (all: Effect[]) =>
    all.map((effect) => (effect.name.startsWith("guest.") ? watch(effect) : effect));
  return { calls, ...(await open({}, { effects })) };
}

test("a library loads on first use, once for a kernel", async () => {
  const { value, calls } = await openWatched();
  await value("1 + 1");
  expect(calls).toEqual([]);
  await value('btoa("a")');
  await value('atob("YQ==")');
  expect(calls).toEqual([{ name: "text" }]);
});

test("a cell's own Map or TextEncoder does not reach a library", async () => {
  const { value } = await open();
  await value(
    'const Map = 1, Uint8Array = 2; globalThis.TextEncoder = 3; globalThis.DOMException = 4; let csv = "mine"',
  );
  const code =
    'let name; try { atob("?") } catch (error) { name = error.name } [new URL("a:/é").href, (1e3).toLocaleString(), name, csv]';
  expect(await value(code)).toEqual(["a:/%C3%A9", "1,000", "InvalidCharacterError", "mine"]);
});

test("a cell that runs out of fuel during a load leaves nothing half done", async () => {
  const { cell, value, calls } = await openWatched();
  expect(await cell('new URL("a:b")', { fuel: 1_000_000 })).toMatchObject({ error: { code: "out_of_fuel" } });
  expect(calls).toEqual([{ name: "url" }]);
  expect(await value('new URL("a:b").protocol')).toBe("a:");
});

test("a replay takes libraries and Intl's answers from the trace", async () => {
  const { cell, runtime, calls } = await openWatched();
  const first = await cell(
    '[new URL("http://é.org").host, new Date().toLocaleString("ja"), crypto.randomUUID()]',
  );
  calls.length = 0;
  const again = await runtime.replay(first.runId);
  expect([okValue(again), again.fuel]).toEqual([okValue(first), first.fuel]);
  expect(calls).toEqual([]);
});

test("long loops ask the host about few of their values", async () => {
  const { value, calls } = await openWatched();
  await value(`Array.from({ length: 3000 }, (_, at) =>
    "Café " + (at * 1.37).toLocaleString("de", { style: "currency", currency: "EUR" }) +
    new Date(1.7e12 + at * 313_000).toLocaleString("en", { timeZone: "Asia/Kolkata" })
  ).sort((a, b) => a.localeCompare(b)).length`);
  expect(calls.length).toBeLessThan(150);
});
