// An undo leaves no object with a type, a property or an option that is not there.

import { isDeepStrictEqual } from "node:util";
import type { Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { fieldNumber } from "../spaces/derive.ts";
import type { Draft } from "../spaces/draft.ts";
import { addressOf, HIDDEN_TYPES, MEMORY_TYPE, TYPE_OF_TYPES } from "../spaces/objects.ts";
import { checkedValue, isList } from "../spaces/properties.ts";
import { ABOUT, getProperty, type ObjectType, typeOf } from "../spaces/types.ts";
import { changedEntries, leave, putEntry, type Reversal } from "./objects.ts";

const LISTS_OF_A_MEMORY = ["tags", "sources", "edges", "keywords"];

/** By the type as it is, and as `reversal` would have it. */
export async function listsOf(draft: Draft, xKey: string, reversal?: Reversal): Promise<Set<string>> {
  if (HIDDEN_TYPES.includes(xKey)) return new Set(xKey === MEMORY_TYPE ? LISTS_OF_A_MEMORY : []);
  const types = [await typeAfter(draft, xKey), await typeAfter(draft, xKey, reversal)];
  const properties = types.flatMap((type) => type?.properties ?? []);
  return new Set(properties.filter(isList).map((property) => property.xKey));
}

/** With no `reversal`, as it is. */
async function typeAfter(draft: Draft, xKey: string, reversal?: Reversal): Promise<ObjectType | undefined> {
  if (reversal) {
    const { deleted, properties } = reversal.next;
    return typeOf(xKey, deleted ? undefined : JSON.stringify(Object.fromEntries(properties)));
  }
  const stored = await draft.head(addressOf(draft.space.id, TYPE_OF_TYPES, xKey).objectId);
  return typeOf(xKey, stored?.deleted ? undefined : stored?.properties);
}

/** Neither an object nor a value comes back if its type has no place for it any more. */
export async function keepFitting(
  draft: Draft,
  xKey: string,
  reversal: Reversal | undefined,
  objects: Reversal[],
): Promise<void> {
  if (HIDDEN_TYPES.includes(xKey)) return;
  const type = await typeAfter(draft, xKey, reversal);
  for (const object of objects.filter(({ next }) => !next.deleted)) {
    const { now, next, conflicts } = object;
    await draft.work.pause();
    if (!type && now.deleted) leave(object, `Its type ${shown(xKey)} has been removed since.`);
    if (!type) continue;
    for (const [key, value] of changedEntries(now.properties, next.properties)) {
      if (value === null || fits(type, key, value)) continue;
      putEntry(next.properties, key, now.properties.get(key) ?? null);
      conflicts.add(`Its type has changed since, and ${shown(key)} cannot be ${shown(value)} again.`);
    }
  }
}

function fits(type: ObjectType, key: string, value: Json): boolean {
  try {
    checkedValue(getProperty(type, key), value);
    return true;
  } catch (error) {
    if (error instanceof AnyrtError) return false;
    throw error;
  }
}

/** What the run added to a type stays if it is in use. `ours` are its objects that the undo changes. */
export async function keepUsed(draft: Draft, type: Reversal, ours: Reversal[]): Promise<void> {
  const { head, now, next, conflicts } = type;
  const ids = new Set(ours.map((object) => object.head.id));
  const staying = ours.filter((object) => !object.next.deleted);
  // A deleted object can be restored, so it counts unless an undo has emptied it.
  const users = draft.db
    .selectFrom("objects")
    .select("objects.id")
    .where("objects.space_id", "=", head.space_id)
    .where((where) => where("deleted", "=", 0).or("properties", "!=", "{}").or("markdown", "!=", ""));
  const hasOther = async (query: typeof users): Promise<boolean> =>
    (await query.limit(ids.size + 1).execute()).some(({ id }) => !ids.has(id));

  /** With `options`: whether any has one of those. */
  async function isUsed(key: string, options?: string[]): Promise<boolean> {
    const isAmong = (value: Json | undefined): boolean =>
      value !== undefined && (!options || [value].flat().some((item) => options.includes(item as string)));
    if (staying.some((object) => isAmong(object.next.properties.get(key)))) return true;
    const values = draft.db
      .selectFrom("object_values")
      .select("object_id")
      .where("field", "=", fieldNumber(head.space_id, head.name, key));
    return hasOther(users.where("objects.id", "in", options ? values.where("text", "in", options) : values));
  }

  const isBuiltIn = typeOf(head.name, undefined) !== undefined;
  const isRemoved = next.deleted && !now.deleted;
  if (
    isRemoved &&
    !isBuiltIn &&
    (staying.length > 0 || (await hasOther(users.where("type", "=", head.name))))
  ) {
    leave(type, "The run made it, and other objects have this type by now.");
    return;
  }
  for (const [key, definition] of now.properties) {
    const earlier = next.properties.get(key);
    if (key === ABOUT || isDeepStrictEqual(earlier, definition)) continue;
    const lost =
      earlier === undefined
        ? undefined
        : optionsOf(definition).filter((option) => !optionsOf(earlier).includes(option));
    if (lost?.length === 0 || !(await isUsed(key, lost))) continue;
    next.properties.set(key, definition);
    conflicts.add(`Other objects use ${shown(key)} by now.`);
  }
  // Someone else's property, or one that is in use, needs its type.
  if (isRemoved && [...next.properties.keys()].some((key) => key !== ABOUT)) {
    next.deleted = false;
    next.properties.set(ABOUT, now.properties.get(ABOUT) ?? {});
  }
}

function optionsOf(definition: Json): string[] {
  return Object(definition).options ?? [];
}
