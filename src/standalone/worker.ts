// The script of a small kernel's worker. Its first message is the guest's files, and each later one a job.

import { messageOf } from "../base/errors.ts";
import { Instances } from "../kernel/instances.ts";
import { type Answers, answersWith, type GuestFiles } from "./answers.ts";
import { type Job, perform, type WorkerReply } from "./jobs.ts";

interface Port {
  postMessage(reply: WorkerReply, transfer: ArrayBuffer[]): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
}

const port = (globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort ??
  globalThis) as unknown as Port;
// Every state that a small kernel has carries its image.
const instances = new Instances(new Uint8Array());
let answers: Answers | undefined;

port.addEventListener("message", ({ data }) => {
  if (!answers) {
    answers = answersWith(data as GuestFiles);
    return port.postMessage({ type: "ready" }, []);
  }
  try {
    const result = perform(data as Job, instances, answers);
    const moved = "image" in result && result.image ? [result.image.buffer as ArrayBuffer] : [];
    port.postMessage({ type: "done", result, stateIds: instances.stateIds }, moved);
  } catch (error) {
    port.postMessage({ type: "failed", message: messageOf(error) }, []);
  }
});
