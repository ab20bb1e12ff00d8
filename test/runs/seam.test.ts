import { expect, test } from "vitest";
import { z } from "zod";
import { limitsSchema, MiB } from "../../src/base/limits.ts";
import { Turnstile } from "../../src/base/turnstile.ts";
import type { KernelState } from "../../src/kernel/state.ts";
import { SpaceGates } from "../../src/runs/effects/back-pressure.ts";
import { Broker } from "../../src/runs/effects/broker.ts";
import type { EffectDeclaration } from "../../src/runs/effects/declaration.ts";
import { chanceOf, RunControl } from "../../src/runs/effects/live-run.ts";
import { interruptOf } from "../../src/runs/effects/waiting.ts";
import { Execution } from "../../src/runs/executing/execution.ts";
import { Replay } from "../../src/runs/executing/replay.ts";
import { resultOf } from "../../src/runs/results/digest.ts";
import type { Answer } from "../../src/runs/trace/journal.ts";
import { planOf } from "../../src/runs/trace/records.ts";
import { MemoryBudget } from "../../src/work/memory-budget.ts";
import { Slices } from "../../src/work/slices.ts";
import { MemoryJournal, type Saved, stepperOnThisThread } from "./in-memory.ts";

const ID = "run_1";
const CELL = `
  const { price, pay } = use("tools@v1");
  const cents = await price({ of: "tea" });
  console.log("costs", cents);
  ({ receipt: await pay({ cents }), luck: Math.random() })`;

async function openHost() {
  const calls: string[] = [];
  const events: string[] = [];
  const tool = (name: string, output: unknown, fields: object): EffectDeclaration => ({
    name,
    class: "read",
    cost: "outside",
    input: z.unknown(),
    run: (_, { idempotencyKey }) => calls.push(`${name} ${idempotencyKey}`) && output,
    ...fields,
  });
  const methods = ["price", "pay"].map((name) => ({ name, effect: name }));
  const program = { id: "tools@v1", space: "home", methods };
  const effects = [
    tool("catalog.use", undefined, { sync: true, run: () => ({ version: "1", id: program.id, program }) }),
    tool("price", 250, {}),
    tool("pay", "paid", { class: "mutate", approval: async () => "pay" }),
  ];
  const broker = new Broker(effects, {
    policy: async (_name, usual) => usual,
    extendContext: () => ({}),
    scrubber: async () => ({ text: (text) => text }),
    inspect: String,
  });
  const threads = { borrow: () => Promise.reject(new Error("There are no threads.")) };
  const work = { slices: new Slices(), budget: new MemoryBudget(256 * MiB), turns: new Turnstile(), threads };
  const kernels = await stepperOnThisThread(work);
  const config = { timezone: "UTC", waits: { parkAfterMs: 60_000, interruptExpiryMs: 60_000 } };
  const host = { broker, kernels, work, config, gates: new SpaceGates(), chance: chanceOf() };
  const terms = { fresh: true, limits: limitsSchema.parse({}), seed: "seed", tools: [] };
  const plan = planOf({ task: { kind: "cell", source: CELL } }, terms);

  async function execute(from: KernelState, saved?: Saved) {
    const journal = new MemoryJournal(ID, saved);
    const kernel = {
      state: from,
      take: async () => {},
      rest() {},
      moveTo: (state) => (kernel.state = state),
    };
    const sink = { tell: (notice) => notice.type === "event" && events.push(notice.event.type) };
    const run = { id: ID, rootId: ID, space: "home", plan, journal, sink, control: new RunControl() };
    const execution = new Execution(host, run, kernel);
    await execution.proceed();
    const { status, conclusion } = await execution.finish();
    execution.close();
    const interrupts = Object.values(journal.saved.waits).map(interruptOf);
    const result = resultOf(ID, conclusion, status === "suspended" ? { interrupts } : undefined);
    return { result, kernel: kernel.state, json: JSON.stringify(journal.saved) };
  }

  /** Nothing of the first execution is left but the kernel's image and the journal's JSON. */
  function resume({ kernel, json }: { kernel: KernelState; json: string }, answer: Answer) {
    const saved = JSON.parse(json) as Saved;
    Object.assign(saved.waits["approval 2"], { state: "answered", answer });
    return execute(kernel, saved);
  }

  async function replay(json: string) {
    const { records } = JSON.parse(json) as Saved;
    const recordings = {
      traceOf: async () => ({ runId: ID, space: "home", plan, records }),
      childrenOf: async () => [],
      kernelBefore: async () => kernels.boot,
    };
    const run = { id: ID, kernel_id: "kernel_1", ordinal: 1, status: "ok" };
    return resultOf(ID, await new Replay(kernels, recordings).again(run));
  }
  return { calls, events, start: () => execute(kernels.boot), resume, replay };
}

test("a cell runs, waits for approval, resumes and replays with no store and no thread", async () => {
  const { calls, events, start, resume, replay } = await openHost();

  const first = await start();
  expect(first.result).toMatchObject({
    status: "suspended",
    output: ["costs 250"],
    interrupts: [{ kind: "approval", tool: "pay", input: { cents: 250 } }],
  });
  expect(calls).toEqual(["price run_1-1"]);

  const second = await resume(first, { approved: true });
  expect(second.result).toMatchObject({ status: "ok", value: { receipt: "paid", luck: expect.any(Number) } });
  expect(second.result.digest).toContain('Writes:\n- pay({"cents":250})');
  expect(events).toEqual(["effect", "interrupt", "interrupt_end", "effect"]);

  expect(await replay(second.json)).toEqual(second.result);
  await expect(replay(second.json.replace('\\"cents\\":250', '\\"cents\\":1'))).rejects.toMatchObject({
    code: "diverged",
  });
  expect(calls).toEqual(["price run_1-1", "pay run_1-2"]);
});

test("a refused call is not made, and one whose intent has no outcome is not made again", async () => {
  const { calls, start, resume } = await openHost();
  const first = await start();

  const refused = await resume(first, { approved: false, reason: "too dear" });
  expect(refused.result).toMatchObject({ error: { thrownCode: "refused" } });

  const saved = JSON.parse(first.json) as Saved;
  saved.records.push({ type: "intent", n: 2, label: "pay" });
  const cutOff = await resume({ ...first, json: JSON.stringify(saved) }, { approved: true });
  expect(cutOff.result).toMatchObject({ error: { thrownCode: "outcome_unknown" } });
  expect(calls).toEqual(["price run_1-1"]);
});
