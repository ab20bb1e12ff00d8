// One change to one object's document, worked out from its updates with no store at hand. So any thread can do it.

import * as Y from "yjs";
import { MiB } from "../base/limits.ts";
import { PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import { type DerivedRows, deriveRows, rowCountOf } from "./derive.ts";
import { documentFrom, fieldsOf, filesOf, markdownOf, propertiesOf } from "./documents.ts";
import { FORMER_NAMES } from "./former-names.ts";
import type { ObjectAddress } from "./objects.ts";
import { checkRowCount } from "./write-limits.ts";

/** An object with this many stored updates has them merged into one on its next change. */
const MAX_UPDATES = 32;
/** Opening a document cannot be charged ahead, and one of this size may have a slice's worth of pieces. */
const LIGHT_BYTES = 24_000;

export interface Revising {
  address: ObjectAddress;
  /** What the document is made of. */
  updates: Uint8Array[];
  /** A further update, which is not stored yet. The change's own update takes it in. */
  unstored?: Uint8Array;
  /** All of `updates` are stored, so one could take their place. */
  mayMerge: boolean;
  /** Yjs keeps something for every client that ever wrote, so one process should write as one client. */
  clientId?: number;
  /** The limits of a write hold. Rows that pass them are refused here, before they cross to the host's thread. */
  isLimited?: boolean;
}

export interface Revised {
  /** To be stored in the place of `updates`. */
  merged?: Uint8Array;
  /** Absent: nothing changed. */
  change?: { update: Uint8Array; rows: DerivedRows };
}

export function isLight({ updates, unstored }: Revising): boolean {
  return bytesOf(updates) + (unstored?.length ?? 0) <= LIGHT_BYTES;
}

export function revise(revising: Revising, meter: Meter, change: (document: Y.Doc) => void): Revised {
  const { updates, unstored, clientId } = revising;
  meter.charge(PRICES.document + (bytesOf(updates) + (unstored?.length ?? 0)) * PRICES.documentCharacter);
  const document = documentFrom(updates);
  // Unlike a merge of the updates, the document's state leaves out what was overwritten.
  const merged = revising.mayMerge && isDueToMerge(updates) ? Y.encodeStateAsUpdate(document) : undefined;
  const stored = unstored && Y.encodeStateVector(document);
  if (unstored) Y.applyUpdate(document, unstored);
  for (const pieces of document.store.clients.values()) meter.charge(pieces.length * PRICES.documentPiece);

  if (clientId !== undefined) document.clientID = clientId;
  // They are asked for first, since Yjs replaces a shared type that an update has made.
  const shared = [
    fieldsOf(document),
    propertiesOf(document),
    filesOf(document),
    markdownOf(document),
  ] as const;
  let made: { update: Uint8Array; changed: Map<unknown, Set<string | null>> } | undefined;
  document.once("update", (update: Uint8Array, _origin, _document, { changed }: Y.Transaction) => {
    made = { update, changed };
  });
  document.transact(() => change(document));
  if (!made) return { merged };

  const [fields, properties, files, markdown] = shared;
  const { changed } = made;
  const hasNewField = (key: string): boolean => changed.get(fields)?.has(key) ?? false;
  const isReshaped = hasNewField("type") || hasNewField("value");
  const outdated = {
    markdown: isReshaped || changed.has(markdown),
    values: isReshaped || changed.has(properties) || hasNewField(FORMER_NAMES),
    links: isReshaped || changed.has(properties) || changed.has(markdown),
    files: isReshaped || changed.has(files),
  };
  const content = {
    fields: fields.toJSON(),
    properties: [...properties],
    files: [...files],
    markdown: markdown.toString(),
  };
  const rows = deriveRows(revising.address, content, outdated, meter);
  if (revising.isLimited) checkRowCount(rowCountOf(rows));
  const update = stored ? Y.encodeStateAsUpdate(document, stored) : made.update;
  return { merged, change: { update, rows } };
}

/** A large body that is rewritten again and again would else be stored, and read, many times over. */
function isDueToMerge([first, ...later]: Uint8Array[]): boolean {
  return later.length + 1 >= MAX_UPDATES || bytesOf(later) > Math.max(MiB, first?.length ?? 0);
}

function bytesOf(updates: Uint8Array[]): number {
  return updates.reduce((sum, { length }) => sum + length, 0);
}
