import type { Generated } from "kysely";

export interface TriggerTables {
  /** What this home knows of the triggers that it fires. None of it is synced. */
  triggers: {
    id: string;
    /** The name of the working space. */
    space: string;
    name: string;
    /** JSON, as it was registered here. */
    definition: string;
    /** JSON: the authority of the run that registered it. */
    scope: string;
    /** How many firings in a row led to its being registered. */
    depth: number;
    state: "active" | "paused" | "disabled" | "done";
    /** Why it is disabled. */
    reason: string | null;
    /** Of its object, with the `seq` that was last seen there. A built-in trigger has no object. */
    space_id: string;
    object_id: string | null;
    object_seq: number | null;
    next_at: number | null;
    /** The id of the space whose changes it follows, the last `seq` that it took, and when it had taken all. */
    watches: string | null;
    cursor: number;
    caught_up_at: number;
    /** The hash of the key in its webhook's URL. */
    hook_hash: string | null;
    /** In a row. */
    failures: number;
    /** Due times that did not fire, because of an overlap or of `catchUp: false`. */
    skipped: number;
    /** Differs each time that it is registered, and is part of its firings' ids. */
    registration: string;
  };
  firings: {
    seq: Generated<number>;
    /** Also the id of its run. */
    id: string;
    trigger_id: string;
    space: string;
    due_at: number;
    /** How many firings in a row led to it. */
    depth: number;
    is_manual: number;
    /** JSON: the changes or the webhook. Null once it has ended. */
    event: string | null;
    state: "queued" | "started" | "ok" | "error";
    /** Of the body of a webhook that came with an Idempotency-Key. */
    request_hash: string | null;
    not_before: number;
    error: string | null;
    ended_at: number | null;
  };
  /** Posts on their way to the notification webhook. `body` is JSON. */
  notifications: { seq: Generated<number>; id: string; body: string; attempts: number; next_at: number };
  /** The processes that fire triggers. */
  heartbeats: { id: string; lease_holder: string; lease_expires_at: number };
  /** What was said in a chat without being asked, until a person has read it. */
  unread: { seq: Generated<number>; space: string; chat: string; text: string; created_at: number };
}
