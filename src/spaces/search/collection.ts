import type { Db, Tables } from "../../store/schema.ts";
import type { Work } from "../../work/work.ts";

export interface SearchDocument {
  /** What a search can filter by, such as an object's type. */
  kind: string;
  title: string;
  text: string;
}

export interface Change {
  /** Its place in the feed, from 1. */
  seq: number;
  id: string;
  /** Absent: it is gone. */
  document?: SearchDocument;
}

/** Documents that are searched together. Their scores depend on no other collection. */
export interface Collection {
  /** Unique in the home. */
  name: string;
  /** The name of the space that it goes with, whose embedding model it uses. */
  space: string;
  /** When this changes, the index is built again. */
  version?: string;
  /** The next changes, in rising order of `seq`: as many as are handy to hold, and none only at the end. */
  changesAfter(db: Db, seq: number, work: Work): Promise<Change[]>;
}

export type CollectionRow = Tables["search_collections"];

/** Raise it when the same document would be indexed differently. */
const FORMAT = 1;

export function versionOf({ version = "" }: Collection): string {
  return `${FORMAT}:${version}`;
}

export function findCollection(db: Db, name: string): Promise<CollectionRow | undefined> {
  return db.selectFrom("search_collections").selectAll().where("name", "=", name).executeTakeFirst();
}

/** Pieces of a list that are short enough for the parameters of one statement. */
export function* slices<Item>(items: readonly Item[], size: number = 500): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
