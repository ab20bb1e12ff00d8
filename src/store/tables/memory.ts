// Memories themselves are objects. What is here stays in one home.

import { bigint, integer, nullable, real, table, text, time } from "./declare.ts";

export const MEMORY_TABLES = {
  /** What was said in each turn, without cells and notes. A sub-agent's chat has none. */
  turns: table({
    since: 10,
    columns: {
      space: text,
      /** The chat's name. */
      chat: text,
      /** Its place in the chat, from 1. */
      number: integer,
      /** Its run's id, or the one that it was imported with. */
      id: text,
      /** As in `messages`. */
      run_id: text,
      /** Its place in its space's feed of turns. It rises when more is said in the turn. */
      seq: bigint,
      at: time,
      speaker: text,
      text,
      answer: text,
    },
    key: ["space", "chat", "number"],
    indexes: [
      { on: ["space", "id", "chat"], isUnique: true },
      { on: ["space", "seq"] },
      { on: ["space", "at", "chat", "number"] },
      { on: ["run_id"] },
    ],
    owner: "space",
  }),
  /** Who speaks in a space's imported turns. */
  speakers: table({
    since: 10,
    columns: { space: text, name: text },
    key: ["space", "name"],
    owner: "space",
  }),
  /** The summary of the turns from `first` to `last`: 10 at level 1, 100 at level 2, and so on. */
  history_chunks: table({
    since: 10,
    columns: {
      space: text,
      chat: text,
      level: integer,
      first: integer,
      last: integer,
      from_at: time,
      to_at: time,
      summary: text,
    },
    key: ["space", "chat", "level", "first"],
    owner: "space",
  }),
  /** `salience_at` is the time from which its next halving is counted. */
  memory_uses: table({
    since: 10,
    columns: {
      space_id: text,
      memory_id: text,
      uses: integer,
      used_at: nullable(time),
      salience: real,
      salience_at: time,
    },
    key: ["space_id", "memory_id"],
    owner: "space_id",
  }),
};
