// A trigger that began with a stored token fires for as long as that token stands.

import { type Principal, storedScope } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db, Tx } from "../store/schema.ts";
import { hasExpired, identityOf, requireToken, revokedText, tokenById, tokensIn } from "../store/tokens.ts";
import { parseScope } from "./authority.ts";
import { adoptObject, inState, saveTrigger } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { dropQueued, findTrigger, type Trigger } from "./rows.ts";

/** They are kept, since a token is also revoked when it is replaced. Whoever resumes one takes it over. */
export async function disableAllOf(parts: RegistryParts, tx: Tx, tokenId: string): Promise<void> {
  const candidates = tx.selectFrom("triggers").select(["id", "scope"]).where("scope", "like", `%${tokenId}%`);
  for (const { id, scope } of await candidates.execute()) {
    if (parseScope(scope).tokenId !== tokenId) continue;
    await dropQueued(tx, id);
    await adoptObject(parts, tx, id);
    const trigger = await findTrigger(parts, tx, id);
    if (!trigger) continue;
    const ended = await inState(
      tx,
      trigger,
      { state: "disabled", reason: revokedText(tokenId) },
      parts.now(),
    );
    await saveTrigger(tx, { ...ended, row: { ...ended.row, hook_hash: null } });
  }
}

export async function isOrphan(db: Db, { row }: Pick<Trigger, "row">): Promise<boolean> {
  const { tokenId } = parseScope(row.scope);
  return tokenId !== undefined && !(await tokenById(db, tokenId));
}

/** A customer's trigger stays confined, and under its quota, whoever takes it over. */
export function takenOver(trigger: Trigger, { token, tokenId }: Principal): Trigger {
  const scope = parseScope(trigger.row.scope);
  const taken = storedScope({ ...scope, token: token ?? scope.token, tokenId });
  return { ...trigger, row: { ...trigger.row, scope: JSON.stringify(taken) } };
}

/** For a registration that adds a trigger. */
export async function checkRoom(
  { quotas }: RegistryParts,
  db: Db,
  space: string,
  { token }: Principal,
): Promise<void> {
  if (token === undefined) return;
  const rows = db.selectFrom("triggers").select("scope").where("space_id", "=", spaceId(space));
  const scopes = (await rows.where("state", "!=", "done").execute()).map(({ scope }) => parseScope(scope));
  quotas.checkTriggers({ space, scope: { token } }, scopes.filter((each) => each.token !== undefined).length);
}

/** Tokens for a browser are short-lived, so an expired one's triggers fire while its customer has another. */
export async function checkFiring({ store, quotas }: RegistryParts, { row }: Trigger): Promise<void> {
  const { token, tokenId } = parseScope(row.scope);
  const sponsor = await requireToken(store.db, { tokenId });
  if (token === undefined) return;
  await quotas.left({ space: row.space, scope: { token } }, "firings");
  if (!sponsor || sponsor.space === null || !hasExpired(sponsor)) return;
  const others = await tokensIn(store.db, row.space);
  if (others.some((other) => !hasExpired(other) && identityOf(other) === identityOf(sponsor))) return;
  const fix = "Its triggers fire while its working space has another with the same agent and context.";
  throw new AnyrtError("token_expired", `The token "${sponsor.name}" has expired. ${fix}`);
}
