// The requests that start a run, or let one go on.

import type { RunResult } from "../runs/results/result.ts";
import { type Listening, namesOf, outcomeWith } from "./calls.ts";
import { ApiError } from "./error.ts";
import { randomKey, TOO_MANY, type Transport } from "./transport.ts";
import type { Running } from "./types.ts";

/** A run that ends in this time takes one request. */
const FIRST_WAIT_MS = 250;

/** The key makes it safe to send again, and stands for the run until its id is known. */
export async function start(
  transport: Transport,
  route: string,
  body: object,
  options: Listening,
): Promise<RunResult> {
  const { signal } = options;
  const json = withWait(body, options);
  const headers = { "Idempotency-Key": randomKey() };
  const reply = await transport
    .json<RunResult | Running>("POST", route, { json, headers, signal })
    .catch((error: unknown) => {
      if (!signal?.aborted) throw error;
      // The request may have arrived, or be on its way. Whichever of the two comes first, the run is cancelled.
      const cancel = { ...headers, "Idempotency-Cancel": "true" };
      return transport.json<RunResult>("POST", route, { json, headers: cancel, alsoOn: [TOO_MANY] });
    });
  const result = await resultAfter(transport, reply, options);
  if (result.status !== "error" || result.error.code !== "not_started") return result;
  // It was refused after a wait in the queue. The library rejects then too.
  throw new ApiError(result.error.thrownCode ?? result.error.code, result.error.message);
}

export async function request(
  transport: Transport,
  route: string,
  body: object,
  options: Listening,
): Promise<RunResult> {
  const json = withWait(body, options);
  if (options.signal?.aborted)
    throw new ApiError("cancelled", "The signal has aborted, so nothing was sent.");
  return resultAfter(transport, await transport.json("POST", route, { json }), options);
}

function withWait(body: object, { onEvent, tools }: Listening): object {
  if (tools) namesOf(tools);
  return { ...body, waitMs: onEvent || tools ? 0 : FIRST_WAIT_MS };
}

async function resultAfter(
  transport: Transport,
  reply: RunResult | Running,
  options: Listening,
): Promise<RunResult> {
  // A request that is sent again is answered with the result, if there is one by then.
  return reply.status === "running" || (options.tools && reply.status === "suspended")
    ? outcomeWith(transport, reply, options)
    : reply;
}
