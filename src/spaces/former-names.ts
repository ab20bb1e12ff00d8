// A renamed object keeps the names that links knew it by. So those links hold, and no other object's text has to change.

import { z } from "zod";
import { sha256 } from "../base/ids.ts";
import type { Db, Tables } from "../store/schema.ts";
import { leafOf } from "./link-targets.ts";
import type { ObjectRow } from "./read.ts";

/** The document's field: a list of `leafOf` each name, as JSON. */
export const FORMER_NAMES = "formerNames";

const namesSchema = z.array(z.string()).catch([]);

type ValueRow = Pick<Tables["object_values"], "field" | "number" | "text">;

/** In `object_values`, all of a space's former names are one field, and each has a number to be found by. */
function numberOf(...parts: string[]): number {
  return Number.parseInt(sha256(JSON.stringify([FORMER_NAMES, ...parts])).slice(0, 13), 16);
}

/** `stored` is the field's value, parsed. */
export function formerNameRows(spaceId: string, stored: unknown): ValueRow[] {
  if (stored === null) return [];
  return namesSchema
    .parse(stored)
    .map((text) => ({ field: numberOf(spaceId), number: numberOf(text), text }));
}

export async function formerNamesOf(db: Db, { space_id, id }: ObjectRow): Promise<string[]> {
  const query = db.selectFrom("object_values").select("text").where("object_id", "=", id);
  return (await query.where("field", "=", numberOf(space_id)).execute()).map(({ text }) => text as string);
}

export function formerNameField(spaceId: string): number {
  return numberOf(spaceId);
}

/** Of the name that a link's target ends in. */
export function formerNameNumber(target: string): number {
  return numberOf(leafOf(target));
}
