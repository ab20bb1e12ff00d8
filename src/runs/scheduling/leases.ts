// Gives a run the lease of its kernel, which lets one process at a time run it.

import { sql } from "kysely";
import type { BuiltEngine } from "../../kernel/engine.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import { isHeld, type Lease, nextLease, takeLease, thisProcess } from "../../store/leases.ts";
import { type Packed, pack, putPacked } from "../../store/packed.ts";
import { prepared } from "../../store/prepared.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { requireToken } from "../../store/tokens.ts";
import { putBootCheckpoint } from "../checkpoints/images.ts";
import type { KernelChoice, RunRequest } from "../request.ts";
import type { Failure } from "../results/failures.ts";
import type { Leased } from "../stored/sql-journal.ts";
import {
  findRun,
  getRun,
  hasEnded,
  insertRuns,
  isQueued,
  type RunIdentity,
  type RunRow,
  runAt,
  type StoredRun,
  unknownRun,
  updateRun,
} from "../table.ts";
import { type Plan, scopeOf } from "../trace/records.ts";
import { hasOneLifeLeft, verdictOn, withAnotherDeath } from "./crashes.ts";
import { addPlace } from "./queue.ts";
import { agentOf } from "./quotas.ts";

const TITLE_CHARS = 100;

export interface Granted extends Leased {
  type: "granted";
  /** The run ends with this, and nothing of it is executed. */
  failure?: Failure;
}

type Refused =
  /** A live process holds the kernel. Try again. */
  | { type: "held" }
  /** For a new run: this unfinished one is ahead of it, and has no process. For a stored one: it cannot be resumed. */
  | { type: "blocked"; row: RunRow };

/** "known": a run with its id is stored already. */
export type NewLease = Granted | Refused | { type: "known"; row: RunRow };

/** "suspect": the run has one life left, and must be resumed on probation. */
type StoredLease = Granted | Refused | { type: "suspect" };

/** A run that has no kernel yet. */
export interface NewRun {
  row: RunIdentity;
  kernel: KernelChoice;
  plan: Plan;
  /** If it has to wait, it is stored and takes a place. One that may not queue does not heed the queue either. */
  mayQueue: boolean;
  isQueued?: boolean;
}

export function newRunOf(
  id: string,
  request: RunRequest & { kernel: KernelChoice },
  plan: Plan,
  parent: { id: string; rootId: string } | undefined,
): NewRun {
  const { kind = request.task.kind, space, kernel, hasOwnQueue, requestHash = null } = request;
  const tree = { parent_id: parent?.id ?? null, root_id: parent?.rootId ?? id };
  const row = { id, ...tree, kind, title: titleOf(request), space, request_hash: requestHash };
  // A child's request is in its parent's trace.
  return { row, kernel, plan, mayQueue: !parent && !hasOwnQueue };
}

function titleOf({ title, task }: RunRequest): string {
  const text =
    title ?? (task.kind === "cell" ? task.source : [task.spec, task.method].filter(Boolean).join("."));
  return text
    .slice(0, 10 * TITLE_CHARS)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, TITLE_CHARS)
    .toWellFormed();
}

const selectKernel = prepared((db, { id }: { id: string }) =>
  db.selectFrom("kernels").selectAll().where("id", "=", id),
);
const selectFirstPlace = prepared((db, { id }: { id: string }) =>
  db.selectFrom("queued_runs").selectAll().where("kernel_id", "=", id).orderBy("position").limit(sql.lit(1)),
);

function unusedKernel({ kernel, row, plan }: NewRun): Tables["kernels"] {
  return {
    id: kernel.id,
    space: row.space,
    name: kernel.name ?? null,
    agent: agentOf({ scope: scopeOf(plan) }) ?? null,
    keeper: kernel.name === undefined && !kernel.fresh ? thisProcess() : null,
    runs: 0,
    lease_holder: null,
    lease_epoch: 0,
    lease_expires_at: 0,
    used_at: 0,
  };
}

function newRow(
  { row }: NewRun,
  packed: Packed,
  place: Pick<RunRow, "kernel_id" | "ordinal" | "engine">,
): RunRow {
  return {
    ...row,
    ...place,
    status: "running",
    rolled_back: 0,
    cancel_requested: 0,
    fuel: 0,
    plan: packed.json,
    result: null,
    started_at: Date.now(),
    ended_at: null,
    deaths: null,
    mishap: null,
  };
}

/** The lease for the next run of a kernel that is free. It holds once `opening` is written. */
function grant(
  { leaseMs }: Store,
  engine: BuiltEngine,
  run: NewRun,
  packed: Packed,
  kernel: Tables["kernels"],
): Required<Omit<Granted, "failure">> {
  const { plan } = run;
  const row = newRow(run, packed, { kernel_id: kernel.id, ordinal: kernel.runs + 1, engine: engine.tag });
  const lease = nextLease(kernel, leaseMs);
  const opening = async (tx: Tx): Promise<void> => {
    if (plan.fresh || kernel.runs === 0) await putBootCheckpoint(tx, engine, kernel.id, kernel.runs);
    await putPacked(tx, row.id, packed);
    if (run.isQueued) {
      await tx.deleteFrom("queued_runs").where("run_id", "=", row.id).execute();
      await updateRun(tx, row.id, row);
    } else await insertRuns(tx, [row]);
    if (plan.task.kind === "program") await holdFiles(tx, kernel, filesIn(plan.task.args));
    await takeLease(tx, kernel, row.ordinal, lease);
  };
  return { type: "granted", row, plan, lease, opening };
}

/** The stored run with the same id, unless that is the new run itself, still in the queue. */
async function storedBefore(db: Db, run: NewRun): Promise<RunRow | undefined> {
  const same = await findRun(db, run.row.id);
  if (!run.isQueued) return same;
  // The queued run was cancelled and removed, as with its space.
  if (!same) throw unknownRun(run.row.id);
  return isQueued(same) ? undefined : same;
}

/** A child needs no check, since it is cancelled with its root. */
async function requireStarter(tx: Tx, { row, plan }: NewRun): Promise<void> {
  if (row.parent_id === null) await requireToken(tx, scopeOf(plan));
}

/** What keeps a new run from its kernel, if anything does. */
async function obstacle(db: Db, run: NewRun, kernel: Tables["kernels"]): Promise<Refused | undefined> {
  if (isHeld(kernel)) return { type: "held" };
  if (kernel.runs > 0) {
    const last = await runAt(db, kernel.id, kernel.runs);
    if (last && !hasEnded(last)) return { type: "blocked", row: last };
  }
  const [first] = run.mayQueue ? (await selectFirstPlace(db, { id: kernel.id })).rows : [];
  if (!first || first.run_id === run.row.id) return undefined;
  return isHeld(first) ? { type: "held" } : { type: "blocked", row: await getRun(db, first.run_id) };
}

/** Stores a new run as its kernel's next, and takes the kernel's lease, if the kernel is free. */
export async function leaseNew(
  store: Store,
  engine: BuiltEngine,
  run: NewRun,
  hasListener: boolean,
  holds: (lease: Lease) => void,
): Promise<NewLease> {
  const { kernel, plan } = run;
  await store.diskSpace.require();
  const packed = await pack(plan);
  // Nobody else can want this kernel, or hear of this run before it ends or has an effect.
  if (kernel.isUnused && !hasListener && !run.isQueued && scopeOf(plan).tokenId === undefined)
    return grant(store, engine, run, packed, unusedKernel(run));
  return writeFor(store, run, async (tx) => {
    const same = await storedBefore(tx, run);
    if (same) return { type: "known", row: same };
    await requireStarter(tx, run);
    const [stored = unusedKernel(run)] = (await selectKernel(tx, { id: kernel.id })).rows;
    const refusal = await obstacle(tx, run, stored);
    if (refusal) return refusal;
    const { opening, ...granted } = grant(store, engine, run, packed, stored);
    holds(granted.lease);
    await opening(tx);
    return granted;
  });
}

/** Stores a new run at the end of its kernel's queue. If one with its id is stored already, it returns that. */
export async function enqueue(store: Store, run: NewRun): Promise<RunRow | undefined> {
  const { row, kernel, plan } = run;
  await store.diskSpace.require();
  const packed = await pack(plan);
  return writeFor(store, run, async (tx) => {
    const same = await findRun(tx, row.id);
    if (same) return same;
    await requireStarter(tx, run);
    await putPacked(tx, row.id, packed);
    await insertRuns(tx, [newRow(run, packed, { kernel_id: row.id, ordinal: 0, engine: "" })]);
    await addPlace(tx, row.id, kernel, store.leaseMs);
    return undefined;
  });
}

/**
 * Gives a run that will not begin the kernel `own` in place of the one that it asked for. It is stored as cancelled,
 * so that not even a crash lets it run. `undefined`: it has begun or ended.
 */
export async function leaseWithdrawn(
  store: Store,
  engine: BuiltEngine,
  run: NewRun,
  own: KernelChoice,
): Promise<Granted | undefined> {
  const packed = await pack(run.plan);
  const kernel = unusedKernel({ ...run, kernel: own });
  return writeFor(store, run, async (tx) => {
    if (await storedBefore(tx, run)) return undefined;
    const { opening, ...granted } = grant(store, engine, run, packed, kernel);
    granted.row.cancel_requested = 1;
    await opening(tx);
    return granted;
  });
}

/** Two requests with one id may ask for different kernels, as when each wants a fresh one, so the id has a lane too. */
function writeFor<Result>(
  store: Store,
  { row, kernel }: NewRun,
  work: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  return store.writeUnflushed(work, [`kernel ${kernel.id}`, `kernel ${row.id}`], row.space);
}

/**
 * Takes the lease of an unfinished run's kernel, unless `isWanted` says that there is no reason to. A lease that was
 * never released is a death, which is counted in the same write. A run's last life begins only with `mayBeLast`.
 */
export async function leaseStored(
  store: Store,
  { row: stored, plan }: StoredRun,
  isWanted: (tx: Db, row: RunRow) => Promise<boolean>,
  mayBeLast: boolean,
  holds: (lease: Lease) => void,
): Promise<StoredLease> {
  const { id, kernel_id } = stored;
  if (!hasEnded(stored)) await store.diskSpace.require();
  return store.writeUnflushed(
    async (tx): Promise<StoredLease> => {
      const row = await getRun(tx, id);
      if (hasEnded(row)) return { type: "blocked", row };
      const kernel = (await selectKernel(tx, { id: row.kernel_id })).rows[0] as Tables["kernels"];
      if (isHeld(kernel)) return { type: "held" };
      if (!(await isWanted(tx, row))) return { type: "blocked", row };
      const hasDied = row.status === "running" && kernel.lease_holder !== null;
      const count = hasDied ? await withAnotherDeath(tx, row) : undefined;
      if (count && hasOneLifeLeft(count) && !mayBeLast && !row.cancel_requested) return { type: "suspect" };
      // A run that was suspended has outlived what was counted.
      const deaths = count ? JSON.stringify(count) : row.status === "suspended" ? null : row.deaths;
      await updateRun(tx, id, { status: "running", deaths });
      const lease = nextLease(kernel, store.leaseMs);
      holds(lease);
      await takeLease(tx, kernel, kernel.runs, lease);
      const failure = deaths ? verdictOn(JSON.parse(deaths)) : undefined;
      return { type: "granted", row, plan, lease, failure };
    },
    [`kernel ${kernel_id}`],
  );
}
