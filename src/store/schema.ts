import type { Generated, Kysely, Transaction } from "kysely";
import type { ActivityTables } from "./activity-schema.ts";
import type { MemoryTables } from "./memory-schema.ts";
import type { SearchTables } from "./search-schema.ts";
import type { SyncTables } from "./sync-schema.ts";
import type { TokenTables } from "./token-schema.ts";
import type { TriggerTables } from "./trigger-schema.ts";

// Times are milliseconds since the epoch, flags are 0 or 1, and a column said to hold JSON holds its text.

export interface Tables
  extends ActivityTables,
    MemoryTables,
    SearchTables,
    SyncTables,
    TokenTables,
    TriggerTables {
  /** Named integers, such as the catalog's version. */
  counters: { name: string; value: number };

  spaces: {
    id: string;
    /** For an overlay, its alias. */
    name: string;
    /** A data space belongs to a working space, and is named `owner/name`. */
    role: "working" | "data" | "overlay";
    /** Orders the overlays. */
    position: number;
    /** The hash of what was deployed, for an overlay that ships with anyrt. */
    shipped_hash: string | null;
    created_at: number;
  };
  /** The Yjs updates of each object: the truth about a space, and in the order of `seq` its change feed. */
  object_updates: {
    seq: Generated<number>;
    space_id: string;
    object_id: string;
    origin: string | null;
    data: Uint8Array;
  };
  /** Derived from `object_updates`, as are the next two. `properties`, `files` and `value` are JSON. */
  objects: {
    space_id: string;
    id: string;
    type: string;
    name: string;
    name_key: string;
    deleted: number;
    created_at: number;
    updated_at: number;
    /** Of its latest update. It differs between replicas. */
    seq: number;
    properties: string;
    files: string;
    /** Only in an atomic object. */
    value: string | null;
    markdown: string;
  };
  /** A row for each value of a property, or each item of a list. */
  object_values: {
    space_id: string;
    object_id: string;
    field: number;
    number: number | null;
    text: string | null;
  };
  object_links: { space_id: string; object_id: string; via: string; target: string; leaf: string };
  /** How a file of an imported or exported folder, and its object, stood when they last agreed. */
  folder_files: {
    space_id: string;
    folder: string;
    path: string;
    object_id: string;
    file_hash: string;
    object_seq: number;
  };
  /** The latest edits that were merged into a body, by their hash. `object_seq` is the object's just afterwards. */
  merge_receipts: {
    space_id: string;
    object_id: string;
    digest: string;
    object_seq: number;
    conflicts: number;
  };

  /** What `config@v1` sets, per working space. `value` is JSON. */
  settings: { space: string; key: string; value: string };
  chats: {
    id: string;
    space: string;
    name: string;
    created_at: number;
    updated_at: number;
    /** The last turn that has stopped taking messages. */
    closed_turn: string | null;
    /** Null: the default agent. */
    agent: string | null;
    /** JSON. Null until the first turn, which fixes both this and the agent. */
    context: string | null;
    /** For a sub-agent's chat: the name of the chat at the top. */
    parent: string | null;
    /** The last that a turn named. Null: the configured one. */
    timezone: string | null;
  };
  /** What an agent's internal tools keep. `value` is wire text. */
  chat_notes: { chat_id: string; kind: "memory" | "plan" | "finish" | "images"; key: string; value: string };
  /** The tools that need no more approval in a chat. `agent` is empty for the default agent. */
  approvals: { space: string; chat: string; agent: string; tool: string };
  /** `body` is wire text. `end_chars` is the size in bytes of the chat's bodies up to and with this one. */
  messages: {
    chat_id: string;
    seq: number;
    run_id: string;
    body: string;
    end_chars: number;
    created_at: number;
  };
  /** Messages that wait to join a turn. `body` is wire text. */
  inbox: { seq: Generated<number>; chat_id: string; body: string; created_at: number };
  /** What runs told while they were live. `body` is JSON. */
  events: { seq: Generated<number>; space: string; chat: string | null; body: string; created_at: number };
  /** What programs said in a chat, beside its turns. */
  posts: { id: string; chat_id: string; run_id: string; text: string; created_at: number };
  /** What the model calls of one tree of runs have used. */
  token_usage: {
    root_id: string;
    /** Of the sub-agent that used them, as its scope has it. Empty for the rest of the tree. */
    branch: string;
    space: string;
    input_tokens: number;
    output_tokens: number;
    cached_tokens: number;
  };

  /** For quotas. `day` is an ISO date in UTC, and `agent` is empty for the default agent. */
  daily_usage: { day: string; space: string; agent: string; fuel: number; tokens: number };

  /** Compressed chunks, by the hash of their content. */
  blobs: { hash: string; data: Uint8Array };
  /** A blob lives as long as it has an owner. */
  blob_owners: { owner: string; hash: string };
  /** Blobs that have lost an owner. Each is removed from here, and from `blobs` if that was its last. */
  loose_blobs: { hash: string };
  /** At most one row: how far retention has come. With no `stage`, its last pass is complete. */
  sweeps: { id: number; stage: string | null; after_key: string; swept_at: number };

  /** `chunks` is a JSON list of blob hashes. */
  files: { hash: string; chunks: string; stored_at: number };
  /** The kernels, chats and objects that may refer to a file. */
  file_holders: { holder: string; hash: string };
  /** The working spaces that have stored a file, or were given it. */
  file_readers: { hash: string; space: string };
  /** What users have sent in a chat. */
  chat_files: { chat_id: string; name: string; hash: string; type: string; size: number };
  /** `hosts` is a JSON list. `sealed` is the nonce, the tag and the encrypted value. */
  secrets: {
    name: string;
    hosts: string;
    sealed: Uint8Array;
    /** Sealed JSON: how the value is renewed. */
    renewal: Uint8Array | null;
    /** The process that is renewing it, and until when the others wait. */
    lease_holder: string | null;
    lease_expires_at: number;
    updated_at: number;
  };

  kernels: {
    id: string;
    space: string;
    name: string | null;
    /** Whose first run it had. Null: the default agent. */
    agent: string | null;
    /** How many runs it has had. */
    runs: number;
    /** For a kernel with no name: the process that has it open, until it closes it. */
    keeper: string | null;
    lease_holder: string | null;
    lease_epoch: number;
    lease_expires_at: number;
    used_at: number;
  };
  /** `chunks` is a JSON list of blob hashes. */
  /** `layout` is JSON, and `chunks` lists the blobs of the wasm. */
  engines: { tag: string; layout: string; chunks: string };
  images: { id: string; engine: string; chunks: string };
  /** A kernel's stored image: after the run with this ordinal, or from inside it if `progress` is set. */
  checkpoints: {
    kernel_id: string;
    ordinal: number;
    image_id: string;
    /** The kernel was empty here, so any engine's boot image will do. */
    is_boot: number;
    progress: string | null;
  };
  runs: {
    id: string;
    parent_id: string | null;
    root_id: string;
    kind: "cell" | "program" | "turn";
    title: string;
    space: string;
    kernel_id: string;
    /** Its place among its kernel's runs, from 1. While it is queued this is 0, and `kernel_id` names no kernel. */
    ordinal: number;
    engine: string;
    status: "running" | "suspended" | "ok" | "error";
    rolled_back: number;
    cancel_requested: number;
    fuel: number;
    /** JSON: all that is needed to start it again. */
    plan: string;
    /** JSON: how it ended, or how it stood when it was suspended. */
    result: string | null;
    started_at: number;
    ended_at: number | null;
    /** Of the request whose Idempotency-Key started it. An imported run has none. */
    request_hash?: string | null;
    /** JSON: how often its process has died under it. */
    deaths?: string | null;
  };
  /** The runs that wait for a kernel, in the order of `position`. The lease is that of the process that waits. */
  queued_runs: {
    run_id: string;
    kernel_id: string;
    kernel_name: string | null;
    position: number;
    lease_holder: string | null;
    lease_expires_at: number;
  };
  /** A run's trace, in batches. `body` is a JSON array, and `seq` counts the records up to its end. */
  records: { run_id: string; seq: number; body: string };
  /** An effect that waits for a person or for a time. `detail` and `answer` are JSON. */
  waits: {
    id: string;
    run_id: string;
    root_id: string;
    effect: number;
    kind: string;
    detail: string;
    state: "open" | "answered" | "closed";
    answer: string | null;
    created_at: number;
    due_at: number;
  };
}

/** Inside a transaction, query through it alone: SQLite has one connection, so the outer handle would wait. */
export type Db = Kysely<Tables>;
export type Tx = Transaction<Tables>;
