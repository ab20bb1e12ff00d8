// `process.exit()` ends every thread at once, and one that is then inside SQLite's driver aborts the process. So the
// exit first stops the tasks that end themselves, and waits for them.

import { GAUGE } from "./task.ts";

const MAX_WAIT_MS = 30_000;

/** One listener serves every runtime in the process. */
const gauges = new Set<Float64Array>();

/** Call it before the thread gets its task. Returns what lifts the guard. */
export function guardExit(gauge: Float64Array): () => void {
  gauge[GAUGE.isBusy] = 1;
  if (gauges.size === 0) process.on("exit", stopAndWait);
  gauges.add(gauge);
  return () => {
    gauges.delete(gauge);
    if (gauges.size === 0) process.off("exit", stopAndWait);
  };
}

function stopAndWait(): void {
  for (const gauge of gauges) gauge[GAUGE.isStopped] = 1;
  const giveUpAt = Date.now() + MAX_WAIT_MS;
  const never = new Int32Array(new SharedArrayBuffer(4));
  while ([...gauges].some((gauge) => gauge[GAUGE.isBusy]) && Date.now() < giveUpAt)
    Atomics.wait(never, 0, 0, 1);
}
