import { encode } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import type { Engine } from "../kernel/engine.ts";
import { filesIn, holdFiles } from "../store/files.ts";
import { isHeld, type Lease, nextLease, takeLease, thisProcess } from "../store/leases.ts";
import { type Packed, pack, putPacked } from "../store/packed.ts";
import { prepared, preparedInsert } from "../store/prepared.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { putBootCheckpoint } from "./images.ts";
import { agentOf } from "./quotas.ts";
import type { Plan } from "./records.ts";
import type { KernelChoice, RunRequest } from "./request.ts";
import { findRun, getRun, hasEnded, type RunRow } from "./stored-run.ts";

const TITLE_CHARS = 100;
const KEPT_SOURCE_CHARS = 1000;

interface Granted {
  type: "claimed";
  row: RunRow;
  lease: Lease;
  /** The run is not stored yet. This must come first in its first transaction. */
  opening?(tx: Tx): Promise<void>;
}

type Claim =
  | Granted
  /** A live process holds the kernel. Try again. */
  | { type: "held" }
  /** For a new run: it is stored already, or the kernel's last run is unfinished. For a stored one: it has ended. */
  | { type: "blocked"; row: RunRow };

export interface Newcomer {
  id: string;
  parent?: RunRow;
  request: RunRequest;
  kernel: KernelChoice;
  plan: Plan;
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

function unusedKernel({ kernel, request }: Newcomer): Tables["kernels"] {
  return {
    id: kernel.id,
    space: request.space,
    name: kernel.name ?? null,
    agent: agentOf(request) ?? null,
    keeper: kernel.name === undefined && !kernel.fresh ? thisProcess() : null,
    runs: 0,
    lease_holder: null,
    lease_epoch: 0,
    lease_expires_at: 0,
    used_at: 0,
  };
}

/** The claim of the next run of a kernel that is free, and the write that makes it true. */
function admission(
  { leaseMs }: Store,
  engine: Engine,
  { id, parent, request, plan }: Newcomer,
  packed: Packed,
  kernel: Tables["kernels"],
): Required<Granted> {
  const row: RunRow = {
    id,
    parent_id: parent?.id ?? null,
    root_id: parent?.root_id ?? id,
    kind: request.kind ?? request.task.kind,
    title: titleOf(request),
    space: request.space,
    kernel_id: kernel.id,
    ordinal: kernel.runs + 1,
    engine: engine.tag,
    status: "running",
    rolled_back: 0,
    cancel_requested: 0,
    fuel: 0,
    plan: packed.json,
    result: null,
    started_at: Date.now(),
    ended_at: null,
  };
  const lease = nextLease(kernel, leaseMs);
  const opening = async (tx: Tx): Promise<void> => {
    if (plan.fresh || kernel.runs === 0) await putBootCheckpoint(tx, engine, kernel.id, kernel.runs);
    await putPacked(tx, id, packed);
    await insertRuns(tx, [row]);
    if (plan.task.kind === "program") await holdFiles(tx, kernel.id, filesIn(plan.task.args));
    await takeLease(tx, kernel, row.ordinal, lease);
  };
  return { type: "claimed", row, lease, opening };
}

/** Stores a new run as its kernel's next, and takes the kernel's lease, if the kernel is free. */
export async function claimNew(store: Store, engine: Engine, newcomer: Newcomer): Promise<Claim> {
  const { id, kernel, plan, request } = newcomer;
  await store.diskSpace.require();
  const packed = await pack(plan);
  // Nobody else can want this kernel, or hear of this run before it ends or has an effect.
  if (kernel.isUnused && !request.onEvent)
    return admission(store, engine, newcomer, packed, unusedKernel(newcomer));
  return store.writeUnflushed(
    async (tx): Promise<Claim> => {
      const same = await findRun(tx, id);
      if (same) return { type: "blocked", row: same };
      const [stored = unusedKernel(newcomer)] = (await selectKernel(tx, { id: kernel.id })).rows;
      if (isHeld(stored)) return { type: "held" };
      if (stored.runs > 0) {
        const [last] = (await selectLastRun(tx, stored)).rows;
        if (last && !hasEnded(last)) return { type: "blocked", row: last };
      }
      const { opening, ...claim } = admission(store, engine, newcomer, packed, stored);
      await opening(tx);
      return claim;
    },
    [`kernel ${kernel.id}`],
  );
}

/** Takes the lease of an unfinished run's kernel, unless `isWanted` says that there is no reason to. */
export async function claimStored(
  store: Store,
  stored: RunRow,
  isWanted: (tx: Db, row: RunRow) => Promise<boolean>,
): Promise<Claim> {
  const { id, kernel_id } = stored;
  if (!hasEnded(stored)) await store.diskSpace.require();
  return store.writeUnflushed(
    async (tx): Promise<Claim> => {
      const row = await getRun(tx, id);
      if (hasEnded(row)) return { type: "blocked", row };
      const kernel = (await selectKernel(tx, { id: row.kernel_id })).rows[0] as Tables["kernels"];
      if (isHeld(kernel)) return { type: "held" };
      if (!(await isWanted(tx, row))) return { type: "blocked", row };
      await tx.updateTable("runs").set({ status: "running" }).where("id", "=", id).execute();
      const lease = nextLease(kernel, store.leaseMs);
      await takeLease(tx, kernel, kernel.runs, lease);
      return { type: "claimed", row, lease };
    },
    [`kernel ${kernel_id}`],
  );
}
