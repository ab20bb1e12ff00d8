// The answer to a webhook tool, from the server's route or from an application's own.

import { z } from "zod";
import { encode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { getRun } from "../runs/table.ts";
import type { Answer } from "../runs/trace/journal.ts";
import { answerInterrupts } from "../runs/waiting/waits.ts";
import type { System } from "../runtime.ts";

const MAX_REASON_CHARS = 20_000;

/** Many languages write the key that is not in use as null. */
const callbackBody = z.looseObject({ result: z.unknown().optional(), error: z.unknown().optional() });

/** It returns once the answer is stored: the run may still be waiting for the sender to answer its request. */
export async function deliverCallback(
  system: System,
  url: string,
  body: unknown,
): Promise<{ runId: string }> {
  const { agents, store, runs, config } = system;
  const id = await agents.parts.callbacks.interruptOf(url);
  const [runId] = (await answerInterrupts(store, [{ id, ...answerOf(body, config.limits.valueBytes) }])) as [
    string,
  ];
  // What fails here is tried again, and reported, by the scheduler.
  if (await runs.canResume(await getRun(store.db, runId)))
    runs.resume(runId, { isBackground: true }).catch(() => {});
  return { runId };
}

function answerOf(body: unknown, maxBytes: number): Answer {
  const { result, error } = callbackBody.safeParse(body).data ?? {};
  if (error) {
    const { message = error } = Object(error) as { message?: unknown };
    const reason = typeof message === "string" ? message : JSON.stringify(message);
    return { approved: false, reason: reason.slice(0, MAX_REASON_CHARS) };
  }
  if (result !== undefined) return { approved: true, value: encode(result, maxBytes) };
  throw new AnyrtError("invalid_argument", 'A callback is a JSON object with "result", or with "error".');
}
