// Each call that lacks a credential has a wait of its own, with its own link. One sign-in answers them all.

import { AnyrtError } from "../../base/errors.ts";
import { sha256 } from "../../base/ids.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { SIGN_IN } from "../effects/sign-in.ts";
import { getRun, runColumn } from "../table.ts";
import type { Answer, WaitDetail } from "../trace/journal.ts";

/** Longer than the exchange of a code may take. After a crash in between, the link works again. */
const CLAIM_MS = 45_000;

type WaitRow = Tables["waits"];

/** A sign-in that the browser has come back from. */
interface Returned {
  rootId: string;
  space: string;
  /** The name of the credential. */
  tool: string;
  sealed: string;
}

interface Waiters {
  space: string;
  tool: string;
  /** Absent: those of every tree in the space. */
  rootId?: string;
}

/** A `state` begins with the id of its tree, by which its wait is found. */
export function stateOf(rootId: string, random: string): string {
  return `${rootId}.${random}`;
}

export async function awaitsSignIn(db: Db, rootId: string, tool: string | undefined): Promise<boolean> {
  return (await waitsOfTree(db, rootId)).some((wait) => isOpen(wait) && detailOf(wait).tool === tool);
}

/** Takes the sole right to finish the sign-in that has this `state`. With `only`, it must be that space's. */
export async function claimSignIn(store: Store, state: string, only?: string): Promise<Returned> {
  // Anyone can ask, so a wrong state takes no lock.
  await findSignIn(store.db, state, only);
  return store.write(async (tx) => {
    const { wait, space } = await findSignIn(tx, state, only);
    const detail = detailOf(wait);
    const claim = { claimant: SIGN_IN, heldUntil: Date.now() + CLAIM_MS };
    const claimed = JSON.stringify({ ...detail, claim });
    await tx.updateTable("waits").set({ detail: claimed }).where("id", "=", wait.id).execute();
    return { rootId: wait.root_id, space, tool: detail.tool ?? "", sealed: detail.signIn?.sealed ?? "" };
  });
}

/** Returns the roots of the trees that can go on. The answer also ends the links of calls that were given up. */
export async function answerSignIns(tx: Tx, waiters: Waiters, answer: Answer): Promise<string[]> {
  const waits = await unanswered(tx, waiters);
  for (const { id, state } of waits) {
    const row = { state: state === "open" ? "answered" : state, answer: JSON.stringify(answer) } as const;
    await tx.updateTable("waits").set(row).where("id", "=", id).execute();
  }
  return [...new Set(waits.filter(isOpen).map(({ root_id }) => root_id))];
}

/** A link outlives a call that the cell gives up, for as long as another call of its tree waits for the same. */
async function findSignIn(db: Db, state: string, only?: string): Promise<{ wait: WaitRow; space: string }> {
  const [rootId = ""] = /^[\w-]*/.exec(state) ?? [];
  const waits = await waitsOfTree(db, rootId);
  const hash = sha256(state);
  const wait = waits.find((each) => detailOf(each).signIn?.stateHash === hash);
  const { tool, claim } = wait ? detailOf(wait) : ({} as Partial<WaitDetail>);
  const isAwaited = waits.some((each) => isOpen(each) && detailOf(each).tool === tool);
  if (wait && isAwaited && (claim?.heldUntil ?? 0) <= Date.now()) {
    const { space } = await getRun(db, rootId);
    if (only === undefined || only === space) return { wait, space };
  }
  const fix = "If you still need to sign in, ask for the same thing again to get a new link.";
  throw new AnyrtError("unknown_sign_in", `This sign-in is unknown, used or expired. ${fix}`);
}

async function unanswered(db: Db, { space, tool, rootId }: Waiters): Promise<WaitRow[]> {
  const open = db
    .selectFrom("waits")
    .select("root_id")
    .distinct()
    .where("state", "=", "open")
    .where("due_at", ">", Date.now())
    .where("kind", "=", SIGN_IN)
    .where(runColumn("space", "waits.run_id"), "=", space);
  const roots = rootId === undefined ? (await open.execute()).map(({ root_id }) => root_id) : [rootId];
  const waits: WaitRow[] = [];
  for (const root of roots) waits.push(...(await waitsOfTree(db, root)));
  return waits.filter((wait) => detailOf(wait).tool === tool);
}

function waitsOfTree(db: Db, rootId: string): Promise<WaitRow[]> {
  return db
    .selectFrom("waits")
    .selectAll()
    .where("root_id", "=", rootId)
    .where("kind", "=", SIGN_IN)
    .where("answer", "is", null)
    .where("due_at", ">", Date.now())
    .execute();
}

function isOpen({ state }: WaitRow): boolean {
  return state === "open";
}

function detailOf({ detail }: WaitRow): Omit<WaitDetail, "dueAt"> {
  return JSON.parse(detail) as WaitDetail;
}
