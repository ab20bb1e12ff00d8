// The entry of a worker thread. It does one job at a time.
import { constants, getPriority, setPriority } from "node:os";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { messageOf } from "../base/errors.ts";
import { compileCell } from "../language/cell/compile.ts";
import { Instances } from "./instances.ts";
import { FLAG, type Job, type JobResults, type WorkerMessage, type WorkerSetup } from "./jobs.ts";
import type { Outcome } from "./protocol.ts";
import { Stop } from "./stop.ts";

/** With it, the host's thread gets three times the processor time of a cell that spins beside it. */
const NICENESS = 5;

// Only Linux keeps a priority for each thread.
if (process.platform === "linux")
  setPriority(Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));

const { bootImage, flags, answers } = workerData as WorkerSetup;
const pool = parentPort as MessagePort;
const instances = new Instances(bootImage);

function tell(message: WorkerMessage, transfer: ArrayBuffer[] = []): void {
  pool.postMessage(message, transfer);
}

function isInterrupted(): boolean {
  return Atomics.load(flags, FLAG.interrupt) !== 0;
}

function ask(header: string, payload: string | undefined): Outcome {
  tell({ type: "ask", header, payload });
  for (;;) {
    const wakes = Atomics.load(flags, FLAG.wake);
    const answer = receiveMessageOnPort(answers);
    if (answer) return answer.message as Outcome;
    if (isInterrupted()) throw new Stop("interrupted");
    Atomics.wait(flags, FLAG.wake, wakes);
  }
}

function perform(job: Job): JobResults[Job["type"]] {
  if (job.type === "compile") return compileCell(job.source);
  if (job.type === "capture") return { image: instances.capture(job.origin, isInterrupted) };
  // An interrupted step may have left an answer behind.
  while (receiveMessageOnPort(answers));
  return instances.step(job, { ask, isInterrupted });
}

pool.on("message", (job: Job) => {
  try {
    const result = perform(job);
    const { stateIds, memoryBytes } = instances;
    const image = "image" in result ? result.image : undefined;
    tell({ type: "done", result, stateIds, memoryBytes }, image ? [image.buffer as ArrayBuffer] : []);
  } catch (error) {
    tell({ type: "failed", message: messageOf(error) });
  }
});
tell({ type: "ready" });
