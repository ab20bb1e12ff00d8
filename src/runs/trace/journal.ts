import { AnyrtError } from "../../base/errors.ts";
import { stageBlobs } from "../../store/blobs.ts";
import { isDiskFull } from "../../store/disk-space.ts";
import { filesIn, holdFiles } from "../../store/files.ts";
import { fence, type Lease } from "../../store/leases.ts";
import { type Packed, pack, putPacked, unpack, unpackedBytesOf } from "../../store/packed.ts";
import { preparedInsert } from "../../store/prepared.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { Lane, Store } from "../../store/store.ts";
import { advance, type Progress } from "../executing/run-state.ts";
import type { TraceRecord } from "./records.ts";

const RENEWALS_PER_LEASE = 5;

const insertRecords = preparedInsert("records");

export interface Tenure {
  lease: Lease;
  progress: Progress;
  /** Stores the run itself, if that is still to do. */
  opening?(tx: Tx): Promise<void>;
}

/** Why a journal commits. Tests cut the power, or the process, at each of these. */
export type CommitPoint =
  | "records"
  | "intent"
  | "own write"
  | "wait opened"
  | "wait delivered"
  | "wait closed"
  | "suspended"
  | "ended"
  | "abandoned";

/** These release the lease, and the others renew it. */
const LEAVING: CommitPoint[] = ["suspended", "ended", "abandoned"];

/**
 * Writes one run's trace. Records count at once, and reach the store in order, at the next commit. They then survive a
 * crash, and after `flushToDisk` a power cut.
 */
export class Journal {
  readonly progress: Progress;
  private readonly store: Store;
  private readonly runId: string;
  private readonly lease: Lease;
  private readonly committed: (point: CommitPoint) => void;
  private opening: Tenure["opening"];
  private unwritten: TraceRecord[] = [];
  private written: number;
  private isReleased = false;
  /** Once a commit has found the disk full, later ones fail with its error. */
  private refusal: AnyrtError | undefined;
  private renewedAt = Number.NEGATIVE_INFINITY;
  private lastCommit: Promise<unknown> = Promise.resolve();

  constructor(
    store: Store,
    runId: string,
    { lease, progress, opening }: Tenure,
    committed: (point: CommitPoint) => void,
  ) {
    this.committed = committed;
    this.store = store;
    this.runId = runId;
    this.opening = opening;
    this.lease = lease;
    this.progress = progress;
    this.written = progress.records;
  }

  get backlog(): number {
    return this.unwritten.length;
  }

  get isStored(): boolean {
    return !this.opening;
  }

  /** It has something to store, or a lease to renew. */
  get isDue(): boolean {
    return this.backlog > 0 || Date.now() - this.renewedAt > this.lease.ms / RENEWALS_PER_LEASE;
  }

  /** It was added, and is not stored yet. */
  owes(record: TraceRecord): boolean {
    return this.unwritten.includes(record);
  }

  add(record: TraceRecord): void {
    advance(this.progress, record);
    this.unwritten.push(record);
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

  /** One fenced transaction: all earlier records, then `work`, then the records that it returns. */
  commit(
    work: (tx: Tx) => Promise<TraceRecord[]>,
    point: CommitPoint = "records",
    lanes: Lane[] = [],
    ahead?: Packed,
  ): Promise<void> {
    return this.inTurn(() => this.write(work, point, lanes, ahead));
  }

  /**
   * Stores what a full disk kept out, such as the outcome of a write that was sent, and releases the lease. An intent
   * that was not stored was not acted on. It is dropped, so that its write is made when the run goes on.
   */
  salvage(): Promise<void> {
    return this.inTurn(() => {
      this.refusal = undefined;
      this.unwritten = this.unwritten.filter(({ type }) => type !== "intent");
      return this.write(async () => [], "abandoned");
    });
  }

  /** Gets a value ready to be stored with `putPacked`, in slices and with its large parts stored ahead. */
  async pack(value: unknown): Promise<Packed> {
    const packed = await pack(value, this.store.work);
    await stageBlobs(this.store, packed.blobs);
    return packed;
  }

  /** Returns once the commits asked for so far are over. */
  async idle(): Promise<void> {
    await this.lastCommit;
  }

  private inTurn(task: () => Promise<void>): Promise<void> {
    const done = this.lastCommit.then(task);
    this.lastCommit = done.catch((error: unknown) => {
      if (isDiskFull(error)) this.refusal = error;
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
    if (this.isReleased) throw new AnyrtError("lease_lost", "The run has left this process.");
    const then = LEAVING.includes(point) ? "release" : "renew";
    const taken = [...this.unwritten];
    const files = taken.flatMap(filesGivenBy);
    const packed = await this.pack(taken);
    const startedAt = Date.now();
    const later = await this.store.writeUnflushed(
      async (tx) => {
        await this.opening?.(tx);
        await fence(tx, this.lease, then);
        const records = await work(tx);
        await holdFiles(tx, this.lease.kernelId, [...files, ...records.flatMap(filesGivenBy)]);
        const end = this.written + taken.length;
        if (taken.length > 0) await this.insert(tx, end, packed);
        if (records.length > 0)
          await this.insert(tx, end + records.length, await pack(records, undefined, ahead));
        return records;
      },
      [`kernel ${this.lease.kernelId}`, ...lanes],
    );
    this.opening = undefined;
    this.renewedAt = startedAt;
    this.isReleased = then === "release";
    this.unwritten = this.unwritten.slice(taken.length);
    this.written += taken.length + later.length;
    for (const record of later) advance(this.progress, record);
    this.committed(point);
  }

  private async insert(tx: Tx, seq: number, records: Packed): Promise<void> {
    await insertRecords(tx, [{ run_id: this.runId, seq, body: await putPacked(tx, this.runId, records) }]);
  }
}

/** The kernel may keep a reference to these for as long as it lives. */
function filesGivenBy(record: TraceRecord): string[] {
  const calls = record.type === "step" ? record.events.filter((event) => event.type === "call") : [];
  const outcomes = record.type === "outcome" ? [record.outcome] : calls.map(({ answer }) => answer);
  return outcomes.flatMap((outcome) => ("value" in outcome ? filesIn(outcome.value) : []));
}

export async function readRecords(db: Db, runId: string, from = 0): Promise<TraceRecord[]> {
  const records: TraceRecord[] = [];
  for await (const record of recordsOf(db, runId, from)) records.push(record);
  return records;
}

/** About how much memory the records after `from` take once they are read. */
export async function bytesOfRecords(db: Db, runId: string, from: number): Promise<number> {
  const query = db.selectFrom("records").select("body").where("run_id", "=", runId).where("seq", ">", from);
  return (await query.execute()).reduce((sum, { body }) => sum + unpackedBytesOf(body), 0);
}

/** Holds the large values of one batch at a time. */
export async function* recordsOf(db: Db, runId: string, from = 0): AsyncGenerator<TraceRecord> {
  const rows = await db
    .selectFrom("records")
    .select(["seq", "body"])
    .where("run_id", "=", runId)
    .where("seq", ">", from)
    .orderBy("seq")
    .execute();
  for (const { seq, body } of rows) yield* (await unpack<TraceRecord[]>(db, body)).slice(from - seq);
}
