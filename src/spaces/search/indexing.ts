// Keeps a collection's index level with its change feed.

import { setImmediate as nextTurn } from "node:timers/promises";
import { raiseCounter } from "../../store/counters.ts";
import type { Matcher } from "../../store/matcher.ts";
import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { dropVectors, removeVectors } from "./clusters.ts";
import { type Collection, type CollectionRow, findCollection, slices, versionOf } from "./collection.ts";
import {
  lengthOf,
  type Passage,
  packCounts,
  packedTerms,
  passageId,
  passagesOf,
  unpackCounts,
} from "./passages.ts";
import { tokensOf } from "./tokens.ts";

const PASSAGES_PER_REFILL = 500;

/** Each batch commits with its cursor, so the work survives a stop and processes can share it. */
export async function catchUp(
  store: Store,
  collection: Collection,
  signal?: AbortSignal,
): Promise<CollectionRow> {
  for (;;) {
    signal?.throwIfAborted();
    const found = await findCollection(store.db, collection.name);
    const row =
      found?.version === versionOf(collection)
        ? found
        : await store.writeUnflushed((tx) => create(tx, store.matcher, collection));
    const changes = await collection.changesAfter(store.db, row.cursor);
    const cursor = changes.at(-1)?.seq;
    if (cursor === undefined) return row;
    const documents = new Map(changes.map(({ id, document }) => [id, document ? passagesOf(document) : []]));
    await store.writeUnflushed(
      async (tx) => {
        const current = await findCollection(tx, row.name);
        if (current?.id !== row.id || current.cursor !== row.cursor) return;
        await replaceDocuments(tx, store.matcher, { ...current, cursor }, documents);
      },
      [`search ${row.id}`],
    );
    // The driver is synchronous, so without this a long feed would hold up every timer and socket.
    await nextTurn();
  }
}

async function create(tx: Tx, matcher: Matcher, collection: Collection): Promise<CollectionRow> {
  const { name, space } = collection;
  const version = versionOf(collection);
  const found = await findCollection(tx, name);
  if (found?.version === version) return found;
  await dropCollections(tx, matcher, { name });
  const id = await raiseCounter(tx, "search_collections");
  const row = { id, name, space, version, cursor: 0, passages: 0, length: 0 };
  await tx.insertInto("search_collections").values(row).execute();
  return row;
}

/** Removes all that is stored for one collection, or for each that goes with a space. */
export async function dropCollections(
  tx: Tx,
  matcher: Matcher,
  which: { name: string } | { space: string },
): Promise<void> {
  const dropped = await tx
    .deleteFrom("search_collections")
    .where((where) => where.and(which))
    .returning("id")
    .execute();
  for (const { id } of dropped) {
    const passages = await tx
      .deleteFrom("search_passages")
      .where("collection", "=", id)
      .returning("id")
      .execute();
    await matcher.remove(
      tx,
      passages.map((passage) => passage.id),
    );
    await tx.deleteFrom("search_terms").where("collection", "=", id).execute();
    await dropVectors(tx, id);
  }
}

/** Gives an empty matcher the passages that are stored, as after a copy from another kind of store. */
export async function refillMatcher(tx: Tx, matcher: Matcher): Promise<void> {
  const all = tx.selectFrom("search_passages").select(["id", "collection", "kind", "terms"]).orderBy("id");
  for (let after: number | undefined = -1; after !== undefined; ) {
    const rows = await all.where("id", ">", after).limit(PASSAGES_PER_REFILL).execute();
    await matcher.add(
      tx,
      rows.map(({ id, collection, kind, terms }) => ({
        id,
        tokens: tokensOf(collection, { kind, counts: unpackCounts(terms) }),
      })),
    );
    after = rows.at(-1)?.id;
  }
}

/** A passage that has not changed stays, and keeps its vector. */
async function replaceDocuments(
  tx: Tx,
  matcher: Matcher,
  row: CollectionRow,
  documents: Map<string, Passage[]>,
): Promise<void> {
  const wanted = new Map<string, Passage & { document: string }>();
  for (const [document, passages] of documents) {
    for (const passage of passages) wanted.set(passage.hash + document, { ...passage, document });
  }
  const stale: { id: number; terms: string }[] = [];
  for (const ids of slices([...documents.keys()])) {
    const stored = await tx
      .selectFrom("search_passages")
      .select(["id", "document", "hash", "terms"])
      .where("collection", "=", row.id)
      .where("document", "in", ids)
      .execute();
    for (const passage of stored) if (!wanted.delete(passage.hash + passage.document)) stale.push(passage);
  }
  const lastSerial = await raiseCounter(tx, "search_passages", wanted.size);
  const fresh = [...wanted.values()].map((passage, index) => ({
    ...passage,
    id: passageId(passage.length, lastSerial - wanted.size + index + 1),
  }));

  for (const ids of slices(stale.map(({ id }) => id))) {
    await tx.deleteFrom("search_passages").where("id", "in", ids).execute();
    await removeVectors(tx, ids);
    await matcher.remove(tx, ids);
  }
  for (const passages of slices(fresh)) {
    const rows = passages.map(({ counts, length: _, ...columns }) => ({
      ...columns,
      collection: row.id,
      model: "",
      terms: packCounts(counts),
    }));
    await tx.insertInto("search_passages").values(rows).execute();
    await matcher.add(
      tx,
      passages.map((passage) => ({ id: passage.id, tokens: tokensOf(row.id, passage) })),
    );
  }

  const growth = new Map<string, number>();
  const totals = { cursor: row.cursor, passages: row.passages, length: row.length };
  const tally = (id: number, terms: Iterable<string>, by: number): void => {
    totals.passages += by;
    totals.length += by * lengthOf(id);
    for (const term of terms) growth.set(term, (growth.get(term) ?? 0) + by);
  };
  for (const { id, terms } of stale) tally(id, packedTerms(terms), -1);
  for (const { id, counts } of fresh) tally(id, counts.keys(), 1);
  await countTerms(tx, row.id, growth);
  await tx.updateTable("search_collections").set(totals).where("name", "=", row.name).execute();
}

async function countTerms(tx: Tx, collection: number, growth: Map<string, number>): Promise<void> {
  for (const entries of slices([...growth].filter(([, by]) => by !== 0))) {
    await tx
      .insertInto("search_terms")
      .values(entries.map(([term, passages]) => ({ collection, term, passages })))
      .onConflict((conflict) =>
        conflict.columns(["collection", "term"]).doUpdateSet((update) => ({
          passages: update("search_terms.passages", "+", update.ref("excluded.passages")),
        })),
      )
      .execute();
    const fewer = entries.flatMap(([term, by]) => (by < 0 ? [term] : []));
    if (fewer.length === 0) continue;
    await tx
      .deleteFrom("search_terms")
      .where("collection", "=", collection)
      .where("term", "in", fewer)
      .where("passages", "=", 0)
      .execute();
  }
}
