// Draws the consequences of a firing's end, once, in whichever process first sees it.

import type { TurnValue } from "../agents/turn.ts";
import { addUnread } from "../agents/unread.ts";
import { cutMiddle } from "../base/measure.ts";
import type { RunResult } from "../runs/results/result.ts";
import { storedResult } from "../runs/stored/results.ts";
import { findRun, hasEnded, hasRun, runColumn } from "../runs/table.ts";
import type { Db, Tx } from "../store/schema.ts";
import { tokensIn } from "../store/tokens.ts";
import { type Firing, findFiring } from "./firings.ts";
import { disable, tell } from "./notices.ts";
import { adoptObject } from "./objects.ts";
import { queueNotification } from "./outbox.ts";
import type { RegistryParts } from "./parts.ts";
import { changeRow, findTrigger, type Trigger } from "./rows.ts";
import { nextTime } from "./schedule.ts";

const MAX_ERROR_CHARS = 1000;

export interface Ending {
  error?: string;
  /** Someone chose to end it, or it was refused for a while, so it does not count as a failure. */
  isCancelled?: boolean;
  /** A turn's. */
  answer?: Pick<TurnValue, "chat" | "text" | "files">;
  /** A built-in trigger's program has work left. */
  hasMore?: boolean;
}

/** The firings whose run has ended, or has even been removed. */
export async function endedFirings(db: Db, limit: number): Promise<string[]> {
  const rows = await db
    .selectFrom("firings")
    .select("id")
    .where("state", "=", "started")
    .where(({ fn, val }) => fn.coalesce(runColumn("status", "firings.id"), val("ok")), "in", ["ok", "error"])
    .limit(limit)
    .execute();
  return rows.map(({ id }) => id);
}

/** Does nothing while the firing's run goes on. */
export async function settleRun(parts: RegistryParts, id: string): Promise<void> {
  const { db } = parts.store;
  const run = await findRun(db, id);
  if (run && !hasEnded(run)) return;
  const ending = run
    ? endingOf(await storedResult(db, run), run.kind === "turn")
    : { error: "Its trace was removed before its result was read.", isCancelled: true };
  await settle(parts, id, ending);
}

function endingOf(result: RunResult, isTurn: boolean): Ending {
  if (result.status === "error") {
    const { code, message } = result.error;
    return {
      error: code === "exception" ? message : `${code}: ${message}`,
      isCancelled: code === "cancelled",
    };
  }
  const value: unknown = result.status === "ok" && result.value;
  return isTurn ? { answer: value as TurnValue } : { hasMore: Object(value).more === true };
}

export function settle(parts: RegistryParts, id: string, ending: Ending): Promise<void> {
  const error =
    ending.error === undefined ? null : cutMiddle(ending.error.replaceAll("\0", ""), MAX_ERROR_CHARS);
  return parts.store.write(async (tx) => {
    const firing = await findFiring(tx, id);
    if (!firing || firing.ended_at !== null) return;
    await tx
      .updateTable("firings")
      .set({ state: error === null ? "ok" : "error", error, event: null, ended_at: parts.now() })
      .where("id", "=", id)
      .execute();
    await adoptObject(parts, tx, firing.trigger_id);
    const trigger = await findTrigger(parts, tx, firing.trigger_id);
    const { space } = firing;
    const { chat = "", text = "", files = [] } = ending.answer ?? {};
    const unread = text.trim() ? text : files.map(({ name }) => name).join(", ");
    // Its chat may have been deleted since the answer was read.
    if (unread && (await hasRun(tx, id))) {
      await addUnread(tx, { space, name: chat }, unread);
      await queueNotification(tx, parts.config, {
        space,
        chat,
        trigger: trigger?.row.name,
        runId: id,
        text,
        files,
      });
    }
    if (trigger) await account(parts, tx, trigger, { ...firing, error }, ending);
  });
}

/** An error may quote code or a context value, which a token for an agent is not shown. */
async function isReadByCustomer(db: Db, { row }: Trigger): Promise<boolean> {
  return (await tokensIn(db, row.space)).some(({ agent }) => agent !== null);
}

async function account(
  parts: RegistryParts,
  tx: Tx,
  { row, ...rest }: Trigger,
  { id, error, is_manual }: Firing,
  { isCancelled, hasMore }: Ending,
): Promise<void> {
  const { definition, builtIn } = rest;
  const hasFailed = error !== null && !isCancelled && !is_manual;
  const changes = { failures: error === null ? 0 : row.failures + Number(hasFailed), next_at: row.next_at };
  if (row.state === "active" && row.watches !== null) changes.next_at = parts.now();
  if (row.state === "active" && builtIn && definition.kind === "cron" && (hasMore || error !== null))
    changes.next_at ??= nextTime(definition, parts.now());
  await changeRow(tx, row.id, changes);
  if (!hasFailed) return;

  const trigger = { ...rest, row: { ...row, ...changes } };
  const cause = (await isReadByCustomer(tx, trigger)) ? "Its trace has the cause." : error;
  if (definition.kind === "once") await tell(parts, tx, trigger, `failed, in ${id}: ${cause}`, id);
  else if (row.state === "active" && changes.failures >= parts.config.triggers.maxFailures) {
    const times = changes.failures === 1 ? "" : ` ${changes.failures} times in a row, last`;
    await disable(parts, tx, trigger, `It failed${times} in ${id}: ${cause}`, id);
  } else if (definition.kind === "event") {
    await tell(parts, tx, trigger, `failed, in ${id}, and what set it off is not handled: ${cause}`, id);
  }
}
