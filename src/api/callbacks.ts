// The answer to a webhook tool or to a sign-in, from the server's route or from an application's own.

import { z } from "zod";
import { encode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { getRun } from "../runs/table.ts";
import type { Answer } from "../runs/trace/journal.ts";
import { answerSignIns } from "../runs/waiting/sign-in-waits.ts";
import { answerInterrupts } from "../runs/waiting/waits.ts";
import type { System } from "../runtime.ts";
import type { Tx } from "../store/schema.ts";

const MAX_REASON_CHARS = 20_000;

/** Many languages write the key that is not in use as null. */
const callbackBody = z.looseObject({ result: z.unknown().optional(), error: z.unknown().optional() });

/** It returns once the answer is stored: the run may still be waiting for the sender to answer its request. */
export async function deliverCallback(
  system: System,
  url: string,
  body: unknown,
): Promise<{ runId: string }> {
  const { agents, store, config } = system;
  const id = await agents.parts.callbacks.interruptOf(url);
  const [runId] = (await answerInterrupts(store, [{ id, ...answerOf(body, config.limits.valueBytes) }])) as [
    string,
  ];
  await goOn(system, [runId]);
  return { runId };
}

/** `url` is where the browser came back to. With `only`, the sign-in must be that working space's. */
export async function finishSignIn(
  system: System,
  url: string,
  only?: string,
): Promise<{ name: string; workspace: string; runIds: string[] }> {
  const { name, space, rootIds, failure } = await system.signIns.links.finish(url, only);
  await goOn(system, rootIds);
  if (failure) throw failure;
  return { name, workspace: space, runIds: rootIds };
}

/** The calls that wait for a sign-in go on when their working space is given the credential in another way. */
export async function credentialArrived(system: System, space: string, name: string): Promise<void> {
  const answer = (tx: Tx): Promise<string[]> => answerSignIns(tx, { space, tool: name }, { approved: true });
  await goOn(system, await system.store.write(answer, [`space ${space}`]));
}

async function goOn({ runs, store }: System, rootIds: string[]): Promise<void> {
  for (const rootId of rootIds) {
    // What fails here is tried again, and reported, by the scheduler.
    if (await runs.canResume(await getRun(store.db, rootId)))
      runs.resume(rootId, { isBackground: true }).catch(() => {});
  }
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
