import { derivedId } from "../../base/ids.ts";
import type { Db, Tx } from "../../store/schema.ts";
import { SIGN_IN } from "../effects/sign-in.ts";
import type { StoredRun } from "../table.ts";
import type { Answer, Approvable, CommitPoint, WaitKey, Waits } from "../trace/journal.ts";
import { scopeOf } from "../trace/records.ts";
import { awaitsSignIn } from "../waiting/sign-in-waits.ts";
import { queueForStaff, type Staff } from "../waiting/staff.ts";
import {
  findWait,
  HOST_APPROVAL,
  openOnHost,
  type StoredDetail,
  type WaitRow,
  WHOLE_SPACE,
  waitOf,
} from "../waiting/waits.ts";

/** How a run that holds its lease writes. */
export interface FencedWriter {
  commit(work: (tx: Tx) => Promise<unknown>, point: CommitPoint): Promise<void>;
  flushToDisk(): Promise<void>;
}

/** The waits of one live run. Each change commits after the run's earlier records. */
export function sqlWaits(db: Db, run: StoredRun, writer: FencedWriter, staff?: Staff): Waits {
  const { row, plan } = run;
  const idOf = ({ n, kind, topic }: WaitKey): string =>
    derivedId("int", row.id, n, topic === undefined ? kind : `${kind} ${topic}`);

  /** An answer of "always" approves a host, or one tool of one agent, for the rest of a chat and its sub-agents' chats. */
  function standingOf({ tool, audience, host }: Approvable): StoredDetail["standing"] {
    const { space } = row;
    const { writtenIn, topChat, chat: own, agent = "" } = scopeOf(plan);
    if (host !== undefined) return { space, chat: String(writtenIn), agent: "", tool: HOST_APPROVAL + host };
    const chat = topChat ?? own;
    if (typeof chat !== "string") return undefined;
    return { space, chat, agent: String(agent), tool: audience === "user" ? `user ${tool}` : tool };
  }

  return {
    async find(key) {
      const found = await findWait(db, idOf(key));
      return found && waitOf(found);
    },
    async open(key, { dueAt, host, ...detail }, signal) {
      const { n, kind } = key;
      const wait = {
        id: idOf(key),
        run_id: row.id,
        root_id: row.root_id,
        effect: n,
        kind,
        host,
        due_at: dueAt,
      };
      const standing = kind === "approval" ? standingOf({ ...detail, host } as Approvable) : undefined;
      let isQueued = false;
      await writer.commit(async (tx) => {
        signal.throwIfAborted();
        const isJoined =
          kind === SIGN_IN
            ? await awaitsSignIn(tx, row.root_id, detail.tool)
            : host !== undefined && (await openOnHost(tx, row.root_id, host).limit(1).execute()).length > 0;
        const json = JSON.stringify({ ...detail, standing, ...(isJoined && { isJoined }) });
        const opened = await tx
          .insertInto("waits")
          .values({ ...wait, detail: json, state: "open", answer: null, created_at: Date.now() })
          .onConflict((conflict) => conflict.doNothing())
          .returningAll()
          .executeTakeFirst();
        if (staff && opened) isQueued = await queueForStaff(tx, run, opened);
      }, "wait opened");
      // Whoever hears of an interrupt may act on it, so a power cut must not have it raised again, or for another call.
      if (kind !== "timer") await writer.flushToDisk();
      if (isQueued) staff?.notify();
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
      let closed: Pick<WaitRow, "answer" | "kind"> | undefined;
      await writer.commit(async (tx) => {
        const closing = tx.updateTable("waits").set({ state: "closed" }).where("id", "=", id);
        closed = await closing.returning(["answer", "kind"]).executeTakeFirst();
      }, "wait closed");
      // For a write that was turned away, this stands for the intent to make it again.
      if (closed?.kind === SIGN_IN) await writer.flushToDisk();
      return closed?.answer ? (JSON.parse(closed.answer) as Answer) : undefined;
    },
    async standingApproval(what) {
      const standing = standingOf(what);
      if (!standing) return undefined;
      const { chat, ...rest } = standing;
      const found = await db
        .selectFrom("approvals")
        .select("answerer")
        .where((where) => where.and(rest))
        .where("chat", "in", what.host === undefined ? [chat] : [chat, WHOLE_SPACE])
        .executeTakeFirst();
      return (
        found && { by: found.answerer === null ? undefined : (JSON.parse(found.answerer) as Answer["by"]) }
      );
    },
  };
}
