import { type SqlBool, sql } from "kysely";
import type { Tx } from "./schema.ts";

/** Tells at once whether a property has both days and times. A query must repeat the condition to the letter. */
export async function indexDates(tx: Tx): Promise<void> {
  await tx.schema
    .createIndex("object_values_by_date_form")
    .on("object_values")
    .expression(sql`field, length(text)`)
    .where(sql<SqlBool>`text like '____-__-__%'`)
    .execute();
}
