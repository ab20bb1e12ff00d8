// What a release has: the programs, skills and README of one space, and the agents that were deployed with them.

import { eraseAgent, putAgent } from "../agents/save.ts";
import { AGENTS_SPACE, DEFINITION_TYPE } from "../agents/stored.ts";
import { AnyrtError } from "../base/errors.ts";
import { ENTRY_TYPES, type Entry } from "../catalog/entries.ts";
import { putEntry, removeEntry } from "../catalog/publish.ts";
import {
  keyOf,
  type Listing,
  listedIn,
  listingsOf,
  liveRelease,
  recordRelease,
  releasedSpaces,
} from "../catalog/releases.ts";
import { addressOf, listNamed, type NamedObject, objectExists } from "../spaces/objects.ts";
import { findSpace, spaceId } from "../spaces/spaces.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { Changes } from "./report.ts";

type Thing = Omit<NamedObject, "value">;

export function isAgent({ type }: Thing): boolean {
  return type === DEFINITION_TYPE;
}

export function labelOf(thing: Thing): string {
  return isAgent(thing) ? `agents/${thing.name}` : thing.name;
}

/**
 * What is live. Among the agents, and in a working space, there is also what no deploy put there. So of those it has
 * only what the last release has, and what is about to be `touched`.
 */
export async function standingIn(db: Db, target: string, touched: Thing[] = []): Promise<NamedObject[]> {
  const keys = new Set([...listedIn(await liveRelease(db, target)), ...touched].map(keyOf));
  const isOverlay = (await findSpace(db, target))?.role === "overlay";
  const entries = await listNamed(db, spaceId(target), ENTRY_TYPES);
  const agents = await listNamed(db, spaceId(AGENTS_SPACE), [DEFINITION_TYPE]);
  return [...entries, ...agents].filter((each) => keys.has(keyOf(each)) || (isOverlay && !isAgent(each)));
}

export function changesBetween(before: Listing[], after: Listing[]): Changes {
  const hashes = new Map(before.map((each) => [keyOf(each), each.hash]));
  const kept = new Set(after.map(keyOf));
  const changes: Changes = { added: [], updated: [], unchanged: [], removed: [] };
  for (const each of after) {
    const hash = hashes.get(keyOf(each));
    changes[hash === undefined ? "added" : hash === each.hash ? "unchanged" : "updated"].push(labelOf(each));
  }
  changes.removed = before.filter((each) => !kept.has(keyOf(each))).map(labelOf);
  return changes;
}

export function isSame(one: Listing[], other: Listing[]): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** Two targets with one agent would each overwrite it, and a rollback of either would take it from both. */
export async function assertOwnAgents(db: Db, target: string, content: NamedObject[]): Promise<void> {
  const wanted = new Set(content.filter(isAgent).map(keyOf));
  for (const other of wanted.size > 0 ? await releasedSpaces(db) : []) {
    const theirs = other === target ? [] : listedIn(await liveRelease(db, other));
    for (const { type, name } of theirs.filter((each) => wanted.has(keyOf(each)))) {
      if (!(await objectExists(db, addressOf(spaceId(AGENTS_SPACE), type, name)))) continue;
      const fix = `Rename it here, or first deploy "${other}" without it, with --prune.`;
      throw new AnyrtError(
        "conflict",
        `Nothing was changed: the agent ${name} belongs to "${other}". ${fix}`,
      );
    }
  }
}

/** What was changed by hand, or deployed before there were releases, becomes one, so that nothing is lost. */
export async function recordFound(tx: Tx, target: string, standing: NamedObject[]): Promise<void> {
  if (isSame(listingsOf(standing), listedIn(await liveRelease(tx, target)))) return;
  await recordRelease(tx, target, standing, { kind: "found" });
}

export async function replaceContent(
  tx: Tx,
  target: string,
  standing: NamedObject[],
  next: NamedObject[],
): Promise<void> {
  const values = new Map(standing.map((each) => [keyOf(each), each.value]));
  for (const object of next.filter((each) => values.get(keyOf(each)) !== each.value)) {
    const value = JSON.parse(object.value);
    if (isAgent(object)) await putAgent(tx, value);
    else await putEntry(tx, spaceId(target), { ...object, value } as Entry);
  }
  const kept = new Set(next.map(keyOf));
  for (const object of standing.filter((each) => !kept.has(keyOf(each)))) {
    if (isAgent(object)) await eraseAgent(tx, object.name);
    else await removeEntry(tx, spaceId(target), object);
  }
}
