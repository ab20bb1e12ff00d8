// Takes changes back in an object, a memory or a type, part by part. A part that someone has changed since stays.

import { isDeepStrictEqual } from "node:util";
import type { Json } from "../base/codec.ts";
import { shown } from "../base/strict.ts";
import { type Author, mergeUpdates } from "../spaces/change-document.ts";
import type { Draft, Head } from "../spaces/draft.ts";
import { leafOf } from "../spaces/link-targets.ts";
import { changeTask, entriesOf, type ObjectChange } from "../spaces/object-change.ts";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import { reverseTask } from "../spaces/text-reversal.ts";
import {
  digestOfContent,
  type LoggedChange,
  type ObjectState,
  type Pairs,
  stateOf,
} from "../spaces/undo-log.ts";
import type { Verdict } from "./report.ts";

/** An object as it is, and as it would be. */
export interface Reversal {
  head: Head;
  now: ObjectState;
  next: ObjectState;
  /** The keys of the properties that are lists. */
  lists: Set<string>;
  conflicts: string[];
}

/** `changes` come newest first. */
export async function reverse(
  draft: Draft,
  head: Head,
  changes: LoggedChange[],
  lists: Set<string>,
): Promise<Reversal> {
  const created = changes.at(-1)?.created;
  const hasBody = created !== undefined || changes.some(({ text, deleted }) => text ?? deleted);
  const now = stateOf(head, hasBody ? await draft.markdown(head.id) : "");
  const next = structuredClone(now);
  const conflicts = new Set<string>();
  const kept: Reversal = { head, now, next: now, lists, conflicts: [] };
  // It stays deleted, and stays as it is for whoever restores it.
  if (now.deleted && created) return kept;
  if (now.deleted && !changes.some(({ deleted }) => deleted))
    return { ...kept, conflicts: ["It has been deleted since."] };

  for (const { name, deleted, properties, files } of changes) {
    if (name && next.name === name[1]) next.name = name[0];
    else if (name && next.name !== name[0]) conflicts.add("It has been renamed since.");
    if (deleted && next.deleted === deleted[1]) next.deleted = deleted[0];
    for (const key of reverseEntries(next.properties, properties, lists))
      conflicts.add(`${shown(key)} has been changed since.`);
    for (const key of reverseEntries(next.files, files))
      conflicts.add(`The file ${shown(key)} has been changed since.`);
  }
  const edits = changes.flatMap(({ text }) => (text ? [text] : []));
  if (edits.length > 0) {
    const { text, conflicts: count } = await draft.work.run(reverseTask, { text: now.markdown, edits });
    next.markdown = text;
    if (count > 0) conflicts.add("A passage of its text has been edited since.");
  }

  const isEdited =
    conflicts.size > 0 || (created !== undefined && digestOfContent(head.type, next) !== created);
  // Bringing an object back is making it, and what others have written into it since must not go with it.
  const wasRefilled = !now.deleted && next.deleted && hasGrown(now, next, changes);
  if ((created !== undefined && isEdited) || wasRefilled)
    return { ...kept, conflicts: ["The run made it, and it has been edited since."] };
  // An upsert with the same key must not find the old content in it.
  if (created) Object.assign(next, { deleted: true, properties: new Map(), files: new Map(), markdown: "" });
  return { ...kept, next, conflicts: [...conflicts] };
}

/** For an object that the run filled from nothing: whether more is left than that. */
function hasGrown(now: ObjectState, next: ObjectState, changes: LoggedChange[]): boolean {
  const wasEmpty = changes.some(
    ({ deleted, text }) => deleted && text?.[0]?.was === "" && !text[0].before && !text[0].after,
  );
  return wasEmpty && now.markdown !== "" && next.markdown !== "";
}

/** Returns the keys that stay. */
function reverseEntries(entries: Map<string, Json>, pairs: Pairs = {}, lists?: Set<string>): string[] {
  const staying: string[] = [];
  for (const [key, [was, is]] of Object.entries(pairs)) {
    const now = entries.get(key) ?? null;
    let next = was;
    if (!isDeepStrictEqual(now, is) && !isDeepStrictEqual(now, was)) {
      if (!lists?.has(key)) {
        staying.push(key);
        continue;
      }
      const [before, after, current] = [was, is, now].map((list) => new Set([list ?? []].flat())) as [
        Set<Json>,
        Set<Json>,
        Set<Json>,
      ];
      const removed = [...before].filter((item) => !after.has(item));
      next = [
        ...new Set([...[...current].filter((item) => before.has(item) || !after.has(item)), ...removed]),
      ];
    }
    if (next === null) entries.delete(key);
    else entries.set(key, next);
  }
  return staying;
}

export async function draftReversal(
  draft: Draft,
  reversal: Reversal,
  author: Author & { now: number },
): Promise<Verdict> {
  const { head, now, next, lists, conflicts } = reversal;
  if (isDeepStrictEqual(now, next)) return { conflicts };
  const files = changedEntries(now.files, next.files);
  const isMemory = head.type === MEMORY_TYPE;
  const leaf = leafOf(now.name);
  const change: ObjectChange = {
    fields: { name: next.name, deleted: next.deleted },
    formerName: leaf !== leafOf(next.name) && (await draft.isLinked(leaf)) ? leaf : undefined,
    body: next.markdown === now.markdown ? undefined : { markdown: next.markdown },
    properties: entriesOf(changedEntries(now.properties, next.properties)),
    // A memory's writer keeps no record of its lists' items.
    lists: isMemory ? undefined : lists,
    files: entriesOf(files),
    now: author.now,
  };
  await draft.revise(head.id, changeTask, change, author);
  // A deleted memory cannot be forgotten, so its updates must not keep its text.
  if (isMemory && next.deleted)
    draft.onCommit((tx) => mergeUpdates(tx, { spaceId: head.space_id, objectId: head.id }));
  if (now.deleted && next.deleted) return { conflicts };
  return { change: now.deleted ? "deleted" : next.deleted ? "created" : "changed", conflicts };
}

function changedEntries(now: Map<string, Json>, next: Map<string, Json>): [string, Json][] {
  const keys = [...new Set([...now.keys(), ...next.keys()])];
  return keys
    .filter((key) => !isDeepStrictEqual(now.get(key), next.get(key)))
    .map((key) => [key, next.get(key) ?? null]);
}
