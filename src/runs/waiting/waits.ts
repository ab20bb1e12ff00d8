import { isDeepStrictEqual } from "node:util";
import type { SelectQueryBuilder } from "kysely";
import { decodeAsJson, type Json } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import { SIGN_IN } from "../effects/sign-in.ts";
import { interruptOf } from "../effects/waiting.ts";
import type { Suspension } from "../results/digest.ts";
import type { Interrupt } from "../results/result.ts";
import { getRun, type RunRow, runColumn } from "../table.ts";
import type { Answer, Wait, WaitDetail } from "../trace/journal.ts";
import { answerSignIns } from "./sign-in-waits.ts";

export type WaitRow = Tables["waits"];

export interface StoredDetail extends WaitDetail {
  /** What an answer of "always" would approve. Absent outside a chat. */
  standing?: Omit<Tables["approvals"], "answerer">;
}

/** What waits for nobody in particular: a long sleep, and a run that should look at its effects again. */
const SILENT_KINDS = ["timer", "nudge"];

/** The kind of interrupt that a webhook's callback answers. */
export const HOOK = "hook";

/** In place of a chat's name, in a standing approval. */
export const WHOLE_SPACE = "";
/** Before a host, in place of a tool's name. */
export const HOST_APPROVAL = "host ";

/** Of the requests that wait on one host. */
const MAX_SHOWN_REQUESTS = 50;

export function findWait(db: Db, id: string): Promise<WaitRow | undefined> {
  return db.selectFrom("waits").selectAll().where("id", "=", id).executeTakeFirst();
}

export function waitOf({ id, run_id, kind, state, due_at, host, detail }: WaitRow): Wait & StoredDetail {
  const stored = JSON.parse(detail) as StoredDetail;
  // An approval that names no audience is for staff.
  const audience = kind === "approval" ? (stored.audience ?? "staff") : undefined;
  return { ...stored, id, runId: run_id, kind, state, dueAt: due_at, audience, host: host ?? undefined };
}

export function openOnHost(
  db: Db,
  rootId: string,
  host: string,
): SelectQueryBuilder<Tables, "waits", { id: string }> {
  const open = db.selectFrom("waits").select("id").where("root_id", "=", rootId).where("state", "=", "open");
  return open.where("host", "=", host).where("due_at", ">", Date.now());
}

export async function closeWaitsOf(tx: Tx, run: RunRow, kind?: string): Promise<void> {
  const query = tx.updateTable("waits").set({ state: "closed" }).where("root_id", "=", run.root_id);
  await (kind ? query.where("kind", "=", kind) : query).where("run_id", "=", run.id).execute();
}

/** Makes a run ready to resume: it was suspended in the middle of its work, or its child has ended. */
export async function nudge(tx: Tx, runId: string, rootId: string): Promise<void> {
  const wait = {
    effect: 0,
    kind: "nudge",
    detail: "{}",
    state: "open",
    created_at: Date.now(),
    due_at: 0,
  } as const;
  await tx
    .insertInto("waits")
    .values({ id: randomId("int"), run_id: runId, root_id: rootId, ...wait })
    .execute();
}

/** The roots of the trees, or only the one given, in which a wait has been answered or has come due. */
export async function readyRoots(db: Db, rootId?: string): Promise<string[]> {
  const query = db
    .selectFrom("waits")
    .select("root_id")
    .distinct()
    .where((where) =>
      where("state", "=", "answered").or(where("state", "=", "open").and("due_at", "<=", Date.now())),
    );
  return (await (rootId ? query.where("root_id", "=", rootId) : query).execute()).map((row) => row.root_id);
}

export function unknownInterrupt(id: string): AnyrtError {
  return new AnyrtError(
    "unknown_interrupt",
    `No interrupt "${id}". "anyrt interrupts ls" lists the open ones.`,
  );
}

/** Stores all the answers or none, and returns the roots of their trees. Of several who answer at once, one succeeds. */
export async function answerInterrupts(
  store: Store,
  answers: ({ id: string } & Answer)[],
): Promise<string[]> {
  // A check may be long, and a wait's schema never changes, so it stays out of the transaction.
  for (const { id, ...answer } of answers)
    await checkValue(await getOpenInterrupt(store.db, id), answer, store.work);
  return store.write(async (tx) => {
    const waits: WaitRow[] = [];
    for (const { id, ...answer } of answers) waits.push(await answerOne(tx, id, answer));
    // Last, so that an answer of its own wins over one that covers others.
    for (const [index, wait] of waits.entries()) {
      const { approved, reason, always, by } = answers[index] as Answer;
      if (always && approved) await approveAlways(tx, wait, { always, by });
      const others = wait.host === null ? [] : await openOnHost(tx, wait.root_id, wait.host).execute();
      for (const { id } of others) await answerOne(tx, id, { approved, reason, by });
      if (wait.kind === SIGN_IN) await declineSignIn(tx, wait, { approved, reason, by });
    }
    return [...new Set(waits.map(({ root_id }) => root_id))];
  });
}

/** Throws unless the interrupt can still be answered. */
export async function getOpenInterrupt(db: Db, id: string): Promise<WaitRow> {
  const wait = await findWait(db, id);
  if (!wait || SILENT_KINDS.includes(wait.kind)) throw unknownInterrupt(id);
  if (wait.answer !== null) throw new AnyrtError("already_resolved", `Interrupt ${id} is already resolved.`);
  if (wait.state !== "open" || wait.due_at <= Date.now()) {
    throw new AnyrtError("interrupt_closed", `Interrupt ${id} has expired, or its run has ended.`);
  }
  return wait;
}

async function answerOne(tx: Tx, id: string, answer: Answer): Promise<WaitRow> {
  const wait = await getOpenInterrupt(tx, id);
  const { kernel_id, space } = await getRun(tx, wait.run_id);
  await holdFiles(tx, { id: kernel_id, space }, filesIn(answer.value));
  await tx
    .updateTable("waits")
    .set({ state: "answered", answer: JSON.stringify(answer) })
    .where("id", "=", id)
    .execute();
  return wait;
}

/** The refusal covers all the calls of the tree that wait for the same sign-in. */
async function declineSignIn(tx: Tx, wait: WaitRow, answer: Answer): Promise<void> {
  if (answer.approved) {
    const message = `Interrupt ${wait.id} waits for a sign-in at its link. You can only refuse it.`;
    throw new AnyrtError("forbidden", message);
  }
  const { space } = await getRun(tx, wait.root_id);
  await answerSignIns(tx, { space, tool: waitOf(wait).tool ?? "", rootId: wait.root_id }, answer);
}

/** An answer of "always" also covers the calls of the same tool that wait now. */
async function approveAlways(
  tx: Tx,
  wait: WaitRow,
  { always, by }: Pick<Answer, "always" | "by">,
): Promise<void> {
  const { standing } = waitOf(wait);
  if (!standing) return;
  const chat = always === "space" ? WHOLE_SPACE : standing.chat;
  const insert = tx.insertInto("approvals").values({ ...standing, chat, answerer: by && JSON.stringify(by) });
  await insert.onConflict((conflict) => conflict.doNothing()).execute();
  const open = tx
    .selectFrom("waits")
    .selectAll()
    .where("root_id", "=", wait.root_id)
    .where("state", "=", "open");
  for (const other of await open.where("due_at", ">", Date.now()).execute()) {
    if (isDeepStrictEqual(waitOf(other).standing, standing))
      await answerOne(tx, other.id, { approved: true, by });
  }
}

/** A wrong value leaves the interrupt open, so that it can be corrected. */
async function checkValue(wait: WaitRow, { approved, value, always }: Answer, work: Work): Promise<void> {
  const { schema, kind, host } = waitOf(wait);
  if (always === "space" && host === undefined) {
    const message = "Only a host is approved for a whole working space. For this chat, give always: true.";
    throw new AnyrtError("invalid_argument", message);
  }
  if (!schema || !approved) return;
  const { issuesAgainst } = await import("../../work/schema-check.ts");
  const issues = await issuesAgainst(schema, decodeAsJson(value ?? "null"), work);
  if (issues.length === 0) return;
  const lines = issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new AnyrtError(
    "invalid_argument",
    `The answer does not fit the ${kind === "form" ? "form" : "schema"}. ${lines.join("; ")}`,
    { fields: issues.map(({ path, message }) => ({ field: path.join("."), message })) },
  );
}

/** What one tree is waiting for. With no `rootId`: one working space, or else the whole home. */
export async function suspensionOf(db: Db, rootId?: string, space?: string): Promise<Suspension> {
  const open = await db
    .selectFrom("waits")
    .selectAll()
    .where("state", "=", "open")
    .where("due_at", ">", Date.now())
    .$if(rootId !== undefined, (query) => query.where("root_id", "=", rootId as string))
    .$if(space !== undefined, (query) =>
      query.where(runColumn("space", "waits.run_id"), "=", space as string),
    )
    .orderBy("created_at")
    .orderBy("effect")
    .execute();
  const interrupts = interruptsAmong(open.filter(({ kind }) => !SILENT_KINDS.includes(kind)));
  const [timer] = open.filter(({ kind }) => kind === "timer").sort((a, b) => a.due_at - b.due_at);
  return timer ? { interrupts, wakesAt: new Date(timer.due_at).toISOString() } : { interrupts };
}

/** The calls of one tree that wait on one host, or for one sign-in, are one interrupt, which has the id of the first. */
function interruptsAmong(rows: WaitRow[]): Interrupt[] {
  const byQuestion = new Map<string, Interrupt>();
  for (const row of rows) {
    const shared = row.kind === SIGN_IN ? `${SIGN_IN} ${waitOf(row).tool}` : row.host;
    const key = shared === null ? row.id : `${row.root_id} ${shared}`;
    const first = byQuestion.get(key)?.input as { requests: Json[]; more?: number } | undefined;
    if (!first) byQuestion.set(key, interruptOf(waitOf(row)));
    else if (row.kind === SIGN_IN) continue;
    else if (first.requests.length >= MAX_SHOWN_REQUESTS) first.more = (first.more ?? 0) + 1;
    else first.requests.push(...(interruptOf(waitOf(row)).input as typeof first).requests);
  }
  return [...byQuestion.values()];
}
