// The home's secrets that a working space's confined cells may use.

import { AnyrtError } from "../../base/errors.ts";
import type { Db } from "../schema.ts";
import type { Store } from "../store.ts";
import { isSignIn } from "./rows.ts";

/** In place of a working space's name. */
export const EVERY_SPACE = "*";

export interface Share {
  name: string;
  space: string;
}

export function noSecret(name: string, space?: string): AnyrtError {
  const command = `anyrt secrets ls${space === undefined ? "" : ` --space ${space}`}`;
  return new AnyrtError("secret_missing", `No secret "${name}". "${command}" lists them.`);
}

export function share(store: Store, { name, space }: Share): Promise<void> {
  return store.write(async (tx) => {
    const row = await tx.selectFrom("secrets").selectAll().where("name", "=", name).executeTakeFirst();
    if (!row) throw noSecret(name);
    if (isSignIn(row)) {
      const fix = 'Sign in for that space with "anyrt connect NAME --space SPACE".';
      throw new AnyrtError(
        "secret_forbidden",
        `"${name}" is a personal sign-in, so it is not shared. ${fix}`,
      );
    }
    const insert = tx.insertInto("secret_shares").values({ name, space });
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
  });
}

export function unshare(store: Store, { name, space }: Share): Promise<void> {
  return store.write(async (tx) => {
    // Taking back one space's share would seem to work, and change nothing.
    if (space !== EVERY_SPACE && (await isShared(tx, { name, space: EVERY_SPACE }))) {
      const fix = `Take that back with --space "${EVERY_SPACE}", and share it with those that need it.`;
      throw new AnyrtError("invalid_argument", `"${name}" is shared with every working space. ${fix}`);
    }
    const rows = tx.deleteFrom("secret_shares").where("name", "=", name).where("space", "=", space);
    if ((await rows.executeTakeFirst()).numDeletedRows > 0n) return;
    const message = `"${name}" is not shared with "${space}". "anyrt secrets ls" shows what is.`;
    throw new AnyrtError("secret_missing", message);
  });
}

export async function isShared(db: Db, { name, space }: Share): Promise<boolean> {
  const rows = db.selectFrom("secret_shares").select("name").where("name", "=", name);
  return (await rows.where("space", "in", [space, EVERY_SPACE]).executeTakeFirst()) !== undefined;
}

export function listShares(db: Db): Promise<Share[]> {
  return db.selectFrom("secret_shares").selectAll().orderBy("space").execute();
}
