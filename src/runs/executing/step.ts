import { messageOf } from "../../base/errors.ts";
import { FULL_SHARE, MiB } from "../../base/limits.ts";
import { bytesOf } from "../../kernel/jobs.ts";
import type { KernelState, Kernels } from "../../kernel/kernels.ts";
import type { Outcome, Step, StepReport, Stimulus } from "../../kernel/protocol.ts";
import type { JobLink } from "../../kernel/thread.ts";
import type { CellScript } from "../../language/script.ts";
import { stopped, tooCostlyEffects, tooFull, tooManyEffects } from "../results/failures.ts";
import type { Failure, GuestEvent, Plan, StepRecord } from "../trace/records.ts";
import { parseEmissions } from "./guest-events.ts";
import type { Progress } from "./run-state.ts";

/** Any cell leaves a few bytes behind, and a kernel that is just about full must still run one. */
const FULL_KERNEL_SLACK_BYTES = 16 * 1024;

/** A run, as far as its kernel is concerned. Live runs and replays take their steps through this file alike. */
export interface Course {
  space: string;
  plan: Plan;
  progress: Progress;
}

/** What the host decides about a step. A step's record is the cue to take it again. */
export type StepCue = Pick<
  StepRecord,
  "at" | "settles" | "elapsedMs" | "effectFuel" | "catalog" | "upgrades"
> &
  Pick<Stimulus, "ticks">;

function stimulusOf({ space, plan, progress }: Course, cue: StepCue): Stimulus {
  const { at, ticks, settles, catalog, upgrades } = cue;
  const { outputBytes, valueBytes, digestChars, memoryMiB } = plan.limits;
  const terms = { at, ticks, seed: plan.seed, timezone: plan.timezone, memoryMiB };
  if (settles !== undefined) {
    const outcome = progress.pending[settles]?.outcome as Outcome;
    return { ...terms, input: { n: settles, outcome } };
  }
  const task =
    plan.task.kind === "cell"
      ? ({ kind: "cell", script: progress.script as CellScript } as const)
      : plan.task;
  const start = { task, space, outputBytes, valueBytes, digestChars, catalog };
  return { ...terms, input: { start, upgrades } };
}

/** A recorded step, in the form in which a kernel takes it again. `progress` must not include it yet. */
export function stepOf(course: Course, record: StepRecord): Step {
  const answers = record.events.flatMap((event) => (event.type === "call" ? [event.answer] : []));
  return { ...stimulusOf(course, record), ticks: record.ticks, answers, fuel: record.fuel };
}

/** Takes one step, and returns its record for the caller to add. `maxFuel` stands in for what the run has left. */
export async function takeStep(
  kernels: Kernels,
  state: KernelState,
  course: Course,
  cue: StepCue,
  link: JobLink,
  maxFuel?: number,
): Promise<{ record: StepRecord; state: KernelState }> {
  const { progress, plan } = course;
  const settled = cue.settles === undefined ? undefined : progress.pending[cue.settles];
  const burnt = progress.fuel + (cue.effectFuel ?? 0) + (settled?.childFuel ?? 0);
  const allowance = {
    fuel: maxFuel ?? Math.max(0, plan.limits.fuel - burnt),
    bytes: plan.limits.traceBytes - progress.bytes - bytesOf(settled?.outcome),
  };
  const stepped = await kernels.step(state, stimulusOf(course, cue), allowance, {
    ...link,
    space: course.space,
  });
  const { report } = stepped;
  const work = kernels.workFor(course.space);
  let events: GuestEvent[] = [];
  try {
    events = await parseEmissions(report.emissions, progress.effects, work);
  } catch (error) {
    report.stop ??= {
      reason: "broken",
      detail: `it said something malformed (${messageOf(error).slice(0, 200)})`,
    };
  }
  // Only a prelude whose built-ins were tampered with waits for nothing. Parked, it would hold its kernel for ever.
  // Each step after the first settles one effect.
  const goesOn = events.some(({ type }) => type === "effect" || type === "end");
  if (!goesOn && progress.effects === progress.steps)
    report.stop ??= { reason: "broken", detail: "it neither ended nor waits for anything" };
  const liveBytes = cue.settles === undefined ? report.liveBytes[0] : undefined;
  const failure = judge(course, cue, report, events, liveBytes ?? progress.liveBytesAtStart);
  await work.pause();
  const { at, settles, elapsedMs, effectFuel, catalog, upgrades } = cue;
  const { fuel, ticks } = report;
  return {
    record: {
      type: "step",
      at,
      ticks,
      settles,
      elapsedMs,
      catalog,
      upgrades,
      fuel,
      effectFuel,
      liveBytes,
      events,
      failure,
    },
    state: stepped.state,
  };
}

function judge(
  { plan, progress }: Course,
  { effectFuel = 0 }: StepCue,
  report: StepReport,
  events: GuestEvent[],
  before: number,
): Failure | undefined {
  const { limits } = plan;
  if (report.stop?.reason === "out_of_fuel" && effectFuel > limits.fuel / 2) return tooCostlyEffects(limits);
  if (report.stop) return stopped(report.stop, limits);
  const effects = progress.effects + events.filter(({ type }) => type === "effect").length;
  if (effects > limits.effects) return tooManyEffects(limits);
  const after = report.liveBytes[1];
  const isFull = after > limits.memoryMiB * MiB * FULL_SHARE && after > before + FULL_KERNEL_SLACK_BYTES;
  return isFull && events.some(({ type }) => type === "end") ? tooFull(limits) : undefined;
}
