// Objects whose value is replaced whole. A merge of two programs would be text that nobody validated.

import type * as Y from "yjs";
import type { FileReference } from "../base/file-reference.ts";
import { MiB } from "../base/limits.ts";
import type { Db, Tx } from "../store/schema.ts";
import { changeDocument } from "./change-document.ts";
import { fieldsOf, filesOf, readDocument, setJson } from "./documents.ts";
import { addressOf, type NamedObject, type ObjectAddress } from "./objects.ts";

/** A save opens all that are kept, inside its transaction. Two always stay, so that a save can be undone. */
const KEPT_REVISIONS = { most: 100, least: 2, characters: 16 * MiB };

export interface Revision {
  /** From 1. It stays the same when older revisions are dropped. */
  number: number;
  savedAt: number;
  /** The run that saved it. Absent for a deploy. */
  runId?: string;
  /** Text by path. */
  sources: Record<string, string>;
}

/** Each writer adds its own revision, so the loser of two concurrent writes is kept too. */
function revisionsOf(document: Y.Doc): Y.Array<string> {
  return document.getArray("revisions");
}

function revisionAt(revisions: Y.Array<string>, index: number): Revision {
  return JSON.parse(revisions.get(index)) as Revision;
}

function firstNumber(revisions: Y.Array<string>): number {
  return revisions.length > 0 ? revisionAt(revisions, 0).number : 1;
}

function keptCount(revisions: string[]): number {
  const { most, least, characters } = KEPT_REVISIONS;
  let [count, sum] = [0, 0];
  for (const { length } of revisions.slice(-most).reverse()) {
    sum += length;
    if (count >= least && sum > characters) break;
    count += 1;
  }
  return count;
}

export function putAtomic(
  tx: Tx,
  spaceId: string,
  { type, name, value }: NamedObject,
  revision: Omit<Revision, "number">,
  files: FileReference[] = [],
): Promise<void> {
  return changeDocument(tx, addressOf(spaceId, type, name), (document) => {
    const fields = fieldsOf(document);
    for (const [key, field] of Object.entries({ type, name, value, deleted: false })) fields.set(key, field);

    const attached = filesOf(document);
    const names = new Set(files.map((file) => file.name));
    for (const key of [...attached.keys()]) if (!names.has(key)) attached.delete(key);
    for (const { name: key, ...file } of files) setJson(attached, key, file);

    const revisions = revisionsOf(document);
    const last = revisions.length > 0 ? revisionAt(revisions, revisions.length - 1) : undefined;
    if (JSON.stringify(last?.sources) === JSON.stringify(revision.sources)) return;
    revisions.push([JSON.stringify({ number: firstNumber(revisions) + revisions.length, ...revision })]);
    revisions.delete(0, revisions.length - keptCount(revisions.toArray()));
  });
}

/** The value and the revisions stay, so that a deletion merges like any other change and can be undone. */
export function markDeleted(tx: Tx, address: ObjectAddress): Promise<void> {
  return changeDocument(tx, address, (document) => {
    fieldsOf(document).set("deleted", true);
  });
}

/** Oldest first. They are numbered by their place, because two replicas may each have stored the same number. */
export async function readRevisions(db: Db, address: ObjectAddress): Promise<Revision[]> {
  const revisions = revisionsOf(await readDocument(db, address));
  const first = firstNumber(revisions);
  return revisions.map((text, index) => ({ ...(JSON.parse(text) as Revision), number: first + index }));
}
