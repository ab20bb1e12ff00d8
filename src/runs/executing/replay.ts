import { AnyrtError } from "../../base/errors.ts";
import { cutMiddle } from "../../base/measure.ts";
import type { KernelState, Stepper } from "../../kernel/state.ts";
import type { Work } from "../../work/work.ts";
import { type Conclusion, composeDigest } from "../results/digest.ts";
import { conclude, isOver } from "../trace/run-state.ts";
import { type FollowOptions, follow, type RecordedRun } from "./follow.ts";

const SHOWN_CHARS = 600;

export interface PastRun {
  id: string;
  kernel_id: string;
  /** Its place among its kernel's runs. */
  ordinal: number;
  status: "running" | "suspended" | "ok" | "error";
}

/** What journals have left of earlier runs. */
export interface Recordings<Run extends PastRun> {
  traceOf(run: Run): Promise<RecordedRun>;
  conclusionOf(run: Run): Promise<Conclusion>;
  childrenOf(run: Run): Promise<Run[]>;
  /** The kernel as the run found it. Throws `pruned` if that is not to be had. */
  kernelBefore(run: Run, signal?: AbortSignal): Promise<KernelState>;
  /** The kernel when it was last empty, and the runs from there up to this one that left their mark. */
  lineageOf(run: Run): Promise<{ empty: KernelState; runs: Run[] }>;
}

export interface ReplayTerms {
  /** Answers the synchronous effects of a run in place of its trace. */
  edits?: { answersFor(trace: RecordedRun, work: Work): FollowOptions["answer"] };
  signal?: AbortSignal;
}

/** Runs a run and its children again from their traces. It executes no effect and writes nothing. */
export class Replay<Run extends PastRun> {
  readonly notes = new Set<string>();
  private readonly kernels: Stepper;
  private readonly recordings: Recordings<Run>;
  private readonly terms: ReplayTerms;
  /** Each kernel as the last replayed run left it. */
  private readonly reached = new Map<string, { ordinal: number; kernel: KernelState }>();

  constructor(kernels: Stepper, recordings: Recordings<Run>, terms: ReplayTerms = {}) {
    this.kernels = kernels;
    this.recordings = recordings;
    this.terms = terms;
  }

  async again(run: Run): Promise<Conclusion> {
    const unseen = new Map((await this.recordings.childrenOf(run)).map((child) => [child.id, child]));
    const conclusion = await this.follow(
      run,
      () => this.before(run),
      async (childId) => {
        const child = unseen.get(childId);
        unseen.delete(childId);
        return child && this.childAgain(run, child);
      },
    );
    // These children are suspended, or were cut off: their parent never heard of their end.
    for (const child of unseen.values()) if (child.status !== "running") await this.again(child);
    return conclusion;
  }

  /** Returns the child's fuel. What the parent did next only holds for the result that it was given. */
  private async childAgain(parent: Run, child: Run): Promise<number> {
    const [was, is] = [await this.recordings.conclusionOf(child), await this.again(child)];
    if (gistOf(was) === gistOf(is)) return is.fuel;
    const show = (conclusion: Conclusion): string =>
      cutMiddle(composeDigest(conclusion, undefined), SHOWN_CHARS).replaceAll("\n", "\n            ");
    const lines = [
      `Run ${parent.id} diverges from its trace at its child ${child.id}, which ends differently.`,
      `  recorded: ${show(was)}`,
      `  now:      ${show(is)}`,
    ];
    throw new AnyrtError("diverged", lines.join("\n"));
  }

  private async follow(
    run: Run,
    before: () => Promise<KernelState>,
    child?: FollowOptions["child"],
  ): Promise<Conclusion> {
    const { edits, signal } = this.terms;
    const trace = await this.recordings.traceOf(run);
    const from = trace.records.some(({ type }) => type === "step") ? await before() : undefined;
    const options = { signal, child, answer: edits?.answersFor(trace, this.kernels.workFor(trace.space)) };
    const { kernel, state } = await follow(this.kernels, from ?? this.kernels.boot, trace, options);
    if ((run.status === "ok" || run.status === "error") && !isOver(state)) {
      throw new AnyrtError("diverged", `Run ${run.id} diverges from its trace: it still waits at the end.`);
    }
    const conclusion = conclude(trace.plan, state);
    if (from && !trace.plan.fresh) {
      this.reached.set(run.kernel_id, {
        ordinal: run.ordinal,
        kernel: conclusion.rolledBack ? from : kernel,
      });
    }
    return conclusion;
  }

  private async before(run: Run): Promise<KernelState> {
    const reached = this.reached.get(run.kernel_id);
    if (reached?.ordinal === run.ordinal - 1) return reached.kernel;
    return (await this.editedBefore(run)) ?? this.recordings.kernelBefore(run, this.terms.signal);
  }

  /** A kernel keeps the programs that earlier cells loaded, so those cells must see the edits too. */
  private async editedBefore(run: Run): Promise<KernelState | undefined> {
    if (!this.terms.edits) return undefined;
    try {
      const { empty, runs } = await this.recordings.lineageOf(run);
      let kernel = empty;
      for (const earlier of runs) {
        await this.follow(earlier, async () => kernel);
        const reached = this.reached.get(run.kernel_id);
        if (reached?.ordinal === earlier.ordinal) kernel = reached.kernel;
      }
      return kernel;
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
