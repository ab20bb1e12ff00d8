// An eval may take longer than any request does, so it is started, followed, and then read.

import { type Inputs, type Outputs, ROUTES } from "./generated.ts";
import type { Link } from "./link.ts";

export type EvalOptions = Inputs["evals.start"] & {
  /** Cancels the eval. Its report then has the status "stopped", and the cases that had ended. */
  signal?: AbortSignal;
  /** Hears of its start, and whenever more cases have ended. */
  onProgress?: (summary: Outputs["evals.start"]) => void;
};

export async function runEval(
  link: Link,
  { signal, onProgress, ...input }: EvalOptions,
): Promise<Outputs["evals.get"]> {
  if (signal?.aborted) throw link.error("cancelled", "The signal has aborted, so no eval was started.");
  let summary = await link.call(ROUTES["evals.start"], input);
  const { id } = summary;
  // If the cancel does not arrive, the eval ends by itself.
  const cancel = (): void => void link.call(ROUTES["evals.cancel"], { id }).catch(() => {});
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  try {
    onProgress?.(summary);
    while (summary.status === "running") {
      const after = summary.done;
      summary = await link.call(ROUTES["evals.progress"], { id, after });
      if (summary.done > after) onProgress?.(summary);
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
  return link.call(ROUTES["evals.get"], { id });
}
