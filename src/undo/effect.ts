// An undo is a run with this one effect. So it has a trace, is all or nothing, and can be undone like any other.

import { z } from "zod";
import { chatId } from "../agents/chats.ts";
import { joinTurn } from "../agents/inbox.ts";
import { addPost } from "../agents/posts.ts";
import { type Principal, principalOf, readScope } from "../agents/scope.ts";
import type { Config } from "../base/config.ts";
import { AnyrtError } from "../base/errors.ts";
import { SHIPPED_OVERLAY } from "../catalog/entries.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import type { RunRequest } from "../runs/request.ts";
import { findRun, type RunRow, withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import { clientIds } from "../spaces/client-id.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { UndoReport } from "./report.ts";

const GRANT = "undo";

/** It is in the scope of the undo's run. */
export type Undoing = {
  runId: string;
  /** The chat to tell, and what to call the writes there. */
  chat?: string;
  subject?: string;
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
  const turn = `the turn ${JSON.stringify(root.title)}`;
  return { runId: run.id, chat: topChat, subject: root.id === run.id ? turn : `one step of ${turn}` };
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
      const [{ undoRun }, { undoOf }] = await Promise.all([import("./undo.ts"), import("./tree.ts")]);
      const { store, space, runId: undo_id } = context;
      const undoing = context.scope.undoing as Undoing;
      const caller = { space, scope: { ...principalOf(context.scope), context: {} } };
      await undoRun(undoing.runId, {
        ...{ store, caller, clientIdOf, builtInTriggers, origin: undo_id, now: context.now() },
        commit: (write, output, runs) =>
          commit(
            async (tx) => {
              for (const run_id of runs) {
                if (await undoOf(tx, run_id))
                  throw new AnyrtError("not_undoable", `Run ${run_id} has just been undone.`);
                await tx.insertInto("undone_runs").values({ run_id, undo_id }).execute();
              }
              await write(tx);
              await tellChat(tx, { space, runId: undo_id }, undoing, output);
            },
            { output },
          ),
      });
    },
  });
}

/** Whoever is in the chat reads this too, so it names nothing that an agent may have kept from them. */
async function tellChat(
  tx: Tx,
  { space, runId }: { space: string; runId: string },
  { chat: name, subject, isRedo }: Undoing,
  { counts }: UndoReport,
): Promise<void> {
  if (name === undefined || counts.undone === 0) return;
  const chat = { space, name };
  if (!(await tx.selectFrom("chats").select("id").where("id", "=", chatId(chat)).executeTakeFirst())) return;
  const text = [
    `The changes of ${subject} have been ${isRedo ? "restored" : "undone"}.`,
    ...(counts.conflicts > 0 ? ["Some were left as they are, since they had been edited."] : []),
    ...(counts.outside > 0 ? ["What it sent or did elsewhere stays."] : []),
  ].join(" ");
  // A turn hears of the posts that came before it, and one that is under way only of its inbox.
  await joinTurn(tx, chat, { role: "user", parts: [{ type: "text", text: `[${text}]`, note: true }] }, {});
  await addPost(tx, chat, runId, text);
}
