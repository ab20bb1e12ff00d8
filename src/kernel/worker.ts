// The entry of a worker thread. It does one job at a time.
import { getHeapStatistics } from "node:v8";
import {
  MessageChannel,
  type MessagePort,
  parentPort,
  receiveMessageOnPort,
  workerData,
} from "node:worker_threads";
import { messageOf } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { lowerPriority } from "../work/priority.ts";
import { Instances } from "./instances.ts";
import {
  FLAG,
  type Job,
  type JobResults,
  type StepAhead,
  type WorkerMessage,
  type WorkerSetup,
} from "./jobs.ts";
import type { Emission, Outcome, Step, StepReport } from "./protocol.ts";
import { bytesOf } from "./state.ts";
import { Stop } from "./stop.ts";

/** Less memory than this is taken without asking. */
const UNASKED_BYTES = 4 * MiB;
const LARGE = { bytes: 64 * MiB, niceness: 10 };
const BATCH_WEIGHT = MiB;
const EMISSION_WEIGHT = 1000;

lowerPriority();

const { bootImage, flags, answers } = workerData as WorkerSetup;
const pool = parentPort as MessagePort;
let isLarge = false;
const instances = new Instances(bootImage, (bytes) => {
  if (bytes <= UNASKED_BYTES) return;
  // The system's work for so much memory would slow other spaces' small steps. Such a thread is ended when it idles.
  if (bytes > LARGE.bytes && !isLarge) lowerPriority(LARGE.niceness);
  isLarge ||= bytes > LARGE.bytes;
  awaitAnswer({ type: "grow", bytes });
});
/** What is moved to a closed port is freed at once. An idle thread would never collect it. */
const drain = new MessageChannel().port1;
drain.close();
/** A large step has left its texts in this thread's heap. */
let hasGarbage = false;

function tell(message: WorkerMessage, transfer: ArrayBuffer[] = []): void {
  pool.postMessage(message, transfer);
}

function isInterrupted(): boolean {
  return Atomics.load(flags, FLAG.interrupt) !== 0;
}

function ask(header: string, payload: string | undefined): Outcome {
  return awaitAnswer({ type: "ask", header, payload }) as Outcome;
}

function awaitAnswer(question: WorkerMessage): unknown {
  tell(question);
  for (;;) {
    const wakes = Atomics.load(flags, FLAG.wake);
    const answer = receiveMessageOnPort(answers);
    if (answer) return answer.message;
    if (isInterrupted()) throw new Stop("interrupted");
    Atomics.wait(flags, FLAG.wake, wakes);
  }
}

function perform(job: Exclude<Job, { type: "compile" }>): JobResults["step" | "capture"] {
  // An interrupted job may have left an answer behind.
  while (receiveMessageOnPort(answers));
  try {
    if (job.type === "capture") return { image: instances.capture(job.origin, isInterrupted) };
    return instances.step(job, { ask, isInterrupted });
  } finally {
    const { image, isMoved } = job.origin.recipe ?? {};
    if (isMoved) drain.postMessage(undefined, [image?.buffer as ArrayBuffer]);
  }
}

/** The host's thread would take long to receive all of a large step at once, so it fetches such a one in batches. */
function postBatches(report: StepReport): void {
  let batch: Emission[] = [];
  let weight = 0;
  for (const emission of report.emissions) {
    weight += EMISSION_WEIGHT + (emission.payload?.length ?? 0) + bytesOf(emission.answer);
    batch.push(emission);
    if (weight < BATCH_WEIGHT) continue;
    answers.postMessage(batch);
    [batch, weight, hasGarbage] = [[], 0, true];
  }
  report.emissions = batch;
}

/** The parsers take longer to load than the thread takes to start, and most threads never need them. */
async function compile(source: string): Promise<JobResults["compile"]> {
  return (await import("../language/cell/compile.ts")).compileCell(source);
}

let stepsAhead: Step[] = [];

pool.on("message", async (job: Job | StepAhead) => {
  if (job.type === "step ahead") {
    if (job.isFirst) stepsAhead = [];
    stepsAhead.push(job.step);
    hasGarbage = true;
    return;
  }
  if ("origin" in job && job.origin.recipe?.steps === "sent ahead") job.origin.recipe.steps = stepsAhead;
  stepsAhead = [];
  try {
    const result = job.type === "compile" ? await compile(job.source) : perform(job);
    if ("report" in result) postBatches(result.report);
    const { stateIds } = instances;
    const memoryBytes = instances.memoryBytes + (hasGarbage ? getHeapStatistics().total_heap_size : 0);
    const image = "image" in result ? result.image : undefined;
    tell({ type: "done", result, stateIds, memoryBytes }, image ? [image.buffer as ArrayBuffer] : []);
  } catch (error) {
    tell({ type: "failed", message: messageOf(error) });
  }
});
tell({ type: "ready" });
