// From a run that is under way to its result, across dropped connections and restarts of the server.

import type { RunResult } from "../../runs/results/result.ts";
import { ROUTES } from "./generated.ts";
import type { Link, Outcome, ResumeOptions, Running, StreamMessage } from "./link.ts";

/** Less than any usual proxy waits. */
const LATER_WAIT_MS = 25_000;

export interface Waiting extends ResumeOptions {
  /** Hears all of the stream. */
  onMessage?(message: StreamMessage): void;
  /** Ends the wait with its reason, and leaves the run alone. */
  stop?: AbortSignal;
}

export async function outcome(
  link: Link,
  { runId, after }: Pick<Running, "runId"> & { after?: number },
  { signal, onEvent, onMessage, stop }: Waiting,
): Promise<RunResult> {
  // The wait goes on after a cancel, and gets the cancelled run's result. Only a cancel that fails ends it.
  const waiting = new AbortController();
  const cancel = (): void => {
    link
      .call(ROUTES.cancel, { id: runId }, { retryUntil: waiting.signal })
      .catch((error: unknown) => waiting.abort(error));
  };
  stop?.addEventListener("abort", () => waiting.abort(stop.reason), { signal: waiting.signal });
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  try {
    if (!onEvent && !onMessage) return await poll(link, runId, waiting.signal);
    for await (const message of link.follow(ROUTES.runEvents, { id: runId, after }, waiting.signal)) {
      onMessage?.(message);
      if (message.type === "result") return message.result;
      if (message.type !== "open" && message.type !== "run_start" && message.type !== "run_end")
        onEvent?.(message);
    }
    throw (
      waiting.signal.reason ?? link.error("closed", "The runtime was closed. The run goes on in the next.")
    );
  } finally {
    signal?.removeEventListener("abort", cancel);
    waiting.abort();
  }
}

async function poll(link: Link, runId: string, signal: AbortSignal): Promise<RunResult> {
  const input = { id: runId, waitMs: LATER_WAIT_MS };
  for (;;) {
    const reply = (await link.call(ROUTES.result, input, { signal, retryUntil: signal })) as Outcome;
    signal.throwIfAborted();
    if (reply.status !== "running") return reply;
  }
}
