// What a run changes of an object is logged as it is stored, whichever effect does it. The updates cannot serve for
// that, since merging them drops what was overwritten.

import type { KyselyPlugin } from "kysely";
import type { Json } from "../base/codec.ts";
import type { StoredFile } from "../base/file-reference.ts";
import { sha256 } from "../base/ids.ts";
import { prepared, preparedInsert } from "../store/prepared.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import type { DerivedRows } from "./derive.ts";
import { MEMORY_TYPE, type ObjectAddress, TRIGGER_TYPE, TYPE_OF_TYPES } from "./objects.ts";
import { type Passage, passagesBetween } from "./text-reversal.ts";

const DIGEST_CHARS = 20;
/** The sweeps add to a memory's other properties by themselves, and that is nobody's edit. */
const SAID_OF_A_MEMORY = ["text", "sources", "supersededBy"];

export type Pairs = Record<string, [was: Json, is: Json]>;

/** The stored form. A field that is absent did not change. */
export interface LoggedChange {
  /** The object was made. This is the digest of all that it then had. */
  created?: string;
  /** It was brought back from being deleted. This is that digest too. */
  restored?: string;
  name?: [was: string, is: string];
  deleted?: [was: boolean, is: boolean];
  /** It was deleted before the change and after it. */
  whileDeleted?: true;
  properties?: Pairs;
  files?: Pairs;
  text?: Passage[];
  /** Of an atomic object: its value, and the digest of the new one. `null`: it was not there, or was deleted. */
  value?: [was: string | null, is: string | null];
  /** A trigger's row as it was, with its authority. */
  trigger?: Tables["triggers"];
}

export type Row = Pick<Tables["objects"], "type" | "name" | "deleted" | "properties" | "files" | "value">;

type StoredRow = Row & { markdown?: string };

/** It changes no query. A transaction has it to say whose writes these are. */
class RunMark implements KyselyPlugin {
  readonly runId: string;
  readonly kernelId: string | undefined;
  transformQuery: KyselyPlugin["transformQuery"] = ({ node }) => node;
  transformResult: KyselyPlugin["transformResult"] = async ({ result }) => result;

  constructor(runId: string, kernelId: string | undefined) {
    this.runId = runId;
    this.kernelId = kernelId;
  }
}

/** The kernel holds the files that the run replaces, since it lasts as long as the trace. */
export function writingAs(tx: Tx, runId: string, kernelId?: string): Tx {
  return tx.withPlugin(new RunMark(runId, kernelId));
}

export function digestOf(text: string): string {
  return sha256(text).slice(0, DIGEST_CHARS);
}

export function digestOfContent(
  type: string,
  content: Pick<ObjectState, "name" | "properties" | "files" | "markdown">,
): string {
  const { name, properties, files, markdown } = content;
  if (type === MEMORY_TYPE)
    return digestOf(JSON.stringify(SAID_OF_A_MEMORY.map((key) => properties.get(key))));
  const sorted = (map: Map<string, Json>): unknown => [...map].sort(([a], [b]) => (a < b ? -1 : 1));
  return digestOf(JSON.stringify([name, sorted(properties), sorted(files)]) + markdown);
}

export interface ObjectState {
  name: string;
  deleted: boolean;
  properties: Map<string, Json>;
  /** By name. */
  files: Map<string, Json>;
  markdown: string;
}

export function stateOf({ name, deleted, properties, files }: Row, markdown: string): ObjectState {
  return {
    ...{ name, deleted: deleted === 1, markdown },
    properties: new Map(Object.entries(JSON.parse(properties) as Record<string, Json>)),
    files: new Map(
      (JSON.parse(files) as StoredFile[]).map(({ name: key, hash, type, size }) => [
        key,
        { hash, type, size },
      ]),
    ),
  };
}

export function liveValue(row: Row | undefined): string | null {
  return row && !row.deleted ? row.value : null;
}

const COLUMNS = ["type", "name", "deleted", "properties", "files", "value"] as const;
const [selectRow, selectWithBody] = [selectionOf(COLUMNS), selectionOf([...COLUMNS, "markdown"])];
const insertChanges = preparedInsert("undo_log");

function selectionOf(
  columns: readonly (keyof Tables["objects"])[],
): (db: Db, address: ObjectAddress) => Promise<{ rows: StoredRow[] }> {
  return prepared((db, { spaceId, objectId }: ObjectAddress) =>
    db.selectFrom("objects").select(columns).where("space_id", "=", spaceId).where("id", "=", objectId),
  );
}

/** Call it before the objects' rows are stored. It does nothing unless a run writes. */
export async function logChanges(
  tx: Tx,
  objects: { isNew: boolean; rows: DerivedRows }[],
  seqs: Map<string, number>,
): Promise<void> {
  const mark = tx.getExecutor().plugins.find((plugin) => plugin instanceof RunMark);
  if (!mark) return;
  const log: Tables["undo_log"][] = [];
  for (const { isNew, rows } of objects) {
    const { space_id, id, type } = rows.object;
    const change = await changeOf(tx, isNew ? undefined : await storedRow(tx, rows), rows);
    const memory_id = type === MEMORY_TYPE ? id : null;
    log.push({
      run_id: mark.runId,
      seq: seqs.get(id) as number,
      space_id,
      object_id: id,
      change: JSON.stringify(change),
      memory_id,
    });
    if (mark.kernelId) await holdReplaced(tx, mark.kernelId, change);
  }
  await insertChanges(tx, log);
}

/** It has its body only if the change is to that, or brings the object back. */
async function storedRow(db: Db, { object, markdown }: DerivedRows): Promise<StoredRow | undefined> {
  const address = { spaceId: object.space_id, objectId: object.id };
  if (markdown === undefined) {
    const [row] = (await selectRow(db, address)).rows;
    if (!row?.deleted || object.deleted) return row;
  }
  return (await selectWithBody(db, address)).rows[0];
}

async function holdReplaced(tx: Tx, holder: string, { files = {} }: LoggedChange): Promise<void> {
  const held = Object.values(files).flatMap(([was]) => (was ? { holder, hash: Object(was).hash } : []));
  if (held.length === 0) return;
  const insert = tx.insertInto("file_holders").values(held);
  await insert.onConflict((conflict) => conflict.doNothing()).execute();
}

async function changeOf(db: Db, old: StoredRow | undefined, rows: DerivedRows): Promise<LoggedChange> {
  const { object, markdown = old?.markdown ?? "" } = rows;
  if (object.value !== null) {
    const value = liveValue(object);
    const triggers = db.selectFrom("triggers").selectAll().where("space_id", "=", object.space_id);
    const trigger =
      object.type === TRIGGER_TYPE
        ? await triggers.where("object_id", "=", object.id).executeTakeFirst()
        : undefined;
    return { value: [liveValue(old), value && digestOf(value)], trigger };
  }
  const is = stateOf(object, markdown);
  // A type's properties are taken back one by one, since objects may have come to use some.
  const isWhole = object.type !== TYPE_OF_TYPES;
  if (!old && isWhole) return { created: digestOfContent(object.type, is) };
  const was = stateOf(old ?? { ...object, deleted: 1, properties: "{}" }, old?.markdown ?? "");
  const isEdited = was.markdown !== is.markdown;
  return {
    restored: isWhole && was.deleted && !is.deleted ? digestOfContent(object.type, is) : undefined,
    name: was.name === is.name ? undefined : [was.name, is.name],
    deleted: was.deleted === is.deleted ? undefined : [was.deleted, is.deleted],
    whileDeleted: was.deleted && is.deleted ? true : undefined,
    properties: pairsOf(was.properties, is.properties),
    files: pairsOf(was.files, is.files),
    text: isEdited ? passagesBetween(was.markdown, is.markdown) : undefined,
  };
}

function pairsOf(was: Map<string, Json>, is: Map<string, Json>): Pairs | undefined {
  const pairs = [...new Set([...was.keys(), ...is.keys()])]
    .map((key) => [key, [was.get(key) ?? null, is.get(key) ?? null]] as [string, Pairs[string]])
    .filter(([, [one, other]]) => JSON.stringify(one) !== JSON.stringify(other));
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** With `keepsCreation`, only what may quote another memory goes. */
export async function forgetChanges(tx: Tx, memoryId: string, { keepsCreation = false } = {}): Promise<void> {
  const rows = tx.deleteFrom("undo_log").where("memory_id", "=", memoryId);
  await (keepsCreation ? rows.where("change", "not like", '{"created":%') : rows).execute();
}
