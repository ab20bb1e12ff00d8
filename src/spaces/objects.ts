// Reads of the derived `objects` table. Nothing here opens a document, so nothing here loads Yjs.

import { derivedId } from "../base/ids.ts";
import { bytesIn, portionsOf } from "../store/portions.ts";
import type { Db } from "../store/schema.ts";

export const TYPE_OF_TYPES = "type";
export const MEMORY_TYPE = "agent_memory";
export const TRIGGER_TYPE = "agent_triggers";

/** Only anyrt itself touches these, and no query gives them. "": it is not whole yet. */
export const HIDDEN_TYPES: readonly string[] = [
  "program",
  "system_skill",
  "readme",
  "agent_definition",
  MEMORY_TYPE,
  TRIGGER_TYPE,
  TYPE_OF_TYPES,
  "",
];

export interface ObjectAddress {
  spaceId: string;
  objectId: string;
}

/** An object that is known by its type and name. */
export interface NamedObject {
  type: string;
  name: string;
  /** JSON. */
  value: string;
}

/** The id leaves out the space, so that two replicas that create the same thing create one object. */
export function addressOf(spaceId: string, type: string, name: string): ObjectAddress {
  return { spaceId, objectId: derivedId("obj", type, name) };
}

export async function objectExists(db: Db, { spaceId, objectId }: ObjectAddress): Promise<boolean> {
  const row = await db
    .selectFrom("objects")
    .select("deleted")
    .where("space_id", "=", spaceId)
    .where("id", "=", objectId)
    .executeTakeFirst();
  return row?.deleted === 0;
}

/** The object's value as JSON, unless it is missing or deleted. */
export async function readValue(db: Db, { spaceId, objectId }: ObjectAddress): Promise<string | undefined> {
  const row = await db
    .selectFrom("objects")
    .select("value")
    .where("space_id", "=", spaceId)
    .where("id", "=", objectId)
    .where("deleted", "=", 0)
    .executeTakeFirst();
  return row?.value ?? undefined;
}

/** Sorted by name here, because a database's collation is not the same everywhere. */
export async function listNamed(db: Db, spaceId: string, types: readonly string[]): Promise<NamedObject[]> {
  const rows = await db
    .selectFrom("objects")
    .select(["type", "name", "value"])
    .where("space_id", "=", spaceId)
    .where("type", "in", types)
    .where("deleted", "=", 0)
    .where("value", "is not", null)
    .$narrowType<{ value: string }>()
    .execute();
  return rows.sort(byName);
}

/** Like `listNamed`, for values that may have megabytes each. One that is removed meanwhile is left out. */
export async function* namedInPortions(
  db: Db,
  spaceId: string,
  type: string,
  isWanted: (name: string) => boolean,
): AsyncGenerator<NamedObject> {
  const objects = db
    .selectFrom("objects")
    .where("space_id", "=", spaceId)
    .where("deleted", "=", 0)
    .where("value", "is not", null);
  const sized = await objects
    .select(["id", "name", bytesIn("value").as("bytes")])
    .where("type", "=", type)
    .execute();
  for (const portion of portionsOf(sized.filter(({ name }) => isWanted(name)).sort(byName))) {
    const query = objects.select(["type", "name", "value"]).where(
      "id",
      "in",
      portion.map(({ id }) => id),
    );
    yield* (await query.$narrowType<{ value: string }>().execute()).sort(byName);
  }
}

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
