// Only what no object uses is removed, so no value is lost. A deleted object counts, since it can be restored.

import type { Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { fieldNumber } from "./derive.ts";
import type { Property } from "./properties.ts";
import { getProperty, typeOf } from "./types.ts";
import type { Writer } from "./writer.ts";

/** With `property`, the type stays. With `option`, the property does too. */
export async function removeUnused(
  writer: Writer,
  xKey: string,
  property?: string,
  option?: string,
): Promise<void> {
  const type = await writer.type(xKey);
  const definition = property === undefined ? undefined : getProperty(type, property);
  const builtIn = typeOf(xKey, undefined);
  if (builtIn && (property === undefined || builtIn.properties.some((own) => own.xKey === property)))
    throw new AnyrtError("read_only", `Every space has ${shown(property ?? xKey)}, so it cannot be removed.`);
  await writer.unsetType(
    xKey,
    property,
    definition && option !== undefined ? without(definition, option) : null,
  );
  const spaceId = writer.draft.space.id;
  writer.draft.onCommit(async (tx) => {
    let users = tx.selectFrom("objects").select(["name", "deleted"]);
    users = users.where("space_id", "=", spaceId).where("type", "=", xKey);
    if (property !== undefined) {
      const field = fieldNumber(spaceId, xKey, property);
      users = users.where(({ exists, selectFrom }) =>
        exists(
          selectFrom("object_values")
            .select("field")
            .whereRef("object_id", "=", "objects.id")
            .where("field", "=", field)
            .$if(option !== undefined, (values) => values.where("text", "=", option as string)),
        ),
      );
    }
    const user = await users.limit(1).executeTakeFirst();
    if (!user) return;
    const who = `${shown(user.name)}${user.deleted ? ", which is deleted and can be restored," : ""}`;
    const value = option === undefined ? "a value" : shown(option);
    const cause = property === undefined ? "has this type" : `has ${value} for ${shown(property)}`;
    throw new AnyrtError("in_use", `${who} ${cause}. Only what no object uses can be removed.`);
  });
}

function without({ xKey, options = [], ...rest }: Property, option: string): Json {
  const left = options.filter((each) => each !== option);
  if (left.length === options.length)
    throw new AnyrtError("invalid_argument", `${shown(xKey)} has no option ${shown(option)}.`);
  if (left.length === 0)
    throw new AnyrtError(
      "invalid_argument",
      `${shown(xKey)} needs one option. Add another first, or remove the property.`,
    );
  return { ...rest, options: left } as Json;
}
