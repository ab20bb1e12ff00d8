import { sql } from "kysely";
import { isPostgres } from "./dialect.ts";
import { createPostgresMatcher } from "./postgres/matcher.ts";
import type { Tx } from "./schema.ts";
import { createTokenTable, stopAutomerge } from "./sqlite-matcher.ts";
import { index, table } from "./tables.ts";

export async function createSearch(tx: Tx): Promise<void> {
  await table(tx, "search_collections", ["name"], {
    id: "bigint",
    name: "text",
    space: "text",
    version: "text",
    cursor: "bigint",
    passages: "bigint",
    length: "bigint",
  }).execute();
  await table(tx, "search_passages", ["id"], {
    id: "bigint",
    collection: "bigint",
    document: "text",
    hash: "text",
    model: "text",
    kind: "text",
    terms: "text",
    title: "text",
    text: "text",
  }).execute();
  await index(tx, "search_passages", ["collection", "document"]);
  await index(tx, "search_passages", ["collection", "model"]);
  await table(tx, "search_terms", ["collection", "term"], {
    collection: "bigint",
    term: "text",
    passages: "bigint",
  }).execute();
  await table(tx, "search_clusters", ["id"], {
    id: "bigint",
    collection: "bigint",
    model: "text",
    kind: "text",
    size: "integer",
    signs: "blob",
  }).execute();
  await index(tx, "search_clusters", ["collection", "model"]);
  await table(tx, "search_vectors", ["passage"], {
    passage: "bigint",
    cluster: "bigint",
    signs: "blob",
    vector: "blob",
  }).execute();
  // A scan for near vectors reads this index alone.
  await index(tx, "search_vectors", ["cluster", "passage", "signs"]);
  await (isPostgres(tx) ? createPostgresMatcher(tx) : createTokenTable(tx));
}

export async function indexInSteps(tx: Tx): Promise<void> {
  const collections = tx.schema.alterTable("search_collections");
  for (const name of ["step", "uncounted"])
    await collections.addColumn(name, "bigint", (column) => column.notNull().defaultTo(0)).execute();
  await collections.addColumn("counted", "text", (column) => column.notNull().defaultTo("")).execute();
  await table(tx, "search_uncounted", ["collection", "step"], {
    collection: "bigint",
    step: "bigint",
    added: "text",
    removed: "text",
  }).execute();
  await tx.schema.dropIndex("search_passages_by_collection_document").execute();
  await index(tx, "search_passages", ["collection", "document", "hash", "id"]);
  await sql`create index memories_by_seq on objects (space_id, seq) where type = 'agent_memory'`.execute(tx);
  if (!isPostgres(tx)) await stopAutomerge(tx);
}
