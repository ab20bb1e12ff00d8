import { AnyrtError, isCutOff } from "../../base/errors.ts";
import { isDiskFull } from "../../store/disk-space.ts";
import { unmeteredStore } from "../../store/metered.ts";
import { putPacked } from "../../store/packed.ts";
import type { Lane } from "../../store/store.ts";
import { type KernelParts, StoredKernel, type Write } from "../checkpoints/stored-kernel.ts";
import { RunControl } from "../effects/live-run.ts";
import { Execution, type ExecutionHost, type Finished } from "../executing/execution.ts";
import type { Listeners } from "../request.ts";
import { resultOf } from "../results/digest.ts";
import { cancelled, waitsForRoom } from "../results/failures.ts";
import type { RunResult } from "../results/result.ts";
import { EventSink, type Finalizer, type SinkParts } from "../stored/event-sink.ts";
import type { PackedAnswers } from "../stored/packed-answers.ts";
import { SqlJournal } from "../stored/sql-journal.ts";
import { getRun, mishapOf, mustLast, putResult, type RunRow, type StoredRun, updateRun } from "../table.ts";
import type { CommitPoint } from "../trace/journal.ts";
import { scopeOf } from "../trace/records.ts";
import type { RunState } from "../trace/run-state.ts";
import type { Staff } from "../waiting/staff.ts";
import { closeWaitsOf, nudge, readyRoots, suspensionOf } from "../waiting/waits.ts";
import { topicOf } from "./jobs.ts";
import type { Granted } from "./leases.ts";
import { releaseAfterOutage } from "./outage.ts";
import type { Quotas } from "./quotas.ts";

/** How often a live run stores its records, renews its lease, and looks for a cancel or an answer from elsewhere. */
const HEARTBEAT_MS = 1000;
/** How long a run that is told to leave may take to finish its step and its writes. */
const LEAVE_GRACE_MS = 10_000;

export type LeasedRunParts = KernelParts &
  SinkParts &
  ExecutionHost & {
    quotas: Quotas;
    answers: PackedAnswers;
    /** Absent: nobody is notified of approvals. */
    staff?: Staff;
    /** By the kind of run. Each is asked whenever such a run starts or is resumed in this process. */
    finalizers: Partial<Record<RunRow["kind"], (run: StoredRun) => Finalizer | undefined>>;
    /** By id. A run is here while it is driven. */
    live: Map<string, LeasedRun>;
    closing: AbortSignal;
  };

/** Drives one run of a home, from when this process has its lease until its end or its suspension is stored. */
export class LeasedRun {
  readonly run: Granted & { isNew: boolean };
  readonly execution: Execution;
  private readonly parts: LeasedRunParts;
  private readonly listeners: Listeners;
  private readonly control = new RunControl();
  private readonly finalizer: Finalizer | undefined;
  private readonly sink: EventSink;
  private readonly journal: SqlJournal;
  private readonly kernel: StoredKernel;
  /** How much of what the run has burnt the quotas have been told. */
  private charged = 0;
  /** Set once the run is leaving. */
  private grace: NodeJS.Timeout | undefined;
  private beating: Promise<void> | undefined;

  constructor(parts: LeasedRunParts, run: LeasedRun["run"], state: RunState, listeners: Listeners) {
    const { store, work } = parts;
    const { row, plan } = run;
    const { control } = this;
    const { isBackground } = listeners;
    this.parts = parts;
    this.run = run;
    this.listeners = listeners;
    this.finalizer = parts.finalizers[row.kind]?.(run);
    const sink = new EventSink(parts, run, listeners, this.finalizer);
    // Records are stored even when the run has stopped, so this work has the runtime's signal.
    const journal = new SqlJournal(unmeteredStore(store, work.begin(row.space)), run, state, {
      sink,
      control,
      staff: parts.staff,
      answers: parts.answers,
    });
    this.sink = sink;
    this.journal = journal;
    this.kernel = new StoredKernel(parts, run, journal, control.stopper);
    const facts = { id: row.id, rootId: row.root_id, space: row.space, isTurn: row.kind === "turn" };
    this.execution = new Execution(
      parts,
      { ...facts, plan, isBackground, journal, sink, control },
      this.kernel,
    );
  }

  async drive(): Promise<RunResult> {
    const { store, live, closing } = this.parts;
    const { row } = this.run;
    const { signal } = this.listeners;
    const cancel = (): void => this.cancel(signal?.reason);
    if (signal?.aborted) cancel();
    if (closing.aborted) this.stopForClose();
    signal?.addEventListener("abort", cancel);
    live.set(row.id, this);
    const startedAt = performance.now();
    try {
      const { status, conclusion } = await this.execute();
      const suspension = status === "suspended" ? await suspensionOf(store.db, row.root_id) : undefined;
      const result = resultOf(row.id, conclusion, suspension);
      this.sink.tell({
        type: "result",
        result,
        fuel: this.execution.burnt,
        ms: performance.now() - startedAt,
      });
      return result;
    } finally {
      if (live.get(row.id) === this) live.delete(row.id);
      signal?.removeEventListener("abort", cancel);
      if (store.cluster) void this.sink.flush().then(() => store.cluster?.announce(topicOf(row.kernel_id)));
    }
  }

  /** A child whose parent was cut off from the store is cut off with it, and they are resumed together. */
  cancel(reason?: unknown): void {
    const isOrphan = this.run.row.parent_id !== null && isCutOff(reason);
    this.control.halt(isOrphan ? { fault: reason } : { failure: cancelled() });
  }

  /** Cancels a run that has a caller. One in the background is suspended, ready to be resumed in any process. */
  stopForClose(): void {
    if (!this.listeners.isBackground) this.cancel(this.listeners.signal?.reason);
    else if (!this.grace) {
      const fault = new AnyrtError(
        "closed",
        "The runtime closed. The run goes on when the home is next open.",
      );
      const hasNothingToFinish = !this.execution.leave() && this.kernel.isWaitingForRoom;
      this.grace = setTimeout(() => this.control.halt({ fault }), hasNothingToFinish ? 0 : LEAVE_GRACE_MS);
    }
  }

  acquit(): Promise<void> {
    return this.journal.commit((tx) => updateRun(tx, this.run.row.id, { deaths: null }));
  }

  private async execute(): Promise<Finished> {
    const { execution, kernel, control } = this;
    const { row, isNew, failure } = this.run;
    const halt = (fault: unknown): undefined => void control.halt({ fault });
    const heartbeat = setInterval(() => {
      // Beats that queued up behind a slow store would slow it further.
      this.beating ??= this.beat()
        .catch(halt)
        .then(() => {
          this.beating = undefined;
        });
    }, HEARTBEAT_MS);
    try {
      if (row.parent_id === null && !(isNew && failure))
        this.sink.tell({ type: "event", event: { type: "run_start", runId: row.id } });
      if (failure) control.halt({ failure });
      if (row.cancel_requested) this.cancel();
      await execution.proceed();
      await kernel.hold();
      // A large checkpoint takes a while to make, and a cancel or the deadline in that time ends the run instead.
      const checkpoint = execution.isUnfinished ? await kernel.checkpointIfDue().catch(halt) : undefined;
      const finished = await execution.finish();
      await (finished.status === "ended"
        ? this.storeEnd(finished)
        : this.storeSuspension(finished, checkpoint));
      return finished;
    } catch (fault) {
      halt(fault);
      throw await this.abandon(fault);
    } finally {
      execution.close();
      kernel.close();
      this.journal.close();
      clearTimeout(this.grace);
      clearInterval(heartbeat);
    }
  }

  private async beat(): Promise<void> {
    const { execution } = this;
    const { row } = this.run;
    const { db } = this.parts.store;
    if (this.journal.isDue || execution.burnt > this.charged) await this.commitWithFuel(async () => {});
    if ((await getRun(db, row.id)).cancel_requested) this.cancel();
    if (execution.hasWaits && (await readyRoots(db, row.root_id)).length > 0) execution.retryWaits();
  }

  /** The run stays stored as it was, like one whose process died. Returns the error for its caller. */
  private async abandon(fault: unknown): Promise<unknown> {
    const { row, lease } = this.run;
    const { store } = this.parts;
    const release = (): Promise<void> => this.journal.release();
    const willResume = isDiskFull(fault) && this.journal.isStored;
    if (willResume) store.diskSpace.whenFree(() => this.journal.salvage().catch(release));
    await release().catch((error: unknown) => void releaseAfterOutage(this.parts, lease, error));
    return willResume && row.parent_id === null ? waitsForRoom(fault, row.id) : fault;
  }

  private async storeSuspension(finished: Finished, checkpoint: Write | undefined): Promise<void> {
    const { row } = this.run;
    await this.storeResult(finished, [], async (tx) => {
      await checkpoint?.(tx);
      if (this.grace) await nudge(tx, row.id, row.root_id);
    });
    // The flush of a parent's suspension covers its child's.
    if (row.parent_id === null) await this.journal.flushToDisk();
  }

  private async storeEnd(finished: Finished): Promise<void> {
    const { row, isNew } = this.run;
    const mayHaveWaits = !isNew || Object.keys(this.journal.state.pending).length > 0;
    await this.storeResult(finished, this.finalizer ? [`space ${row.space}`] : [], async (tx) => {
      await this.kernel.dropUndone(tx);
      if (mayHaveWaits) await closeWaitsOf(tx, row);
      if (row.parent_id !== null && !isNew && (await getRun(tx, row.id)).cancel_requested)
        await nudge(tx, row.parent_id, row.root_id);
      await this.finalizer?.ended(tx, finished.conclusion.error);
    });
    if (mustLast(row, finished.conclusion)) await this.journal.flushToDisk();
    this.kernel.remember();
  }

  /** Releases the lease, in one transaction with `write`. */
  private async storeResult({ status, conclusion }: Finished, lanes: Lane[], write: Write): Promise<void> {
    const { id } = this.run.row;
    const endStatus = conclusion.error ? "error" : "ok";
    // A stream in another process ends as soon as it sees the result.
    await this.sink.flush();
    const packed = await this.journal.pack(conclusion);
    const store: Write = async (tx) => {
      await write(tx);
      await putResult(tx, {
        id,
        status: status === "ended" ? endStatus : status,
        ended_at: status === "ended" ? Date.now() : null,
        fuel: conclusion.fuel,
        rolled_back: Number(conclusion.rolledBack),
        result: await putPacked(tx, id, packed),
        mishap: status === "ended" ? mishapOf(conclusion) : null,
      });
    };
    await this.commitWithFuel(store, status, lanes);
  }

  private commitWithFuel(write: Write, point?: CommitPoint, lanes?: Lane[]): Promise<void> {
    const { row, plan } = this.run;
    const fuel = this.execution.burnt - this.charged;
    this.charged += fuel;
    const writeAndSpend: Write = async (tx) => {
      await write(tx);
      if (fuel > 0) await this.parts.quotas.spend(tx, { space: row.space, scope: scopeOf(plan) }, { fuel });
    };
    return this.journal.commit(writeAndSpend, point, lanes);
  }
}
