// An effect that waits for a person, a service or a time. The wait is stored, and the effect meets it again each time
// that it is run from its top.

import { decode, decodeAsJson, encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Interrupt } from "../results/result.ts";
import type { Answer, Wait, WaitDetail } from "../trace/journal.ts";
import { OUTCOME_UNKNOWN } from "../trace/run-state.ts";
import { type Question, WAITING, type Waiting } from "./declaration.ts";
import type { LiveRun, RunHost } from "./live-run.ts";

/** The call that waits. */
interface Waiter {
  host: RunHost;
  run: LiveRun;
  n: number;
  signal: AbortSignal;
}

type Waited = Waiting | { status: "not needed" | "due" } | { status: "answered"; answer: Answer };

/** Sends the request that asks for the answer to the wait with this id, and returns once it is acknowledged. */
type Send = (id: string) => Promise<void>;

/** Throws if the call is refused. `toolOf` gives the name to ask under, or `undefined` if no approval is needed. */
export async function approve(
  waiter: Waiter,
  toolOf: () => Promise<string | undefined>,
  input: unknown,
): Promise<Waiting | undefined> {
  const waited = await waitFor(waiter, "approval", async () => {
    const tool = await toolOf();
    if (tool === undefined || (await waiter.run.journal.waits.hasStandingApproval(tool))) return undefined;
    return { tool, input: encode(input), dueAt: Date.now() + waiter.host.config.waits.interruptExpiryMs };
  });
  if (waited.status === "due")
    throw new AnyrtError("expired", "Nobody approved this call in time, so it was not made.");
  if (waited.status === "answered" && waited.answer.approved === false) {
    const { reason } = waited.answer;
    throw new AnyrtError("refused", `This call was refused${reason ? `: ${reason}` : "."}`);
  }
  return waited.status === "waiting" ? WAITING : undefined;
}

export async function interrupt(waiter: Waiter, question: Question, send?: Send): Promise<unknown> {
  const { kind, tool, input, schema, expiryMs = waiter.host.config.waits.interruptExpiryMs } = question;
  const describe = (): WaitDetail => ({ tool, schema, input: encode(input), dueAt: Date.now() + expiryMs });
  const waited = await waitFor(waiter, kind, describe, send);
  if (waited.status === "due") {
    const cause = `No answer came for ${tool} in time`;
    // A client may have claimed the call just before the wait was closed.
    if (!(await waiter.run.journal.waits.find(waiter.n, kind))?.claim)
      throw new AnyrtError("expired", `${cause}.`);
    const doubt = "though a client began it, so it may or may not have run. Check before you repeat it.";
    throw new AnyrtError(OUTCOME_UNKNOWN, `${cause}, ${doubt}`);
  }
  if (waited.status !== "answered") return WAITING;
  const { approved, value, reason } = waited.answer;
  if (approved) return decode(value);
  throw new AnyrtError(kind === "form" ? "refused" : "tool_failed", reason || `${tool} was declined.`);
}

export async function suspendUntil(waiter: Waiter, time: number): Promise<Waiting | undefined> {
  const { parkAfterMs } = waiter.host.config.waits;
  const waited = await waitFor(waiter, "timer", () =>
    time - Date.now() > parkAfterMs ? { dueAt: time } : undefined,
  );
  return waited.status === "waiting" ? WAITING : undefined;
}

/** Finds the call's wait of this kind, or opens one if `describe` asks for it. */
async function waitFor(
  { run, n, signal }: Waiter,
  kind: string,
  describe: () => WaitDetail | undefined | Promise<WaitDetail | undefined>,
  send?: Send,
): Promise<Waited> {
  const { waits } = run.journal;
  const tell = (type: string, fields: object): void => {
    if (kind !== "timer") run.sink.tell({ type: "event", event: { type, runId: run.id, ...fields } });
  };
  let wait = await waits.find(n, kind);
  if (!wait) {
    const detail = await describe();
    if (!detail) return { status: "not needed" };
    const id = await waits.open(n, kind, send ? { ...detail, isSending: true } : detail, signal);
    if (send) await deliver(run, id, send);
    // The answer may have come already.
    wait = (await waits.find(n, kind)) as Wait;
    tell("interrupt", { interrupt: interruptOf(wait) });
  }
  // An earlier process was cut off before the request was acknowledged, so no answer may ever come.
  const isInDoubt = wait.isSending === true;
  if (!isInDoubt && wait.state === "open" && wait.dueAt > Date.now() && !signal.aborted) return WAITING;
  const answer = await waits.close(wait.id);
  if (wait.state !== "closed") tell("interrupt_end", { id: wait.id });
  signal.throwIfAborted();
  if (answer) return { status: "answered", answer };
  if (!isInDoubt) return { status: "due" };
  const message = `The request of ${wait.tool} was cut off, so it may or may not have arrived. Check before you repeat it.`;
  throw new AnyrtError(OUTCOME_UNKNOWN, message);
}

async function deliver({ journal: { waits } }: LiveRun, id: string, send: Send): Promise<void> {
  await send(id).catch(async (error: unknown) => {
    await waits.close(id);
    throw error;
  });
  await waits.markDelivered(id);
}

export function interruptOf({ id, kind, tool = "", input = "null", schema, runId, dueAt }: Wait): Interrupt {
  const expiresAt = new Date(dueAt).toISOString();
  return { id, kind, tool, input: decodeAsJson(input), ...(schema && { schema }), runId, expiresAt };
}
