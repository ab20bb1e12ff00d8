import { derivedId } from "../../base/ids.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { StoredRun } from "../table.ts";
import type { Answer, CommitPoint, Waits } from "../trace/journal.ts";
import { scopeOf } from "../trace/records.ts";
import { findWait, type StoredDetail, type WaitRow, waitOf } from "../waiting/waits.ts";

/** How a run that holds its lease writes. */
export interface FencedWriter {
  commit(work: (tx: Tx) => Promise<unknown>, point: CommitPoint): Promise<void>;
  flushToDisk(): Promise<void>;
}

/** The waits of one live run. Each change commits after the run's earlier records. */
export function sqlWaits(db: Db, { row, plan }: StoredRun, writer: FencedWriter): Waits {
  const idOf = (n: number, kind: string): string => derivedId("int", row.id, n, kind);

  /** An answer of "always" approves one tool of one agent for the rest of a chat, and of its sub-agents' chats. */
  function standingApprovalOf(tool: string): StoredDetail["standing"] {
    const scope = scopeOf(plan);
    const chat = scope.topChat ?? scope.chat;
    if (typeof chat !== "string") return undefined;
    return { space: row.space, chat, agent: String(scope.agent ?? ""), tool };
  }

  return {
    async find(n, kind) {
      const found = await findWait(db, idOf(n, kind));
      return found && waitOf(found);
    },
    async open(n, kind, { dueAt, ...detail }, signal) {
      const wait = {
        id: idOf(n, kind),
        run_id: row.id,
        root_id: row.root_id,
        effect: n,
        kind,
        due_at: dueAt,
      };
      const standing = kind === "approval" ? standingApprovalOf(detail.tool as string) : undefined;
      const json = JSON.stringify({ ...detail, standing });
      await writer.commit((tx) => {
        signal.throwIfAborted();
        return tx
          .insertInto("waits")
          .values({ ...wait, detail: json, state: "open", answer: null, created_at: Date.now() })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }, "wait opened");
      // Whoever hears of an interrupt may act on it, so a power cut must not have it raised again, or for another call.
      if (kind !== "timer") await writer.flushToDisk();
      return wait.id;
    },
    async markDelivered(id) {
      await writer.commit(async (tx) => {
        const { isSending: _, ...rest } = JSON.parse(
          ((await findWait(tx, id)) as WaitRow).detail,
        ) as StoredDetail;
        const detail = JSON.stringify(rest);
        await tx.updateTable("waits").set({ detail }).where("id", "=", id).execute();
      }, "wait delivered");
      await writer.flushToDisk();
    },
    async close(id) {
      let answer: string | null | undefined;
      await writer.commit(async (tx) => {
        const closing = tx.updateTable("waits").set({ state: "closed" }).where("id", "=", id);
        answer = (await closing.returning("answer").executeTakeFirst())?.answer;
      }, "wait closed");
      return answer ? (JSON.parse(answer) as Answer) : undefined;
    },
    async hasStandingApproval(tool) {
      const approval = standingApprovalOf(tool);
      if (!approval) return false;
      const query = db.selectFrom("approvals").select("tool");
      return (await query.where((where) => where.and(approval)).executeTakeFirst()) !== undefined;
    },
  };
}
