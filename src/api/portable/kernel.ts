import type { RunResult } from "../../runs/results/result.ts";
import type { Link, RunOptions } from "./link.ts";
import { objectOf } from "./methods.ts";

export interface Kernel {
  /** Never rejects for anything that the cell did. Cells of one kernel take turns. */
  runCell(code: string, options?: RunOptions): Promise<RunResult>;
  /** Copies it under a new name: after the cell whose `runId` is `after`, or else once this handle's cells have ended. */
  fork(name: string, options?: { after?: string }): Promise<Kernel>;
  /** Cancels the cells that this handle is running. A named kernel stays stored. */
  close(): Promise<void>;
}

/** A handle holds nothing of the kernel itself, which is stored between cells. */
export async function openKernel(link: Link, name: string | undefined): Promise<Kernel> {
  const cells = await link.cells(name);
  const running = new Map<AbortController, Promise<RunResult>>();
  let isClosed = false;

  function requireOpen(): void {
    if (isClosed) throw link.error("closed", "This kernel is closed. Open it again with kernel().");
  }

  return {
    async runCell(code, given) {
      requireOpen();
      const { signal, ...options } = objectOf(link, "runCell", given);
      if (signal !== undefined && !(signal instanceof AbortSignal))
        throw link.error("invalid_argument", "Wrong options. signal: expected an AbortSignal.");
      const controller = new AbortController();
      const cancel = (): void => controller.abort();
      if (signal?.aborted) cancel();
      const result = cells.run(code, { ...options, signal: controller.signal });
      signal?.addEventListener("abort", cancel);
      running.set(controller, result);
      return result.finally(() => {
        running.delete(controller);
        signal?.removeEventListener("abort", cancel);
      });
    },
    async fork(copy, given) {
      requireOpen();
      const options = objectOf(link, "fork", given);
      if (options.after === undefined) await Promise.allSettled(running.values());
      await cells.fork(copy, options);
      return openKernel(link, copy);
    },
    async close() {
      isClosed = true;
      for (const controller of running.keys()) controller.abort();
      await Promise.allSettled(running.values());
      await cells.close();
    },
  };
}
