// The progress bars and status lines of a working space, for whoever did not see their events.

import { runColumn } from "../../runs/table.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";

/** Past this many in a working space, the bar that has stood still for longest goes. */
const MAX_BARS = 100;

export type BarRow = Tables["progress_bars"];
export type BarKey = Pick<BarRow, "space" | "job_space" | "job">;

export interface ProgressBar {
  space: string;
  job: string;
  label?: string;
  done: number;
  /** Absent: indeterminate. */
  total?: number;
  /** Only an event says "done", since that removes the bar. */
  state: "running" | "done" | "failed";
  error?: string;
}

export interface StatusLine {
  line: string;
  /** ISO text. */
  expiresAt: string;
}

/** The run that wrote it last, and that run's chat. */
interface Origin {
  runId: string;
  chat?: string;
}

export interface Activity {
  /** In the order of their start. */
  bars: (ProgressBar & Origin)[];
  statuses: (StatusLine & Origin)[];
}

export function barOf(row: BarRow): ProgressBar {
  const { job_space, job, label, done, total, state, error } = row;
  return {
    space: job_space,
    job,
    ...(label !== null && { label }),
    done,
    ...(total !== null && { total }),
    state,
    ...(error !== null && { error }),
  };
}

export function findBar(db: Db, key: BarKey): Promise<BarRow | undefined> {
  return db
    .selectFrom("progress_bars")
    .selectAll()
    .where(({ and }) => and(key))
    .executeTakeFirst();
}

export async function removeBar(tx: Tx, { space, job_space, job }: BarKey): Promise<void> {
  await tx
    .deleteFrom("progress_bars")
    .where(({ and }) => and({ space, job_space, job }))
    .execute();
}

export async function putBar(tx: Tx, row: BarRow): Promise<void> {
  await removeBar(tx, row);
  await tx.insertInto("progress_bars").values(row).execute();
}

export async function makeRoomForBar(tx: Tx, space: string): Promise<void> {
  const bars = tx
    .selectFrom("progress_bars")
    .select(["space", "job_space", "job"])
    .where("space", "=", space);
  const newestFirst = await bars.orderBy("updated_at", "desc").execute();
  for (const key of newestFirst.slice(MAX_BARS - 1)) await removeBar(tx, key);
}

export async function putStatus(tx: Tx, row: Tables["status_lines"]): Promise<void> {
  await tx
    .deleteFrom("status_lines")
    .where("space", "=", row.space)
    .where((where) => where("chat", "=", row.chat).or("expires_at", "<=", Date.now()))
    .execute();
  if (row.line) await tx.insertInto("status_lines").values(row).execute();
}

/** With no `chat`: all of the working space. */
export async function readActivity(db: Db, space: string, chat?: string): Promise<Activity> {
  const where = chat === undefined ? { space } : { space, chat };
  const bars = await db
    .selectFrom("progress_bars")
    .selectAll()
    .select(runColumn("status", "progress_bars.run_id").as("run_status"))
    .where(({ and }) => and(where))
    .orderBy("started_at")
    .orderBy("job")
    .execute();
  const lines = await db
    .selectFrom("status_lines")
    .selectAll()
    .where(({ and }) => and(where))
    .where("expires_at", ">", Date.now())
    .orderBy("expires_at")
    .execute();
  return {
    bars: bars.map((row) => {
      // A cell that threw, or was stopped at a limit, never came to call `fail`.
      const isCutOff = row.state === "running" && row.run_status === "error";
      const stopped = { state: "failed", error: "Its run ended with an error." } as const;
      return { ...barOf(row), ...(isCutOff && stopped), ...originOf(row) };
    }),
    statuses: lines.map((row) => ({
      line: row.line,
      expiresAt: new Date(row.expires_at).toISOString(),
      ...originOf(row),
    })),
  };
}

function originOf({ run_id, chat }: Pick<BarRow, "run_id" | "chat">): Origin {
  return { runId: run_id, ...(chat && { chat }) };
}
