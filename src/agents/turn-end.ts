// A turn may be stopped at any point, and its loop then runs no more. This leaves its chat telling what happened.

import { decode } from "../base/codec.ts";
import { FileReference } from "../base/file-reference.ts";
import { cutMiddle } from "../base/measure.ts";
import type { Message, Part, PartOf } from "../effects/llm/messages.ts";
import type { RunError } from "../runs/results/result.ts";
import type { Finalizer } from "../runs/stored/event-sink.ts";
import { storedResult } from "../runs/stored/results.ts";
import { findRuns, type RunRow, type StoredRun, withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import type { Db } from "../store/schema.ts";
import { appendMessages } from "./chats.ts";
import { takeInbox, turnKernelId } from "./inbox.ts";
import { addPost } from "./posts.ts";
import { spokenText } from "./speech.ts";

const MAX_QUOTED_CHARS = 200;
const NEVER_STARTED = "Not run: the turn was stopped before this cell started.";
const INTERRUPTED = "The turn was stopped, and this call was interrupted.";

/** The last reply that a turn stored, with what it stored since. */
interface Tail {
  reply: Message | undefined;
  results: PartOf<"tool_result">[];
  lastStoredAt: number;
}

export function turnFinalizer({ row, plan }: StoredRun): Finalizer | undefined {
  const chat = { space: row.space, name: String(scopeOf(plan).chat) };
  // One that was cancelled in the queue ends in a kernel of its own, and the chat is another turn's.
  if (row.kernel_id !== turnKernelId(chat)) return undefined;
  let text = "";
  let isWhole = false;

  return {
    hear({ type, runId, delta }) {
      if (runId !== row.id) return;
      if (type === "retry" || (type === "text" && isWhole)) [text, isWhole] = ["", false];
      if (type === "text") text += delta;
      if (type === "step_end") isWhole = true;
      // A reply is stored before its first cell starts.
      if (type === "cell_start") text = "";
    },
    async ended(tx, error) {
      const missing = error ? await missingMessages(tx, row, text, error) : [];
      if (missing.length > 0) await appendMessages(tx, chat, row.id, missing);
      const untaken = await takeInbox(tx, chat, row.id, false);
      for (const message of untaken.filter(spokenText)) await addPost(tx, chat, row.id, unread(message));
    },
  };
}

async function missingMessages(db: Db, turn: RunRow, text: string, error: RunError): Promise<Message[]> {
  const tail = await tailOf(db, turn);
  const parts = await missingResults(db, turn, tail);
  const messages: Message[] = parts.length > 0 ? [{ role: "tool", parts }] : [];
  if (!text.trim() || (tail.reply && spokenText(tail.reply) === text)) return messages;
  const note = `[The turn was stopped during your reply (${error.thrownCode ?? error.code}), and none of that reply's calls ran.]`;
  return [
    ...messages,
    { role: "assistant", parts: [{ type: "text", text }] },
    { role: "user", parts: [{ type: "text", text: note, note: true }] },
  ];
}

async function tailOf(db: Db, turn: RunRow): Promise<Tail> {
  const tail: Tail = { reply: undefined, results: [], lastStoredAt: 0 };
  const newest = db.selectFrom("messages").select(["body", "created_at"]).where("run_id", "=", turn.id);
  for (let offset = 0; !tail.reply; offset++) {
    const row = await newest.orderBy("seq", "desc").limit(1).offset(offset).executeTakeFirst();
    if (!row) break;
    const message = decode(row.body) as Message;
    tail.lastStoredAt = Math.max(tail.lastStoredAt, row.created_at);
    tail.results.push(...message.parts.filter((part) => part.type === "tool_result"));
    if (message.role === "assistant") tail.reply = message;
  }
  return tail;
}

/** Calls are answered in order, so only the first that has no result can have started. */
async function missingResults(db: Db, turn: RunRow, { reply, results, lastStoredAt }: Tail): Promise<Part[]> {
  const open = (reply?.parts ?? []).filter((part) => part.type === "tool_call").slice(results.length);
  const [first] = open;
  if (!first) return [];
  const begun = await resultOfCell(db, turn, first.id, lastStoredAt);
  return open.map(({ id }, index) => {
    const result = index === 0 && begun ? begun : { text: NEVER_STARTED, isError: true };
    return { type: "tool_result", id, ...result };
  });
}

/** Some models give every call the same id, so the time tells this call's cell from an earlier one. */
async function resultOfCell(
  db: Db,
  turn: RunRow,
  callId: string,
  since: number,
): Promise<Omit<PartOf<"tool_result">, "type" | "id"> | undefined> {
  const [cell] = await findRuns(db, { parentId: turn.id, limit: 1 });
  if (!cell || cell.started_at < since) return undefined;
  if (scopeOf((await withPlan(db, cell)).plan).callId !== callId) return undefined;
  const result = await storedResult(db, cell);
  const wasCut = result.status === "error" && result.error.code === "cancelled";
  return {
    text: wasCut ? `${INTERRUPTED}\n\n${result.digest}` : result.digest,
    isError: result.status !== "ok",
    files: result.files?.map((file) => new FileReference(file)),
  };
}

function unread(message: Message): string {
  const quoted = JSON.stringify(cutMiddle(spokenText(message), MAX_QUOTED_CHARS).toWellFormed());
  return `Unread: the turn ended before the agent read ${quoted}. It will see that with the next message.`;
}
