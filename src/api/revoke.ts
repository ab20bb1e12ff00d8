import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import { getRun, requestCancel, unfinishedRoots, withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import { nudge } from "../runs/waiting/waits.ts";
import type { System } from "../runtime.ts";
import type { Db, Tx } from "../store/schema.ts";
import { tokenIdOf } from "../store/tokens.ts";
import { rememberRevoked } from "./token-spaces.ts";

/**
 * Ends a token and all that it set up, and returns once its runs have ended. One write decides it all, so a process
 * that dies after it leaves only runs that end as soon as any other takes them up.
 */
export async function revoke({ store, runs, triggers }: System, name: string): Promise<void> {
  const loaded = await triggers();
  const roots = await store.write(async (tx) => {
    const token = await tx.deleteFrom("tokens").where("name", "=", name).returningAll().executeTakeFirst();
    if (!token) throw await unknownToken(tx, name);
    const tokenId = tokenIdOf(name, token.created_at);
    await rememberRevoked(tx, token);
    await loaded.disableAllOf(tx, tokenId);
    return markCancelled(tx, tokenId, token.space ?? undefined);
  });
  await Promise.all(roots.map((id) => runs.cancel(id)));
}

async function markCancelled(tx: Tx, tokenId: string, space: string | undefined): Promise<string[]> {
  const marked: string[] = [];
  for (const id of await unfinishedRoots(tx, space)) {
    const { row, plan } = await withPlan(tx, await getRun(tx, id));
    if (scopeOf(plan).tokenId !== tokenId) continue;
    await requestCancel(tx, id);
    if (row.status === "suspended") await nudge(tx, id, id);
    marked.push(id);
  }
  return marked;
}

async function unknownToken(db: Db, name: string): Promise<AnyrtError> {
  const names = (await db.selectFrom("tokens").select("name").orderBy("name").execute()).map(
    (row) => row.name,
  );
  return new AnyrtError("unknown_token", `No token ${shown(name)}. There are: ${choices(name, names)}.`);
}
