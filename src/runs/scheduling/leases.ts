import { encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { BuiltEngine } from "../../kernel/engine.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import { isHeld, type Lease, nextLease, takeLease, thisProcess } from "../../store/leases.ts";
import { type Packed, pack, putPacked } from "../../store/packed.ts";
import { prepared, preparedInsert } from "../../store/prepared.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Lane, Store } from "../../store/store.ts";
import { putBootCheckpoint } from "../checkpoints/images.ts";
import type { KernelChoice, RunRequest } from "../request.ts";
import { findRun, getRun, hasEnded, type RunRow, unknownRun } from "../table.ts";
import { type Failure, type Plan, scopeOf } from "../trace/records.ts";
import { hasOneLifeLeft, verdictOn, withAnotherDeath } from "./crashes.ts";
import { addPlace, firstPlace, isQueued } from "./queue.ts";
import { agentOf } from "./quotas.ts";

const TITLE_CHARS = 100;
const KEPT_SOURCE_CHARS = 1000;

export interface Granted {
  type: "claimed";
  row: RunRow;
  lease: Lease;
  /** It ends with this, and nothing of it is executed. */
  failure?: Failure;
  /** The run is not stored yet. This must come first in its first transaction. */
  opening?(tx: Tx): Promise<void>;
}

type Claim =
  | Granted
  /** A live process holds the kernel. Try again. */
  | { type: "held" }
  /** For a new run: this unfinished one is ahead of it, and has no process. For a stored one: it cannot go on. */
  | { type: "blocked"; row: RunRow };

export interface Newcomer {
  row: Pick<RunRow, "id" | "parent_id" | "root_id" | "kind" | "title" | "space" | "request_hash">;
  kernel: KernelChoice;
  plan: Plan;
  /** If it has to wait, it is stored and takes a place. One that may not queue does not heed the queue either. */
  mayQueue: boolean;
  isQueued?: boolean;
}

export function newcomerOf(
  id: string,
  request: RunRequest & { kernel: KernelChoice },
  plan: Plan,
  parent: RunRow | undefined,
): Newcomer {
  const { kind = request.task.kind, space, kernel, hasOwnQueue, requestHash = null } = request;
  const tree = { parent_id: parent?.id ?? null, root_id: parent?.root_id ?? id };
  const row = { id, ...tree, kind, title: titleOf(request), space, request_hash: requestHash };
  // A child's request is in its parent's trace.
  return { row, kernel, plan, mayQueue: !parent && !hasOwnQueue };
}

export function planOf(
  { task, grants = [], scope = {} }: RunRequest,
  { tools, ...terms }: Pick<Plan, "fresh" | "limits" | "seed" | "timezone"> & { tools: string[] },
): Plan {
  const { limits } = terms;
  const common = { ...terms, grants, scope: JSON.stringify(scope), tools: tools.join("\n") };
  if (task.kind === "cell") {
    const isTooLarge = Buffer.byteLength(task.source) > limits.sourceBytes;
    return {
      ...common,
      task: isTooLarge ? { kind: "cell", source: task.source.slice(0, KEPT_SOURCE_CHARS), isTooLarge } : task,
    };
  }
  try {
    return {
      ...common,
      task: { ...task, args: encode(task.args, limits.valueBytes) },
    };
  } catch (cause) {
    throw new AnyrtError("too_large", `The arguments cannot enter a kernel. ${(cause as Error).message}`, {
      cause,
    });
  }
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
const selectLastRun = prepared((db, { id, runs }: { id: string; runs: number }) =>
  db.selectFrom("runs").selectAll().where("kernel_id", "=", id).where("ordinal", "=", runs),
);
const insertRuns = preparedInsert("runs");

function unusedKernel({ kernel, row, plan }: Newcomer): Tables["kernels"] {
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
  { row }: Newcomer,
  packed: Packed,
  seat: Pick<RunRow, "kernel_id" | "ordinal" | "engine">,
): RunRow {
  return {
    ...row,
    ...seat,
    status: "running",
    rolled_back: 0,
    cancel_requested: 0,
    fuel: 0,
    plan: packed.json,
    result: null,
    started_at: Date.now(),
    ended_at: null,
    deaths: null,
  };
}

/** The claim of the next run of a kernel that is free, and the write that makes it true. */
function admission(
  { leaseMs }: Store,
  engine: BuiltEngine,
  newcomer: Newcomer,
  packed: Packed,
  kernel: Tables["kernels"],
): Required<Omit<Granted, "failure">> {
  const { plan } = newcomer;
  const row = newRow(newcomer, packed, {
    kernel_id: kernel.id,
    ordinal: kernel.runs + 1,
    engine: engine.tag,
  });
  const lease = nextLease(kernel, leaseMs);
  const opening = async (tx: Tx): Promise<void> => {
    if (plan.fresh || kernel.runs === 0) await putBootCheckpoint(tx, engine, kernel.id, kernel.runs);
    await putPacked(tx, row.id, packed);
    if (newcomer.isQueued) {
      await tx.deleteFrom("queued_runs").where("run_id", "=", row.id).execute();
      await tx.updateTable("runs").set(row).where("id", "=", row.id).execute();
    } else await insertRuns(tx, [row]);
    if (plan.task.kind === "program") await holdFiles(tx, kernel.id, filesIn(plan.task.args));
    await takeLease(tx, kernel, row.ordinal, lease);
  };
  return { type: "claimed", row, lease, opening };
}

/** The stored run with its id, unless that is the newcomer itself, still in the queue. */
async function namesake(db: Db, newcomer: Newcomer): Promise<RunRow | undefined> {
  const same = await findRun(db, newcomer.row.id);
  if (!newcomer.isQueued) return same;
  // It was cancelled and removed, as with its space.
  if (!same) throw unknownRun(newcomer.row.id);
  return isQueued(same) ? undefined : same;
}

/** What keeps a newcomer from its kernel, if anything does. */
async function obstacle(db: Db, newcomer: Newcomer, kernel: Tables["kernels"]): Promise<Claim | undefined> {
  if (isHeld(kernel)) return { type: "held" };
  if (kernel.runs > 0) {
    const [last] = (await selectLastRun(db, kernel)).rows;
    if (last && !hasEnded(last)) return { type: "blocked", row: last };
  }
  const first = newcomer.mayQueue ? await firstPlace(db, kernel.id) : undefined;
  if (!first || first.run_id === newcomer.row.id) return undefined;
  return isHeld(first) ? { type: "held" } : { type: "blocked", row: await getRun(db, first.run_id) };
}

/** Stores a new run as its kernel's next, and takes the kernel's lease, if the kernel is free. */
export async function claimNew(
  store: Store,
  engine: BuiltEngine,
  newcomer: Newcomer,
  isHeard: boolean,
): Promise<Claim | { type: "known"; row: RunRow }> {
  const { kernel, plan } = newcomer;
  await store.diskSpace.require();
  const packed = await pack(plan);
  // Nobody else can want this kernel, or hear of this run before it ends or has an effect.
  if (kernel.isUnused && !isHeard && !newcomer.isQueued)
    return admission(store, engine, newcomer, packed, unusedKernel(newcomer));
  return store.writeUnflushed(
    async (tx) => {
      const same = await namesake(tx, newcomer);
      if (same) return { type: "known", row: same };
      const [stored = unusedKernel(newcomer)] = (await selectKernel(tx, { id: kernel.id })).rows;
      const refusal = await obstacle(tx, newcomer, stored);
      if (refusal) return refusal;
      const { opening, ...claim } = admission(store, engine, newcomer, packed, stored);
      await opening(tx);
      return claim;
    },
    lanesOf(newcomer),
    newcomer.row.space,
  );
}

/** Stores a new run at the end of its kernel's queue. If one with its id is stored already, it returns that. */
export async function enqueue(store: Store, newcomer: Newcomer): Promise<RunRow | undefined> {
  const { row, kernel, plan } = newcomer;
  await store.diskSpace.require();
  const packed = await pack(plan);
  return store.writeUnflushed(
    async (tx) => {
      const same = await findRun(tx, row.id);
      if (same) return same;
      await putPacked(tx, row.id, packed);
      await insertRuns(tx, [newRow(newcomer, packed, { kernel_id: row.id, ordinal: 0, engine: "" })]);
      await addPlace(tx, row.id, kernel, store.leaseMs);
      return undefined;
    },
    lanesOf(newcomer),
    newcomer.row.space,
  );
}

/**
 * Gives a run that will not begin the kernel `own` in place of the one that it asked for. It is stored as cancelled,
 * so that not even a crash lets it run. `undefined`: it has begun or ended.
 */
export async function claimWithdrawn(
  store: Store,
  engine: BuiltEngine,
  newcomer: Newcomer,
  own: KernelChoice,
): Promise<Granted | undefined> {
  const packed = await pack(newcomer.plan);
  const kernel = unusedKernel({ ...newcomer, kernel: own });
  return store.writeUnflushed(
    async (tx) => {
      if (await namesake(tx, newcomer)) return undefined;
      const { opening, ...claim } = admission(store, engine, newcomer, packed, kernel);
      claim.row.cancel_requested = 1;
      await opening(tx);
      return claim;
    },
    lanesOf(newcomer),
    newcomer.row.space,
  );
}

/** Two requests with one id may ask for different kernels, as when each wants a fresh one. */
function lanesOf({ row, kernel }: Newcomer): Lane[] {
  return [`kernel ${kernel.id}`, `kernel ${row.id}`];
}

/**
 * Takes the lease of an unfinished run's kernel, unless `isWanted` says that there is no reason to. A lease that was
 * never released is a death, which is counted in the same write. A run's last life begins only with `mayBeLast`.
 */
export async function claimStored(
  store: Store,
  stored: RunRow,
  isWanted: (tx: Db, row: RunRow) => Promise<boolean>,
  mayBeLast: boolean,
): Promise<Claim | { type: "suspect" }> {
  const { id, kernel_id } = stored;
  if (!hasEnded(stored)) await store.diskSpace.require();
  return store.writeUnflushed(
    async (tx): Promise<Claim | { type: "suspect" }> => {
      const row = await getRun(tx, id);
      if (hasEnded(row)) return { type: "blocked", row };
      const kernel = (await selectKernel(tx, { id: row.kernel_id })).rows[0] as Tables["kernels"];
      if (isHeld(kernel)) return { type: "held" };
      if (!(await isWanted(tx, row))) return { type: "blocked", row };
      const hasDied = row.status === "running" && kernel.lease_holder !== null;
      const count = hasDied ? await withAnotherDeath(tx, row) : undefined;
      if (count && hasOneLifeLeft(count) && !mayBeLast && !row.cancel_requested) return { type: "suspect" };
      // A run that was parked has outlived what was counted.
      const deaths = count ? JSON.stringify(count) : row.status === "suspended" ? null : row.deaths;
      await tx.updateTable("runs").set({ status: "running", deaths }).where("id", "=", id).execute();
      const lease = nextLease(kernel, store.leaseMs);
      await takeLease(tx, kernel, kernel.runs, lease);
      return { type: "claimed", row, lease, failure: deaths ? verdictOn(JSON.parse(deaths)) : undefined };
    },
    [`kernel ${kernel_id}`],
  );
}
