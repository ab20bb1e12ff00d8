// Which key a restored home gets, and which of its secrets stay shut.

import type { Env } from "../../base/home.ts";
import type { KeyFile } from "../../store/backup/key.ts";
import { MIN_KEY_CHARS, secretKey } from "../../store/secret-key.ts";
import { Secrets, type StoredSecret } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";

export interface RestoredSecrets {
  key?: KeyFile;
  /** The files that were tried, and are no key or open none of the secrets. */
  wrongKeys: string[];
  /** Those that the home cannot open, in this environment. */
  lost: StoredSecret[];
  /** `key` opens more than ANYRT_SECRET_KEY, which takes its place. */
  isKeyOverridden: boolean;
}

/** Takes the first of the keys that open the most. One that opens nothing may be another home's, so it is not taken. */
export async function settleSecrets(store: Store, keys: KeyFile[], env: Env): Promise<RestoredSecrets> {
  const all = await shutTo(store, "");
  const wrongKeys: string[] = [];
  let best: { key?: KeyFile; lost: StoredSecret[] } = { lost: all };
  for (const key of keys) {
    const lost = await shutTo(store, key.text);
    const opensNone = all.length > 0 && lost.length === all.length;
    if (opensNone || key.text.length < MIN_KEY_CHARS) wrongKeys.push(key.file);
    else if (!best.key || lost.length < best.lost.length) best = { key, lost };
    if (best.key && best.lost.length === 0) break;
  }
  const given = env.ANYRT_SECRET_KEY?.trim();
  const lost = given ? await shutTo(store, given) : best.lost;
  return { key: best.key, wrongKeys, lost, isKeyOverridden: lost.length > best.lost.length };
}

/** A text that is too short for a key gives way to a random one, which opens nothing. */
async function shutTo(store: Store, text: string): Promise<StoredSecret[]> {
  const key = secretKey(undefined, text.length < MIN_KEY_CHARS ? {} : { ANYRT_SECRET_KEY: text });
  return (await new Secrets(store, key).everywhere()).filter(({ isReadable }) => !isReadable);
}
