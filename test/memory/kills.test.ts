import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { NODE_FLAGS } from "../support/node-flags.ts";
import { onSuiteStore } from "../support/postgres.ts";
import { type Answers, DAY, numbered, sweeping } from "./sweeping.ts";

const VICTIM = fileURLToPath(new URL("sweep-victim.mjs", import.meta.url));

async function killable(answers?: Answers) {
  const home = tempFolder();
  const opened = await sweeping(answers, { home });
  const options = onSuiteStore({ home, env: {}, config: opened.config });
  /** Runs a sweep in another process, which is killed after it has stored its cursor so many times. */
  async function kill(sweep: string, advances: number, ahead = 0) {
    const args = [
      ...NODE_FLAGS,
      VICTIM,
      JSON.stringify({ options, sweep, advances, now: Date.now() + ahead }),
    ];
    await expect(promisify(execFile)(process.execPath, args)).rejects.toMatchObject({ signal: "SIGKILL" });
  }
  /** The runtime also resumes the killed run, so the two may work side by side. */
  async function finish(sweep: string) {
    await opened.sweep(sweep);
    const statuses = async () => (await opened.runtime.runs()).map(({ status }) => status);
    await expect.poll(statuses, { timeout: 60_000 }).not.toContain("running");
  }
  return { ...opened, kill, sweep: finish };
}

test("extraction, killed, saves each memory once, though the model words it anew each time", async () => {
  let asked = 0;
  const { say, kill, sweep, texts } = await killable({
    extraction: (turns: any[]) => ({
      memories: turns.map(({ turn, text }) => ({ turn, quote: text, text: `${text} ${++asked}` })),
    }),
  });
  await say(["bees", "chess", "tea"]);
  await kill("extraction", 2);
  expect(await texts()).toEqual(["bees 1", "chess 2"]);
  await sweep("extraction");
  expect(await texts()).toEqual(["bees 1", "chess 2", "tea 3"]);
});

test("rollup, killed, summarises each stretch once", async () => {
  const { say, kill, sweep, value, calls } = await killable();
  await say(numbered(30));
  await kill("rollup", 1);
  expect(calls).toHaveLength(2);
  await sweep("rollup");
  const chunks = await value('await history.chunks_at_level(space, 1, { chat: "c" })');
  expect(chunks.map(({ first }: any) => first)).toEqual([1, 11, 21]);
});

test("linkgen, killed, links each memory once", async () => {
  const { add, kill, sweep, all, calls } = await killable();
  await add("Keeps bees.", "Plays chess.", "Likes tea.", "Sells bees.", "Teaches chess.", "Grows tea.");
  await kill("linkgen", 1);
  expect(calls).toHaveLength(2);
  await sweep("linkgen");
  expect((await all()).flatMap(({ edges }) => edges)).toHaveLength(3);
});

test("evolution, killed, refreshes each memory once", async () => {
  const { add, value, kill, sweep, all, calls } = await killable();
  const [a, b, , c, d] = await add("Bees.", "Hives.", "Alone.", "Chess.", "Openings.");
  for (const [from, to] of [
    [a, b],
    [c, d],
  ])
    await value(`await memory.update(space, "${from.id}", { edges: [{ type: "part_of", to: "${to.id}" }] })`);
  await kill("evolution", 0);
  expect(calls).toHaveLength(1);
  await sweep("evolution");
  expect((await all()).flatMap(({ context }) => context ?? [])).toEqual(Array(4).fill("Near 1 others."));
});

test("reflection, killed, draws each insight and lowers each confidence once", async () => {
  const { add, kill, sweep, all, pass, calls } = await killable();
  await add("Keeps bees.", "Sells bees.", "Fears bees.", ...numbered(50, (n) => `filler${n}`));
  await add("Plays chess.", "Teaches chess.", "Hates chess.");
  await kill("reflection", 0, 31 * DAY);
  expect(calls).toHaveLength(1);
  pass(31 * DAY);
  await sweep("reflection");
  const memories = await all();
  expect(memories.filter(({ origin }) => origin === "reflection")).toHaveLength(2);
  expect(memories.filter(({ confidence }) => confidence === 0.7)).toHaveLength(4);
});

test("decay, killed, halves each salience once", async () => {
  const { add, kill, sweep, pass, runtime } = await killable();
  await add(...numbered(210));
  const halved = async () =>
    (await runtime.memories.list({ limit: 1000 })).memories.filter(({ salience }) => salience === 0.5);
  await kill("decay", 0, 31 * DAY);
  expect(await halved()).toHaveLength(200);
  pass(31 * DAY);
  await sweep("decay");
  expect(await halved()).toHaveLength(210);
});

test("two runs of a sweep that get different replies keep one of them", async () => {
  let held: (() => void)[] = [];
  /** Holds the first request until the other run's has come, and numbers the two. */
  const inPairs = (reply: (n: number) => object) => () =>
    new Promise<object>((resolve) => {
      const n = held.length;
      held.push(() => resolve(reply(n)));
      if (n > 0) for (const release of held) release();
    });
  const { say, add, sweep, pass, all, texts } = await sweeping({
    extraction: inPairs((n) => ({ memories: [{ turn: 1, quote: "bees", text: `Keeps bees ${n}.` }] })),
    linkgen: inPairs((n) => ({ links: [{ number: 1, type: n ? "supports" : "part_of" }] })),
    reflection: inPairs((n) => ({ insight: `Insight ${n}.`, basis: [1, 2], contradictions: [] })),
  });
  const twice = (name: string) => {
    held = [];
    return Promise.all([sweep(name), sweep(name)]);
  };
  await say(["I keep bees."]);
  await twice("extraction");
  expect(await texts()).toHaveLength(1);
  await add("Sells bees.");
  await twice("linkgen");
  expect((await all()).flatMap(({ edges }) => edges)).toHaveLength(1);
  await add("Fears bees.");
  pass(31 * DAY);
  await twice("reflection");
  expect((await texts()).filter((text) => text.startsWith("Insight"))).toHaveLength(1);
});
