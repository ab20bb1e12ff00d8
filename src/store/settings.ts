import type { Json } from "../base/codec.ts";
import { prepared } from "./prepared.ts";
import type { Db, Tx } from "./schema.ts";

/** In place of a space, for the home as a whole. No space has this name. */
export const WHOLE_HOME = "";

const selectSetting = prepared((db, { space, key }: { space: string; key: string }) =>
  db.selectFrom("settings").select("value").where("space", "=", space).where("key", "=", key),
);

export async function readSetting(db: Db, space: string, key: string): Promise<Json | undefined> {
  const [row] = (await selectSetting(db, { space, key })).rows;
  return row && (JSON.parse(row.value) as Json);
}

/** `null` removes the setting. */
export async function writeSetting(tx: Tx, space: string, key: string, value: Json): Promise<void> {
  await tx.deleteFrom("settings").where("space", "=", space).where("key", "=", key).execute();
  if (value === null) return;
  await tx
    .insertInto("settings")
    .values({ space, key, value: JSON.stringify(value) })
    .execute();
}
