// A GIN index over tsvectors holds the lists. Tokens go in as they are, past PostgreSQL's parsers and stemmers.

import { type RawBuilder, sql } from "kysely";
import { type Matcher, nearest } from "../matcher.ts";
import type { Db, Tx } from "../schema.ts";

export async function createPostgresMatcher(tx: Tx): Promise<void> {
  await sql`create table search_tokens (id bigint primary key, tokens tsvector not null)`.execute(tx);
  await sql`create index search_tokens_by_tokens on search_tokens using gin (tokens)`.execute(tx);
  for (const table of ["search_clusters", "search_vectors"]) {
    await sql`alter table ${sql.id(table)} add column bits varbit
      generated always as (('x' || encode(signs, 'hex'))::varbit) stored`.execute(tx);
  }
}

/** `pgvector` is the schema of that extension, if the database has it. */
export function postgresMatcher(pgvector: string | undefined): Matcher {
  function distanceTo(signs: Uint8Array): RawBuilder<number> {
    const bits = sql`${`x${Buffer.from(signs).toString("hex")}`}::varbit`;
    return pgvector
      ? sql`${sql.id(pgvector)}.hamming_distance(bits, ${bits})`
      : sql`bit_count(bits # ${bits})`;
  }

  return {
    async add(tx, passages) {
      const [ids, lists] = [passages.map(({ id }) => id), passages.map(({ tokens }) => tokens.join(" "))];
      await sql`insert into search_tokens select id, array_to_tsvector(string_to_array(list, ' '))
        from unnest(${ids}::bigint[], ${lists}::text[]) as given (id, list)`.execute(tx);
    },

    async remove(tx, ids) {
      await sql`delete from search_tokens where id = any(${ids})`.execute(tx);
    },

    async match(db, groups, limit, after = 0) {
      const query = groups.map((tokens) => `('${tokens.join("' | '")}')`).join(" & ");
      const { rows } = await sql<{ id: number }>`select id from search_tokens
        where tokens @@ ${query}::tsquery and id > ${after} order by id limit ${limit}`.execute(db);
      return rows.map(({ id }) => id);
    },

    near: (db, query, limit) => nearest(db, query, distanceTo(query.signs), limit),
  };
}

/** The schema of pgvector, if it is there, may be used, and has the distance of bits (from 0.7). */
export async function findPgvector(db: Db): Promise<string | undefined> {
  const { rows } = await sql<{ schema: string }>`select nspname as schema from pg_extension
    join pg_namespace on pg_namespace.oid = extnamespace
    join pg_proc on pronamespace = extnamespace and proname = 'hamming_distance'
    where extname = 'vector' and has_schema_privilege(extnamespace, 'usage')`.execute(db);
  return rows[0]?.schema;
}
