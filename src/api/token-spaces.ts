// Which working space a bound token gets. Whoever is in a space reads all its chats, so it is one customer's
// unless the owner says that they share it.

import { randomBytes } from "node:crypto";
import { AnyrtError } from "../base/errors.ts";
import { sha256 } from "../base/ids.ts";
import { ensureSpace, findSpace } from "../spaces/spaces.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { storedBytes } from "../store/stored-bytes.ts";
import { contextOf, identityOf, type TokenRow, tokensIn } from "../store/tokens.ts";

const STEM_CHARS = 50;
const SUFFIX_BYTES = 4;

/** Staff work in a customer's space, and are no customer unless they have a context. */
function isCustomer(token: TokenRow): boolean {
  return token.is_staff === 0 || hasContext(token);
}

function hasContext(token: TokenRow): boolean {
  return Object.keys(contextOf(token).fixed).length > 0;
}

/** What a revoked token stored stays in its space, so the space stays its customer's. */
export async function rememberRevoked(tx: Tx, token: TokenRow): Promise<void> {
  if (token.space === null || !isCustomer(token)) return;
  await tx
    .insertInto("revoked_tokens")
    .values({ space: token.space, name: token.name, identity: sha256(identityOf(token)) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Whether only revoked tokens are left of a space's customers. It may read much, so call it before a transaction. */
export async function isLeftEmpty(store: Store, space: string): Promise<boolean> {
  const has = async (table: "revoked_tokens" | "chats" | "secrets"): Promise<boolean> =>
    (await store.db.selectFrom(table).select("name").where("space", "=", space).limit(1).execute()).length >
    0;
  if (!(await has("revoked_tokens")) || (await has("chats")) || (await has("secrets"))) return false;
  return (await storedBytes(store, { kind: "space", name: space })) === 0;
}

export async function forgetRevoked(tx: Tx, space: string): Promise<void> {
  await tx.deleteFrom("revoked_tokens").where("space", "=", space).execute();
}

/** A token of the space, live, expired or revoked, that stands for someone else. */
async function rivalIn(db: Db, space: string, token: TokenRow): Promise<string | undefined> {
  const identity = identityOf(token);
  const stored = (await tokensIn(db, space)).find(
    (each) => isCustomer(each) && identityOf(each) !== identity,
  );
  if (stored) return `the token "${stored.name}"`;
  const revoked = await db
    .selectFrom("revoked_tokens")
    .select("name")
    .where("space", "=", space)
    .where("identity", "!=", sha256(identity))
    .executeTakeFirst();
  return revoked && `what was stored with the revoked token "${revoked.name}"`;
}

export async function checkAlone(db: Db, space: string, token: TokenRow): Promise<void> {
  const rival = isCustomer(token) && (await rivalIn(db, space, token));
  if (!rival) return;
  const cause = `The working space "${space}" has ${rival}, which is for another agent or another context`;
  const fix = 'Choose another space, or say that they share this one with --share ("share": true).';
  throw new AnyrtError("space_taken", `${cause}. Whoever is in a space reads all its chats. ${fix}`);
}

/**
 * A new space. A token that takes the place of a revoked one, with its name, its agent and its context, gets that
 * one's own space again. With no context, nothing says that the two are the same person.
 */
export async function ownSpaceFor(tx: Tx, token: TokenRow): Promise<string> {
  const stem = token.name
    .replace(/\W/g, "-")
    .replace(/^(?![a-z])/i, "t")
    .slice(0, STEM_CHARS);
  const isOwn = new RegExp(`^${stem}-[0-9a-f]{${2 * SUFFIX_BYTES}}$`);
  const namesakes = tx.selectFrom("revoked_tokens").select("space").where("name", "=", token.name);
  const earlier = await namesakes.where("identity", "=", sha256(identityOf(token))).execute();
  for (const { space } of hasContext(token) ? earlier : [])
    if (isOwn.test(space) && !(await rivalIn(tx, space, token))) return space;
  for (;;) {
    const space = `${stem}-${randomBytes(SUFFIX_BYTES).toString("hex")}`;
    if (!(await findSpace(tx, space))) return (await ensureSpace(tx, space, "working")).name;
  }
}
