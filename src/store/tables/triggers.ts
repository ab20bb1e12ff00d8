import {
  addedIn,
  bigint,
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

export const TRIGGER_TABLES = {
  /** What this home knows of the triggers that it fires. None of it is synced. */
  triggers: table({
    since: 9,
    columns: {
      id: text,
      /** The name of the working space. */
      space: text,
      name: text,
      /** As it was registered here. */
      definition: json,
      /** The authority of the run that registered it. */
      scope: json,
      /** How many firings in a row led to its being registered. */
      depth: integer,
      state: oneOf<"active" | "paused" | "disabled" | "done">(),
      /** Why it is disabled. */
      reason: nullable(text),
      /** Of its object, with the `seq` that was last seen there. A built-in trigger has no object. */
      space_id: text,
      object_id: nullable(text),
      object_seq: nullable(bigint),
      next_at: nullable(time),
      /** The id of the space whose changes it follows, the last `seq` that it took, and when it had taken all. */
      watches: nullable(text),
      cursor: bigint,
      caught_up_at: time,
      /** The hash of the key in its webhook's URL. */
      hook_hash: nullable(text),
      /** In a row. */
      failures: integer,
      /** Due times that did not fire, because of an overlap or of `catchUp: false`. */
      skipped: integer,
      /** Differs each time that it is registered, and is part of its firings' ids. */
      registration: text,
    },
    key: ["id"],
    indexes: [
      { on: ["state", "next_at"] },
      { on: ["space_id"] },
      { on: ["watches"] },
      { on: ["hook_hash"] },
      { on: ["space"], since: 21 },
    ],
    owner: "space",
  }),
  firings: table({
    since: 9,
    columns: {
      /** Also the id of its run. */
      id: text,
      trigger_id: text,
      space: text,
      due_at: time,
      /** How many firings in a row led to it. */
      depth: integer,
      is_manual: flag,
      /** The changes or the webhook. Null once it has ended. */
      event: nullable(json),
      state: oneOf<"queued" | "started" | "ok" | "error">(),
      not_before: time,
      error: nullable(text),
      ended_at: nullable(time),
      seq: sequence,
      /** Of the body of a webhook that came with an Idempotency-Key. */
      request_hash: addedIn(17, nullable(unsortedText)),
    },
    indexes: [
      { on: ["id"], isUnique: true },
      { on: ["trigger_id", "seq"] },
      { on: ["state", "trigger_id", "seq"] },
      { on: ["space"], since: 21 },
    ],
    owner: "space",
  }),
  /** What is on its way to one of the owner's webhooks. */
  notifications: table({
    since: 9,
    columns: {
      id: text,
      body: json,
      attempts: integer,
      next_at: time,
      seq: sequence,
      section: addedIn(21, oneOf<"triggers" | "approvals">(), "triggers"),
      space: addedIn(21, text, ""),
      chat: addedIn(21, nullable(text)),
    },
    indexes: [{ on: ["next_at"] }, { on: ["space", "chat"], since: 21 }],
    owner: "space",
  }),
  /** The processes that fire triggers. */
  heartbeats: table({
    since: 9,
    columns: { id: text, lease_holder: text, lease_expires_at: time },
    key: ["id"],
  }),
  /** What was said in a chat without being asked, until a person has read it. */
  unread: table({
    since: 9,
    columns: { space: text, chat: text, text, created_at: time, seq: sequence },
    indexes: [{ on: ["space", "chat", "seq"] }],
    owner: "space",
  }),
};
