import type { SelectQueryBuilder } from "kysely";
import { LRUCache } from "lru-cache";
import { AnyrtError } from "../../base/errors.ts";
import type { Engine } from "../../kernel/engine.ts";
import { replayCostOf } from "../../kernel/jobs.ts";
import { bytesHeldBy, type KernelState, type Kernels } from "../../kernel/kernels.ts";
import { unpack } from "../../store/packed.ts";
import type { Db, Tables } from "../../store/schema.ts";
import type { Holding } from "../../work/memory-budget.ts";
import { advance, isOver, noProgress, type Progress } from "../executing/run-state.ts";
import { type Course, stepOf } from "../executing/step.ts";
import { type RunRow, type StoredRun, withPlan } from "../table.ts";
import { follow } from "../trace/follow.ts";
import { bytesOfRecords, readRecords, recordsOf } from "../trace/journal.ts";
import type { TraceRecord } from "../trace/records.ts";
import { imageBytesOf, readImage } from "./images.ts";

/** What reading one more run from the store costs, in fuel. */
const RUN_COST = 50_000;
/** Storing a byte of an image takes about as long as burning this much fuel. */
const STORE_COST_PER_BYTE = 3;
/** A trace that is no larger is read without asking the memory budget. */
const UNASKED_BYTES = 1_000_000;
const MIN_STORE_COST = 2_000_000;
/** A step that is taken again on another engine may burn this many times what it did, and a little more. */
const REBUILD_FUEL_FACTOR = 10;

/** A kernel's state, with what it would cost to get there from the last stored image. */
export interface Standing {
  state: KernelState;
  /** Infinite when the state cannot be reached by retaking recorded steps exactly, so it must be stored. */
  debt: number;
}

/** How a kernel is fetched from the store. */
export interface Fetching {
  signal?: AbortSignal;
  /** Is awaited before so many more bytes are read. */
  room?(bytes: number): Promise<void>;
}

type Checkpoint = Tables["checkpoints"] & Pick<Tables["images"], "engine" | "chunks">;

/** Finds out what a kernel held at some point, from stored images and the traces between them. */
export class History {
  private readonly db: Db;
  private readonly kernels: Kernels;
  private readonly recent = new LRUCache<
    string,
    Standing & { ordinal: number; id: string; holding: Holding }
  >({
    max: 32,
    dispose: ({ holding }) => this.kernels.budget.close(holding),
  });

  constructor(db: Db, kernels: Kernels) {
    this.db = db;
    this.kernels = kernels;
  }

  remember({ id, kernel_id, ordinal, space }: RunRow, { state, debt }: Standing): void {
    const { budget } = this.kernels;
    const holding = { space, bytes: 0 };
    this.recent.set(kernel_id, { state, debt: debt + RUN_COST, ordinal, id, holding });
    budget.set(holding, bytesHeldBy(state));
    budget.rest(holding, { isCheap: true, putAway: () => this.forget(kernel_id) });
  }

  forget(kernelId: string): void {
    this.recent.delete(kernelId);
  }

  forgetAll(): void {
    this.recent.clear();
  }

  isWorthStoring({ state, debt }: Standing): boolean {
    return debt > Math.max(MIN_STORE_COST, (state.image?.length ?? 0) * STORE_COST_PER_BYTE);
  }

  /** The kernel as `run` found it. Throws `diverged` or `pruned` if its engine is gone and it cannot be rebuilt. */
  async before(run: RunRow, { signal, room }: Fetching = {}): Promise<Standing> {
    const recent = this.recent.get(run.kernel_id);
    // Its space may have been removed and made again, with a kernel of the same name.
    const isStored = (id: string): Promise<unknown> =>
      this.db.selectFrom("runs").select("id").where("id", "=", id).executeTakeFirst();
    if (recent?.ordinal === run.ordinal - 1 && (await isStored(recent.id))) return recent;
    const { base, runs } = await this.lineage(run, "latest");
    let standing = await this.from(base, room);
    for (const row of runs) {
      const { state, debt } = await this.through(standing, await withPlan(this.db, row), { signal, room });
      standing = { state, debt: debt + RUN_COST };
    }
    return standing;
  }

  /** The kernel at the base of a lineage. If the engine is gone, that base is empty, and this release's stands in. */
  async from(base: Checkpoint, room?: Fetching["room"]): Promise<Standing> {
    if (await this.kernels.engineOf(base.engine)) return this.after(base, room);
    return { state: this.kernels.boot, debt: Number.POSITIVE_INFINITY };
  }

  /**
   * The last checkpoint before `run` that can be used, and the runs since that left their mark. It is
   * one where the kernel was empty, or one between two runs, or the latest, which may be from inside a run.
   */
  async lineage(
    { kernel_id, ordinal }: RunRow,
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
    const runs = await this.db
      .selectFrom("runs")
      .selectAll()
      .where("kernel_id", "=", kernel_id)
      .where("ordinal", ">", base.ordinal)
      .where("ordinal", "<", ordinal)
      .where("rolled_back", "=", 0)
      .orderBy("ordinal")
      .execute();
    return { base, runs };
  }

  /** How far an unfinished run has come, by what is stored: at the end, or just after so many steps. */
  async progressOf({ row }: StoredRun, steps: number = Number.POSITIVE_INFINITY): Promise<Progress> {
    const inside = await this.checkpointInside(row);
    const progress = inside?.progress ? await unpack<Progress>(this.db, inside.progress) : noProgress();
    for await (const record of recordsOf(this.db, row.id, progress.records)) {
      if (progress.steps >= steps) break;
      advance(progress, record);
    }
    return progress;
  }

  /** The kernel after all that `run` has recorded, if an image from inside the run is stored and can be used. */
  async inside({ row, plan }: StoredRun, room?: Fetching["room"]): Promise<Standing | undefined> {
    const inside = await this.checkpointInside(row);
    if (!inside?.progress || !(await this.kernels.engineOf(inside.engine))) return undefined;
    const from = await this.open(inside, room);
    const progress = await unpack<Progress>(this.db, inside.progress);
    const records = await this.recordsOf(row, progress.records, room);
    return this.append(from, { space: row.space, plan, progress }, records);
  }

  /** The kernel after all that `run` has recorded. On the run's own engine, nothing is executed until it is used. */
  async through(
    from: Standing,
    { row, plan }: StoredRun,
    { signal, room }: Fetching = {},
  ): Promise<Standing> {
    const records = await this.recordsOf(row, 0, room);
    if (row.engine === from.state.engine.tag && Number.isFinite(from.debt)) {
      return this.append(from, { space: row.space, plan, progress: noProgress() }, records);
    }
    const trace = { runId: row.id, space: row.space, plan, records };
    const stepFuel = plan.limits.fuel * REBUILD_FUEL_FACTOR + MIN_STORE_COST;
    const { state, progress } = await follow(this.kernels, from.state, trace, { stepFuel, signal });
    const hadEnded = records.some((record) => record.type === "step" && record.events.at(-1)?.type === "end");
    if (progress.steps > 0 && (progress.failure || isOver(progress) !== hadEnded)) {
      throw new AnyrtError(
        "diverged",
        `Run ${row.id} ends differently. ${progress.failure?.message ?? ""}`.trim(),
      );
    }
    return { state, debt: Number.POSITIVE_INFINITY };
  }

  private async recordsOf({ id }: RunRow, from: number, room: Fetching["room"]): Promise<TraceRecord[]> {
    const bytes = room ? await bytesOfRecords(this.db, id, from) : 0;
    if (bytes > UNASKED_BYTES) await room?.(bytes);
    return readRecords(this.db, id, from);
  }

  private append(from: Standing, course: Course, records: TraceRecord[]): Standing {
    let { state, debt } = from;
    for (const record of records) {
      if (record.type === "step" && !record.failure) {
        state = this.kernels.after(state, stepOf(course, record));
        debt += replayCostOf(record.fuel);
      }
      advance(course.progress, record);
    }
    return { state, debt };
  }

  /** The kernel at the end of the checkpoint's run. */
  private async after(base: Checkpoint, room: Fetching["room"]): Promise<Standing> {
    if (base.progress === null) return this.open(base, room);
    const query = this.db.selectFrom("runs").selectAll().where("kernel_id", "=", base.kernel_id);
    const row = await query.where("ordinal", "=", base.ordinal).executeTakeFirstOrThrow();
    return (await this.inside(await withPlan(this.db, row), room)) as Standing;
  }

  private async open(
    { image_id, engine: tag, chunks }: Checkpoint,
    room: Fetching["room"],
  ): Promise<Standing> {
    if (image_id === this.kernels.engine.bootId) return { state: this.kernels.boot, debt: 0 };
    const engine = (await this.kernels.engineOf(tag)) as Engine;
    await room?.(imageBytesOf(chunks));
    return { state: this.kernels.fromImage(engine, await readImage(this.db, chunks)), debt: 0 };
  }

  private checkpointInside({ kernel_id, ordinal }: RunRow): Promise<Checkpoint | undefined> {
    return this.checkpoints(kernel_id).where("ordinal", "=", ordinal).executeTakeFirst();
  }

  private checkpoints(kernelId: string): SelectQueryBuilder<Tables, "checkpoints" | "images", Checkpoint> {
    return this.db
      .selectFrom("checkpoints")
      .innerJoin("images", "images.id", "checkpoints.image_id")
      .selectAll("checkpoints")
      .select(["engine", "chunks"])
      .where("kernel_id", "=", kernelId);
  }
}
