import {
  addedIn,
  bigint,
  integer,
  json,
  nullable,
  oneOf,
  real,
  sequence,
  table,
  text,
  time,
  unsortedText,
} from "./declare.ts";

export const CHAT_TABLES = {
  chats: table({
    since: 3,
    columns: {
      id: text,
      space: text,
      name: text,
      created_at: time,
      updated_at: time,
      /** The last turn that has stopped taking messages. */
      closed_turn: nullable(text),
      /** Null: the default agent. */
      agent: nullable(text),
      /** Null until the first turn, which fixes both this and the agent. */
      context: nullable(json),
      /** For a sub-agent's chat: the name of the chat at the top. */
      parent: nullable(text),
      /** The last that a turn named. Null: the configured one. */
      timezone: addedIn(12, nullable(unsortedText)),
      /** The names of the context variables that nobody gave, and that have the agent's default of that day. */
      defaulted: addedIn(21, nullable(json)),
      /** What people see in place of the name, which never changes: ids, triggers, memories and links have that. */
      title: addedIn(21, nullable(text)),
      /** The target and the number of the release that it tries, for as long as that is staged. */
      trial: addedIn(26, nullable(json)),
      /** The name of the chat that it began as a copy of. */
      forked_from: addedIn(26, nullable(text)),
      /** For a copy: the name of the chat at the root of all its copies. */
      original: addedIn(26, nullable(text)),
    },
    key: ["id"],
    indexes: [
      { on: ["space", "updated_at"] },
      { on: ["agent"], having: "agent", since: 11 },
      { on: ["space", "original"], having: "original", since: 26 },
    ],
    owner: "space",
  }),
  /** What an agent's internal tools keep. `value` is wire text. */
  chat_notes: table({
    since: 3,
    columns: {
      chat_id: text,
      kind: oneOf<"memory" | "plan" | "finish" | "images">(),
      key: text,
      value: text,
    },
    key: ["chat_id", "kind", "key"],
    owner: "chat_id",
  }),
  /**
   * What needs no more approval in a chat, or with an empty `chat` in the whole working space. `agent` is empty for the
   * default agent, and for a host. `tool` is a tool's name, "user TOOL" for the user's own consent, or "host HOST".
   */
  approvals: table({
    since: 3,
    columns: {
      space: text,
      chat: text,
      agent: text,
      tool: text,
      /** Who said "always", as the JSON of an `Answerer`. */
      answerer: addedIn(21, nullable(json)),
    },
    key: ["space", "chat", "agent", "tool"],
    owner: "space",
  }),
  /** Where a model's code may send a GET unasked: a host that a person typed, or the hash of a search result's URL. */
  named_hosts: table({
    since: 21,
    columns: { space: text, chat: text, target: text },
    key: ["space", "chat", "target"],
    owner: "space",
  }),
  /** `body` is wire text. `end_chars` is the size in bytes of the chat's bodies up to and with this one. */
  messages: table({
    since: 3,
    columns: { chat_id: text, seq: integer, run_id: text, body: text, end_chars: bigint, created_at: time },
    key: ["chat_id", "seq"],
    indexes: [{ on: ["chat_id", "end_chars"] }, { on: ["run_id", "seq"] }],
    owner: "chat_id",
  }),
  /** Messages that wait to join a turn. `body` is wire text. */
  inbox: table({
    since: 3,
    columns: { chat_id: text, body: text, created_at: time, seq: sequence },
    indexes: [{ on: ["chat_id"] }],
    owner: "chat_id",
  }),
  /** The messages that were sent with a key and joined a turn. One that started a turn is known by that run's id. */
  joined_messages: table({
    since: 25,
    columns: { chat_id: text, id: text, run_id: text },
    key: ["chat_id", "id"],
    owner: "chat_id",
  }),
  /** What programs said in a chat, beside its turns. */
  posts: table({
    since: 3,
    columns: {
      id: text,
      chat_id: text,
      run_id: text,
      text,
      created_at: time,
      files: addedIn(24, nullable(json)),
    },
    key: ["id"],
    indexes: [{ on: ["chat_id", "created_at"] }],
    owner: "chat_id",
  }),
  /** What users have sent in a chat. */
  chat_files: table({
    since: 5,
    columns: { chat_id: text, name: text, hash: text, type: text, size: bigint },
    key: ["chat_id", "name"],
    owner: "chat_id",
  }),
  /** `job_space` is the space that the job works on, as its owner names it. `chat` is empty outside any chat. */
  progress_bars: table({
    since: 4,
    columns: {
      space: text,
      job_space: text,
      job: text,
      chat: text,
      run_id: text,
      label: nullable(text),
      done: real,
      total: nullable(real),
      state: oneOf<"running" | "failed">(),
      error: nullable(text),
      started_at: time,
      updated_at: time,
    },
    key: ["space", "job_space", "job"],
    owner: "space",
  }),
  /** `chat` is empty for a run outside any chat. */
  status_lines: table({
    since: 4,
    columns: { space: text, chat: text, run_id: text, line: text, expires_at: time },
    key: ["space", "chat"],
    owner: "space",
  }),
};
