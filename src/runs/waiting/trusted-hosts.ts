// The standing approvals of a host that hold in a whole working space.

import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import type { Db, Tables } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Answer } from "../trace/journal.ts";
import { HOST_APPROVAL, WHOLE_SPACE } from "./waits.ts";

interface Trust {
  space: string;
  host: string;
}

function keyOf({ space, host }: Trust): Omit<Tables["approvals"], "answerer"> {
  return { space, chat: WHOLE_SPACE, agent: "", tool: HOST_APPROVAL + host };
}

export async function trustedHostsOf(db: Db, space: string): Promise<string[]> {
  const rows = db.selectFrom("approvals").select("tool").where("space", "=", space);
  const tools = await rows.where("chat", "=", WHOLE_SPACE).execute();
  return tools.map(({ tool }) => tool.slice(HOST_APPROVAL.length)).sort();
}

export async function trustHost(store: Store, trust: Trust, by: Answer["by"]): Promise<void> {
  const row = { ...keyOf(trust), answerer: JSON.stringify(by) };
  await store.write((tx) =>
    tx
      .insertInto("approvals")
      .values(row)
      .onConflict((conflict) => conflict.doNothing())
      .execute(),
  );
}

export function distrustHost(store: Store, trust: Trust): Promise<void> {
  return store.write(async (tx) => {
    const rows = tx.deleteFrom("approvals").where((where) => where.and(keyOf(trust)));
    if ((await rows.executeTakeFirst()).numDeletedRows > 0n) return;
    throw new AnyrtError("unknown_host", `${shown(trust.host)} is not approved for this working space.`);
  });
}
