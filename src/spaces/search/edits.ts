// What must change in an index for it to hold a batch of documents. It follows from what is stored, so it is right
// wherever an earlier attempt stopped.

import type { Db } from "../../store/schema.ts";
import type { Work } from "../../work/work.ts";
import { type Change, slices } from "./collection.ts";
import { type Passage, passagesOf } from "./passages.ts";

const DOCUMENTS_PER_READ = 100;
const PASSAGES_PER_READ = 1000;

export type Edit = { type: "add"; document: string; passage: Passage } | { type: "remove"; id: number };

/** The ids of a document's passages, by their hashes. */
type Stored = Map<string, number>;

/**
 * A passage that has not changed stays, and keeps its vector. A document's new passages come before its old ones go, so
 * a search in between still finds it.
 */
export async function* editsFor(
  db: Db,
  work: Work,
  collection: number,
  changes: Change[],
): AsyncGenerator<Edit> {
  const latest = new Map(changes.map(({ id, document }) => [id, document]));
  for (const ids of slices([...latest.keys()], DOCUMENTS_PER_READ)) {
    const ofAll = await storedIfFew(db, collection, ids);
    for (const id of ids) {
      const stale = ofAll?.get(id) ?? (await storedOf(db, work, collection, id));
      const document = latest.get(id);
      const seen = new Set<string>();
      for (const passage of document ? passagesOf(document) : []) {
        await work.pause();
        if (seen.has(passage.hash)) continue;
        seen.add(passage.hash);
        if (!stale.delete(passage.hash)) yield { type: "add", document: id, passage };
      }
      for (const passage of stale.values()) yield { type: "remove", id: passage };
    }
  }
}

async function storedIfFew(
  db: Db,
  collection: number,
  documents: string[],
): Promise<Map<string, Stored> | undefined> {
  const rows = await db
    .selectFrom("search_passages")
    .select(["id", "document", "hash"])
    .where("collection", "=", collection)
    .where("document", "in", documents)
    .limit(PASSAGES_PER_READ)
    .execute();
  if (rows.length === PASSAGES_PER_READ) return undefined;
  const stored = new Map(documents.map((document): [string, Stored] => [document, new Map()]));
  for (const { id, document, hash } of rows) stored.get(document)?.set(hash, id);
  return stored;
}

async function storedOf(db: Db, work: Work, collection: number, document: string): Promise<Stored> {
  const stored: Stored = new Map();
  for (let after: string | undefined = ""; after !== undefined; ) {
    await work.pause();
    const rows: { id: number; hash: string }[] = await db
      .selectFrom("search_passages")
      .select(["id", "hash"])
      .where((where) => where.and({ collection, document }))
      .where("hash", ">", after)
      .orderBy("hash")
      .limit(PASSAGES_PER_READ)
      .execute();
    for (const { id, hash } of rows) stored.set(hash, id);
    after = rows[PASSAGES_PER_READ - 1]?.hash;
  }
  return stored;
}
