import { AnyrtError, isCutOff } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import type { Outcome } from "../../kernel/protocol.ts";
import { writingAs } from "../../spaces/undo-log.ts";
import { stageBlobs } from "../../store/blobs.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import { fence, type Lease } from "../../store/leases.ts";
import { meteredTx } from "../../store/metered.ts";
import { joinLists, type Packed, pack, putPacked } from "../../store/packed.ts";
import { preparedInsert } from "../../store/prepared.ts";
import type { Tx } from "../../store/schema.ts";
import type { Lane, Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import type { LiveRun } from "../effects/live-run.ts";
import type { StoredRun } from "../table.ts";
import type { CommitPoint, Journal, Next, Waits } from "../trace/journal.ts";
import type { TraceRecord } from "../trace/records.ts";
import { advance, type RunState } from "../trace/run-state.ts";
import type { Staff } from "../waiting/staff.ts";
import { closeWaitsOf } from "../waiting/waits.ts";
import { columnsOf } from "./batch-columns.ts";
import type { PackedAnswers } from "./packed-answers.ts";
import { type FencedWriter, sqlWaits } from "./sql-waits.ts";

const RENEWALS_PER_LEASE = 5;
/** Past either, the next step waits until the records are stored. */
const MAX_BACKLOG = { records: 500, bytes: 2 * MiB };
/** How long a record that should be stored soon waits for a transaction that is needed anyway. */
const SOON_MS = 2;
/** These release the lease, and the others renew it. */
const LEAVING: CommitPoint[] = ["suspended", "ended", "abandoned"];

const insertRecords = preparedInsert("records");

/** A run whose kernel this process has the lease of. */
export interface Leased extends StoredRun {
  lease: Lease;
  /** Stores a run that is not stored yet. The journal calls it at the start of the run's first transaction. */
  opening?(tx: Tx): Promise<void>;
}

type Surroundings = Pick<LiveRun, "sink" | "control"> & { answers: PackedAnswers; staff?: Staff };

/**
 * Writes one run's trace, in transactions that check its lease. Records reach the store in order, at the next commit.
 * They then survive a crash, and after `flushToDisk` a power cut.
 */
export class SqlJournal implements Journal, FencedWriter {
  readonly state: RunState;
  private readonly store: Store;
  private readonly run: Leased;
  private readonly live: Surroundings;
  private opening: Leased["opening"];
  private unwritten: TraceRecord[] = [];
  private written: number;
  /** The run's bytes when a step last waited for its records to be stored. */
  private storedBytes: number;
  /** The outcome of the latest write. Until it is stored, a crash makes it unknown. */
  private lastWrite: TraceRecord | undefined;
  private soon: NodeJS.Timeout | undefined;
  private isReleased = false;
  /** Later commits fail with it. One that was cut off may have happened, and the next would then store its records twice. */
  private refusal: unknown;
  private renewedAt = Number.NEGATIVE_INFINITY;
  private lastCommit: Promise<void> = Promise.resolve();

  constructor(store: Store, run: Leased, state: RunState, live: Surroundings) {
    this.store = store;
    this.run = run;
    this.state = state;
    this.live = live;
    this.opening = run.opening;
    this.written = state.records;
    this.storedBytes = state.bytes;
    if (this.opening) this.flushSoon();
  }

  get waits(): Waits {
    return sqlWaits(this.store.db, this.run, this, this.live.staff);
  }

  get isStored(): boolean {
    return !this.opening;
  }

  /** It has something to store, or a lease to renew. */
  get isDue(): boolean {
    return this.unwritten.length > 0 || Date.now() - this.renewedAt > this.run.lease.ms / RENEWALS_PER_LEASE;
  }

  add(record: TraceRecord): void {
    advance(this.state, record);
    this.unwritten.push(record);
    if (record.type !== "outcome" || !this.state.pending[record.n]?.hasIntent) return;
    this.lastWrite = record;
    this.flushSoon();
  }

  storeBefore(next: Next): Promise<void> | undefined {
    switch (next) {
      case "effects":
        return this.opening && this.flush();
      case "step": {
        const { records, bytes } = MAX_BACKLOG;
        if (this.unwritten.length <= records && this.state.bytes - this.storedBytes <= bytes)
          return undefined;
        this.storedBytes = this.state.bytes;
        return this.flush();
      }
      case "read":
        return this.lastWrite && this.unwritten.includes(this.lastWrite) ? this.flush() : undefined;
      case "child":
        return this.flush();
      case "retry":
        return this.commit((tx) => closeWaitsOf(tx, this.run.row, "nudge"));
      case "result":
        return this.lastCommit;
    }
  }

  async intend(n: number, label: string): Promise<void> {
    this.add({ type: "intent", n, label });
    await this.flush("intent");
    await this.flushToDisk();
  }

  async transact(write: (tx: Tx) => Promise<TraceRecord[]>, work: Work, known?: Outcome): Promise<void> {
    const ahead = known && (await this.pack(known));
    const lanes: Lane[] = [`space ${this.run.row.space}`];
    const { id, kernel_id } = this.run.row;
    const own = (tx: Tx): Promise<TraceRecord[]> => write(writingAs(meteredTx(tx, work), id, kernel_id));
    await this.inTurn(() => this.write(own, "own write", lanes, ahead));
  }

  /** Returns once every record added so far is stored. Callers that overlap share a transaction. */
  flush(point: CommitPoint = "records"): Promise<void> {
    return this.inTurn(async () => {
      if (this.unwritten.length > 0 || this.opening) await this.write(async () => [], point);
    });
  }

  /** Returns once what is stored survives a power cut. Other commits go on meanwhile. */
  flushToDisk(): Promise<void> {
    return this.store.flushToDisk();
  }

  /** One fenced transaction: all earlier records, and then `work`. */
  commit(
    work: (tx: Tx) => Promise<unknown>,
    point: CommitPoint = "records",
    lanes: Lane[] = [],
  ): Promise<void> {
    return this.inTurn(() => this.write((tx) => work(tx).then(() => []), point, lanes));
  }

  /**
   * Stores what a full disk kept out, such as the outcome of a write that was sent, and releases the lease. An intent
   * that was not stored was not acted on. It is dropped, so that its write is made when the run is resumed.
   */
  salvage(): Promise<void> {
    return this.inTurn(() => {
      this.refusal = undefined;
      this.unwritten = this.unwritten.filter(({ type }) => type !== "intent");
      return this.write(async () => [], "abandoned");
    });
  }

  /** Stores nothing more. It waits for the commits under way, since each of them renews the lease. */
  release(): Promise<void> {
    const { lease } = this.run;
    return this.inTurn(() => {
      this.refusal ??= leftProcess();
      return this.store.writeUnflushed((tx) => fence(tx, lease, "release"), [`kernel ${lease.kernelId}`]);
    });
  }

  /** Gets a value ready to be stored with `putPacked`, in slices and with its large parts stored ahead. */
  async pack(value: unknown, ahead?: Packed): Promise<Packed> {
    const packed = await pack(value, this.store.work, ahead, this.live.answers.chunks);
    await stageBlobs(this.store, packed.blobs);
    return packed;
  }

  close(): void {
    clearTimeout(this.soon);
  }

  private flushSoon(): void {
    this.soon ??= setTimeout(() => {
      this.soon = undefined;
      this.flush().catch((fault: unknown) => this.live.control.halt({ fault }));
    }, SOON_MS);
  }

  private inTurn(task: () => Promise<void>): Promise<void> {
    const done = this.lastCommit.then(task);
    this.lastCommit = done.catch((error: unknown) => {
      if (isCutOff(error)) this.refusal = error;
    });
    return done;
  }

  private async write(
    work: (tx: Tx) => Promise<TraceRecord[]>,
    point: CommitPoint,
    lanes: Lane[] = [],
    ahead?: Packed,
  ): Promise<void> {
    if (this.refusal) throw this.refusal;
    // What comes late, such as a heartbeat, finds a run that is no longer this journal's.
    if (this.isReleased) throw leftProcess();
    const then = LEAVING.includes(point) ? "release" : "renew";
    const taken = [...this.unwritten];
    const files = taken.flatMap(filesGivenBy);
    const packed = await this.pack(taken, await this.live.answers.packed(taken, this.store.work));
    const startedAt = Date.now();
    const later = await this.store.writeUnflushed(
      async (tx) => {
        await this.opening?.(tx);
        await fence(tx, this.run.lease, then);
        const records = await work(tx);
        const kernel = { id: this.run.lease.kernelId, space: this.run.row.space };
        await holdFiles(tx, kernel, [...files, ...records.flatMap(filesGivenBy)]);
        const count = taken.length + records.length;
        const all = records.length > 0 ? joinLists(packed, await pack(records, undefined, ahead)) : packed;
        if (count > 0) await this.insert(tx, this.written + count, all);
        return records;
      },
      [`kernel ${this.run.lease.kernelId}`, ...lanes],
    );
    this.opening = undefined;
    this.renewedAt = startedAt;
    this.isReleased = then === "release";
    this.unwritten = this.unwritten.slice(taken.length);
    this.written += taken.length + later.length;
    for (const record of later) advance(this.state, record);
    this.live.sink.tell({ type: "commit", point });
  }

  private async insert(tx: Tx, seq: number, records: Packed): Promise<void> {
    const { id } = this.run.row;
    await insertRecords(tx, [{ run_id: id, seq, ...columnsOf(await putPacked(tx, id, records)) }]);
  }
}

function leftProcess(): AnyrtError {
  return new AnyrtError("lease_lost", "The run has left this process.");
}

/** The kernel may keep a reference to these for as long as it lives. */
function filesGivenBy(record: TraceRecord): string[] {
  const calls = record.type === "step" ? record.events.filter((event) => event.type === "call") : [];
  const outcomes = record.type === "outcome" ? [record.outcome] : calls.map(({ answer }) => answer);
  return outcomes.flatMap((outcome) => ("value" in outcome ? filesIn(outcome.value) : []));
}
