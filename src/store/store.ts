import type { Work } from "../work/work.ts";
import type { DiskSpace } from "./disk-space.ts";
import type { Matcher } from "./matcher.ts";
import type { Pattern } from "./patterns.ts";
import type { Db, Tx } from "./schema.ts";

/**
 * What a write decides about. A kernel's lane has its lease, runs, traces and waits. A working space's has
 * its chats, its settings, and the objects of its spaces. A search collection's has its index.
 */
export type Lane = `${"kernel" | "search" | "space"} ${string}` | "jobs";

/** `space` is the working space that the write is for. On SQLite, the spaces take turns. */
export type Write = <Result>(
  work: (tx: Tx) => Promise<Result>,
  lanes?: readonly Lane[],
  space?: string,
) => Promise<Result>;

/** A read that may examine far more rows than it gives. */
export interface Scan {
  sql: string;
  parameters: readonly unknown[];
  /** Those that `matches` names. */
  patterns: Pattern[];
}

export type Scanner = (scan: Scan, work: Work) => Promise<unknown[]>;

export interface Store {
  /** For reads. */
  readonly db: Db;
  /** The job that this view of the store belongs to. In the home's own, that is one which nobody pays for. */
  readonly work: Work;
  readonly matcher: Matcher;
  /** Behind `scan`. */
  readonly scanner: Scanner;
  /** How long a process that has stopped answering keeps its runs. */
  readonly leaseMs: number;
  /** Only in a store that several machines can share. */
  readonly cluster?: Cluster;
  readonly diskSpace: DiskSpace;
  /**
   * One transaction, which survives a power cut once this returns. Await only queries inside, and let their errors pass.
   *
   * With no `lanes` it has the store to itself. With them, PostgreSQL runs it beside the writes that share
   * none, and may undo it and call `work` again. Its lanes are locked from its first query on. `[]` suits a write that
   * decides nothing from what it reads. An insert with no `returning` may report its error at a later query.
   */
  write: Write;
  /**
   * Like `write`, for what nobody is told of yet, or what can be made again. A power cut may undo it, and then undoes
   * every later write too.
   */
  writeUnflushed: Write;
  /** Returns once all that is stored survives a power cut. Callers that wait together share one flush. */
  flushToDisk(): Promise<void>;
  /** Gives the space of deleted rows back to the system: all, or about `maxBytes`. Returns whether there is more. */
  compact(maxBytes?: number): Promise<boolean>;
  /** Leaves nothing of deleted rows in the home's files. It reads them all, and holds up writers only for moments. */
  wipe(signal: AbortSignal): Promise<void>;
  /** Only of SQLite: the whole database, from which another can be opened in memory. */
  bytes?(): Promise<Buffer>;
  /** What a check of the stored data finds wrong. It reads all of it. */
  damage(): Promise<string[]>;
  close(): Promise<void>;
}

/** How processes hurry each other. Any of it may get lost, so the tables stay the truth and are polled too. */
export interface Cluster {
  /** Reaches the listeners of every process, this one's too. */
  announce(topic: string): void;
  /** The same, if and when the transaction commits. It takes no round trip of its own. */
  announceIn(tx: Tx, topic: string): Promise<void>;
  /** Returns the function that ends it. */
  listen(topic: string, listener: () => void): () => void;
  /** Queues each id, unless it is in the queue. */
  addJobs(ids: string[]): Promise<void>;
  /** Removes the oldest from the queue. No two processes get the same one. */
  takeJobs(most: number): Promise<string[]>;
}
