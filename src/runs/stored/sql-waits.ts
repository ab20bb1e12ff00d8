import { derivedId } from "../../base/ids.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { StoredRun } from "../table.ts";
import type { Answer, CommitPoint, Wait, WaitDetail, Waits } from "../trace/journal.ts";
import { scopeOf } from "../trace/records.ts";
import { findWait, type StoredDetail, type WaitRow, waitOf } from "../waiting/waits.ts";

/** How a run that holds its lease writes. */
export interface FencedWriter {
  commit(work: (tx: Tx) => Promise<unknown>, point: CommitPoint): Promise<void>;
  flushToDisk(): Promise<void>;
}

/** The waits of one live run. Each change commits after the run's earlier records. */
export class SqlWaits implements Waits {
  private readonly db: Db;
  private readonly run: StoredRun;
  private readonly writer: FencedWriter;

  constructor(db: Db, run: StoredRun, writer: FencedWriter) {
    this.db = db;
    this.run = run;
    this.writer = writer;
  }

  async find(n: number, kind: string): Promise<Wait | undefined> {
    const row = await findWait(this.db, this.idOf(n, kind));
    return row && waitOf(row);
  }

  /** Whoever hears of an interrupt may act on it, so a power cut must not have it raised again, or for another call. */
  async open(
    n: number,
    kind: string,
    { dueAt, ...detail }: WaitDetail,
    signal: AbortSignal,
  ): Promise<string> {
    const { id: run_id, root_id } = this.run.row;
    const id = this.idOf(n, kind);
    const standing = kind === "approval" ? this.standingApprovalOf(detail.tool as string) : undefined;
    const wait = { id, run_id, root_id, effect: n, kind, detail: JSON.stringify({ ...detail, standing }) };
    await this.writer.commit((tx) => {
      signal.throwIfAborted();
      return tx
        .insertInto("waits")
        .values({ ...wait, state: "open", answer: null, created_at: Date.now(), due_at: dueAt })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }, "wait opened");
    if (kind !== "timer") await this.writer.flushToDisk();
    return id;
  }

  async markDelivered(id: string): Promise<void> {
    await this.writer.commit(async (tx) => {
      const { detail } = (await findWait(tx, id)) as WaitRow;
      const { isSending: _, ...rest } = JSON.parse(detail) as StoredDetail;
      await tx
        .updateTable("waits")
        .set({ detail: JSON.stringify(rest) })
        .where("id", "=", id)
        .execute();
    }, "wait delivered");
    await this.writer.flushToDisk();
  }

  async close(id: string): Promise<Answer | undefined> {
    let answer: string | null | undefined;
    await this.writer.commit(async (tx) => {
      const closing = tx.updateTable("waits").set({ state: "closed" }).where("id", "=", id);
      answer = (await closing.returning("answer").executeTakeFirst())?.answer;
    }, "wait closed");
    return answer ? (JSON.parse(answer) as Answer) : undefined;
  }

  async hasStandingApproval(tool: string): Promise<boolean> {
    const approval = this.standingApprovalOf(tool);
    if (!approval) return false;
    const query = this.db.selectFrom("approvals").select("tool");
    return (await query.where((where) => where.and(approval)).executeTakeFirst()) !== undefined;
  }

  /** An answer of "always" approves one tool of one agent for the rest of a chat, and of its sub-agents' chats. */
  private standingApprovalOf(tool: string): StoredDetail["standing"] {
    const scope = scopeOf(this.run.plan);
    const chat = scope.topChat ?? scope.chat;
    if (typeof chat !== "string") return undefined;
    return { space: this.run.row.space, chat, agent: String(scope.agent ?? ""), tool };
  }

  private idOf(n: number, kind: string): string {
    return derivedId("int", this.run.row.id, n, kind);
  }
}
