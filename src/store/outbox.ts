// A notification is stored in the transaction of what it tells of, and sent afterwards.

import type { Selectable } from "kysely";
import { randomId } from "../base/ids.ts";
import type { Db, Tables, Tx } from "./schema.ts";
import type { Store } from "./store.ts";

export type Notification = Selectable<Tables["notifications"]>;

/** The section of the settings whose `notify` says where it goes. */
export type Section = Notification["section"];

interface Content {
  type: string;
  space: string;
  chat?: string;
}

export async function putNotification(tx: Tx, section: Section, content: Content): Promise<void> {
  const { type, ...fields } = content;
  const body = JSON.stringify({ type, timestamp: new Date(), ...fields });
  const { space, chat = null } = content;
  await tx
    .insertInto("notifications")
    .values({ id: randomId("msg"), section, space, chat, body, attempts: 0, next_at: 0 })
    .execute();
}

export function oldestDue(db: Db, section: Section, now: number): Promise<Notification | undefined> {
  const due = db.selectFrom("notifications").selectAll().where("section", "=", section);
  return due.where("next_at", "<=", now).orderBy("seq").limit(1).executeTakeFirst();
}

/** Returns false if another process has changed it since it was read. */
export async function reschedule(
  store: Store,
  { seq, attempts }: Pick<Notification, "seq" | "attempts">,
  next: Pick<Notification, "attempts" | "next_at">,
): Promise<boolean> {
  const { numUpdatedRows } = await store.write((tx) => {
    const row = tx.updateTable("notifications").set(next).where("seq", "=", seq);
    return row.where("attempts", "=", attempts).executeTakeFirstOrThrow();
  }, []);
  return numUpdatedRows > 0n;
}

export async function removeNotification(store: Store, { seq }: Notification): Promise<void> {
  await store.write((tx) => tx.deleteFrom("notifications").where("seq", "=", seq).execute(), []);
}
