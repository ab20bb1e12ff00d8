import type { Ending, Outcome } from "../../kernel/protocol.ts";
import { bytesOf } from "../../kernel/state.ts";
import type { CellScript } from "../../language/script.ts";
import type { Conclusion, WriteState, Writes } from "../results/digest.ts";
import type { Failure } from "../results/failures.ts";
import type { RunError } from "../results/result.ts";
import type { GuestEvent, OutcomeRecord, Plan, StepRecord, TraceRecord } from "./records.ts";

/** A digest has room for no more, and a suspended run should not grow with its past. */
const MAX_LISTED_WRITES = 30;
const MAX_GUEST_NOTES = 20;
const FAILURE_NAMES: Partial<Record<RunError["code"], string>> = {
  syntax_error: "SyntaxError",
  exception: "Error",
};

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
  /** The questions whose answers are in the trace. */
  answered?: string[];
}

/** What a run's records add up to. Checkpoints store it, so fields may be added but never changed. */
export interface RunState {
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

export function newRunState(): RunState {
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

export function isOver({ end, failure }: RunState): boolean {
  return end !== undefined || failure !== undefined;
}

export function advance(state: RunState, record: TraceRecord): void {
  state.records += 1;
  switch (record.type) {
    case "compiled":
      state.script = record.script;
      break;
    case "note":
      addNote(state, record.text, record.key);
      break;
    case "step":
      addStep(state, record);
      break;
    case "intent":
      addIntent(state, record.n, record.label);
      break;
    case "answer": {
      const pending = state.pending[record.n];
      if (pending) pending.answered = [...(pending.answered ?? []), record.question];
      break;
    }
    case "outcome":
      addOutcome(state, record);
      state.effectFuel = (state.effectFuel ?? 0) + (record.fuel ?? 0);
      break;
    case "charge":
      state.effectFuel = (state.effectFuel ?? 0) + record.fuel;
      break;
    case "failure":
      state.failure = record.failure;
      break;
  }
}

function addStep(state: RunState, step: StepRecord): void {
  if (step.settles !== undefined) {
    const settled = state.pending[step.settles];
    state.fuel += settled?.childFuel ?? 0;
    state.bytes += bytesOf(settled?.outcome);
    state.arrived.splice(state.arrived.indexOf(step.settles), 1);
    delete state.pending[step.settles];
  }
  state.steps += 1;
  state.script = undefined;
  state.fuel += step.fuel;
  state.elapsedMs = step.elapsedMs;
  state.lastStepAt = step.at + (step.ticks?.at(-1)?.[1] ?? 0);
  state.liveBytesAtStart = step.liveBytes ?? state.liveBytesAtStart;
  state.failure = step.failure;
  for (const event of step.events) addEvent(state, event);
}

function addEvent(state: RunState, event: GuestEvent): void {
  state.bytes += 100 + (event.payload?.length ?? 0) + (event.type === "call" ? bytesOf(event.answer) : 0);
  if (event.type === "output") state.output.push(event.payload ?? "");
  if (event.type === "note" && state.notes.length < MAX_GUEST_NOTES) addNote(state, event.text);
  if (state.failure) return;
  if (event.type === "effect") {
    state.effects = event.n;
    state.pending[event.n] = { name: event.name, input: event.payload };
  } else if (event.type === "abort") {
    const pending = state.pending[event.n];
    if (pending) pending.isAborted = true;
  } else if (event.type === "end") {
    state.end = { ending: event.ending, value: event.payload };
  }
}

/** Whether adding this note would change nothing. */
export function hasNote({ notes, keyedNotes }: RunState, text: string, key?: string): boolean {
  return key === undefined ? notes.includes(text) : (keyedNotes?.[key] ?? "") === text;
}

function addNote(state: RunState, text: string, key?: string): void {
  if (hasNote(state, text, key)) return;
  if (key === undefined) state.notes.push(text);
  else {
    state.keyedNotes ??= {};
    if (text) state.keyedNotes[key] = text;
    else delete state.keyedNotes[key];
  }
}

function addIntent({ pending, writes }: RunState, n: number, label: string): void {
  Object.assign(pending[n] ?? {}, { hasIntent: true });
  writes.counts.unknown += 1;
  if (writes.first.length < MAX_LISTED_WRITES) writes.first.push({ n, label, state: "unknown" });
}

function addOutcome(state: RunState, { n, outcome, child }: OutcomeRecord): void {
  const pending = state.pending[n];
  if (!pending) return;
  pending.outcome = outcome;
  pending.childFuel = child?.fuel;
  state.arrived.push(n);
  if (child?.write !== undefined) addIntent(state, n, child.write);
  // A child that wrote and then failed has done a part of its work.
  if (!pending.hasIntent || (child?.write !== undefined && "error" in outcome)) return;
  const ended = writeStateOf(outcome);
  state.writes.counts.unknown -= 1;
  state.writes.counts[ended] += 1;
  Object.assign(state.writes.first.find((write) => write.n === n) ?? {}, { state: ended });
}

function writeStateOf(outcome: Outcome): WriteState {
  if (!("error" in outcome) || outcome.error.code === OUTPUT_UNDELIVERABLE) return "done";
  return outcome.error.code === OUTCOME_UNKNOWN ? "unknown" : "failed";
}

function errorOf({ failure, end }: RunState): RunError | undefined {
  if (failure) {
    const { rolledBack: _, ...error } = failure;
    return { name: FAILURE_NAMES[failure.code] ?? "LimitError", ...error };
  }
  if (end?.ending.thrown) {
    const { frames: _, ...thrown } = end.ending.thrown;
    return { code: end.ending.refused ? "syntax_error" : "exception", ...thrown };
  }
  if (!end?.ending.stalled) return undefined;
  const message =
    "The code awaits a promise that nothing can settle. Make sure that it is resolved or rejected.";
  return { code: "stalled", name: "Error", message };
}

export function conclude({ task, limits, grants }: Plan, state: RunState): Conclusion {
  const error = errorOf(state);
  const undelivered = Object.values(state.pending).reduce((sum, { childFuel = 0 }) => sum + childFuel, 0);
  const lines = task.kind === "cell" && error?.line ? task.source.split(/\r\n?|\n/, error.line) : [];
  return {
    error,
    value: error ? undefined : state.end?.value,
    output: state.output,
    rolledBack: state.failure?.rolledBack ?? false,
    fuel: state.fuel + (state.effectFuel ?? 0) + undelivered,
    // A turn itself writes only its own chat. Each of its cells lists what that one wrote.
    writes: (grants.includes("loop") ? newRunState() : state).writes,
    notes: [...new Set([...state.notes, ...Object.values(state.keyedNotes ?? {})])],
    ending: state.end?.ending,
    sourceLine: lines.at(-1),
    digestChars: limits.digestChars,
  };
}
