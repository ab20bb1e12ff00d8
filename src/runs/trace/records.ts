// The stored form of a trace. Released homes hold it, so fields may be added but never changed.
import type { Json } from "../../base/codec.ts";
import type { Limits } from "../../base/limits.ts";
import type { Outcome, ProgramTask, Signal, Tick, Upgrade } from "../../kernel/protocol.ts";
import type { CellScript } from "../../language/script.ts";
import type { EffectClass, SyncContext } from "../effects/effect.ts";
import type { RunError } from "../results/result.ts";

/** What a run was asked to do, and under which terms. */
export interface Plan {
  /** Of a source past the limit, only the start is kept. `args` is wire text. */
  task: { kind: "cell"; source: string; isTooLarge?: boolean } | ProgramTask;
  limits: Limits;
  seed: string;
  grants: string[];
  /** JSON text of a record. */
  scope: string;
  fresh: boolean;
  /** The names of the host's tools, one per line. They tell which processes can go on with the run. */
  tools: string;
  /** An IANA name. Absent in runs of format 11, whose code ran in UTC. */
  timezone?: string;
}

export function scopeOf(plan: Plan): Record<string, Json> {
  return JSON.parse(plan.scope) as Record<string, Json>;
}

export function syncContextOf(space: string, plan: Plan): SyncContext {
  return { space, scope: scopeOf(plan), limits: plan.limits, timezone: plan.timezone ?? "UTC" };
}

/** A synchronous effect, with its answer. */
export interface Call {
  type: "call";
  name: string;
  span?: number;
  answer: Outcome;
}

/** `payload` is an effect's input or the run's value, as wire text, or a line of output. */
export type GuestEvent = (Signal | Call) & { payload?: string };

/** An end that the host decided. */
export interface Failure extends Omit<RunError, "name"> {
  rolledBack: boolean;
}

export interface StepRecord {
  type: "step";
  at: number;
  /** How the guest's clock moved from there. */
  ticks?: Tick[];
  /** In the first step, unless the kernel was empty: the catalog's version. */
  catalog?: string;
  /** In the first step: what a kernel of an earlier release was given before it. */
  upgrades?: Upgrade[];
  /** The effect whose outcome the guest was given. Absent in the first step. */
  settles?: number;
  fuel: number;
  /** What the run's effects had been charged when the step began. Absent: nothing. */
  effectFuel?: number;
  /** In the first step: the kernel's live bytes before it. */
  liveBytes?: number;
  /** Wall time so far, without the time spent suspended. */
  elapsedMs: number;
  events: GuestEvent[];
  /** The step ended the run, and the effects that it asked for were not started. */
  failure?: Failure;
}

export interface OutcomeRecord {
  type: "outcome";
  n: number;
  at: number;
  /** Absent if the effect was refused before that was known. */
  class?: EffectClass;
  outcome: Outcome;
  /** What the host charged for it. Absent in runs of format 11. */
  fuel?: number;
  /** `write` is the label under which the call is listed, if the child wrote something. */
  child?: { runId: string; fuel: number; write?: string };
}

export type TraceRecord =
  | { type: "compiled"; script: CellScript }
  /** It takes the place of an earlier one with its `key`, or else with its text. With no text, it only does that. */
  | { type: "note"; text: string; key?: string }
  | StepRecord
  /** A write is about to be executed. */
  | { type: "intent"; n: number; label: string }
  | OutcomeRecord
  /** For the effects that were cut off or began to wait, and so have no outcome to carry it. */
  | { type: "charge"; fuel: number }
  | { type: "failure"; failure: Failure };
