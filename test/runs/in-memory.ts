// A journal and a stepper with no store and no thread: all that the portable part of runs/ asks of its host.

import { loadEngine } from "../../src/kernel/engine.ts";
import { Instance } from "../../src/kernel/instance.ts";
import type { Outcome } from "../../src/kernel/protocol.ts";
import type { KernelState, Stepper } from "../../src/kernel/state.ts";
import { Stop } from "../../src/kernel/stop.ts";
import { compileCell } from "../../src/language/cell/compile.ts";
import type { Answer, Journal, Wait, WaitDetail, Waits } from "../../src/runs/trace/journal.ts";
import type { TraceRecord } from "../../src/runs/trace/records.ts";
import { advance, newRunState } from "../../src/runs/trace/run-state.ts";
import { type Means, Work } from "../../src/work/work.ts";

/** All of a run that outlives its execution. It is JSON. */
export interface Saved {
  records: TraceRecord[];
  waits: Record<string, Wait & { answer?: Answer }>;
}

export class MemoryJournal implements Journal, Waits {
  readonly state = newRunState();
  readonly waits = this;
  readonly saved: Saved;
  private readonly runId: string;

  constructor(runId: string, saved: Saved = { records: [], waits: {} }) {
    this.runId = runId;
    this.saved = saved;
    for (const record of saved.records) advance(this.state, record);
  }

  add(record: TraceRecord) {
    advance(this.state, record);
    this.saved.records.push(record);
  }

  storeBefore() {
    return undefined;
  }

  async intend(n: number, label: string) {
    this.add({ type: "intent", n, label });
  }

  async transact(write: (tx: unknown) => Promise<TraceRecord[]>) {
    for (const record of await write(undefined)) this.add(record);
  }

  async find({ n, kind }) {
    return structuredClone(this.saved.waits[`${kind} ${n}`]);
  }

  async open({ n, kind }, detail: WaitDetail) {
    const id = `${kind} ${n}`;
    this.saved.waits[id] = { ...detail, id, kind, runId: this.runId, state: "open" };
    return id;
  }

  async markDelivered(id: string) {
    this.saved.waits[id].isSending = false;
  }

  async close(id: string) {
    this.saved.waits[id].state = "closed";
    return this.saved.waits[id].answer;
  }

  async standingApproval() {
    return undefined;
  }
}

/** Each state is an image. A step that asks the host is stopped, and taken again with the answer. */
export async function stepperOnThisThread(means: Means): Promise<Stepper> {
  const engine = await loadEngine();
  const instance = new Instance(engine);
  const boot: KernelState = {
    id: 0,
    engine,
    level: 0,
    image: engine.bootImage,
    replayCost: 0,
    trailBytes: 0,
  };
  return {
    boot,
    compile: async (source) => compileCell(source),
    upgradesFor: async () => undefined,
    workFor: (space) => new Work(means, space, new AbortController().signal),
    async step(state, request, allowance, link) {
      for (const answers: Outcome[] = []; ; ) {
        let asked = 0;
        let open: [string, string | undefined] | undefined;
        const ask = (header: string, payload: string | undefined) => {
          if (asked < answers.length) return answers[asked++];
          open = [header, payload];
          throw new Stop("interrupted");
        };
        instance.restore(state.image);
        const report = instance.step(request, allowance, { ask, isInterrupted: () => false });
        if (!open) return { report, state: report.stop ? state : { ...state, image: instance.capture() } };
        answers.push(await link.answer(...open));
      }
    },
  };
}
