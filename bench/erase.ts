import { deepStrictEqual } from "node:assert";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { type Runtime, runtimeOf } from "../src/api/runtime.ts";
import { MiB } from "../src/base/limits.ts";
import { openSystem, type System } from "../src/runtime.ts";
import { raiseCounter } from "../src/store/counters.ts";
import { type Section, timeMs } from "./measure.ts";

const ROUNDS = 3;
const TURNS = 200;
const CUSTOMERS = { few: 10, many: 200 };

async function furnish(runtime: Runtime, name: string): Promise<void> {
  const text = (turn: number): string =>
    Array.from({ length: 60 }, (_, word) => `w${(turn * 31 + word * word) % 2000}`).join(" ");
  const turns = Array.from({ length: TURNS }, (_, id) => ({ id, speaker: "Ada", text: text(id), at: id }));
  const customer = runtime.workspace(name);
  await customer.importChat({ chat: "c", turns });
  await customer.spaces.change(
    name,
    turns.slice(0, 20).map(({ id, text }) => ({ op: "create", name: `Note ${id}`, markdown: text })),
  );
}

/** How long `work` takes, and the longest time between two writes of a neighbour who writes every 2 ms. */
async function beside(
  { store }: System,
  work: () => Promise<unknown>,
): Promise<[takes: number, wait: number]> {
  let [isWorking, longest] = [true, 0];
  const neighbour = (async () => {
    while (isWorking) {
      const write = async (): Promise<void> => {
        await sleep(2);
        await store.writeUnflushed((tx) => raiseCounter(tx, "bench"), [], "neighbour");
      };
      longest = Math.max(longest, await timeMs(write));
    }
  })();
  const takes = await timeMs(work).finally(() => (isWorking = false));
  await neighbour;
  return [takes, longest];
}

/** The least of each figure, since the machine only ever adds to one. */
async function figuresAt(customers: number): Promise<Map<string, number>> {
  const home = await mkdtemp(join(tmpdir(), "anyrt-bench-"));
  const system = await openSystem({ home, env: {} }, { sweeps: false });
  const runtime = runtimeOf(system);
  try {
    for (let n = 0; n < customers; n++) await furnish(runtime, `customer-${n}`);
    const figures = new Map([["the home", (await stat(join(home, "anyrt.db"))).size / MiB]]);
    async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
      const [takes, wait] = await beside(system, work);
      for (const [key, value] of [
        [name, takes],
        [`${name}: a neighbour's longest wait`, wait],
      ] as const)
        figures.set(key, Math.min(figures.get(key) ?? value, value));
    }
    await measure("the first erasure", () => runtime.removeSpace(`customer-${2 * ROUNDS}`));
    for (let round = 0; round < ROUNDS; round++) {
      const customer = runtime.workspace(`customer-${round}`);
      await measure("delete a chat", () => customer.chats.delete("c"));
      deepStrictEqual((await customer.chats.search("w1")).hits, []);
      await measure("erase a space", () => runtime.removeSpace(`customer-${ROUNDS + round}`));
    }
    await measure("SQLite's vacuum", () => sql`vacuum`.execute(system.store.db));
    return figures;
  } finally {
    await runtime.close();
    await rm(home, { recursive: true });
  }
}

export async function erase(): Promise<Section> {
  const [few, many] = [await figuresAt(CUSTOMERS.few), await figuresAt(CUSTOMERS.many)];
  return {
    title: `erasing, where each customer has ${TURNS} turns`,
    columns: [`${CUSTOMERS.many} customers`, `${CUSTOMERS.few} customers`],
    ratios: [...many].map(([name, ours]) => ({
      name,
      ours,
      other: few.get(name) as number,
      ...(name === "the home" && { unit: "MiB" }),
    })),
  };
}
