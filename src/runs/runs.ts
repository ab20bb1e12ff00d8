import { setMaxListeners } from "node:events";
import type { Config } from "../base/config.ts";
import { closedError } from "../base/errors.ts";
import { orderedId } from "../base/ids.ts";
import { UnderWay } from "../base/under-way.ts";
import type { Db } from "../store/schema.ts";
import type { Cluster } from "../store/store.ts";
import { Forks } from "./checkpoints/forks.ts";
import { History } from "./checkpoints/history.ts";
import { CheckpointWriter } from "./checkpoints/writer.ts";
import { SpaceGates } from "./effects/back-pressure.ts";
import type { LiveRun } from "./effects/live-run.ts";
import type { KernelChoice, Listeners, RunRequest } from "./request.ts";
import type { RunResult } from "./results/result.ts";
import { Admission, ownKernel, type Runner } from "./scheduling/admission.ts";
import { type RunStarter, storedChildren } from "./scheduling/children.ts";
import { isWorthAJob, queueIfReady, releaseAsJob, resultElsewhere } from "./scheduling/jobs.ts";
import { LeasedRun, type LeasedRunParts } from "./scheduling/leased-run.ts";
import { type Granted, newRunOf } from "./scheduling/leases.ts";
import { releaseAfterOutage } from "./scheduling/outage.ts";
import { Resumer } from "./scheduling/resumer.ts";
import { EventSink } from "./stored/event-sink.ts";
import { PackedAnswers } from "./stored/packed-answers.ts";
import { getRun, isQueued, type RunRow, requestCancel } from "./table.ts";
import type { Answer } from "./trace/journal.ts";
import { planOf } from "./trace/records.ts";
import { newRunState } from "./trace/run-state.ts";
import { answerInterrupts } from "./waiting/waits.ts";

interface RunsParts
  extends Omit<LeasedRunParts, "answers" | "history" | "checkpoints" | "gates" | "live" | "closing"> {
  config: Config;
  /** The names of the host's tools. */
  tools: string[];
  /** This process takes jobs, so a run that it queues is sure to be taken. */
  takesJobs: boolean;
}

export type { Listeners };

interface Launched {
  runId: string;
  result: Promise<RunResult>;
}

/** Starts runs, and resumes stored ones. A tree is always driven from its root down. */
export class Runs implements Runner, RunStarter {
  readonly history: History;
  readonly checkpoints: CheckpointWriter;
  readonly forks: Forks;
  private readonly parts: RunsParts & LeasedRunParts;
  private readonly admission: Admission;
  private readonly resumer: Resumer;
  private readonly underWay = new UnderWay();
  private readonly closing = new AbortController();

  constructor(parts: RunsParts) {
    const { store, kernels, work, config } = parts;
    setMaxListeners(0, this.closing.signal);
    this.history = new History(store.db, kernels);
    this.checkpoints = new CheckpointWriter(store, kernels, work);
    this.forks = new Forks({ store, kernels, work, history: this.history });
    this.parts = {
      ...parts,
      answers: new PackedAnswers(),
      history: this.history,
      checkpoints: this.checkpoints,
      gates: new SpaceGates(),
      children: storedChildren(store.db, this, config.limits),
      live: new Map(),
      closing: this.closing.signal,
    };
    this.admission = new Admission(this.parts, this);
    this.resumer = new Resumer(this.parts);
  }

  /** Rejects with `kernel_busy` if an earlier run of the kernel is suspended. */
  start(request: RunRequest & Listeners): Promise<RunResult> {
    return this.track(() => this.startAs(request.id ?? orderedId("run"), request));
  }

  /** Like `start`, and returns as soon as the run is stored and on the disk. */
  async launch(request: RunRequest & Listeners): Promise<Launched> {
    const launched = await new Promise<Launched>((resolve, reject) => {
      const { id = orderedId("run") } = request;
      const result = this.start({ ...request, id, onStored: () => resolve({ runId: id, result }) });
      result.catch(reject);
    });
    await this.parts.store.flushToDisk();
    return launched;
  }

  /** Resumes a run's tree if anything in it can go on, and returns the latest result of its root. */
  resume(runId: string, listeners: Listeners = {}): Promise<RunResult> {
    return this.track(async () => {
      const rootId = await this.wake(runId);
      const { cluster } = this.parts.store;
      if (cluster && this.mayQueue(listeners)) {
        const queued = await queueIfReady(this.db, cluster, rootId);
        if (queued) return this.awaitJob(cluster, queued, listeners);
      }
      return this.resumeHere(rootId, listeners);
    });
  }

  /** Like `resume` in the background, and always in this process. */
  take(runId: string): Promise<RunResult> {
    return this.track(async () => this.resumeHere(await this.wake(runId), { isBackground: true }));
  }

  /** Stores the answer, and returns the next result of the tree that it belongs to. */
  resolve(id: string, answer: Answer, listeners: Listeners = {}): Promise<RunResult> {
    return this.track(async () => {
      const [root] = await answerInterrupts(this.parts.store, [{ id, ...answer }]);
      return this.resume(root as string, listeners);
    });
  }

  /** Ends a run and its children, in whichever process they are, and returns its result. */
  cancel(runId: string): Promise<RunResult> {
    return this.track(() => this.cancelNow(runId));
  }

  /** Whether this process has tools of the one that began the run. */
  canResume(row: RunRow): Promise<boolean> {
    return this.admission.canResume(row);
  }

  /** A kernel with no name cannot be opened again, so from now on retention may remove it. */
  closeKernel({ id, name }: KernelChoice): void {
    this.history.forget(id);
    if (name === undefined && !this.isClosing) this.checkpoints.drop(id);
  }

  /** Cancels what is running here for a caller, and suspends what is running in the background. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const run of this.parts.live.values()) run.stopForClose();
    await this.underWay.close();
    await this.checkpoints.flush();
    this.history.forgetAll();
  }

  get isClosing(): boolean {
    return this.closing.signal.aborted;
  }

  // The next four are for `Admission` and `storedChildren`, whose work must go on while the runtime closes.

  async startAs(id: string, request: RunRequest & Listeners, parent?: LiveRun): Promise<RunResult> {
    const { config, chance, tools, work } = this.parts;
    const { kernel = ownKernel(), timezone = config.timezone } = request;
    const { fresh = false } = kernel;
    work.slices.noteRunOf(request.space);
    const limits = { ...config.limits, ...request.limits };
    const plan = planOf(request, { fresh, limits, seed: chance.seed(), timezone, tools });
    return this.admission.start(newRunOf(id, { ...request, kernel }, plan, parent), request);
  }

  async begin(run: Granted, listeners: Listeners): Promise<RunResult> {
    const { store } = this.parts;
    const { row, plan, lease, failure } = run;
    new EventSink(this.parts, run, listeners).tell({ type: "stored" });
    const isJob = this.mayQueue(listeners) && row.parent_id === null && isWorthAJob(plan) && !failure;
    if (store.cluster && isJob) {
      await releaseAsJob(store, store.cluster, row.id, lease).catch((error: unknown) => {
        void releaseAfterOutage(this.parts, lease, error);
        throw error;
      });
      return this.awaitJob(store.cluster, row, listeners);
    }
    return new LeasedRun(this.parts, { ...run, isNew: true }, newRunState(), listeners).drive();
  }

  resumeHere(id: string, listeners: Listeners): Promise<RunResult> {
    const resume = async (): Promise<RunResult> => {
      const row = await getRun(this.db, id);
      if (!isQueued(row)) return this.resumer.resume(row, listeners);
      const result = await this.admission.follow(row, listeners);
      return result ?? this.resumer.resume(await getRun(this.db, id), listeners);
    };
    return this.track(resume, { evenIfClosing: true });
  }

  async cancelNow(id: string): Promise<RunResult> {
    const row = await getRun(this.db, id);
    const withdrawn = isQueued(row) && (await this.admission.cancel(row));
    if (withdrawn) return withdrawn;
    await this.parts.store.write((tx) => requestCancel(tx, id), []);
    this.parts.live.get(id)?.cancel();
    return this.resumeHere(id, {});
  }

  private get db(): Db {
    return this.parts.store.db;
  }

  /** Has `close` wait for the work. */
  private async track<Result>(work: () => Promise<Result>, { evenIfClosing = false } = {}): Promise<Result> {
    if (this.isClosing && !evenIfClosing) throw closedError();
    return this.underWay.track(work);
  }

  /** Has what is running here of a run's tree look at its waits again. Returns the root's id. */
  private async wake(runId: string): Promise<string> {
    const { root_id } = await getRun(this.db, runId);
    for (const { run, execution } of this.parts.live.values())
      if (run.row.root_id === root_id) execution.retryWaits();
    return root_id;
  }

  private mayQueue({ isBackground }: Listeners): boolean {
    return this.parts.takesJobs && isBackground === true;
  }

  /** Of the events of a run that another process may take, `onEvent` hears only the start and the end. */
  private async awaitJob(cluster: Cluster, row: RunRow, { signal, onEvent }: Listeners): Promise<RunResult> {
    const { store, closing } = this.parts;
    onEvent?.({ type: "run_start", runId: row.id });
    const result =
      (await resultElsewhere(store, cluster, row, { signal, closing })) ?? (await this.cancelNow(row.id));
    onEvent?.({ type: "run_end", runId: row.id, result });
    return result;
  }
}
