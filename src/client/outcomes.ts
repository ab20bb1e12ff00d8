// From a run that is under way to its result, across dropped connections and restarts of the server.

import type { ResumeOptions } from "../api/types.ts";
import type { RunResult } from "../runs/results/result.ts";
import { follow } from "./streams.ts";
import { path, TOO_MANY, type Transport } from "./transport.ts";
import type { Running, StreamMessage } from "./types.ts";

/** Less than any usual proxy waits. */
const LATER_WAIT_MS = 25_000;

export interface Waiting extends ResumeOptions {
  /** Hears all of the stream. */
  onMessage?(message: StreamMessage): void;
  /** Ends the wait with its reason, and leaves the run alone. */
  stop?: AbortSignal;
}

export async function outcome(
  transport: Transport,
  { runId, after }: Pick<Running, "runId"> & { after?: number },
  { signal, onEvent, onMessage, stop }: Waiting,
): Promise<RunResult> {
  // The wait goes on after a cancel, and gets the cancelled run's result. Only a cancel that fails ends it.
  const waiting = new AbortController();
  const cancel = (): void => {
    const send = (): Promise<unknown> => transport.json("POST", path`/runs/${runId}/cancel`);
    transport.retrying(send, waiting.signal, [TOO_MANY]).catch((error: unknown) => waiting.abort(error));
  };
  stop?.addEventListener("abort", () => waiting.abort(stop.reason), { signal: waiting.signal });
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  try {
    if (!onEvent && !onMessage) return await poll(transport, runId, waiting.signal);
    for await (const message of follow(transport, path`/runs/${runId}/events`, {
      after,
      signal: waiting.signal,
    })) {
      onMessage?.(message);
      if (message.type === "result") return message.result;
      if (message.type !== "open" && message.type !== "run_start" && message.type !== "run_end")
        onEvent?.(message);
    }
    throw waiting.signal.reason;
  } finally {
    signal?.removeEventListener("abort", cancel);
    waiting.abort();
  }
}

async function poll(transport: Transport, runId: string, signal: AbortSignal): Promise<RunResult> {
  const ask = (): Promise<RunResult | Running> =>
    transport.json("GET", path`/runs/${runId}/result`, {
      query: { waitMs: LATER_WAIT_MS },
      signal,
      alsoOn: [TOO_MANY],
    });
  for (;;) {
    const reply = await ask();
    if (reply.status !== "running") return reply;
  }
}
