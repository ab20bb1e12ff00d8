// A small kernel keeps no trace: only what its unfinished cell's records add up to, and that cell's waits.

import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { interruptOf } from "../runs/effects/waiting.ts";
import type { Suspension } from "../runs/results/digest.ts";
import type { Answer, Journal, Wait, WaitDetail, WaitKey, Waits } from "../runs/trace/journal.ts";
import type { TraceRecord } from "../runs/trace/records.ts";
import { advance, newRunState, type RunState } from "../runs/trace/run-state.ts";

type KeptWait = Wait & { n: number; answer?: Answer };

/** It is part of a saved state, so fields may be added but never changed. */
export interface Progress {
  state: RunState;
  waits: KeptWait[];
}

export class MemoryJournal implements Journal, Waits {
  readonly state: RunState;
  readonly waits: Waits = this;
  private readonly runId: string;
  private readonly byId: Map<string, KeptWait>;

  constructor(runId: string, { state, waits }: Progress = { state: newRunState(), waits: [] }) {
    this.runId = runId;
    this.state = state;
    this.byId = new Map(waits.map((wait) => [wait.id, wait]));
  }

  get progress(): Progress {
    return { state: this.state, waits: [...this.byId.values()].filter(({ n }) => n in this.state.pending) };
  }

  get suspension(): Suspension {
    const open = this.progress.waits.filter(isOpen);
    const interrupts = open.filter(({ kind }) => kind !== "timer").map(interruptOf);
    const wakes = open.filter(({ kind }) => kind === "timer").map(({ dueAt }) => dueAt);
    const first = wakes.reduce((least, time) => Math.min(least, time), Number.POSITIVE_INFINITY);
    return wakes.length > 0 ? { interrupts, wakesAt: new Date(first).toISOString() } : { interrupts };
  }

  answer(id: string, answer: Answer): void {
    const wait = this.byId.get(id);
    if (!wait || wait.kind === "timer") throw unknownInterrupt(id);
    if (wait.answer) throw new AnyrtError("already_resolved", `Interrupt ${id} is already resolved.`);
    if (!isOpen(wait))
      throw new AnyrtError("interrupt_closed", `Interrupt ${id} has expired. resume() lets its cell go on.`);
    Object.assign(wait, { state: "answered", answer });
  }

  add(record: TraceRecord): void {
    advance(this.state, record);
  }

  storeBefore(): undefined {
    return undefined;
  }

  async intend(n: number, label: string): Promise<void> {
    this.add({ type: "intent", n, label });
  }

  async transact(write: (tx: unknown) => Promise<TraceRecord[]>): Promise<void> {
    for (const record of await write(undefined)) this.add(record);
  }

  async find(key: WaitKey): Promise<Wait | undefined> {
    return this.byId.get(this.idOf(key));
  }

  async open(key: WaitKey, detail: WaitDetail, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const [id, { n, kind }] = [this.idOf(key), key];
    this.byId.set(id, { ...detail, id, n, kind, runId: this.runId, state: "open" });
    return id;
  }

  async markDelivered(id: string): Promise<void> {
    Object.assign(this.byId.get(id) ?? {}, { isSending: false });
  }

  async close(id: string): Promise<Answer | undefined> {
    return Object.assign(this.byId.get(id) as KeptWait, { state: "closed" }).answer;
  }

  async standingApproval(): Promise<undefined> {
    return undefined;
  }

  private idOf({ n, kind, topic = "" }: WaitKey): string {
    return `${this.runId.replace("run", "int")}_${n}_${kind}${topic}`;
  }
}

export function unknownInterrupt(id: string): AnyrtError {
  return new AnyrtError("unknown_interrupt", `No interrupt ${shown(id)}. interrupts() lists the open ones.`);
}

function isOpen({ state, dueAt }: Wait): boolean {
  return state === "open" && dueAt > Date.now();
}
