import { setTimeout as sleep } from "node:timers/promises";
import type { KyselyPlugin } from "kysely";
import { expect, test, vi } from "vitest";
import { EventLog } from "../../src/runs/stored/event-log.ts";
import { settledResult } from "../../src/runs/stored/results.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { notingTools, T } from "./tools.ts";

async function until(type: string, events: AsyncIterable<any>) {
  const seen = [];
  for await (const logged of events) if (seen.push(logged) && logged.event.type === type) break;
  return seen;
}

test("another runtime follows a chat live, and can go on after any event", async () => {
  const model = await scriptedModel([
    runCell(`${T} await t.save({ what: "a" }); await t.pay({ to: "b" })`),
    "All is paid.",
  ]);
  const home = tempFolder();
  const { runtime } = await open({ home, config: model.config, tools: notingTools().tools });
  const { events } = (await open({ home, resume: false })).system;
  const follow = (seq: number) =>
    events.follow({ space: "home", chat: "c" }, seq, new AbortController().signal);

  const [first, parked] = await Promise.all([
    until("run_end", follow(0)),
    runtime.ask("Pay.", { chat: "c" }),
  ]);
  const types = first.map(({ event }) => event.type);
  expect(types).toEqual([
    "run_start",
    "turn_start",
    "step_end",
    "cell_start",
    "effect",
    "interrupt",
    "run_end",
  ]);
  expect(first.at(-1).event.result).toEqual(parked);
  expect(await until("run_end", follow(first[3].seq))).toEqual(first.slice(4));

  await runtime.resolve(first[5].event.interrupt.id, { approved: true });
  const rest = (await until("run_end", follow(first.at(-1).seq))).map(({ event }) => event);
  expect(rest.map(({ delta = "" }) => delta).join("")).toBe("All is paid.");
  expect(rest.map(({ type }) => type)).toContain("interrupt_end");
});

test("while the store does not answer, a follower waits on one query, and then goes on", async () => {
  const { store, events } = (await open({ resume: false })).system;
  let outage: Promise<void> | undefined;
  let waiting = 0;
  const away: KyselyPlugin = {
    transformQuery({ node }) {
      if (outage) waiting += 1;
      return node;
    },
    async transformResult({ result }) {
      await outage;
      return result;
    },
  };
  const log = new EventLog({ ...store, db: store.db.withPlugin(away) });
  const following = log.follow({ space: "home" }, 0, new AbortController().signal);
  events.add({ space: "home" }, { type: "run_start", runId: "before" });
  expect((await following.next()).value.event.runId).toBe("before");

  let end = () => {};
  outage = new Promise((resolve) => (end = resolve));
  await vi.waitFor(() => expect(waiting).toBeGreaterThan(0), { timeout: 10_000 });
  await sleep(1000);
  expect(waiting).toBe(1);
  end();
  events.add({ space: "home" }, { type: "run_start", runId: "after" });
  expect((await following.next()).value.event.runId).toBe("after");
  await log.close();
});

test("a message sent in the middle of a turn joins it, also during its last step", async () => {
  const send = (text: string) => system.turns.send("home", { text, chat: "c" });
  const joined: any[] = [];
  const model = await scriptedModel([
    async () => (joined.push(await send("Use metres.")) ? runCell("1") : ""),
    async () => (joined.push(await send("And feet.")) ? "1 m" : ""),
    "3.3 ft",
    "Bye.",
  ]);
  const { system } = await open({ config: model.config });
  const first = await send("How long?");
  expect(okValue(await first.result)).toMatchObject({ text: "3.3 ft", steps: 3 });
  expect(joined).toMatchObject([1, 2].map(() => ({ joined: true, runId: first.runId })));
  expect(model.requests.slice(1).map(({ messages }) => messages.at(-1)?.content)).toEqual([
    "Use metres.",
    "And feet.",
  ]);
  const later = await send("Thanks.");
  expect([later.joined, okValue(await later.result).text]).toEqual([false, "Bye."]);
});

test("a run with a given id starts once, however many ask for it", async () => {
  const { calls, tools } = notingTools();
  const home = tempFolder();
  const both = [await open({ home, tools }), await open({ home, tools })];
  const task = { kind: "cell", source: `${T} await t.save({ what: "a", ms: 50 })` } as const;
  const results = await Promise.all(
    [...both, ...both].map(({ system }) => system.runs.start({ id: "run_1", task, space: "home" })),
  );
  expect(results.map(okValue)).toEqual(Array(4).fill("saved a"));
  expect(calls).toHaveLength(1);
});

test("a workspace sees nothing of another", async () => {
  const { runtime } = await open({ tools: notingTools().tools });
  const [ann, bob] = [await runtime.workspace("ann"), await runtime.workspace("bob")];
  const { runId } = await (await ann.kernel("k")).runCell(`${T} const mine = 1; await t.pay({ to: space })`);
  const [interrupt] = await ann.interrupts();
  expect(okValue(await (await bob.kernel("k")).runCell("typeof mine"))).toBe("undefined");
  expect([await bob.interrupts(), (await bob.runs()).length]).toEqual([[], 1]);
  for (const method of ["trace", "cancel", "resume", "replay", "exportRun"] as const) {
    await expect(bob[method](runId)).rejects.toMatchObject({ code: "unknown_run" });
  }
  await expect(bob.resolve(interrupt!.id, { approved: true })).rejects.toMatchObject({
    code: "unknown_interrupt",
  });
  await vi.waitFor(async () => expect(await runtime.interrupts()).toEqual([interrupt]));
  expect(okValue(await ann.resolve(interrupt!.id, { approved: true }))).toBe("paid ann");
  await expect(runtime.workspace("agent")).rejects.toThrow(/is an overlay/);
});

test("a cursor leaves out what came before it, though that was not stored yet", async () => {
  const { events } = (await open({ resume: false })).system;
  const channel = { space: "home", chat: "c" };
  const runsAfter = async (seq: number) => {
    const runs = [];
    for await (const { event } of events.stored(channel, seq)) runs.push(event.runId);
    return runs;
  };

  events.add(channel, { type: "text", runId: "first", delta: "Hello." });
  expect(await runsAfter(await events.head())).toEqual([]);

  events.add(channel, { type: "run_end", runId: "first" });
  await sleep(3);
  const startedAt = Date.now();
  events.add(channel, { type: "run_start", runId: "second" });
  await events.flush();
  expect(await runsAfter(await events.lastBefore(channel, startedAt))).toEqual(["second"]);
});

test("a follower that is slow to begin does not make another miss an event", async () => {
  const { store, events } = (await open({ resume: false })).system;
  const log = new EventLog(store);
  const follow = (chat: string) =>
    log.follow({ space: "home", chat }, 0, new AbortController().signal).next();
  let answer = (_seq: number) => {};
  vi.spyOn(log, "head").mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
  const [slow, quick] = [follow("slow"), follow("quick")];
  await sleep(20);

  events.add({ space: "home", chat: "quick" }, { type: "run_start", runId: "one" });
  answer(await events.head());
  expect((await quick).value.event.runId).toBe("one");
  await log.close();
  await slow;
});

test("what is flushed while a write waits goes into one more write, in order", async () => {
  const { store, events } = (await open({ resume: false })).system;
  let end = () => {};
  const outage = new Promise<void>((resolve) => (end = resolve));
  const write = vi.fn((work, lanes) => outage.then(() => store.write(work, lanes)));
  const log = new EventLog({ ...store, writeUnflushed: write } as typeof store);
  const ids = Array.from({ length: 10 }, (_, n) => `run${n}`);
  for (const runId of ids) {
    log.add({ space: "home" }, { type: "run_end", runId });
    await sleep(1);
  }
  end();
  await log.close();
  expect(write).toHaveBeenCalledTimes(2);
  const stored = [];
  for await (const { event } of events.stored({ space: "home" }, 0)) stored.push(event.runId);
  expect(stored).toEqual(ids);
});

test("another process that sees a turn's result can read its text, however slowly events are stored", async () => {
  const [home, model] = [tempFolder(), await scriptedModel(["Hello."])];
  const { system } = await open({ home, config: model.config });
  const other = (await open({ home, resume: false })).system;
  const write = (system.events as any).write.bind(system.events);
  (system.events as any).write = (rows) => sleep(500).then(() => write(rows));

  const { runId } = await system.turns.send("home", { text: "Hi.", chat: "c" });
  await vi.waitFor(async () => expect(await settledResult(other.store.db, runId)).toBeDefined(), 30_000);
  let text = "";
  for await (const { event } of other.events.stored({ space: "home", chat: "c" }, 0))
    text += event.delta ?? "";
  expect(text).toBe("Hello.");
});
