// Works out an object, a memory or a type as it would be without some changes. A part that was changed since stays.

import { isDeepStrictEqual } from "node:util";
import type { Json } from "../base/codec.ts";
import { shown } from "../base/strict.ts";
import type { Draft, Head } from "../spaces/draft.ts";
import { MEMORY_TYPE } from "../spaces/objects.ts";
import { reverseTask } from "../spaces/text-reversal.ts";
import {
  digestOfContent,
  type LoggedChange,
  type ObjectState,
  type Pairs,
  stateOf,
} from "../spaces/undo-log.ts";
import type { Work } from "../work/work.ts";

const CORRECTION = "supersededBy";

/** An object as it is, and as it would be. */
export interface Reversal {
  head: Head;
  now: ObjectState;
  next: ObjectState;
  /** The keys of the properties that are lists. */
  lists: Set<string>;
  conflicts: Set<string>;
}

/** `changes` come newest first. */
export async function reverse(
  draft: Draft,
  head: Head,
  changes: LoggedChange[],
  lists: Set<string>,
): Promise<Reversal> {
  const needsBody = changes.some(({ created, restored, text }) => created ?? restored ?? text);
  const now = stateOf(head, needsBody ? await draft.markdown(head.id) : "");
  const reversal: Reversal = { head, now, next: structuredClone(now), lists, conflicts: new Set() };
  const first = changes.findLastIndex(({ created, deleted }) => created ?? deleted);
  const { created, restored, deleted } = changes[first] ?? {};
  const digest = created ?? restored;
  const wasLeftDeleted = changes[0]?.whileDeleted ?? changes[0]?.deleted?.[1] ?? false;
  // Someone else has deleted it, and it stays as it is for whoever restores it.
  if (now.deleted && !wasLeftDeleted)
    return leave(reversal, created || deleted?.[0] ? undefined : "It has been deleted since.");
  if (digest === undefined) return reverseParts(reversal, changes, draft.work);

  // It is to be deleted, so it must have nothing but what the run gave it.
  const { next, conflicts } = await reverseParts(reversal, changes.slice(0, first), draft.work);
  if (now.deleted !== wasLeftDeleted || conflicts.size > 0 || digestOfContent(head.type, next) !== digest)
    return leave(reversal, `The run ${created ? "made" : "restored"} it, and it has been edited since.`);
  if (restored && head.type !== MEMORY_TYPE) return reverseParts(reversal, changes.slice(first), draft.work);
  // An upsert with the same key must not find the old content, and a deleted memory cannot be forgotten.
  reversal.next = { name: next.name, deleted: true, properties: new Map(), files: new Map(), markdown: "" };
  return reversal;
}

/** Nothing of the object changes. */
export function leave(reversal: Reversal, reason: string | undefined): Reversal {
  return Object.assign(reversal, { next: reversal.now, conflicts: new Set(reason ? [reason] : []) });
}

/** A memory stays corrected while its correction stays, or the two would both be current. */
export function keepCorrected(memories: Reversal[]): void {
  const staying = new Set(
    memories.filter(({ next, conflicts }) => conflicts.size > 0 && !next.deleted).map(({ head }) => head.id),
  );
  for (const { now, next, conflicts } of memories) {
    const correction = now.properties.get(CORRECTION) as string;
    if (next.deleted || !staying.has(correction) || next.properties.get(CORRECTION) === correction) continue;
    next.properties.set(CORRECTION, correction);
    conflicts.add("The memory that corrected it stays.");
  }
}

async function reverseParts(reversal: Reversal, changes: LoggedChange[], work: Work): Promise<Reversal> {
  const { next, lists, conflicts } = reversal;
  for (const { name, deleted, properties, files } of changes) {
    if (name && next.name === name[1]) next.name = name[0];
    else if (name && next.name !== name[0]) conflicts.add("It has been renamed since.");
    if (deleted) next.deleted = deleted[0];
    for (const key of reverseEntries(next.properties, properties, lists))
      conflicts.add(`${shown(key)} has been changed since.`);
    for (const key of reverseEntries(next.files, files))
      conflicts.add(`The file ${shown(key)} has been changed since.`);
  }
  const edits = changes.flatMap(({ text }) => (text ? [text] : []));
  if (edits.length === 0) return reversal;
  const reversed = await work.run(reverseTask, { text: next.markdown, edits });
  next.markdown = reversed.text;
  if (reversed.conflicts > 0) conflicts.add("A passage of its text has been edited since.");
  return reversal;
}

/** Returns the keys that stay. */
function reverseEntries(entries: Map<string, Json>, pairs: Pairs = {}, lists?: Set<string>): string[] {
  const staying: string[] = [];
  for (const [key, [was, is]] of Object.entries(pairs)) {
    const now = entries.get(key) ?? null;
    if (isDeepStrictEqual(now, is) || isDeepStrictEqual(now, was)) putEntry(entries, key, was);
    else if (lists?.has(key)) entries.set(key, reverseList(was, is, now));
    else staying.push(key);
  }
  return staying;
}

/** `null` removes the entry. */
export function putEntry(entries: Map<string, Json>, key: string, value: Json): void {
  if (value === null) entries.delete(key);
  else entries.set(key, value);
}

/** The list loses what the change added, and gets back what that removed. */
function reverseList(was: Json, is: Json, now: Json): Json[] {
  const itemsOf = (list: Json): Set<Json> => new Set([list ?? []].flat());
  const [before, after] = [itemsOf(was), itemsOf(is)];
  const kept = [...itemsOf(now)].filter((item) => before.has(item) || !after.has(item));
  const removed = [...before].filter((item) => !after.has(item));
  return [...new Set([...kept, ...removed])];
}

/** The entries of `next` that differ, with `null` for each that it lacks. */
export function changedEntries(now: Map<string, Json>, next: Map<string, Json>): [string, Json][] {
  return [...new Set([...now.keys(), ...next.keys()])]
    .filter((key) => !isDeepStrictEqual(now.get(key), next.get(key)))
    .map((key) => [key, next.get(key) ?? null]);
}
