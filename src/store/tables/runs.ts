import {
  addedIn,
  bigint,
  blob,
  flag,
  integer,
  json,
  nullable,
  oneOf,
  sequence,
  table,
  text,
  time,
  unsortedText,
} from "./declare.ts";

export const RUN_TABLES = {
  kernels: table({
    since: 2,
    columns: {
      id: text,
      space: text,
      name: nullable(text),
      /** Whose first run it had. Null: the default agent. */
      agent: nullable(text),
      /** How many runs it has had. */
      runs: integer,
      /** For a kernel with no name: the process that has it open, until it closes it. */
      keeper: nullable(text),
      lease_holder: nullable(text),
      lease_epoch: integer,
      lease_expires_at: time,
      used_at: time,
    },
    key: ["id"],
    indexes: [
      { on: ["space"], since: 11 },
      { on: ["agent"], having: "agent", since: 11 },
    ],
    owner: "space",
  }),
  /** A kernel that has no checkpoint of its own yet, and is as `parent_id` was after the run with this ordinal. */
  forks: table({
    since: 26,
    columns: { kernel_id: text, space: text, parent_id: text, ordinal: integer, created_at: time },
    key: ["kernel_id"],
    indexes: [{ on: ["parent_id"] }, { on: ["space"] }],
    owner: "space",
  }),
  /** `chunks` lists the blobs of the wasm. */
  engines: table({ since: 18, columns: { tag: text, layout: json, chunks: json }, key: ["tag"] }),
  images: table({
    since: 2,
    columns: {
      id: text,
      engine: text,
      /** The hashes of its blobs. */
      chunks: json,
      /** Those of a boot image, which it owns too. Its own then hold the difference from that. */
      base: addedIn(22, nullable(json)),
    },
    key: ["id"],
  }),
  /** A kernel's stored image: after the run with this ordinal, or from inside it if `progress` is set. */
  checkpoints: table({
    since: 2,
    columns: {
      kernel_id: text,
      ordinal: integer,
      image_id: text,
      /** The kernel was empty here, so any engine's boot image will do. */
      is_boot: flag,
      progress: nullable(text),
    },
    key: ["kernel_id", "ordinal"],
    indexes: [{ on: ["image_id"] }],
  }),
  runs: table({
    since: 2,
    columns: {
      id: text,
      parent_id: nullable(text),
      root_id: text,
      kind: oneOf<"cell" | "program" | "turn">(),
      title: text,
      space: text,
      kernel_id: text,
      /** Its place among its kernel's runs, from 1. While it is queued this is 0, and `kernel_id` names no kernel. */
      ordinal: integer,
      engine: text,
      status: oneOf<"running" | "suspended" | "ok" | "error">(),
      rolled_back: flag,
      cancel_requested: flag,
      fuel: bigint,
      /** All that is needed to start it again. */
      plan: json,
      /** How it ended, or how it stood when it was suspended. */
      result: nullable(json),
      started_at: time,
      ended_at: nullable(time),
      /** Of the request whose Idempotency-Key started it. An imported run has none. */
      request_hash: addedIn(17, nullable(unsortedText)),
      /** JSON: how often its process has died under it. */
      deaths: addedIn(19, nullable(unsortedText)),
      /** Why its status is "error", or "cell" for a turn that went on after one of its cells had failed. */
      mishap: addedIn(25, nullable(oneOf<"failed" | "stopped" | "cell">())),
    },
    key: ["id"],
    indexes: [
      { on: ["kernel_id", "ordinal"], isUnique: true },
      { on: ["parent_id", "started_at"] },
      { on: ["parent_id", "space", "started_at"] },
      { on: ["status"] },
      { on: ["parent_id", "space", "started_at"], having: "mishap", since: 25 },
    ],
    owner: "space",
  }),
  /** The runs that wait for a kernel, in the order of `position`. The lease is that of the process that waits. */
  queued_runs: table({
    since: 13,
    columns: {
      run_id: text,
      kernel_id: text,
      kernel_name: nullable(text),
      position: integer,
      lease_holder: nullable(text),
      lease_expires_at: time,
    },
    key: ["run_id"],
    indexes: [{ on: ["kernel_id", "position"], isUnique: true }],
    owner: "run_id",
  }),
  /** A run's trace, in batches. `body` is an array, or empty if `deflated` has it. `seq` counts the records up to its end. */
  records: table({
    since: 2,
    columns: { run_id: text, seq: integer, body: json, deflated: addedIn(22, nullable(blob)) },
    key: ["run_id", "seq"],
    owner: "run_id",
  }),
  /** What a run changed of an object, under the `seq` of that update. See `spaces/undo-log.ts`. */
  undo_log: table({
    since: 26,
    columns: {
      run_id: text,
      seq: bigint,
      space_id: text,
      object_id: text,
      change: json,
      /** The object's id again, if it is a memory: forgetting one removes its rows. */
      memory_id: nullable(text),
    },
    key: ["run_id", "seq"],
    indexes: [{ on: ["memory_id"], having: "memory_id" }],
    owner: "run_id",
  }),
  /** `undo_id` is the run that took it back, and may have been undone in turn. */
  undone_runs: table({
    since: 26,
    columns: { run_id: text, undo_id: text },
    key: ["run_id", "undo_id"],
    owner: "run_id",
  }),
  /** An effect that waits for a person or for a time. */
  waits: table({
    since: 2,
    columns: {
      id: text,
      run_id: text,
      root_id: text,
      effect: integer,
      kind: text,
      detail: json,
      state: oneOf<"open" | "answered" | "closed">(),
      answer: nullable(json),
      created_at: time,
      due_at: time,
      /** For the approval of a host. The open waits of one tree that have the same are one question. */
      host: addedIn(21, nullable(text)),
    },
    key: ["id"],
    indexes: [{ on: ["root_id"] }, { on: ["state", "due_at"] }, { on: ["run_id"], since: 21 }],
    owner: "run_id",
  }),
  /** What runs told while they were live. */
  events: table({
    since: 3,
    columns: { space: text, chat: nullable(text), body: json, created_at: time, seq: sequence },
    indexes: [{ on: ["space", "seq"] }, { on: ["space", "chat", "seq"] }],
    owner: "space",
  }),
};
