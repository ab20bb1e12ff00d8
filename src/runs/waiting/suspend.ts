import { setTimeout as sleep } from "node:timers/promises";
import { decode, encode } from "../../base/codec.ts";
import type { Config } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Db } from "../../store/schema.ts";
import type { Question } from "../effects/effect.ts";
import { OUTCOME_UNKNOWN } from "../executing/run-state.ts";
import type { RunEvent } from "../request.ts";
import type { StoredRun } from "../table.ts";
import type { Journal } from "../trace/journal.ts";
import { isClaimed } from "./call-claims.ts";
import { isStanding, standingApprovalOf } from "./standing-approvals.ts";
import {
  type Answer,
  closeWait,
  type Description,
  findWait,
  interruptOf,
  isSending,
  markDelivered,
  openWait,
  Waiting,
  type WaitRow,
  waitId,
} from "./waits.ts";

export interface PauseHost {
  db: Db;
  waits: Config["waits"];
  run: StoredRun;
  journal: Journal;
  emit(event: RunEvent): void;
}

/** One effect of a live run. */
interface Pause extends PauseHost {
  n: number;
  signal: AbortSignal;
}

/** Sends the request that asks for the answer to the wait with this id, and returns once it is acknowledged. */
type Send = (id: string) => Promise<void>;

export async function approve(
  pause: Pause,
  toolOf: () => Promise<string | undefined>,
  input: unknown,
): Promise<void> {
  const answer = await waitFor(pause, "approval", async () => {
    const tool = await toolOf();
    if (tool === undefined) return undefined;
    const standing = standingApprovalOf(pause.run, tool);
    if (await isStanding(pause.db, standing)) return undefined;
    return { tool, standing, input: encode(input), dueAt: Date.now() + pause.waits.interruptExpiryMs };
  });
  if (answer === "due")
    throw new AnyrtError("expired", "Nobody approved this call in time, so it was not made.");
  if (answer?.approved === false) {
    throw new AnyrtError("refused", `This call was refused${answer.reason ? `: ${answer.reason}` : "."}`);
  }
}

export async function interrupt(
  pause: Pause,
  { kind, tool, input, schema, expiryMs = pause.waits.interruptExpiryMs }: Question,
  send?: Send,
): Promise<unknown> {
  const describe = async (): Promise<Description> => ({
    tool,
    schema,
    input: encode(input),
    dueAt: Date.now() + expiryMs,
  });
  const answer = (await waitFor(pause, kind, describe, send)) as Answer | "due";
  if (answer === "due") {
    const wait = (await findWait(pause.db, waitId(pause.run.row.id, pause.n, kind))) as WaitRow;
    if (!isClaimed(wait)) throw new AnyrtError("expired", `No answer came for ${tool} in time.`);
    const cause = `No answer came for ${tool} in time, though a client began it`;
    throw new AnyrtError(
      OUTCOME_UNKNOWN,
      `${cause}, so it may or may not have run. Check before you repeat it.`,
    );
  }
  if (answer.approved) return decode(answer.value);
  throw new AnyrtError(kind === "form" ? "refused" : "tool_failed", answer.reason || `${tool} was declined.`);
}

export async function sleepUntil(pause: Pause, time: number): Promise<void> {
  await waitFor(pause, "timer", async () =>
    time - Date.now() > pause.waits.parkAfterMs ? { dueAt: time } : undefined,
  );
  // A timer can fire a millisecond before the clock says so.
  while (Date.now() < time) await sleep(time - Date.now(), undefined, { signal: pause.signal });
}

/** Opens a wait if `describe` asks for one, and throws `Waiting` until that is answered or due. */
async function waitFor(
  pause: Pause,
  kind: string,
  describe: () => Promise<Description | undefined>,
  send?: Send,
): Promise<Answer | "due" | undefined> {
  const { db, run, n, signal } = pause;
  const id = waitId(run.row.id, n, kind);
  let wait = await findWait(db, id);
  if (!wait) {
    const description = await describe();
    if (!description) return undefined;
    await open(pause, kind, send ? { ...description, isSending: true } : description);
    if (send) await deliver(pause, id, send);
    // It may have been answered already.
    wait = (await findWait(db, id)) as WaitRow;
    if (kind !== "timer") pause.emit({ type: "interrupt", runId: run.row.id, interrupt: interruptOf(wait) });
  }
  // An earlier process was cut off before the request was acknowledged, so no answer may ever come.
  const isInDoubt = isSending(wait);
  if (!isInDoubt && wait.state === "open" && wait.due_at > Date.now() && !signal.aborted) throw new Waiting();
  const answer = await close(pause, id);
  if (kind !== "timer" && wait.state !== "closed")
    pause.emit({ type: "interrupt_end", runId: run.row.id, id });
  signal.throwIfAborted();
  if (answer || !isInDoubt) return answer ?? "due";
  const { tool } = interruptOf(wait);
  const message = `The request of ${tool} was cut off, so it may or may not have arrived. Check before you repeat it.`;
  throw new AnyrtError(OUTCOME_UNKNOWN, message);
}

/** Whoever hears of an interrupt may act on it, so a power cut must not have it raised again, or for another call. */
async function open(
  { journal, run, n, signal }: Pause,
  kind: string,
  description: Description,
): Promise<void> {
  await journal.commit(async (tx) => {
    signal.throwIfAborted();
    await openWait(tx, run.row, n, kind, description);
    return [];
  }, "wait opened");
  if (kind !== "timer") await journal.flushToDisk();
}

async function deliver(pause: Pause, id: string, send: Send): Promise<void> {
  const { journal } = pause;
  await send(id).catch(async (error: unknown) => {
    await close(pause, id);
    throw error;
  });
  await journal.commit((tx) => markDelivered(tx, id).then(() => []), "wait delivered");
  await journal.flushToDisk();
}

async function close({ journal }: Pause, id: string): Promise<Answer | undefined> {
  let answer: Answer | undefined;
  await journal.commit(async (tx) => {
    answer = await closeWait(tx, id);
    return [];
  }, "wait closed");
  return answer;
}
