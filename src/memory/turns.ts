// Reads of a working space's turns and of their summaries.

import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { Chat } from "../agents/chats.ts";
import { decode } from "../base/codec.ts";
import { cutMiddle } from "../base/measure.ts";
import type { Message } from "../effects/llm/messages.ts";
import type { Db, Tables } from "../store/schema.ts";
import type { Reader } from "./reader.ts";

/** A statement gives many rows, so it leaves out longer text. That is read a row at a time. */
const SHORT_BYTES = 4000;
const PER_READ = { messages: 200, chunks: 50 };

export const TURN_BYTES: RawBuilder<number> = sql`octet_length(text) + octet_length(answer)`;

/** The value, or null in a row whose text has too many `bytes`. */
export function ifShort<Value>(
  bytes: RawBuilder<number>,
  value: RawBuilder<Value>,
): RawBuilder<Value | null> {
  return sql`case when ${bytes} <= ${sql.lit(SHORT_BYTES)} then ${value} end`;
}

export type TurnRow = Tables["turns"];

/** As guest code sees it. */
export interface Turn extends Pick<TurnRow, "id" | "chat" | "number" | "speaker" | "text"> {
  at: string;
  answer?: string;
}

export interface Step {
  role: "user" | "assistant" | "cell" | "result";
  text: string;
}

export interface Chunk extends Pick<Tables["history_chunks"], "level" | "first" | "last" | "summary"> {
  from: string;
  to: string;
}

export function turnsIn(db: Db, space: string): SelectQueryBuilder<Tables, "turns", object> {
  return db.selectFrom("turns").where("turns.space", "=", space);
}

export async function hasTurns(db: Db, { space, name }: Chat): Promise<boolean> {
  return (await turnsIn(db, space).select("number").where("chat", "=", name).limit(1).execute()).length > 0;
}

export function turnOf({ id, chat, number, at, speaker, text, answer }: TurnRow): Turn {
  return { id, chat, number, at: new Date(at).toISOString(), speaker, text, ...(answer && { answer }) };
}

/** The text and the answer of each are cut to `maxChars`. */
export async function readTurns(
  { db, work, keep }: Reader,
  turns: ReturnType<typeof turnsIn>,
  maxChars: number = Infinity,
): Promise<TurnRow[]> {
  const rows = await turns
    .select(["space", "chat", "number", "id", "run_id", "seq", "at", "speaker"])
    .select([
      ifShort<string>(TURN_BYTES, sql`text`).as("text"),
      ifShort<string>(TURN_BYTES, sql`answer`).as("answer"),
    ])
    .execute();
  const read: TurnRow[] = [];
  for (const row of rows) {
    await work.pause();
    const { space, chat, number } = row;
    const said =
      row.text === null
        ? await turnsIn(db, space)
            .select(["text", "answer"])
            .where((where) => where.and({ chat, number }))
            .executeTakeFirst()
        : row;
    const [text, answer] = [cutMiddle(said?.text ?? "", maxChars), cutMiddle(said?.answer ?? "", maxChars)];
    keep(text.length + answer.length);
    read.push({ ...row, text, answer });
  }
  return read;
}

/** All of a turn but the loop's own notes and the model's reasoning. */
export async function stepsOf({ db, work, keep }: Reader, { run_id }: TurnRow): Promise<Step[]> {
  const messages = db.selectFrom("messages").where("run_id", "=", run_id);
  const short = messages.select(["seq", ifShort<string>(sql`octet_length(body)`, sql`body`).as("body")]);
  const steps: Step[] = [];
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: { seq: number; body: string | null }[] = await short
      .where("seq", ">", after)
      .orderBy("seq")
      .limit(PER_READ.messages)
      .execute();
    for (const row of rows) {
      await work.pause();
      const body =
        row.body ?? (await messages.select("body").where("seq", "=", row.seq).executeTakeFirstOrThrow()).body;
      for (const step of stepsIn(decode(body) as Message)) {
        keep(step.role.length + step.text.length);
        steps.push(step);
      }
    }
    after = rows[PER_READ.messages - 1]?.seq;
  }
  return steps;
}

function stepsIn({ role, parts }: Message): Step[] {
  return parts.flatMap((part): Step[] => {
    if (part.type === "tool_result") return [{ role: "result", text: part.text }];
    if (part.type === "text" && !part.note && role !== "tool") return [{ role, text: part.text }];
    if (part.type !== "tool_call") return [];
    const { code } = Object(part.input) as { code?: unknown };
    return [{ role: "cell", text: typeof code === "string" ? code : JSON.stringify(part.input ?? {}) }];
  });
}

/** The last `limit` of a level that begin at or before the turn `to`, oldest first. */
export async function chunksUpTo(
  { db, work, keep }: Reader,
  which: { space: string; chat: string; level: number },
  to: number,
  limit: number,
): Promise<Chunk[]> {
  const chunks = db
    .selectFrom("history_chunks")
    .selectAll()
    .where((where) => where.and(which))
    .orderBy("first", "desc");
  const rows: Tables["history_chunks"][] = [];
  while (rows.length < limit) {
    await work.pause();
    const size = Math.min(limit - rows.length, PER_READ.chunks);
    const page = await chunks
      .where("first", "<=", (rows.at(-1)?.first ?? to + 1) - 1)
      .limit(size)
      .execute();
    for (const { summary } of page) keep(summary.length);
    rows.push(...page);
    if (page.length < size) break;
  }
  return rows.reverse().map(({ level, first, last, from_at, to_at, summary }) => ({
    level,
    first,
    last,
    from: new Date(from_at).toISOString(),
    to: new Date(to_at).toISOString(),
    summary,
  }));
}
