import { AnyrtError } from "../../base/errors.ts";
import { cutMiddle } from "../../base/measure.ts";
import type { KernelState, Kernels } from "../../kernel/kernels.ts";
import type { Db } from "../../store/schema.ts";
import { History } from "../checkpoints/history.ts";
import { isOver } from "../executing/run-state.ts";
import { conclude, resultOf } from "../results/conclusion.ts";
import { type Conclusion, composeDigest } from "../results/digest.ts";
import type { RunResult } from "../results/result.ts";
import { storedConclusion } from "../results/stored.ts";
import { getRun, hasEnded, type RunRow, withPlan } from "../table.ts";
import { suspensionOf } from "../waiting/waits.ts";
import type { EditedPrograms } from "./edited-programs.ts";
import { type FollowOptions, follow } from "./follow.ts";
import { readRecords } from "./journal.ts";

const SHOWN_CHARS = 600;

/** Runs a run and its children again from their traces. It executes no effect and writes nothing. */
export class Replay {
  private readonly db: Db;
  private readonly kernels: Kernels;
  private readonly history: History;
  private readonly edits: EditedPrograms | undefined;
  private readonly signal: AbortSignal | undefined;
  /** Each kernel as the last replayed run left it. */
  private readonly reached = new Map<string, { ordinal: number; state: KernelState }>();
  private readonly notes = new Set<string>();

  constructor(db: Db, kernels: Kernels, options: { edits?: EditedPrograms; signal?: AbortSignal }) {
    this.db = db;
    this.kernels = kernels;
    this.history = new History(db, kernels);
    this.edits = options.edits;
    this.signal = options.signal;
  }

  async result(runId: string): Promise<RunResult & { notes: string[] }> {
    const row = await getRun(this.db, runId);
    if (row.status === "running") {
      const fix = 'Wait for it, or let it go on with "anyrt resume".';
      throw new AnyrtError("run_unfinished", `Run ${runId} has not ended. ${fix}`);
    }
    const conclusion = await this.again(row);
    if (this.edits?.wasUsed === false) this.notes.add("This run loads none of the edited programs.");
    const suspension = hasEnded(row) ? undefined : await suspensionOf(this.db, row.root_id);
    return { ...resultOf(runId, conclusion, suspension), notes: [...this.notes] };
  }

  private async again(row: RunRow): Promise<Conclusion> {
    const children = await this.db.selectFrom("runs").selectAll().where("parent_id", "=", row.id).execute();
    const unseen = new Map(children.map((child) => [child.id, child]));
    const conclusion = await this.follow(
      row,
      () => this.before(row),
      async (childId) => {
        const child = unseen.get(childId);
        unseen.delete(childId);
        return child && this.childAgain(child);
      },
    );
    // These are parked, or were cut off: their parent never heard of them.
    for (const child of unseen.values()) if (child.status !== "running") await this.again(child);
    return conclusion;
  }

  /** Returns its fuel. What its parent did next only holds for the result that the parent was given. */
  private async childAgain(child: RunRow): Promise<number> {
    const [was, is] = [await storedConclusion(this.db, child), await this.again(child)];
    if (gistOf(was) === gistOf(is)) return is.fuel;
    const show = (conclusion: Conclusion): string =>
      cutMiddle(composeDigest(conclusion, undefined), SHOWN_CHARS).replaceAll("\n", "\n            ");
    const lines = [
      `Run ${child.parent_id} diverges from its trace at its child ${child.id}, which ends differently.`,
      `  recorded: ${show(was)}`,
      `  now:      ${show(is)}`,
    ];
    throw new AnyrtError("diverged", lines.join("\n"));
  }

  private async follow(
    row: RunRow,
    before: () => Promise<KernelState>,
    child?: FollowOptions["child"],
  ): Promise<Conclusion> {
    const { plan } = await withPlan(this.db, row);
    const records = await readRecords(this.db, row.id);
    const trace = { runId: row.id, space: row.space, plan, records };
    const from = records.some(({ type }) => type === "step") ? await before() : undefined;
    const options = { signal: this.signal, child, answer: this.edits?.answersFor(trace) };
    const { state, progress } = await follow(this.kernels, from ?? this.kernels.boot, trace, options);
    if (hasEnded(row) && !isOver(progress)) {
      throw new AnyrtError("diverged", `Run ${row.id} diverges from its trace: it still waits at the end.`);
    }
    const conclusion = conclude(plan, progress);
    if (from && !plan.fresh) {
      this.reached.set(row.kernel_id, { ordinal: row.ordinal, state: conclusion.rolledBack ? from : state });
    }
    return conclusion;
  }

  private async before(row: RunRow): Promise<KernelState> {
    const reached = this.reached.get(row.kernel_id);
    if (reached?.ordinal === row.ordinal - 1) return reached.state;
    try {
      return (
        (await this.editedBefore(row)) ?? (await this.history.before(row, { signal: this.signal })).state
      );
    } catch (error) {
      if (!(error instanceof AnyrtError && error.code === "pruned")) throw error;
      const message = `Run ${row.id} was made by an engine that this home lacks, and its kernel cannot be rebuilt.`;
      throw new AnyrtError("pruned", `${message} ${error.message}`);
    }
  }

  /** A kernel keeps the programs that earlier cells loaded, so those cells must see the edits too. */
  private async editedBefore(row: RunRow): Promise<KernelState | undefined> {
    if (!this.edits) return undefined;
    try {
      const { base, runs } = await this.history.lineage(row, "boot");
      // On this release's prelude, a kernel of an earlier one would skip the upgrades that its libraries need.
      let { state } = await this.history.from(base);
      for (const earlier of runs) {
        await this.follow(earlier, async () => state);
        const reached = this.reached.get(row.kernel_id);
        if (reached?.ordinal === earlier.ordinal) state = reached.state;
      }
      return state;
    } catch (error) {
      if (!(error instanceof AnyrtError && ["diverged", "pruned"].includes(error.code))) throw error;
      const consequence = "so the programs that they loaded are not the edited ones";
      this.notes.add(`Earlier cells were taken as recorded, ${consequence}. ${error.message}`);
      return undefined;
    }
  }
}

/** Leaves out what depends on the engine and on the lines of a program. */
function gistOf({ value, output, error }: Conclusion): string {
  return JSON.stringify([value, output, error?.code, error?.message]);
}
