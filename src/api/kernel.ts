import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { orderedId } from "../base/ids.ts";
import { kernelId } from "../runs/kernel-id.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { Runs } from "../runs/runs.ts";
import { kernelName, parseArgument, parseRunOptions } from "./arguments.ts";
import type { Kernel } from "./types.ts";

const text = z.string();

/** A handle holds nothing of the kernel itself, which is stored between cells. */
export function kernelHandle(
  runs: Runs,
  terms: { space: string; isBackground?: boolean },
  name: string | undefined,
): Kernel {
  const id =
    name === undefined
      ? orderedId("kernel")
      : kernelId(terms.space, parseArgument("kernel name", kernelName, name));
  const running = new Map<AbortController, Promise<RunResult>>();
  let isClosed = false;
  let isUnused = name === undefined;

  return {
    async runCell(code, options) {
      if (isClosed)
        throw new AnyrtError("closed", "This kernel is closed. Open it again with runtime.kernel().");
      const source = parseArgument("code", text, code);
      const { signal, ...given } = parseRunOptions(options);
      const controller = new AbortController();
      const cancel = (): void => controller.abort();
      if (signal?.aborted) cancel();
      signal?.addEventListener("abort", cancel);
      const task = { kind: "cell", source } as const;
      const result = runs.start({
        task,
        kernel: { id, name, isUnused },
        ...terms,
        ...given,
        signal: controller.signal,
      });
      isUnused = false;
      running.set(controller, result);
      return result.finally(() => {
        running.delete(controller);
        signal?.removeEventListener("abort", cancel);
      });
    },
    async close() {
      isClosed = true;
      for (const controller of running.keys()) controller.abort();
      await Promise.allSettled(running.values());
      runs.closeKernel({ id, name });
    },
  };
}
