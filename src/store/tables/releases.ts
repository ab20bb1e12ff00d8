import { bigint, flag, integer, json, nullable, oneOf, table, text, time } from "./declare.ts";

export const RELEASE_TABLES = {
  releases: table({
    since: 26,
    columns: {
      space_id: text,
      number: integer,
      /** "found": what stood there before a release, and had come to differ from the last one. */
      kind: oneOf<"deploy" | "rollback" | "promotion" | "found">(),
      /** For a rollback or a promotion: the release whose content it has. */
      origin: nullable(integer),
      is_staged: flag,
      /** The catalog's counter once it was live. Null: it never was. */
      catalog: nullable(bigint),
      /** The type, the name and the value's hash of each thing in it. Null once it is too old to be kept. */
      content: nullable(json),
      created_at: time,
    },
    key: ["space_id", "number"],
    owner: "space_id",
  }),
  release_values: table({
    since: 26,
    columns: { space_id: text, hash: text, value: json, last_release: integer },
    key: ["space_id", "hash"],
    owner: "space_id",
  }),
};
