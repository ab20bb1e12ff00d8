// What triggers post also goes to `triggers.notify`.

import type { PostListener } from "../agents/post-effects.ts";
import type { Config } from "../base/config.ts";
import type { StoredFile } from "../base/file-reference.ts";
import { putNotification } from "../store/outbox.ts";
import type { Tx } from "../store/schema.ts";

interface Notification {
  space: string;
  chat: string;
  /** Absent: it has been deleted. */
  trigger?: string;
  runId?: string;
  text: string;
  files?: StoredFile[];
}

export async function queueNotification(
  tx: Tx,
  config: Config,
  { files = [], ...notification }: Notification,
): Promise<void> {
  if (!config.triggers.notify) return;
  await putNotification(tx, "triggers", {
    type: "trigger.post",
    ...notification,
    ...(files.length > 0 && { files }),
  });
}

/** Queues a notification for each post of a firing, and for no other. */
export function notifyOfPosts(config: Config): PostListener {
  return async (tx, { space, name: chat }, runId, post) => {
    const firing = await tx
      .selectFrom("firings")
      .leftJoin("triggers", "triggers.id", "trigger_id")
      .select("name")
      .where("firings.id", "=", runId)
      .executeTakeFirst();
    if (firing)
      await queueNotification(tx, config, { space, chat, trigger: firing.name ?? undefined, runId, ...post });
  };
}
