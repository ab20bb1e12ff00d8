// Takes changes back in one space, on its draft.

import { isDeepStrictEqual } from "node:util";
import { type Author, mergeUpdates } from "../spaces/change-document.ts";
import type { Draft, Head } from "../spaces/draft.ts";
import { leafOf } from "../spaces/link-targets.ts";
import { changeTask, entriesOf, type ObjectChange } from "../spaces/object-change.ts";
import { MEMORY_TYPE, TYPE_OF_TYPES } from "../spaces/objects.ts";
import type { Caller } from "../triggers/authority.ts";
import { reverseAtomic } from "./atomic.ts";
import type { History } from "./log.ts";
import { changedEntries, keepCorrected, type Reversal, reverse } from "./objects.ts";
import type { Verdict } from "./report.ts";
import { keepFitting, keepUsed, listsOf } from "./types.ts";

type Writing = Author & { caller: Caller; now: number };

export type Judged = Verdict & { head: Head; name: string };

/** In the order of `histories`. */
export async function reverseSpace(draft: Draft, histories: History[], writing: Writing): Promise<Judged[]> {
  const found: (History & { head: Head })[] = [];
  for (const history of histories) {
    const head = await draft.head(history.objectId);
    if (head) found.push({ ...history, head });
  }
  const judged = new Map<string, Judged>();
  for (const { head, changes } of found.filter((each) => each.head.value !== null))
    judged.set(head.id, { head, name: head.name, ...(await reverseAtomic(draft, head, changes, writing)) });

  const reversals = await reverseObjects(
    draft,
    found.filter(({ head }) => head.value === null),
  );
  const linked = await linkedLeaves(draft, reversals);
  for (const reversal of reversals) {
    const { head, conflicts } = reversal;
    const change = await write(draft, reversal, linked, writing);
    judged.set(head.id, { head, name: nameOf(reversal), change, conflicts: [...conflicts] });
  }
  return found.map(({ head }) => judged.get(head.id) as Judged);
}

/** The types come first. */
async function reverseObjects(draft: Draft, histories: (History & { head: Head })[]): Promise<Reversal[]> {
  const types = new Map<string, Reversal>();
  for (const { head, changes } of histories)
    if (head.type === TYPE_OF_TYPES) types.set(head.name, await reverse(draft, head, changes, new Set()));

  const byType = new Map<string, { lists: Set<string>; objects: Reversal[] }>();
  for (const { head, changes } of histories.filter((each) => each.head.type !== TYPE_OF_TYPES)) {
    await draft.work.pause();
    const { type } = head;
    const group = byType.get(type) ?? { lists: await listsOf(draft, type, types.get(type)), objects: [] };
    byType.set(type, group);
    group.objects.push(await reverse(draft, head, changes, group.lists));
  }

  for (const [xKey, type] of types) await keepUsed(draft, type, byType.get(xKey)?.objects ?? []);
  for (const [xKey, { objects }] of byType) {
    if (xKey === MEMORY_TYPE) keepCorrected(objects);
    else await keepFitting(draft, xKey, types.get(xKey), objects);
  }
  return [...types.values(), ...[...byType.values()].flatMap(({ objects }) => objects)];
}

/** Of the names that objects lose, those that links use. It is asked before any change, since each makes that slower. */
async function linkedLeaves(draft: Draft, reversals: Reversal[]): Promise<Set<string>> {
  const linked = new Set<string>();
  for (const { now, next } of reversals) {
    const leaf = leafOf(now.name);
    if (leaf !== leafOf(next.name) && (await draft.isLinked(leaf))) linked.add(leaf);
  }
  return linked;
}

async function write(
  draft: Draft,
  { head, now, next, lists }: Reversal,
  linked: Set<string>,
  writing: Writing,
): Promise<Verdict["change"]> {
  if (isDeepStrictEqual(now, next)) return undefined;
  const isMemory = head.type === MEMORY_TYPE;
  const leaf = leafOf(now.name);
  const change: ObjectChange = {
    fields: { name: next.name, deleted: next.deleted },
    formerName: leaf !== leafOf(next.name) && linked.has(leaf) ? leaf : undefined,
    body: next.markdown === now.markdown ? undefined : { markdown: next.markdown },
    properties: entriesOf(changedEntries(now.properties, next.properties)),
    // A memory's writer keeps no record of its lists' items.
    lists: isMemory ? undefined : lists,
    files: entriesOf(changedEntries(now.files, next.files)),
    now: writing.now,
  };
  await draft.revise(head.id, changeTask, change, writing);
  // A deleted memory cannot be forgotten, so its updates must not keep its text.
  if (isMemory && next.deleted)
    draft.onCommit((tx) => mergeUpdates(tx, { spaceId: head.space_id, objectId: head.id }));
  if (now.deleted) return next.deleted ? undefined : "deleted";
  return next.deleted ? "created" : "changed";
}

function nameOf({ head, now, next }: Reversal): string {
  if (head.type !== MEMORY_TYPE) return now.name;
  return String(now.properties.get("text") ?? next.properties.get("text") ?? "");
}
