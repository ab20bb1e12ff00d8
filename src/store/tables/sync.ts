import { bigint, json, nullable, oneOf, table, text, time } from "./declare.ts";

export const SYNC_TABLES = {
  /** Lets another home read, or also write, one space of this one. */
  sync_tokens: table({
    since: 7,
    columns: {
      id: text,
      /** The SHA-256 of the token, which is not stored. */
      hash: text,
      space_id: text,
      access: oneOf<"read" | "write">(),
      label: text,
      created_at: time,
      used_at: nullable(time),
    },
    key: ["id"],
    indexes: [{ on: ["hash"], isUnique: true }],
    owner: "space_id",
  }),
  /** How far one process has served a space's feed. A home put back from a backup lacks the later part. */
  sync_epochs: table({
    since: 7,
    columns: { id: text, space_id: text, seq: bigint },
    key: ["id"],
    owner: "space_id",
  }),
  /** The spaces that this home has joined. The tokens are among the secrets. */
  sync_remotes: table({
    since: 7,
    columns: {
      space_id: text,
      url: text,
      access: oneOf<"read" | "write">(),
      /** The origin of the updates that came from there, which are not sent back. A new start gets a new one. */
      origin: text,
      /** How far the other home's feed has been read. */
      pulled: json,
      /** How far this home's feed has been sent. */
      pushed: json,
      /** The latest point of the other home's history that the two cursors rely on. */
      mark: nullable(json),
      synced_at: nullable(time),
      /** Why the last attempt failed. */
      error: nullable(text),
    },
    key: ["space_id"],
    owner: "space_id",
  }),
};
