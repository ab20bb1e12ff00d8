// All that a live run needs of storage. `stored/sql-journal.ts` is the journal of a home.

import type { Outcome } from "../../kernel/protocol.ts";
import type { Work } from "../../work/work.ts";
import type { Answerer, TraceRecord } from "./records.ts";
import type { RunState } from "./run-state.ts";

/**
 * What a run is about to do, and what must be stored by then if it is to survive a crash.
 * - `effects`: the run itself, since an effect may tell others of it.
 * - `step`: enough of the records that the rest take little memory.
 * - `read`: the outcomes of earlier writes, since a read may tell them to others.
 * - `child`: all records, since after a crash the parent must come to the same call again.
 * - `retry`: that the run has taken up the request to look at its waits again.
 * - `result`: the commits under way, since their writes belong in the result.
 */
export type Next = "effects" | "step" | "read" | "child" | "retry" | "result";

/** The records and the waits of one run. */
export interface Journal {
  /** Has every record so far. */
  readonly state: RunState;
  readonly waits: Waits;
  /** The record counts at once, and may be stored later. Records are stored in order. */
  add(record: TraceRecord): void;
  /** What names effect `n` in its idempotency key, if its number might differ another time. */
  keyOf?(n: number): string | undefined;
  storeBefore(next: Next): Promise<void> | undefined;
  /** Adds the intent of a write, and returns once it and all records before it survive a power cut. */
  intend(n: number, label: string): Promise<void>;
  /**
   * For an effect that writes to the journal's own store: calls `write` in a transaction that `work` pays for, and adds
   * the records that it returns in the same one. `known` is an outcome that those will hold.
   */
  transact(write: (tx: unknown) => Promise<TraceRecord[]>, work: Work, known?: Outcome): Promise<void>;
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

/** Who may answer an approval. Staff may also answer for the user. */
export type Audience = "staff" | "user";

export interface Answer {
  approved: boolean;
  /** Told to the cell when it is refused. */
  reason?: string;
  /** Wire text: what a form, a client's tool or a callback gives. */
  value?: string;
  /** The same tool or host needs no approval in this chat from now on. "space": the host, in the whole working space. */
  always?: boolean | "space";
  /** Absent for a webhook's callback. */
  by?: Answerer;
}

export interface WaitDetail {
  dueAt: number;
  tool?: string;
  /** Wire text. */
  input?: string;
  schema?: object;
  /** Wire text. Of an approval: the input as the guest gave it, if the host has added to it. */
  written?: string;
  /** Of an approval. */
  audience?: Audience;
  /** For the approval of a host. One answer covers all the calls of the tree that wait on it. */
  host?: string;
  /** Another call was waiting on the host or for the sign-in, so this one raised no question of its own. */
  isJoined?: boolean;
  /** The request that asks for the answer may have been sent, and has not been acknowledged. */
  isSending?: boolean;
  /** Of a sign-in: how the browser's return is recognised, and what it needs, encrypted. */
  signIn?: { stateHash: string; sealed: string };
  /** The client that has begun to run this call of a client tool, or the process that is finishing a sign-in. */
  claim?: { claimant: string; heldUntil: number };
}

export interface Wait extends WaitDetail {
  id: string;
  runId: string;
  kind: string;
  state: "open" | "answered" | "closed";
}

/** Effect `n` has at most one wait of each kind and topic. */
export interface WaitKey {
  n: number;
  kind: string;
  topic?: string;
}

export type Approvable = Required<Pick<WaitDetail, "tool" | "audience">> & Pick<WaitDetail, "host">;

/** What a run's effects wait for. */
export interface Waits {
  find(key: WaitKey): Promise<Wait | undefined>;
  /** Returns the wait's id. Opens none, and rejects, if the signal has aborted. */
  open(key: WaitKey, detail: WaitDetail, signal: AbortSignal): Promise<string>;
  /** Clears `isSending`. */
  markDelivered(id: string): Promise<void>;
  /** Returns the answer that the wait had by then. Without one, it has expired. */
  close(id: string): Promise<Answer | undefined>;
  /** The earlier answer of "always" that covers this, if there is one. */
  standingApproval(what: Approvable): Promise<Pick<Answer, "by"> | undefined>;
}
