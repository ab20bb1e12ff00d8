import { bytesOf } from "../../kernel/jobs.ts";
import type { Ending, Outcome } from "../../kernel/protocol.ts";
import type { CellScript } from "../../language/script.ts";
import type { Failure, GuestEvent, OutcomeRecord, StepRecord, TraceRecord } from "../trace/records.ts";

/** A digest has room for no more, and a parked run should not grow with its past. */
const MAX_LISTED_WRITES = 30;
const MAX_GUEST_NOTES = 20;

/** The code of the error for an effect that ran, but whose output the kernel cannot be given. */
export const OUTPUT_UNDELIVERABLE = "output_undeliverable";
export const OUTCOME_UNKNOWN = "outcome_unknown";

export interface PendingEffect {
  name: string;
  input?: string;
  hasIntent?: boolean;
  /** The guest gave it up. */
  isAborted?: boolean;
  /** Known, and not yet given to the guest. */
  outcome?: Outcome;
  childFuel?: number;
}

type WriteState = "done" | "failed" | "unknown";

export interface Writes {
  counts: Record<WriteState, number>;
  first: { n: number; label: string; state: WriteState }[];
}

/** How a run stands: what its records add up to. It is plain data, stored beside a parked run's image. */
export interface Progress {
  records: number;
  steps: number;
  /** Until the first step. */
  script?: CellScript;
  /** Of its own steps, and of the children whose outcome it has been given. */
  fuel: number;
  /** What its effects were charged. Absent: nothing. */
  effectFuel?: number;
  bytes: number;
  elapsedMs: number;
  lastStepAt: number;
  liveBytesAtStart: number;
  effects: number;
  pending: Record<number, PendingEffect>;
  /** The pending effects that have an outcome, in the order in which those came. */
  arrived: number[];
  output: string[];
  writes: Writes;
  notes: string[];
  /** The notes that can be taken back, by key. */
  keyedNotes?: Record<string, string>;
  end?: { ending: Ending; value?: string };
  failure?: Failure;
}

export function noProgress(): Progress {
  return {
    records: 0,
    steps: 0,
    fuel: 0,
    bytes: 0,
    elapsedMs: 0,
    lastStepAt: 0,
    liveBytesAtStart: 0,
    effects: 0,
    pending: {},
    arrived: [],
    output: [],
    writes: { counts: { done: 0, failed: 0, unknown: 0 }, first: [] },
    notes: [],
  };
}

export function isOver({ end, failure }: Progress): boolean {
  return end !== undefined || failure !== undefined;
}

export function advance(progress: Progress, record: TraceRecord): void {
  progress.records += 1;
  switch (record.type) {
    case "compiled":
      progress.script = record.script;
      break;
    case "note":
      addNote(progress, record.text, record.key);
      break;
    case "step":
      addStep(progress, record);
      break;
    case "intent":
      addIntent(progress, record.n, record.label);
      break;
    case "outcome":
      addOutcome(progress, record);
      progress.effectFuel = (progress.effectFuel ?? 0) + (record.fuel ?? 0);
      break;
    case "charge":
      progress.effectFuel = (progress.effectFuel ?? 0) + record.fuel;
      break;
    case "failure":
      progress.failure = record.failure;
      break;
  }
}

function addStep(progress: Progress, step: StepRecord): void {
  if (step.settles !== undefined) {
    const settled = progress.pending[step.settles];
    progress.fuel += settled?.childFuel ?? 0;
    progress.bytes += bytesOf(settled?.outcome);
    progress.arrived.splice(progress.arrived.indexOf(step.settles), 1);
    delete progress.pending[step.settles];
  }
  progress.steps += 1;
  progress.script = undefined;
  progress.fuel += step.fuel;
  progress.elapsedMs = step.elapsedMs;
  progress.lastStepAt = step.at + (step.ticks?.at(-1)?.[1] ?? 0);
  progress.liveBytesAtStart = step.liveBytes ?? progress.liveBytesAtStart;
  progress.failure = step.failure;
  for (const event of step.events) addEvent(progress, event);
}

function addEvent(progress: Progress, event: GuestEvent): void {
  progress.bytes += 100 + (event.payload?.length ?? 0) + (event.type === "call" ? bytesOf(event.answer) : 0);
  if (event.type === "output") progress.output.push(event.payload ?? "");
  if (event.type === "note" && progress.notes.length < MAX_GUEST_NOTES) addNote(progress, event.text);
  if (progress.failure) return;
  if (event.type === "effect") {
    progress.effects = event.n;
    progress.pending[event.n] = { name: event.name, input: event.payload };
  } else if (event.type === "abort") {
    const pending = progress.pending[event.n];
    if (pending) pending.isAborted = true;
  } else if (event.type === "end") {
    progress.end = { ending: event.ending, value: event.payload };
  }
}

/** Whether adding this note would change nothing. */
export function hasNote({ notes, keyedNotes }: Progress, text: string, key?: string): boolean {
  return key === undefined ? notes.includes(text) : (keyedNotes?.[key] ?? "") === text;
}

function addNote(progress: Progress, text: string, key?: string): void {
  if (hasNote(progress, text, key)) return;
  if (key === undefined) progress.notes.push(text);
  else {
    progress.keyedNotes ??= {};
    if (text) progress.keyedNotes[key] = text;
    else delete progress.keyedNotes[key];
  }
}

function addIntent({ pending, writes }: Progress, n: number, label: string): void {
  Object.assign(pending[n] ?? {}, { hasIntent: true });
  writes.counts.unknown += 1;
  if (writes.first.length < MAX_LISTED_WRITES) writes.first.push({ n, label, state: "unknown" });
}

function addOutcome(progress: Progress, { n, outcome, child }: OutcomeRecord): void {
  const pending = progress.pending[n];
  if (!pending) return;
  pending.outcome = outcome;
  pending.childFuel = child?.fuel;
  progress.arrived.push(n);
  if (child?.write !== undefined) addIntent(progress, n, child.write);
  // A child that wrote and then failed has done a part of its work.
  if (!pending.hasIntent || (child?.write !== undefined && "error" in outcome)) return;
  const state = writeStateOf(outcome);
  progress.writes.counts.unknown -= 1;
  progress.writes.counts[state] += 1;
  Object.assign(progress.writes.first.find((write) => write.n === n) ?? {}, { state });
}

function writeStateOf(outcome: Outcome): WriteState {
  if (!("error" in outcome) || outcome.error.code === OUTPUT_UNDELIVERABLE) return "done";
  return outcome.error.code === OUTCOME_UNKNOWN ? "unknown" : "failed";
}
