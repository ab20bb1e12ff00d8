// The entry of a thread for tasks. It does one at a time.

import { getHeapStatistics } from "node:v8";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { builtFile } from "../base/paths.ts";
import { lowerPriority } from "./priority.ts";
import { GAUGE, type Task, type TaskJob, type TaskReply } from "./task.ts";

lowerPriority();

const gauge = workerData as Float64Array;
const host = parentPort as MessagePort;

async function perform({ file, name, input, maxFuel }: TaskJob): Promise<unknown> {
  const bundle = builtFile(`tasks/${file.replaceAll("/", ".")}.js`);
  const exported = (await import(bundle.href)) as Record<string, Task<unknown, unknown>>;
  const task = exported[name];
  if (!task)
    throw new AnyrtError("broken_install", `${file} has no task ${name}. Install or build anyrt again.`);
  let fuel = 0;
  return task.run(input, {
    charge(more) {
      fuel += more;
      gauge[GAUGE.fuel] = fuel;
      // The host knows which it was, and throws that in place of this.
      if (fuel > maxFuel || gauge[GAUGE.isStopped]) throw new Error("The task was stopped.");
    },
  });
}

function reply(result: { output: unknown } | { error: { code?: string; message: string } }): void {
  gauge[GAUGE.isBusy] = 0;
  const { total_heap_size, external_memory } = getHeapStatistics();
  host.postMessage({ ...result, heapBytes: total_heap_size + external_memory } satisfies TaskReply);
}

host.on("message", (job: TaskJob) => {
  perform(job)
    .then((output) => reply({ output }))
    .catch((error: unknown) => {
      reply({
        error: { code: error instanceof AnyrtError ? error.code : undefined, message: messageOf(error) },
      });
    });
});
host.postMessage("ready");
