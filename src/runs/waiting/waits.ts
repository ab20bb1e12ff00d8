import { isDeepStrictEqual } from "node:util";
import { decodeAsJson } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { derivedId, randomId } from "../../base/ids.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import type { Suspension } from "../results/digest.ts";
import type { Interrupt } from "../results/result.ts";
import { getRun, type RunRow } from "../table.ts";
import { addStanding, type StandingApproval } from "./standing-approvals.ts";

export type WaitRow = Tables["waits"];

/** Thrown through an effect that cannot go on yet. It is run again when a wait in its tree is ready. */
export class Waiting extends Error {}

export interface Answer {
  approved: boolean;
  /** Told to the cell when it is refused. */
  reason?: string;
  /** Wire text: what a form, a client's tool or a callback gives. */
  value?: string;
  /** The same tool needs no approval in this chat from now on. */
  always?: boolean;
}

export interface Description {
  dueAt: number;
  tool?: string;
  /** Wire text. */
  input?: string;
  schema?: object;
  /** What an answer of "always" would approve. Absent outside a chat. */
  standing?: StandingApproval;
  /** The request that asks for the answer may have been sent, and has not been acknowledged. */
  isSending?: boolean;
  /** The client that has begun to run this call of a client tool. */
  claim?: { claimant: string; heldUntil: number };
}

/** What waits for nobody in particular: a long sleep, and a run that should look at its effects again. */
const SILENT_KINDS = ["timer", "nudge"];

/** The kind of interrupt that a webhook's callback answers. */
export const HOOK = "hook";

/** Whoever is confined to one working space may give a webhook up, but not speak for its service. */
export function requireAnswerable(
  wait: WaitRow | undefined,
  approved: boolean,
  only: string | undefined,
): void {
  if (wait?.kind !== HOOK || !approved || only === undefined) return;
  throw new AnyrtError(
    "forbidden",
    `Interrupt ${wait.id} waits for a service's callback. You can only refuse it.`,
  );
}

export function waitId(runId: string, effect: number, kind: string): string {
  return derivedId("int", runId, effect, kind);
}

export function findWait(db: Db, id: string): Promise<WaitRow | undefined> {
  return db.selectFrom("waits").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function openWait(
  tx: Tx,
  run: RunRow,
  effect: number,
  kind: string,
  { dueAt, ...detail }: Description,
): Promise<void> {
  await tx
    .insertInto("waits")
    .values({
      id: waitId(run.id, effect, kind),
      run_id: run.id,
      root_id: run.root_id,
      effect,
      kind,
      detail: JSON.stringify(detail),
      state: "open",
      answer: null,
      created_at: Date.now(),
      due_at: dueAt,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function isSending({ detail }: WaitRow): boolean {
  return (JSON.parse(detail) as Description).isSending === true;
}

export async function markDelivered(tx: Tx, id: string): Promise<void> {
  const { isSending: _, ...detail } = JSON.parse(((await findWait(tx, id)) as WaitRow).detail) as Description;
  await tx
    .updateTable("waits")
    .set({ detail: JSON.stringify(detail) })
    .where("id", "=", id)
    .execute();
}

/** Ends a wait, and returns the answer that it had by then. Without one, it has expired. */
export async function closeWait(tx: Tx, id: string): Promise<Answer | undefined> {
  const row = await tx
    .updateTable("waits")
    .set({ state: "closed" })
    .where("id", "=", id)
    .returning("answer")
    .executeTakeFirst();
  return row?.answer ? (JSON.parse(row.answer) as Answer) : undefined;
}

export async function closeWaitsOf(tx: Tx, run: RunRow, kind?: string): Promise<void> {
  const query = tx.updateTable("waits").set({ state: "closed" }).where("root_id", "=", run.root_id);
  await (kind ? query.where("kind", "=", kind) : query).where("run_id", "=", run.id).execute();
}

/** Makes a run ready to go on: it was parked in the middle of its work, or its child has ended. */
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
    // Last, so that an answer of its own wins over "always".
    for (const [index, wait] of waits.entries()) {
      if (answers[index]?.always && answers[index].approved) await approveAlways(tx, wait);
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
  await holdFiles(tx, (await getRun(tx, wait.run_id)).kernel_id, filesIn(answer.value));
  await tx
    .updateTable("waits")
    .set({ state: "answered", answer: JSON.stringify(answer) })
    .where("id", "=", id)
    .execute();
  return wait;
}

/** It covers the calls of the same tool that wait now, too. */
async function approveAlways(tx: Tx, wait: WaitRow): Promise<void> {
  const standingOf = ({ detail }: WaitRow): Description["standing"] =>
    (JSON.parse(detail) as Description).standing;
  const standing = standingOf(wait);
  if (!standing) return;
  await addStanding(tx, standing);
  const open = tx
    .selectFrom("waits")
    .selectAll()
    .where("root_id", "=", wait.root_id)
    .where("state", "=", "open");
  for (const other of await open.where("due_at", ">", Date.now()).execute()) {
    if (isDeepStrictEqual(standingOf(other), standing)) await answerOne(tx, other.id, { approved: true });
  }
}

/** A wrong value leaves the interrupt open, so that it can be corrected. */
async function checkValue({ detail, kind }: WaitRow, { approved, value }: Answer, work: Work): Promise<void> {
  const { schema } = JSON.parse(detail) as Description;
  if (!schema || !approved) return;
  const { issuesAgainst } = await import("../effects/schema-check.ts");
  const issues = await issuesAgainst(schema, decodeAsJson(value ?? "null"), work);
  if (issues.length === 0) return;
  const lines = issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new AnyrtError(
    "invalid_argument",
    `The answer does not fit the ${kind === "form" ? "form" : "schema"}. ${lines.join("; ")}`,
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
      query.where(
        ({ selectFrom }) => selectFrom("runs").select("space").whereRef("runs.id", "=", "waits.run_id"),
        "=",
        space as string,
      ),
    )
    .orderBy("created_at")
    .orderBy("effect")
    .execute();
  const interrupts = open.filter(({ kind }) => !SILENT_KINDS.includes(kind)).map(interruptOf);
  const [timer] = open.filter(({ kind }) => kind === "timer").sort((a, b) => a.due_at - b.due_at);
  return timer ? { interrupts, wakesAt: new Date(timer.due_at).toISOString() } : { interrupts };
}

export function interruptOf({ id, kind, detail, run_id, due_at }: WaitRow): Interrupt {
  const { tool = "", input = "null", schema } = JSON.parse(detail) as Description;
  return {
    id,
    kind,
    tool,
    input: decodeAsJson(input),
    ...(schema && { schema }),
    runId: run_id,
    expiresAt: new Date(due_at).toISOString(),
  };
}
