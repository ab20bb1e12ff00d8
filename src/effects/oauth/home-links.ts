// The owner's sign-in from a browser has no run to wait in, so its attempt is stored by itself: one for each credential.

import { AnyrtError } from "../../base/errors.ts";
import { sha256 } from "../../base/ids.ts";
import type { Db } from "../../store/schema.ts";
import { readSetting, WHOLE_HOME, writeSetting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

/** In a `state`, where a customer's has the id of a run. */
export const HOME_STATE = "home";

type Pending = { stateHash: string; sealed: string; dueAt: number };

function keyOf(secret: string): string {
  return `sign-in.${secret}`;
}

export function keepAttempt(store: Store, secret: string, pending: Pending): Promise<void> {
  return store.write((tx) => writeSetting(tx, WHOLE_HOME, keyOf(secret), pending));
}

/** Gives the sealed attempt, once. */
export async function takeAttempt(store: Store, secret: string, state: string): Promise<string> {
  async function find(db: Db): Promise<string> {
    const pending = (await readSetting(db, WHOLE_HOME, keyOf(secret))) as Pending | undefined;
    if (pending?.stateHash === sha256(state) && pending.dueAt > Date.now()) return pending.sealed;
    throw new AnyrtError("unknown_sign_in", "This sign-in is unknown, used or expired. Begin it again.");
  }
  // Anyone can ask, so a wrong state takes no lock.
  await find(store.db);
  return store.write(async (tx) => {
    const sealed = await find(tx);
    await writeSetting(tx, WHOLE_HOME, keyOf(secret), null);
    return sealed;
  });
}
