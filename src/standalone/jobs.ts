// What the caller's thread and a worker both do.

import type { Instances } from "../kernel/instances.ts";
import type { Job as AnyJob, JobResults, StepJob } from "../kernel/jobs.ts";
import { compileCell } from "../language/cell/compile.ts";
import type { Answers, Listing } from "./answers.ts";

export type Job = (StepJob & { listing: Listing }) | Exclude<AnyJob, StepJob>;

export type ResultOf<Given extends Job> = JobResults[Given["type"]];

export type WorkerReply =
  | { type: "ready" }
  | { type: "done"; result: ResultOf<Job>; stateIds: number[] }
  | { type: "failed"; message: string };

/** A worker is stopped by ending it, and the caller's thread only by fuel. */
const isInterrupted = (): boolean => false;

export function perform<Given extends Job>(
  job: Given,
  instances: Instances,
  answers: Answers,
): ResultOf<Given> {
  if (job.type === "compile") return compileCell(job.source) as ResultOf<Given>;
  if (job.type === "capture")
    return { image: instances.capture(job.origin, isInterrupted) } as ResultOf<Given>;
  const { listing, allowance } = job;
  return instances.step(job, {
    isInterrupted,
    ask: (header, payload) => answers(header, payload, listing, allowance.fuel),
  }) as ResultOf<Given>;
}
