// What triggers post also goes to `triggers.notify`.

import type { PostListener } from "../agents/post-effects.ts";
import type { Config } from "../base/config.ts";
import { putNotification } from "../store/outbox.ts";
import type { Tx } from "../store/schema.ts";

interface Notification {
  space: string;
  chat: string;
  /** Absent: it has been deleted. */
  trigger?: string;
  runId?: string;
  text: string;
}

export async function queueNotification(tx: Tx, config: Config, notification: Notification): Promise<void> {
  if (config.triggers.notify)
    await putNotification(tx, "triggers", { type: "trigger.post", ...notification });
}

/** Queues a notification for each post of a firing, and for no other. */
export function notifyOfPosts(config: Config): PostListener {
  return async (tx, { space, name: chat }, runId, text) => {
    const firing = await tx
      .selectFrom("firings")
      .leftJoin("triggers", "triggers.id", "trigger_id")
      .select("name")
      .where("firings.id", "=", runId)
      .executeTakeFirst();
    if (firing)
      await queueNotification(tx, config, { space, chat, trigger: firing.name ?? undefined, runId, text });
  };
}
