// Cuts a space's change feed into pages. Both homes send with this.

import { type SelectQueryBuilder, sql } from "kysely";
import * as Y from "yjs";
import { AnyrtError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { hasData } from "../spaces/merged-updates.ts";
import type { ObjectAddress } from "../spaces/objects.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import { mentionedFiles } from "./files.ts";
import {
  type Cursor,
  MAX_FILES_PER_PAGE,
  MAX_MESSAGE_BYTES,
  MAX_PAGE_BYTES,
  MAX_UPDATES_PER_PAGE,
  type Page,
} from "./protocol.ts";

/** The receiver applies a page in one transaction, so this is how long its other writers wait. */
const PAGE = { updates: 1000, bytes: 4 * MiB };

/** What is left of a page once the ids and the hashes have their room, before base64. */
const MAX_DATA_BYTES = ((MAX_PAGE_BYTES - 2 * MAX_MESSAGE_BYTES) * 3) / 4;

interface Change {
  id: string;
  data: Uint8Array;
}

interface Reader {
  spaceId: string;
  after: Cursor;
  /** Updates of this origin came from the reader. */
  origin: string;
}

export async function headOf(db: Db, spaceId: string): Promise<number> {
  const { seq } = await db
    .selectFrom("object_updates")
    .select(({ fn }) => fn.max<number | null>("seq").as("seq"))
    .where("space_id", "=", spaceId)
    .executeTakeFirstOrThrow();
  return seq ?? 0;
}

/**
 * A page that reaches the head has every change to an atomic object, and no earlier page has any. So the reader
 * gets a deploy whole. It takes a transaction so that no deploy or compaction falls between its queries.
 */
export async function readPage(tx: Tx, reader: Reader): Promise<Page> {
  const { spaceId, after } = reader;
  const { changes, cutAt } = await ordinaryChanges(tx, reader);
  const head = await headOf(tx, spaceId);
  const more = cutAt !== undefined;
  const files = new Set<string>();
  const whole = new Map<string, number>();
  for (const change of changes) {
    // A file that was taken off since cannot be sent, so the update that took it off must come in this page too.
    if (!(await addFiles(tx, spaceId, change, files)) && more) whole.set(change.id, after.ordinary);
  }
  const atomic = more ? [] : await unread(tx, reader, "atomic").select("object_id").execute();
  for (const { object_id } of atomic) whole.set(object_id, after.atomic);

  let bytes = changes.reduce((sum, { data }) => sum + data.length, 0);
  for (const [id, since] of whole) {
    const change = { id, data: await differenceOf(tx, { spaceId, objectId: id }, since) };
    await addFiles(tx, spaceId, change, files);
    changes.push(change);
    bytes += change.data.length;
    if (bytes > MAX_DATA_BYTES || changes.length > MAX_UPDATES_PER_PAGE) throw tooLarge();
  }
  if (files.size > MAX_FILES_PER_PAGE) throw tooLarge();
  return {
    updates: changes.map(({ id, data }) => ({ id, data: Buffer.from(data).toString("base64") })),
    files: [...files],
    next: more ? { ...after, ordinary: cutAt } : { ordinary: head, atomic: head },
    more,
  };
}

function unread(
  tx: Tx,
  { spaceId, after, origin }: Reader,
  kind: keyof Cursor,
): SelectQueryBuilder<Tables, "object_updates", object> {
  return tx
    .selectFrom("object_updates")
    .where("space_id", "=", spaceId)
    .where("seq", ">", after[kind])
    .where("origin", "is distinct from", origin)
    .where(hasData)
    .where(({ eb, selectFrom }) => {
      const isAtomic = selectFrom("objects")
        .select(sql<number>`case when value is null then 0 else 1 end`.as("is_atomic"))
        .where("objects.space_id", "=", spaceId)
        .whereRef("objects.id", "=", "object_id");
      return eb(isAtomic, "=", Number(kind === "atomic"));
    })
    .orderBy("seq");
}

/** `cutAt` is the last `seq` taken, if more follow. */
async function ordinaryChanges(tx: Tx, reader: Reader): Promise<{ changes: Change[]; cutAt?: number }> {
  const query = unread(tx, reader, "ordinary");
  const sizes = await query
    .select(["seq", sql<number>`length(data)`.as("bytes")])
    .limit(PAGE.updates + 1)
    .execute();
  let count = 0;
  for (let bytes = 0; count < Math.min(sizes.length, PAGE.updates) && bytes < PAGE.bytes; count++) {
    bytes += sizes[count]?.bytes ?? 0;
  }
  const changes = await query.select(["object_id as id", "data"]).limit(count).execute();
  return { changes, cutAt: count < sizes.length ? sizes[count - 1]?.seq : undefined };
}

/** An object's changes after `since`, without the values that were replaced in the meantime. */
async function differenceOf(
  tx: Tx,
  { spaceId, objectId }: ObjectAddress,
  since: number,
): Promise<Uint8Array> {
  const stored = await tx
    .selectFrom("object_updates")
    .select(["seq", "data"])
    .where("space_id", "=", spaceId)
    .where("object_id", "=", objectId)
    .where(hasData)
    .orderBy("seq")
    .execute();
  const document = new Y.Doc();
  let known = Y.encodeStateVector(document);
  for (const { seq, data } of stored) {
    Y.applyUpdate(document, data);
    if (seq <= since) known = Y.encodeStateVector(document);
  }
  return Y.encodeStateAsUpdate(document, known);
}

/** Adds the files that the change mentions and its object still has. Returns whether those are all. */
async function addFiles(tx: Tx, spaceId: string, { id, data }: Change, found: Set<string>): Promise<boolean> {
  const mentioned = new Set(mentionedFiles(data));
  if (mentioned.size === 0) return true;
  const { files } = await tx
    .selectFrom("objects")
    .select("files")
    .where("space_id", "=", spaceId)
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  for (const { hash } of JSON.parse(files) as { hash: string }[]) if (mentioned.delete(hash)) found.add(hash);
  return mentioned.size === 0;
}

function tooLarge(): AnyrtError {
  const limit = `${Math.floor(MAX_DATA_BYTES / MiB)} MiB and ${grouped(MAX_FILES_PER_PAGE)} objects or files`;
  const message = `The programs and skills to send, with their revisions, pass what one message holds: ${limit}.`;
  return new AnyrtError("too_large", `${message} Deploy them to new, smaller overlays, and share those.`);
}
