// The only writer of programs and deployed skills. It loads Yjs, so import it lazily, and before a transaction.

import { markDeleted, putAtomic, readRevisions } from "../spaces/atomic.ts";
import { addressOf, listNamed, type NamedObject } from "../spaces/objects.ts";
import { raiseCounter } from "../store/counters.ts";
import type { Db, Tx } from "../store/schema.ts";
import { CATALOG_COUNTER, ENTRY_TYPES, type Entry } from "./entries.ts";
import { keyOf } from "./releases.ts";

interface Changes {
  added: Entry[];
  updated: Entry[];
  unchanged: Entry[];
  removed: NamedObject[];
  /** The agent's own programs, which pruning leaves: no folder ever had their text. */
  spared: NamedObject[];
}

/** What publishing `entries` would do. The whole value is compared, so a new version of a package counts. */
export async function planChanges(
  db: Db,
  spaceId: string,
  entries: Entry[],
  prune: boolean,
): Promise<Changes> {
  const stored = new Map(
    (await listNamed(db, spaceId, ENTRY_TYPES)).map((object) => [keyOf(object), object]),
  );
  const changes: Changes = { added: [], updated: [], unchanged: [], removed: [], spared: [] };
  for (const entry of entries) {
    const before = stored.get(keyOf(entry));
    stored.delete(keyOf(entry));
    if (!before) changes.added.push(entry);
    else if (before.value === JSON.stringify(entry.value)) changes.unchanged.push(entry);
    else changes.updated.push(entry);
  }
  for (const object of prune ? stored.values() : []) {
    const revisions =
      object.type === "program" ? await readRevisions(db, addressOf(spaceId, object.type, object.name)) : [];
    (revisions.at(-1)?.runId === undefined ? changes.removed : changes.spared).push(object);
  }
  return changes;
}

/** Replaces all that a space has, with no release. */
export async function publish(tx: Tx, spaceId: string, entries: Entry[]): Promise<void> {
  const changes = await planChanges(tx, spaceId, entries, true);
  for (const entry of [...changes.added, ...changes.updated]) await putEntry(tx, spaceId, entry);
  for (const entry of changes.removed) await removeEntry(tx, spaceId, entry);
}

/** Call it only for a change: the counter rises, and that empties every kernel's module cache. */
export async function putEntry(
  tx: Tx,
  spaceId: string,
  { type, name, value }: Entry,
  runId?: string,
): Promise<void> {
  const revision = { savedAt: Date.now(), runId, sources: value.sources };
  const files = "files" in value ? value.files : [];
  await putAtomic(tx, spaceId, { type, name, value: JSON.stringify(value) }, revision, files);
  await raiseCounter(tx, CATALOG_COUNTER);
}

export async function removeEntry(
  tx: Tx,
  spaceId: string,
  { type, name }: Pick<NamedObject, "type" | "name">,
): Promise<void> {
  await markDeleted(tx, addressOf(spaceId, type, name));
  await raiseCounter(tx, CATALOG_COUNTER);
}
