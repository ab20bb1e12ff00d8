// A small kernel keeps no trace: only what its unfinished cell's records add up to, and that cell's waits.

import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { interruptOf } from "../runs/effects/waiting.ts";
import type { Suspension } from "../runs/results/digest.ts";
import type { Answer, Journal, Wait, WaitDetail, WaitKey, Waits } from "../runs/trace/journal.ts";
import type { StepRecord, TraceRecord } from "../runs/trace/records.ts";
import { advance, newRunState, type RunState } from "../runs/trace/run-state.ts";
import { shortHash } from "./ids.ts";

type KeptWait = Wait & { n: number; answer?: Answer };

/** It is part of a saved state, so fields may be added but never changed. */
export interface Progress {
  state: RunState;
  waits: KeptWait[];
  /** Once the order of its calls could differ between two copies: the keys of the pending ones, and how often each was made. */
  naming?: { keys: Record<number, string>; counts: Record<string, number> };
}

export class MemoryJournal implements Journal, Waits {
  readonly state: RunState;
  readonly waits: Waits = this;
  private readonly runId: string;
  private readonly byId: Map<string, KeptWait>;
  private naming: Progress["naming"];
  /** A saved state may go on beside this one, or in its place. */
  private hasCopy: boolean;

  constructor(runId: string, saved?: Progress) {
    const { state, waits, naming } = saved ?? { state: newRunState(), waits: [] };
    this.naming = naming;
    this.hasCopy = saved !== undefined;
    this.runId = runId;
    this.state = state;
    this.byId = new Map(waits.map((wait) => [wait.id, wait]));
  }

  /** For a saved state. */
  copy(): Progress {
    this.hasCopy = true;
    return structuredClone({ state: this.state, waits: this.pendingWaits, naming: this.naming });
  }

  get suspension(): Suspension {
    const open = this.pendingWaits.filter(isOpen);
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
    if (record.type === "step" && this.hasCopy) this.name(record);
    advance(this.state, record);
  }

  keyOf(n: number): string | undefined {
    return this.naming?.keys[n];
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

  private get pendingWaits(): KeptWait[] {
    return [...this.byId.values()].filter(({ n }) => n in this.state.pending);
  }

  /**
   * While one call at a time is pending, each copy numbers the calls alike. With several, whichever ends first decides the
   * numbers, and one write could get another's key. From then on, a call is named by what it asks for.
   */
  private name({ settles, events }: StepRecord): void {
    if (!this.naming && settles !== undefined && Object.keys(this.state.pending).length > 1)
      this.naming = { keys: {}, counts: {} };
    if (!this.naming) return;
    const { keys, counts } = this.naming;
    if (settles !== undefined) delete keys[settles];
    for (const event of events) {
      if (event.type !== "effect") continue;
      const call = shortHash(`${event.name} ${event.payload}`);
      counts[call] = (counts[call] ?? 0) + 1;
      keys[event.n] = `${call}-${counts[call]}`;
    }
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
