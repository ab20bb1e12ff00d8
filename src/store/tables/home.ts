import { addedIn, bigint, blob, flag, integer, json, nullable, oneOf, table, text, time } from "./declare.ts";

export const HOME_TABLES = {
  /** Named integers, such as the catalog's version. */
  counters: table({ since: 1, columns: { name: text, value: bigint }, key: ["name"] }),
  /** What `config@v1` sets, per working space. */
  settings: table({
    since: 3,
    columns: { space: text, key: text, value: json },
    key: ["space", "key"],
    owner: "space",
  }),
  secrets: table({
    since: 5,
    columns: {
      /** Of a working space's own: "SPACE/NAME". */
      name: text,
      hosts: json,
      /** The nonce, the tag and the encrypted value. */
      sealed: blob,
      /** Sealed JSON: how the value is renewed. */
      renewal: nullable(blob),
      /** The process that is renewing it, and until when the others wait. */
      lease_holder: nullable(text),
      lease_expires_at: time,
      updated_at: time,
      /** Null: the home's. */
      space: addedIn(21, nullable(text)),
      /** 1 for a token that `anyrt connect` stored. */
      is_sign_in: addedIn(21, nullable(flag)),
    },
    key: ["name"],
    indexes: [{ on: ["space"], since: 21 }],
    owner: "space",
  }),
  /** What an MCP server has listed for the credentials of one working space. */
  mcp_tools: table({
    since: 21,
    columns: { space: text, server: text, tools: json },
    key: ["space", "server"],
    owner: "space",
  }),
  /** The home's secrets that the confined cells of a working space may use. The space "*" is every one. */
  secret_shares: table({
    since: 21,
    columns: { name: text, space: text },
    key: ["name", "space"],
    owner: "space",
  }),
  /** The tokens of `anyrt serve`. `hash` is the SHA-256 of the token, which is stored nowhere. */
  tokens: table({
    since: 8,
    columns: {
      name: text,
      hash: text,
      scope: oneOf<"read" | "run" | "admin">(),
      /** The one working space that it reaches. */
      space: nullable(text),
      /** It can only chat, with this agent and with these context values. */
      agent: nullable(text),
      context: nullable(json),
      created_at: time,
      expires_at: nullable(time),
      /** Although it is bound, it may answer staff's approvals. */
      is_staff: addedIn(21, flag, 0),
      /** The names of the context variables that its requests may give. */
      open_context: addedIn(21, nullable(json)),
    },
    key: ["name"],
    indexes: [
      { on: ["hash"], isUnique: true },
      { on: ["space"], since: 21 },
    ],
    owner: "space",
  }),
  /** The browsers that are signed in as the owner. `hash` is the SHA-256 of what each sends as its token. */
  sessions: table({ since: 25, columns: { hash: text, expires_at: time }, key: ["hash"] }),
  /** Whom the revoked tokens of a working space stood for, since what they stored is still there. */
  revoked_tokens: table({
    since: 21,
    columns: {
      space: text,
      name: text,
      /** The SHA-256 of its agent and its context. */
      identity: text,
    },
    key: ["space", "name", "identity"],
    indexes: [{ on: ["name"] }],
    owner: "space",
  }),
  /** What the model calls of one tree of runs have used. */
  token_usage: table({
    since: 3,
    columns: {
      root_id: text,
      /** Of the sub-agent that used them, as its scope has it. Empty for the rest of the tree. */
      branch: text,
      space: text,
      input_tokens: bigint,
      output_tokens: bigint,
      cached_tokens: bigint,
    },
    key: ["root_id", "branch"],
    indexes: [{ on: ["space"], since: 21 }],
    owner: "space",
  }),
  /** The reports of evals. While one runs, its process holds the lease. */
  evals: table({
    since: 23,
    columns: {
      id: text,
      suite: text,
      started_at: time,
      summary: json,
      /** The numbers of each case, which later evals are compared with. Only of one that came to its end. */
      scores: nullable(json),
      cases: json,
      is_cancelled: flag,
      lease_holder: nullable(text),
      lease_expires_at: time,
    },
    key: ["id"],
    indexes: [{ on: ["suite", "started_at"] }],
  }),
  /** At most one row: how far retention has come. With no `stage`, its last pass is complete. */
  sweeps: table({
    since: 15,
    columns: { id: integer, stage: nullable(text), after_key: text, swept_at: time },
    key: ["id"],
  }),
};
