// An undo is a run with this one effect. So it has a trace, is all or nothing, and can be undone like any other.

import { z } from "zod";
import { joinTurn } from "../agents/inbox.ts";
import { addPost } from "../agents/posts.ts";
import { type Principal, principalOf, readScope } from "../agents/scope.ts";
import { MAX_TITLE_CHARS } from "../agents/turn-request.ts";
import type { Config } from "../base/config.ts";
import { SHIPPED_OVERLAY } from "../catalog/entries.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import type { RunRequest } from "../runs/request.ts";
import { findRun, type RunRow, withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import { clientIds } from "../spaces/client-id.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { UndoReport } from "./report.ts";
import { markUndone } from "./tree.ts";

const GRANT = "undo";

/** It is in the scope of the undo's run. */
export type Undoing = {
  runId: string;
  /** If the writes are a turn's: its chat, its id, and whether they are only a part of its. */
  chat?: string;
  turn?: string;
  isPart?: boolean;
  /** It takes an undo back, so the writes are in place again. */
  isRedo?: boolean;
};

export async function undoingOf(db: Db, run: RunRow): Promise<Undoing> {
  const scope = scopeOf((await withPlan(db, run)).plan);
  const earlier = scope.undoing as Undoing | undefined;
  if (earlier) return { ...earlier, runId: run.id, isRedo: !earlier.isRedo };
  const { chat, topChat = chat } = readScope({ scope });
  const root = await findRun(db, run.root_id);
  if (topChat === undefined || root?.kind !== "turn") return { runId: run.id };
  return { runId: run.id, chat: topChat, turn: root.id, isPart: root.id !== run.id };
}

/** Its trace quotes what the chat's turn wrote, so it is erased with the chat. */
export async function isUndoIn(db: Db, run: RunRow, chat: string): Promise<boolean> {
  return (scopeOf((await withPlan(db, run)).plan).undoing as Undoing | undefined)?.chat === chat;
}

/** It may burn what a turn may, since it may have to write as much. */
export function undoRequest(
  { turn }: Config,
  space: string,
  undoing: Undoing,
  principal: Principal,
): RunRequest {
  return {
    task: { kind: "program", spec: `${SHIPPED_OVERLAY}:undo@v1` },
    title: `undo ${undoing.runId}`,
    space,
    grants: [GRANT],
    limits: { fuel: turn.fuel, timeoutMs: turn.timeoutMs },
    scope: { ...principal, undoing: JSON.parse(JSON.stringify(undoing)), approveWrites: false },
  };
}

export function undoEffect(builtInTriggers: string[]): Effect {
  const clientIdOf = clientIds();
  return defineEffect({
    name: "undo.apply",
    class: "mutate",
    cost: "metered",
    grant: GRANT,
    input: z.unknown(),
    label: () => "undo",
    async transact(_input, context, commit) {
      const { undoRun } = await import("./undo.ts");
      const { store, space, runId } = context;
      const undoing = context.scope.undoing as Undoing;
      const caller = { space, scope: { ...principalOf(context.scope), context: {} } };
      await undoRun(undoing.runId, {
        ...{ store, caller, clientIdOf, builtInTriggers, origin: runId, now: context.now() },
        commit(write, output, runs) {
          const whole = async (tx: Tx): Promise<void> => {
            await markUndone(tx, runs, runId);
            await write(tx);
            await tellChats(tx, { space, runId }, undoing, output);
          };
          return commit(whole, { output });
        },
      });
    },
  });
}

/** The turn's own chat, and each fork that has a copy of it. */
async function tellChats(
  tx: Tx,
  { space, runId }: { space: string; runId: string },
  undoing: Undoing,
  { counts }: UndoReport,
): Promise<void> {
  const { turn } = undoing;
  if (turn === undefined || counts.undone === 0) return;
  const text = noticeOf((await findRun(tx, turn))?.title, undoing, counts);
  const holders = tx.selectFrom("messages").select("chat_id").where("run_id", "=", turn);
  for (const { name } of await tx.selectFrom("chats").select("name").where("id", "in", holders).execute()) {
    const chat = { space, name };
    // A turn hears of the posts that came before it, and one that is under way only of its inbox.
    await joinTurn(tx, chat, { role: "user", parts: [{ type: "text", text: `[${text}]`, note: true }] }, {});
    await addPost(tx, chat, runId, text);
  }
}

/** Whoever is in the chat reads this too, so it names nothing that an agent may have kept from them. */
function noticeOf(
  title: string | undefined,
  { isPart, isRedo }: Undoing,
  counts: UndoReport["counts"],
): string {
  const start =
    title !== undefined && title.length >= MAX_TITLE_CHARS ? title.replace(/ \S*$|$/, "…") : title;
  const turn = start === undefined ? "an earlier turn" : `the turn ${JSON.stringify(start)}`;
  return [
    `The changes of ${isPart ? "one step of " : ""}${turn} have been ${isRedo ? "restored" : "undone"}.`,
    ...(counts.conflicts > 0 ? ["Some were left as they are, since they had been edited."] : []),
    ...(counts.outside > 0 ? ["What it sent or did elsewhere stays."] : []),
  ].join(" ");
}
