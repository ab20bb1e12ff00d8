import type { Kernel } from "../api/types.ts";
import type { RunResult } from "../runs/results/result.ts";
import { ApiError } from "./error.ts";
import { start } from "./requests.ts";
import { path, randomKey, type Transport } from "./transport.ts";

export function remoteKernel(transport: Transport, name: string | undefined): Kernel {
  const scratch = name === undefined ? randomKey() : undefined;
  const running = new Map<AbortController, Promise<RunResult>>();
  // Requests may overtake each other, so a cell is sent only when the one before it has its result.
  let last: Promise<unknown> = Promise.resolve();
  let isClosed = false;

  return {
    async runCell(code, { signal, onEvent, timezone, ...limits } = {}) {
      if (isClosed)
        throw new ApiError("closed", "This kernel is closed. Open it again with client.kernel().");
      const controller = new AbortController();
      const cancel = (): void => controller.abort();
      signal?.addEventListener("abort", cancel);
      const json = { code, kernel: name, scratch, limits, timezone };
      const aborted = new Promise((resolve) => controller.signal.addEventListener("abort", resolve));
      if (signal?.aborted) cancel();
      // A cancelled cell will not run, so it need not keep its place.
      const result = Promise.race([last, aborted]).then(() =>
        start(transport, "/cells", json, { signal: controller.signal, onEvent }),
      );
      last = Promise.allSettled([last, result]).then(() => {});
      running.set(controller, result);
      return result.finally(() => {
        running.delete(controller);
        signal?.removeEventListener("abort", cancel);
      });
    },
    async close() {
      isClosed = true;
      for (const controller of running.keys()) controller.abort();
      await last;
      if (scratch) await transport.json("DELETE", path`/scratch/${scratch}`);
    },
  };
}
