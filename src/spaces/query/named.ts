import { sql } from "kysely";
import { isPostgres, startOf } from "../../store/dialect.ts";
import type { Db } from "../../store/schema.ts";
import { nameKey } from "../link-targets.ts";

/** The oldest object of that type and name. It is no scan, so a transaction may ask. */
export async function idOfNamed(
  db: Db,
  spaceId: string,
  { type, name, except }: { type: string; name: string; except: string },
): Promise<string | undefined> {
  const key = nameKey(name);
  const row = await db
    .selectFrom("objects")
    .select("id")
    .where("space_id", "=", spaceId)
    .where("type", "=", type)
    .where("name_key", "=", key)
    .$if(isPostgres(db), (query) => query.where(startOf(sql`name_key`), "=", startOf(sql`${key}`)))
    .where("name", "=", name)
    .where("deleted", "=", 0)
    .where("id", "!=", except)
    // Without the `+`, the store may walk the whole space in that order.
    .orderBy(sql`+created_at`)
    .orderBy("id")
    .limit(1)
    .executeTakeFirst();
  return row?.id;
}
