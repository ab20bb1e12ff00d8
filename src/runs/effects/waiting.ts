// An effect that waits for a person, a service or a time. The wait is stored, and the effect meets it again each time
// that it is run from its top.

import { decode, decodeAsJson, encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Interrupt } from "../results/result.ts";
import type { Answer, Wait, WaitDetail, WaitKey } from "../trace/journal.ts";
import type { AnswerRecord } from "../trace/records.ts";
import { OUTCOME_UNKNOWN, type PendingEffect } from "../trace/run-state.ts";
import {
  type ApprovalRule,
  type CallContext,
  type EffectDeclaration,
  type Question,
  WAITING,
  type Waiting,
} from "./declaration.ts";
import type { LiveRun, RunHost } from "./live-run.ts";

/** The call that waits. */
export interface Waiter {
  host: RunHost;
  run: LiveRun;
  n: number;
  signal: AbortSignal;
}

type Rule = ApprovalRule<unknown, CallContext>;

type Waited = Waiting | { status: "not needed" | "due" } | { status: "answered"; answer: Answer };

/** Sends the request that asks for the answer to the wait with this id, and returns once it is acknowledged. */
type Send = (id: string) => Promise<void>;

export function approvalRulesOf(effect: EffectDeclaration): Rule[] {
  const { approvalsFirst = [], approver: audience = "staff" } = effect;
  if (!effect.approval) return approvalsFirst;
  const ask: Rule["ask"] = async (input, context) => {
    const tool = await effect.approval?.(input, context);
    return tool === undefined ? undefined : { tool, audience };
  };
  return [...approvalsFirst, { ask }];
}

/** Throws if the call is refused. */
export async function approve(
  waiter: Waiter & { pending: PendingEffect },
  rule: Rule,
  input: unknown,
  context: CallContext,
): Promise<Waiting | undefined> {
  const key = { n: waiter.n, kind: "approval", topic: rule.topic };
  const waited = await waitFor(waiter, key, async () => {
    const asked = await rule.ask(input, context);
    if (!asked) return undefined;
    const { shown = input, ...what } = asked;
    const standing = await waiter.run.journal.waits.standingApproval(what);
    if (!standing) {
      const [whole, written = "{}"] = [encode(shown), waiter.pending.input];
      const dueAt = Date.now() + waiter.host.config.waits.interruptExpiryMs;
      return { ...what, input: whole, ...(shown === input && written !== whole && { written }), dueAt };
    }
    recordAnswer(waiter.run, key, { approved: true, by: standing.by, isStanding: true });
    return undefined;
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
  const key = { n: waiter.n, kind };
  const describe = (): WaitDetail => ({ tool, schema, input: encode(input), dueAt: Date.now() + expiryMs });
  const waited = await waitFor(waiter, key, describe, send);
  if (waited.status === "due") {
    const cause = `No answer came for ${tool} in time`;
    // A client may have claimed the call just before the wait was closed.
    if (!(await waiter.run.journal.waits.find(key))?.claim) throw new AnyrtError("expired", `${cause}.`);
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
  const waited = await waitFor(waiter, { n: waiter.n, kind: "timer" }, () =>
    time - Date.now() > parkAfterMs ? { dueAt: time } : undefined,
  );
  return waited.status === "waiting" ? WAITING : undefined;
}

/** Finds the call's wait, or opens one if `describe` asks for it. */
export async function waitFor(
  { run, signal }: Waiter,
  key: WaitKey,
  describe: () => WaitDetail | undefined | Promise<WaitDetail | undefined>,
  send?: Send,
): Promise<Waited> {
  const { waits } = run.journal;
  const tell = ({ kind, isJoined }: Wait, type: string, fields: object): void => {
    if (kind !== "timer" && !isJoined)
      run.sink.tell({ type: "event", event: { type, runId: run.id, ...fields } });
  };
  let wait = await waits.find(key);
  if (!wait) {
    const detail = await describe();
    if (!detail) return { status: "not needed" };
    const id = await waits.open(key, send ? { ...detail, isSending: true } : detail, signal);
    if (send) await deliver(run, id, send);
    // The answer may have come already.
    wait = (await waits.find(key)) as Wait;
    tell(wait, "interrupt", { interrupt: interruptOf(wait) });
  }
  // An earlier process was cut off before the request was acknowledged, so no answer may ever come.
  const isInDoubt = wait.isSending === true;
  if (!isInDoubt && wait.state === "open" && wait.dueAt > Date.now() && !signal.aborted) return WAITING;
  const answer = await waits.close(wait.id);
  if (wait.state !== "closed") tell(wait, "interrupt_end", { id: wait.id });
  signal.throwIfAborted();
  if (answer?.by) recordAnswer(run, key, { approved: answer.approved, by: answer.by });
  if (answer) return { status: "answered", answer };
  if (!isInDoubt) return { status: "due" };
  const message = `The request of ${wait.tool} was cut off, so it may or may not have arrived. Check before you repeat it.`;
  throw new AnyrtError(OUTCOME_UNKNOWN, message);
}

/** A call meets its answers again each time that it is run from its top, and records each once. */
function recordAnswer(
  { journal }: LiveRun,
  { n, kind, topic }: WaitKey,
  answer: Pick<AnswerRecord, "approved" | "by" | "isStanding">,
): void {
  const question = topic === undefined ? kind : `${kind} (${topic})`;
  if (journal.state.pending[n]?.answered?.includes(question)) return;
  journal.add({ type: "answer", n, at: Date.now(), question, ...answer });
}

async function deliver({ journal: { waits } }: LiveRun, id: string, send: Send): Promise<void> {
  await send(id).catch(async (error: unknown) => {
    await waits.close(id);
    throw error;
  });
  await waits.markDelivered(id);
}

export function interruptOf(wait: Wait): Interrupt {
  const { id, kind, tool = "", input = "null", schema, audience, host, runId, dueAt } = wait;
  return {
    id,
    kind,
    tool,
    input: decodeAsJson(input),
    ...(schema && { schema }),
    ...(audience && { audience }),
    ...(host && { host }),
    runId,
    expiresAt: new Date(dueAt).toISOString(),
  };
}
