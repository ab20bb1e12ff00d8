// Every effect is called with the largest input that it takes, on large stored data, and held to its declared cost.
// With ANYRT_STRESS, as in `npm run stress`, this has its full size, and judges how long each holds the host's thread.

import { expect, test } from "vitest";
import { toolEntry } from "../../src/agents/tools/kinds.ts";
import { bytesOf } from "../../src/kernel/state.ts";
import type { EffectCost } from "../../src/runs/effects/declaration.ts";
import { readRecords } from "../../src/runs/stored/records.ts";
import type { EffectEntry } from "../../src/runs/trace/types.ts";
import { PRICES } from "../../src/work/prices.ts";
import { chats, tools } from "./effects/agents.ts";
import { programs, small } from "./effects/host.ts";
import { memory, spaces } from "./effects/objects.ts";
import { files, outside } from "./effects/outside.ts";
import type { Family, Row } from "./effects/row.ts";
import { watchStretches } from "./effects/stretches.ts";
import { IS_FULL, openWorld, type World } from "./effects/world.ts";

const FAMILIES: Record<string, Family> = { small, files, outside, programs, chats, tools, spaces, memory };
const MAX_STRETCH_MS = 1000;

test("every effect has a row", async () => {
  const { usual, ofAgent, toolKinds } = await openWorld();
  const kinds = toolEntry.options.flatMap(({ shape }) => [...shape.type.values]);
  expect(new Set(toolKinds)).toEqual(new Set(kinds));
  const listed = Object.values(FAMILIES).flatMap(({ rows }) => rows.map(({ effect }) => effect));
  expect(new Set(listed)).toEqual(new Set([...usual, ...ofAgent].map(({ name }) => name)));
});

test.each(Object.entries(FAMILIES))(
  "%s: each effect bears its largest input, and costs what it declares",
  { timeout: IS_FULL ? 1_800_000 : 300_000 },
  async (_, { fill, rows }) => {
    const world = await openWorld();
    await fill?.(world);
    const stretches: Record<string, object> = {};
    for (const row of rows) {
      const title = [row.effect, row.with].filter(Boolean).join(", with ");
      const { cost } = [...world.ofAgent, ...world.usual].find(({ name }) => name === row.effect)!;
      const called = await call(world, row);
      const { entry, result, stretchMs } = called;
      expect.soft(result.status, `${title}: ${result.digest.slice(0, 500)}`).toBe("ok");
      const ending = entry.error?.code ?? entry.status;
      expect.soft(ending, `${title}: ${entry.error?.message.slice(0, 500)}`).toBe(row.error ?? "ok");
      await checkCharge(world, { row, title, cost }, called);
      stretches[title] = { cost, charge: entry.charge, stretchMs };
      if (IS_FULL) expect.soft(stretchMs, `${title} held the thread`).toBeLessThan(MAX_STRETCH_MS);
    }
    if (IS_FULL) console.table(stretches);
  },
);

async function checkCharge(
  world: World,
  { row, title, cost }: { row: Row; title: string; cost: EffectCost },
  { entry, forInput, forResult, beforeParking }: Awaited<ReturnType<typeof call>>,
) {
  const beyond = (entry.charge as number) + beforeParking - forInput - forResult;
  if (cost === "fixed" || cost === "idle") expect.soft(beyond, `${title} is ${cost}`).toBe(0);
  else expect.soft(beyond, title).toBeGreaterThanOrEqual(0);
  if (row.error) return;
  expect.soft(entry.childRunId !== undefined, `${title} has a child`).toBe(cost === "child");
  if (cost !== "metered") return;
  expect.soft(beyond, `${title} is metered`).toBeGreaterThan(0);
  const starved = await call(world, { ...row, limits: { fuel: entry.fuel + forInput + 1 } });
  expect.soft(starved.result, `${title} with no fuel`).toMatchObject({ error: { code: "out_of_fuel" } });
  expect.soft(starved.entry?.status, `${title} with no fuel`).toMatch(/error|open/);
}

async function call({ start, seed, runtime, system }: World, row: Row) {
  const { effect, input, before, answer, grants, scope, limits } = row;
  if (before) await seed(before, { grants, scope });
  const stopWatching = watchStretches();
  let result = await start(`await call("${effect}", ${input}).then(() => {}, () => {})`, {
    grants,
    scope,
    limits,
  });
  if (result.status === "suspended")
    result = await runtime.resolve(result.interrupts[0]!.id, { approved: true, value: answer });
  const stretchMs = stopWatching();

  const { entries } = await runtime.trace(result.runId);
  const entry = entries.findLast(
    (each) => each.type === "effect" && each.name === effect && each.n,
  ) as EffectEntry;
  expect(entry, `${effect} was not called: ${result.digest}`).toBeDefined();
  const records = await readRecords(system.store.db, result.runId);
  const events = records.flatMap((record) => (record.type === "step" ? record.events : []));
  const asked = events.find((event) => event.type === "effect" && event.n === entry.n);
  const outcome = records
    .filter((record) => record.type === "outcome")
    .find(({ n }) => n === entry.n)?.outcome;
  return {
    result,
    entry,
    stretchMs,
    beforeParking: records.reduce((sum, record) => sum + (record.type === "charge" ? record.fuel : 0), 0),
    forInput: PRICES.effect + (asked?.payload?.length ?? 0) * PRICES.character,
    forResult: entry.error ? 0 : bytesOf(outcome) * PRICES.character,
  };
}
