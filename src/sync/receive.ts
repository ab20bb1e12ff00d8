// Applies what another home sent. A fault throws, so nothing of that page is kept.

import { CATALOG_COUNTER } from "../catalog/entries.ts";
import type { Draft } from "../spaces/draft.ts";
import { writeDraft } from "../spaces/drafting.ts";
import { getSpace, ownerOf } from "../spaces/spaces.ts";
import { raiseCounter } from "../store/counters.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { filesOfSpace, mentionedFiles } from "./files.ts";
import { mendTask, mergeTask } from "./merge-received.ts";
import type { Access, Update } from "./protocol.ts";

interface Receiving {
  spaceId: string;
  updates: Update[];
  origin: string;
  /** A read-only copy adds nothing of its own, since the other home would never get that. Absent: "write". */
  access?: Access;
  /** `commit` erases these before it calls `write`. */
  isErased?: Parameters<Draft["assumeErased"]>[0];
  /** Calls `write` in a transaction. Absent: one of its own. */
  commit?(write: (tx: Tx) => Promise<void>): Promise<unknown>;
}

/** The updates may come in any order and any number of times. Returns how many objects they changed. */
export async function receive(store: Store, receiving: Receiving): Promise<number> {
  const { spaceId, commit } = receiving;
  return writeDraft({
    store: { ...store, work: store.work.free() },
    owner: ownerOf(await getSpace(store.db, spaceId)),
    space: (db) => getSpace(db, spaceId),
    isUnlimited: true,
    prepare: (draft) => merge(draft, receiving),
    commit,
  });
}

async function merge(draft: Draft, receiving: Receiving): Promise<number> {
  const { spaceId, updates, origin, access = "write", isErased } = receiving;
  if (isErased) draft.assumeErased(isErased);
  const byObject = new Map<string, string[]>();
  for (const { id, data } of updates) {
    if (!byObject.has(id)) byObject.set(id, []);
    byObject.get(id)?.push(data);
  }
  let [changed, hasCatalogChanged] = [0, false];
  for (const [id, texts] of byObject) {
    const parts = texts.map((text) => Buffer.from(text, "base64"));
    const files = await filesOfSpace(draft.db, spaceId, parts.flatMap(mentionedFiles));
    draft.needFiles(files);
    const merged = await draft.revise(
      id,
      mergeTask,
      { parts, files, mayMend: access === "write" },
      { origin },
    );
    if (merged.change) changed += 1;
    hasCatalogChanged ||= merged.isEntry;
    // With no origin, so that the sender gets it too.
    if (merged.needsMending) await draft.revise(id, mendTask, undefined, {});
  }
  if (hasCatalogChanged) draft.onCommit((tx) => raiseCounter(tx, CATALOG_COUNTER));
  return changed;
}
