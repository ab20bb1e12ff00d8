import { bigint, integer, table, text } from "./declare.ts";

export const USAGE_TABLES = {
  /** What runs have used. A row has fuel and firings, or else a model and its tokens. */
  usage: table({
    since: 21,
    columns: {
      space: text,
      /** An ISO date in UTC. */
      day: text,
      /** Empty for the default agent. */
      agent: text,
      /** As in "provider/name". Empty in a row of fuel. */
      model: text,
      /** One count is spread over several rows, so that runs that end together seldom wait for the same one. */
      shard: integer,
      fuel: bigint,
      /** Of the triggers that bound tokens have made. */
      firings: bigint,
      input_tokens: bigint,
      output_tokens: bigint,
      cached_tokens: bigint,
      /** Given to an embedding model. No quota bounds them. */
      embedded_tokens: bigint,
    },
    key: ["space", "day", "agent", "model", "shard"],
    indexes: [{ on: ["agent", "day"] }],
    owner: "space",
  }),
};

/** Only the migrations know it: format 21 moves its rows to `usage`. */
export const DAILY_USAGE = table({
  since: 11,
  columns: { day: text, space: text, agent: text, fuel: bigint, tokens: bigint },
  key: ["day", "space", "agent"],
});
