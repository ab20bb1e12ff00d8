// One Yjs document per object. Yjs is slow to load, so import this file lazily, and before a transaction.

import * as Y from "yjs";
import type { Json } from "../base/codec.ts";
import type { Db, Tx } from "../store/schema.ts";
import { deriveRows } from "./derive.ts";
import { hasData, replaceUpdates } from "./merged-updates.ts";
import type { ObjectAddress } from "./objects.ts";

/** An object with this many stored updates has them merged into one on its next change. */
const MAX_UPDATES = 32;

/** Who makes a change. */
export interface Author {
  /** The id of a run, or of the peer that sent it. It stays in this home. */
  origin?: string;
  /** Yjs keeps something for every client that ever wrote, so one process should write as one client. */
  clientId?: number;
}

interface Stored {
  data: Uint8Array;
}

// Shared types are all top-level: of two nested ones created concurrently, one would be lost.

export function fieldsOf(document: Y.Doc): Y.Map<string | number | boolean> {
  return document.getMap("fields");
}

/** Values are JSON text, so that any key and any string comes back as it was. */
export function propertiesOf(document: Y.Doc): Y.Map<string> {
  return document.getMap("properties");
}

/** References as JSON text, by name. */
export function filesOf(document: Y.Doc): Y.Map<string> {
  return document.getMap("files");
}

export function markdownOf(document: Y.Doc): Y.Text {
  return document.getText("markdown");
}

/** `null` removes the entry. An entry that would not change is not written, and so cannot undo a peer's edit. */
export function setJson(map: Y.Map<string>, key: string, value: Json): void {
  if (value === null) map.delete(key);
  else if (map.get(key) !== JSON.stringify(value)) map.set(key, JSON.stringify(value));
}

export async function readDocument(db: Db, address: ObjectAddress): Promise<Y.Doc> {
  return documentFrom(await readUpdates(db, address));
}

/** Stores what `change` does to the object's document, and derives its rows again. */
export async function changeDocument(
  tx: Tx,
  address: ObjectAddress,
  change: (document: Y.Doc) => void,
  { origin, clientId }: Author = {},
): Promise<void> {
  const { document, count } = await openForWriting(tx, address);
  if (clientId !== undefined) document.clientID = clientId;
  let update: Uint8Array | undefined;
  document.once("update", (made: Uint8Array) => {
    update = made;
  });
  document.transact(() => change(document));
  if (update) await append(tx, address, document, update, { origin, isNew: count === 0 });
}

/** Afterwards this home holds nothing of what was overwritten or removed in the object. */
export async function mergeUpdates(tx: Tx, address: ObjectAddress): Promise<void> {
  await openForWriting(tx, address, 2);
}

async function openForWriting(
  tx: Tx,
  address: ObjectAddress,
  mergeAt: number = MAX_UPDATES,
): Promise<{ document: Y.Doc; count: number }> {
  const stored = await readUpdates(tx, address);
  const document = documentFrom(stored);
  // Unlike a merge of the updates, the document's state leaves out what was overwritten.
  if (stored.length >= mergeAt) await replaceUpdates(tx, address, Y.encodeStateAsUpdate(document));
  return { document, count: stored.length };
}

async function append(
  tx: Tx,
  address: ObjectAddress,
  document: Y.Doc,
  data: Uint8Array,
  { origin, isNew }: { origin?: string; isNew: boolean },
): Promise<void> {
  const { seq } = await tx
    .insertInto("object_updates")
    .values({ space_id: address.spaceId, object_id: address.objectId, data, origin: origin ?? null })
    .returning("seq")
    .executeTakeFirstOrThrow();
  await deriveRows(tx, address, contentOf(document), { seq, isNew });
}

function contentOf(document: Y.Doc): Parameters<typeof deriveRows>[2] {
  return {
    fields: fieldsOf(document).toJSON(),
    properties: [...propertiesOf(document)],
    files: [...filesOf(document)],
    markdown: markdownOf(document).toString(),
  };
}

function readUpdates(db: Db, { spaceId, objectId }: ObjectAddress): Promise<Stored[]> {
  return db
    .selectFrom("object_updates")
    .select("data")
    .where("space_id", "=", spaceId)
    .where("object_id", "=", objectId)
    .where(hasData)
    .orderBy("seq")
    .execute();
}

function documentFrom(updates: Stored[]): Y.Doc {
  // Nothing here uses the guid, and drawing a random one is among the largest costs of a small write.
  const document = new Y.Doc({ guid: "object" });
  document.transact(() => {
    for (const { data } of updates) Y.applyUpdate(document, data);
  });
  return document;
}
