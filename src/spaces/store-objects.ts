// The statements that store changed objects. They are few and prepared, since other writes wait for them.

import { sql } from "kysely";
import { prepared, preparedInsert } from "../store/prepared.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import type { DerivedRows } from "./derive.ts";
import { hasData } from "./merged-updates.ts";
import type { ObjectAddress } from "./objects.ts";
import { logChanges } from "./undo-log.ts";

const IDS_PER_STATEMENT = 250;

export interface ChangedObject {
  /** The store has nothing of it. */
  isNew: boolean;
  updates: { origin?: string; data: Uint8Array }[];
  rows: DerivedRows;
  /** Absent: the stored one is removed, since it is out of date. */
  outline?: Uint8Array;
}

/** A stored outline, with the body that it belongs to. */
export interface Outlined {
  outline: Uint8Array;
  markdown: string;
}

const CHANGING_COLUMNS = [
  "type",
  "name",
  "name_key",
  "deleted",
  "created_at",
  "updated_at",
  "seq",
  "properties",
  "files",
  "value",
  "outline",
] as const;

const selectUpdates = prepared((db, { spaceId, objectId }: ObjectAddress) =>
  db
    .selectFrom("object_updates")
    .select("data")
    .where("space_id", "=", spaceId)
    .where("object_id", "=", objectId)
    .where(hasData)
    .orderBy("seq"),
);
const selectOutline = prepared((db, { spaceId, objectId }: ObjectAddress) =>
  db
    .selectFrom("objects")
    .select(["outline", "markdown"])
    .where("space_id", "=", spaceId)
    .where("id", "=", objectId),
);
const insertUpdates = preparedInsert("object_updates", (insert) => insert.returning(["object_id", "seq"]));
const putObjects = upsertOf([...CHANGING_COLUMNS, "markdown"]);
const putKeepingBodies = upsertOf(CHANGING_COLUMNS);
const insertValues = preparedInsert("object_values");
const insertLinks = preparedInsert("object_links");
const insertHolders = preparedInsert("file_holders", (insert) =>
  insert.onConflict((conflict) => conflict.doNothing()),
);

/** Of an object that exists, it sets only `columns`. */
function upsertOf(columns: readonly string[]): (db: Db, rows: Tables["objects"][]) => Promise<unknown> {
  const updates = Object.fromEntries(columns.map((name) => [name, sql.ref(`excluded.${name}`)]));
  return preparedInsert("objects", (insert) =>
    insert.onConflict((conflict) => conflict.columns(["space_id", "id"]).doUpdateSet(updates)),
  );
}

export async function readUpdates(db: Db, { spaceId, objectId }: ObjectAddress): Promise<Uint8Array[]> {
  return (await selectUpdates(db, { spaceId, objectId })).rows.map(({ data }) => data);
}

export async function readOutline(
  db: Db,
  { spaceId, objectId }: ObjectAddress,
): Promise<Outlined | undefined> {
  const [row] = (await selectOutline(db, { spaceId, objectId })).rows;
  return row?.outline ? { outline: row.outline, markdown: row.markdown } : undefined;
}

/** The `seq` of each of these objects that the store has. */
export async function readSeqs(db: Db, spaceId: string, all: string[]): Promise<Map<string, number>> {
  const seqs = new Map<string, number>();
  for (const ids of portionsOf(all)) {
    const query = db.selectFrom("objects").select(["id", "seq"]).where("space_id", "=", spaceId);
    for (const { id, seq } of await query.where("id", "in", ids).execute()) seqs.set(id, seq);
  }
  return seqs;
}

/** Returns the new `seq` of each. */
export async function storeObjects(
  tx: Tx,
  spaceId: string,
  objects: ChangedObject[],
): Promise<Map<string, number>> {
  const updates = objects.flatMap(({ updates, rows }) =>
    updates.map(({ origin = null, data }) => ({
      space_id: spaceId,
      object_id: rows.object.id,
      origin,
      data,
    })),
  );
  const seqs = new Map<string, number>();
  for (const { object_id, seq } of await insertUpdates(tx, updates))
    seqs.set(object_id, Math.max(seq, seqs.get(object_id) ?? 0));

  await logChanges(tx, objects, seqs);
  const all = objects.map(({ rows }) => rows);
  const rowOf = ({ rows: { object, markdown = "" }, outline }: ChangedObject): Tables["objects"] => ({
    markdown,
    outline: outline ?? null,
    seq: seqs.get(object.id) as number,
    ...object,
  });
  await putObjects(tx, objects.filter(({ rows }) => rows.markdown !== undefined).map(rowOf));
  await putKeepingBodies(tx, objects.filter(({ rows }) => rows.markdown === undefined).map(rowOf));
  await dropOutdated(
    tx,
    spaceId,
    objects.flatMap(({ isNew, rows }) => (isNew ? [] : rows)),
  );
  await insertValues(
    tx,
    all.flatMap(({ values = [] }) => values),
  );
  await insertLinks(
    tx,
    all.flatMap(({ links = [] }) => links),
  );
  await insertHolders(
    tx,
    all.flatMap(({ object, files = [] }) => files.map((hash) => ({ holder: holderOf(object), hash }))),
  );
  return seqs;
}

async function dropOutdated(tx: Tx, spaceId: string, all: DerivedRows[]): Promise<void> {
  for (const kind of ["values", "links"] as const) {
    for (const ids of portionsOf(all.flatMap((rows) => (rows[kind] ? rows.object.id : []))))
      await tx
        .deleteFrom(`object_${kind}`)
        .where("object_id", "in", ids)
        .where("space_id", "=", spaceId)
        .execute();
  }
  // An atomic object keeps the files of its earlier revisions.
  const holders = all.flatMap(({ object, files }) =>
    files && object.value === null ? holderOf(object) : [],
  );
  for (const some of portionsOf(holders))
    await tx.deleteFrom("file_holders").where("holder", "in", some).execute();
}

function holderOf({ space_id, id }: DerivedRows["object"]): string {
  return `${space_id}/${id}`;
}

export function* portionsOf(ids: string[]): Generator<string[]> {
  for (let start = 0; start < ids.length; start += IDS_PER_STATEMENT)
    yield ids.slice(start, start + IDS_PER_STATEMENT);
}
