// Changes a document inside a transaction. That suits only the host's own objects, which are small: see `Draft`.

import * as Y from "yjs";
import type { Tx } from "../store/schema.ts";
import { UNMETERED } from "../work/task.ts";
import { documentFrom } from "./documents.ts";
import { replaceUpdates } from "./merged-updates.ts";
import type { ObjectAddress } from "./objects.ts";
import { type Revising, revise } from "./revise.ts";
import { readUpdates, storeObjects } from "./store-objects.ts";

/** Who makes a change. */
export interface Author extends Pick<Revising, "clientId"> {
  /** The id of a run, or of the peer that sent it. It stays in this home. */
  origin?: string;
}

/** Stores what `change` does to the object's document, and derives its rows again. */
export async function changeDocument(
  tx: Tx,
  address: ObjectAddress,
  change: (document: Y.Doc) => void,
  { origin, clientId }: Author = {},
): Promise<void> {
  const updates = await readUpdates(tx, address);
  const revised = revise({ address, updates, mayMerge: true, clientId }, UNMETERED, change);
  if (revised.merged) await replaceUpdates(tx, address, revised.merged);
  if (!revised.change) return;
  const { update: data, rows } = revised.change;
  await storeObjects(tx, address.spaceId, [
    { isNew: updates.length === 0, updates: [{ origin, data }], rows },
  ]);
}

/** Afterwards this home holds nothing of what was overwritten or removed in the object. */
export async function mergeUpdates(tx: Tx, address: ObjectAddress): Promise<void> {
  const updates = await readUpdates(tx, address);
  if (updates.length > 1) await replaceUpdates(tx, address, Y.encodeStateAsUpdate(documentFrom(updates)));
}
