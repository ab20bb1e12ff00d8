// A type, a property or an option that the run added stays if an object that stays has come to use it.

import { isDeepStrictEqual } from "node:util";
import type { Json } from "../base/codec.ts";
import { shown } from "../base/strict.ts";
import { fieldNumber } from "../spaces/derive.ts";
import type { Draft } from "../spaces/draft.ts";
import { addressOf, HIDDEN_TYPES, MEMORY_TYPE, TYPE_OF_TYPES } from "../spaces/objects.ts";
import { isList } from "../spaces/properties.ts";
import { ABOUT, typeOf } from "../spaces/types.ts";
import type { Reversal } from "./objects.ts";

const LISTS_OF_A_MEMORY = ["tags", "sources", "edges", "keywords"];

/** By the type as it is, and as the undo would have it. */
export async function listsOf(draft: Draft, xKey: string, types: Reversal[]): Promise<Set<string>> {
  if (HIDDEN_TYPES.includes(xKey)) return new Set(xKey === MEMORY_TYPE ? LISTS_OF_A_MEMORY : []);
  const stored = await draft.head(addressOf(draft.space.id, TYPE_OF_TYPES, xKey).objectId);
  const next = types.find(({ head }) => head.name === xKey)?.next.properties ?? [];
  const json = JSON.stringify({ ...Object.fromEntries(next), ...JSON.parse(stored?.properties ?? "{}") });
  return new Set(
    typeOf(xKey, json)
      ?.properties.filter(isList)
      .map((property) => property.xKey),
  );
}

/** `objects` are all that the undo changes in the space. */
export async function keepUsed(draft: Draft, type: Reversal, objects: Reversal[]): Promise<void> {
  const { head, now, next, conflicts } = type;
  const ours = objects.filter((object) => object.head.type === head.name);
  const ids = new Set(ours.map((object) => object.head.id));
  const staying = ours.filter((object) => !object.next.deleted);
  const live = draft.db
    .selectFrom("objects")
    .select("objects.id")
    .where("objects.space_id", "=", head.space_id)
    .where("deleted", "=", 0);
  const hasOther = async (query: typeof live): Promise<boolean> =>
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
    return hasOther(live.where("objects.id", "in", options ? values.where("text", "in", options) : values));
  }

  const isBuiltIn = typeOf(head.name, undefined) !== undefined;
  if (
    next.deleted &&
    !now.deleted &&
    !isBuiltIn &&
    (staying.length > 0 || (await hasOther(live.where("type", "=", head.name))))
  ) {
    type.next = now;
    conflicts.push("The run made it, and other objects have this type by now.");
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
    conflicts.push(`Other objects use ${shown(key)} by now.`);
  }
  // Someone else's property, or one that is in use, needs its type.
  if (next.deleted && !now.deleted && [...next.properties.keys()].some((key) => key !== ABOUT)) {
    next.deleted = false;
    next.properties.set(ABOUT, now.properties.get(ABOUT) ?? {});
  }
}

function optionsOf(definition: Json): string[] {
  return Object(definition).options ?? [];
}
