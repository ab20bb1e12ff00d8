// The rows that queries read. They depend on one document alone, so replicas that have it agree on them.

import { z } from "zod";
import type { Json } from "../base/codec.ts";
import { sha256 } from "../base/ids.ts";
import { holdFiles } from "../store/files.ts";
import type { Tables, Tx } from "../store/schema.ts";
import { FORMER_NAMES, formerNameRows } from "./former-names.ts";
import { linkTargets, nameKey } from "./link-targets.ts";
import { type ObjectAddress, TYPE_OF_TYPES } from "./objects.ts";

const ROWS_PER_INSERT = 500;

/** A document may come from another replica, so nothing in it is taken on trust. */
interface Content {
  fields: Record<string, unknown>;
  properties: [key: string, json: unknown][];
  files: [name: string, json: unknown][];
  markdown: string;
}

const time = z.int().min(0).max(8.64e15).catch(0);

const fieldsSchema = z.object({
  type: z.string().catch(""),
  name: z.string().catch(""),
  deleted: z.boolean().catch(false),
  createdAt: time,
  updatedAt: time,
  value: z.string().optional().catch(undefined),
});

/** An atomic object, such as a deployed skill, may hold its properties and its body in its value. */
const atomicSchema = z.object({ properties: z.record(z.string(), z.json()), markdown: z.string() });
const fileSchema = z.object({
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  type: z.string(),
  size: z.int().min(0),
});

/** Stands for one property of one type in one space, in a table with a row for every value. */
export function fieldNumber(spaceId: string, type: string, key: string): number {
  return Number.parseInt(sha256(JSON.stringify([spaceId, type, key])).slice(0, 13), 16);
}

function holderOf({ spaceId, objectId }: ObjectAddress): string {
  return `${spaceId}/${objectId}`;
}

export async function deriveRows(
  tx: Tx,
  address: ObjectAddress,
  content: Content,
  { seq, isNew }: { seq: number; isNew: boolean },
): Promise<void> {
  const { type, name, deleted, createdAt, updatedAt, value } = fieldsSchema.parse(content.fields);
  const atomic = type === "agent_skill" ? atomicSchema.safeParse(jsonOf(value)).data : undefined;
  const properties = atomic ? Object.entries(atomic.properties) : parsedEntries(content.properties);
  const markdown = atomic?.markdown ?? content.markdown;
  const files = parsedEntries(content.files).flatMap(([fileName, file]) => {
    const { data } = fileSchema.safeParse(file);
    return data ? [{ ...data, name: fileName }] : [];
  });

  const key = { space_id: address.spaceId, object_id: address.objectId };
  const row = {
    type,
    name,
    name_key: nameKey(name),
    deleted: Number(deleted),
    created_at: createdAt,
    updated_at: updatedAt,
    seq,
    properties: JSON.stringify(Object.fromEntries(properties)),
    files: JSON.stringify(files),
    value: value ?? null,
    markdown,
  };
  await tx
    .insertInto("objects")
    .values({ space_id: key.space_id, id: key.object_id, ...row })
    .$if(!isNew, (insert) =>
      insert.onConflict((conflict) => conflict.columns(["space_id", "id"]).doUpdateSet(row)),
    )
    .execute();
  if (!isNew) {
    for (const table of ["object_values", "object_links"] as const) {
      await tx
        .deleteFrom(table)
        .where("object_id", "=", key.object_id)
        .where("space_id", "=", key.space_id)
        .execute();
    }
    if (value === undefined)
      await tx.deleteFrom("file_holders").where("holder", "=", holderOf(address)).execute();
  }
  await holdFiles(
    tx,
    holderOf(address),
    files.map(({ hash }) => hash),
  );
  if (type === TYPE_OF_TYPES) return;

  const values = properties.flatMap(([property, json]) => {
    const field = fieldNumber(key.space_id, type, property);
    return [...new Set(Array.isArray(json) ? json : [json])].map((item) => ({
      ...key,
      field,
      ...columnsOf(item),
    }));
  });
  for (const row of formerNameRows(key.space_id, jsonOf(content.fields[FORMER_NAMES])))
    values.push({ ...key, ...row });
  const links = linkTargets(properties, markdown).map((link) => ({ ...key, ...link }));
  for (let start = 0; start < values.length; start += ROWS_PER_INSERT) {
    await tx
      .insertInto("object_values")
      .values(values.slice(start, start + ROWS_PER_INSERT))
      .execute();
  }
  for (let start = 0; start < links.length; start += ROWS_PER_INSERT) {
    await tx
      .insertInto("object_links")
      .values(links.slice(start, start + ROWS_PER_INSERT))
      .execute();
  }
}

function columnsOf(item: Json): Pick<Tables["object_values"], "number" | "text"> {
  const isNumber = typeof item === "number" || typeof item === "boolean";
  return { number: isNumber ? Number(item) : null, text: typeof item === "string" ? item : null };
}

/** Sorted, because a `Y.Map` has its keys in the order in which they arrived. */
function parsedEntries(entries: [string, unknown][]): [string, Json][] {
  return entries
    .map(([key, text]): [string, Json] => [key, jsonOf(text)])
    .filter(([, json]) => json !== null)
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

function jsonOf(text: unknown): Json {
  try {
    return typeof text === "string" ? (JSON.parse(text) as Json) : null;
  } catch {
    return null;
  }
}
