import type { SelectQueryBuilder } from "kysely";
import { LRUCache } from "lru-cache";
import { AnyrtError } from "../../base/errors.ts";
import type { Stopper } from "../../base/lazy-abort.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { bytesHeldBy, type Engine, type KernelState, replayCostOf } from "../../kernel/state.ts";
import { unpack } from "../../store/packed.ts";
import type { Db, Tables } from "../../store/schema.ts";
import type { Holding } from "../../work/memory-budget.ts";
import { follow } from "../executing/follow.ts";
import { type RunSoFar, stepOf } from "../executing/step.ts";
import { type Room, readRecords, recordsOf } from "../stored/records.ts";
import { hasRun, type RunRow, runAt, runsBetween, type StoredRun, withPlan } from "../table.ts";
import type { TraceRecord } from "../trace/records.ts";
import { advance, isOver, newRunState, type RunState } from "../trace/run-state.ts";
import { imageBytesOf, readImage } from "./images.ts";

/** What reading one more run from the store costs, in fuel. */
const RUN_COST = 50_000;
/** Storing a byte of an image takes about as long as burning this much fuel. */
const STORE_COST_PER_BYTE = 3;
const MIN_STORE_COST = 2_000_000;
/** A step that is taken again on another engine may burn this many times what it did, and a little more. */
const REBUILD_FUEL_FACTOR = 10;

/** A kernel's state, with the fuel that it would cost to get there from the last checkpoint. */
export interface CostedState {
  state: KernelState;
  /** Infinite when the state cannot be reached by retaking recorded steps exactly, so it must be stored. */
  rebuildCost: number;
}

/** How a kernel is fetched from the store. */
export interface Fetching {
  signal?: Stopper;
  room?: Room;
}

type Place = Pick<RunRow, "kernel_id" | "ordinal">;

/** Its column `progress` holds the run's state, if the image is from inside a run. */
type Checkpoint = Tables["checkpoints"] & Pick<Tables["images"], "engine" | "chunks" | "base">;

/** Finds out what a kernel held at some point, from stored images and the traces between them. */
export class History {
  private readonly db: Db;
  private readonly kernels: Kernels;
  private readonly recent = new LRUCache<
    string,
    CostedState & { ordinal: number; id: string; holding: Holding }
  >({
    max: 32,
    dispose: ({ holding }) => this.kernels.budget.close(holding),
  });

  constructor(db: Db, kernels: Kernels) {
    this.db = db;
    this.kernels = kernels;
  }

  remember({ id, kernel_id, ordinal, space }: RunRow, { state, rebuildCost }: CostedState): void {
    const { budget } = this.kernels;
    const holding = { space, bytes: 0 };
    this.recent.set(kernel_id, { state, rebuildCost: rebuildCost + RUN_COST, ordinal, id, holding });
    budget.set(holding, bytesHeldBy(state));
    budget.rest(holding, { isCheap: true, putAway: () => this.forget(kernel_id) });
  }

  forget(kernelId: string): void {
    this.recent.delete(kernelId);
  }

  forgetAll(): void {
    this.recent.clear();
  }

  isWorthStoring({ state, rebuildCost }: CostedState): boolean {
    return rebuildCost > Math.max(MIN_STORE_COST, (state.image?.length ?? 0) * STORE_COST_PER_BYTE);
  }

  /** The kernel as `run` found it. Throws `diverged` or `pruned` if its engine is gone and it cannot be rebuilt. */
  async before(run: Place, { signal, room }: Fetching = {}): Promise<CostedState> {
    const recent = this.recent.get(run.kernel_id);
    // The kernel's space may have been removed and made again, with a kernel of the same name.
    if (recent?.ordinal === run.ordinal - 1 && (await hasRun(this.db, recent.id))) return recent;
    const fork = await this.db
      .selectFrom("forks")
      .selectAll()
      .where("kernel_id", "=", run.kernel_id)
      .executeTakeFirst();
    if (fork) {
      const { state } = await this.before(
        { kernel_id: fork.parent_id, ordinal: fork.ordinal + 1 },
        { signal, room },
      );
      return { state, rebuildCost: Number.POSITIVE_INFINITY };
    }
    const { base, runs } = await this.lineage(run, "latest");
    let kernel = await this.from(base, room);
    for (const row of runs) {
      const { state, rebuildCost } = await this.through(kernel, await withPlan(this.db, row), {
        signal,
        room,
      });
      kernel = { state, rebuildCost: rebuildCost + RUN_COST };
    }
    return kernel;
  }

  /** The kernel at the base of a lineage. If the engine is gone, that base is empty, and this release's stands in. */
  async from(base: Checkpoint, room?: Room): Promise<CostedState> {
    if (await this.kernels.engineOf(base.engine)) return this.after(base, room);
    return { state: this.kernels.boot, rebuildCost: Number.POSITIVE_INFINITY };
  }

  /**
   * The last checkpoint before `run` that can be used, and the runs since that left their mark. It is
   * one where the kernel was empty, or one between two runs, or the latest, which may be from inside a run.
   */
  async lineage(
    { kernel_id, ordinal }: Place,
    from: "boot" | "between" | "latest",
  ): Promise<{ base: Checkpoint; runs: RunRow[] }> {
    let query = this.checkpoints(kernel_id)
      .where("ordinal", "<", ordinal)
      .$if(from === "boot", (all) => all.where("is_boot", "=", 1))
      .$if(from !== "latest", (all) => all.where("progress", "is", null))
      .orderBy("ordinal", "desc")
      .limit(1);
    let base = await query.executeTakeFirst();
    while (base && !base.is_boot && !(await this.kernels.engineOf(base.engine))) {
      const { engine } = base;
      query = query.where((where) => where("engine", "!=", engine).or("is_boot", "=", 1));
      base = await query.executeTakeFirst();
    }
    if (!base) throw new AnyrtError("pruned", "Its earlier traces have been removed.");
    const runs = await runsBetween(this.db, kernel_id, base.ordinal, ordinal);
    return { base, runs };
  }

  /** How far an unfinished run has come, by what is stored: at the end, or just after so many steps. */
  async runStateOf({ row }: StoredRun, steps: number = Number.POSITIVE_INFINITY): Promise<RunState> {
    const inside = await this.checkpointInside(row);
    const state = inside?.progress ? await unpack<RunState>(this.db, inside.progress) : newRunState();
    for await (const record of recordsOf(this.db, row.id, state.records)) {
      if (state.steps >= steps) break;
      advance(state, record);
    }
    return state;
  }

  /** The kernel after all that `run` has recorded, if an image from inside the run is stored and can be used. */
  async inside({ row, plan }: StoredRun, room?: Room): Promise<CostedState | undefined> {
    const inside = await this.checkpointInside(row);
    if (!inside?.progress || !(await this.kernels.engineOf(inside.engine))) return undefined;
    const from = await this.open(inside, room);
    const state = await unpack<RunState>(this.db, inside.progress);
    const records = await readRecords(this.db, row.id, state.records, room);
    return this.append(from, { space: row.space, plan, state }, records);
  }

  /** The kernel after all that `run` has recorded. On the run's own engine, nothing is executed until it is used. */
  async through(
    from: CostedState,
    { row, plan }: StoredRun,
    { signal, room }: Fetching = {},
  ): Promise<CostedState> {
    const records = await readRecords(this.db, row.id, 0, room);
    if (row.engine === from.state.engine.tag && Number.isFinite(from.rebuildCost)) {
      return this.append(from, { space: row.space, plan, state: newRunState() }, records);
    }
    const trace = { runId: row.id, space: row.space, plan, records };
    const stepFuel = plan.limits.fuel * REBUILD_FUEL_FACTOR + MIN_STORE_COST;
    const { kernel, state } = await follow(this.kernels, from.state, trace, { stepFuel, signal });
    const hadEnded = records.some((record) => record.type === "step" && record.events.at(-1)?.type === "end");
    if (state.steps > 0 && (state.failure || isOver(state) !== hadEnded)) {
      throw new AnyrtError(
        "diverged",
        `Run ${row.id} ends differently. ${state.failure?.message ?? ""}`.trim(),
      );
    }
    return { state: kernel, rebuildCost: Number.POSITIVE_INFINITY };
  }

  private append(from: CostedState, run: RunSoFar, records: TraceRecord[]): CostedState {
    let { state, rebuildCost } = from;
    for (const record of records) {
      if (record.type === "step" && !record.failure) {
        state = this.kernels.after(state, stepOf(run, record));
        rebuildCost += replayCostOf(record.fuel);
      }
      advance(run.state, record);
    }
    return { state, rebuildCost };
  }

  /** The kernel at the end of the checkpoint's run. */
  private async after(base: Checkpoint, room: Room | undefined): Promise<CostedState> {
    if (base.progress === null) return this.open(base, room);
    const row = (await runAt(this.db, base.kernel_id, base.ordinal)) as RunRow;
    return (await this.inside(await withPlan(this.db, row), room)) as CostedState;
  }

  private async open(
    { image_id, engine: tag, chunks, base }: Checkpoint,
    room: Room | undefined,
  ): Promise<CostedState> {
    if (image_id === this.kernels.engine.bootId) return { state: this.kernels.boot, rebuildCost: 0 };
    const engine = (await this.kernels.engineOf(tag)) as Engine;
    await room?.(imageBytesOf(chunks));
    return {
      state: this.kernels.fromImage(engine, await readImage(this.db, { chunks, base })),
      rebuildCost: 0,
    };
  }

  private checkpointInside({ kernel_id, ordinal }: RunRow): Promise<Checkpoint | undefined> {
    return this.checkpoints(kernel_id).where("ordinal", "=", ordinal).executeTakeFirst();
  }

  private checkpoints(kernelId: string): SelectQueryBuilder<Tables, "checkpoints" | "images", Checkpoint> {
    return this.db
      .selectFrom("checkpoints")
      .innerJoin("images", "images.id", "checkpoints.image_id")
      .selectAll("checkpoints")
      .select(["engine", "chunks", "base"])
      .where("kernel_id", "=", kernelId);
  }
}
