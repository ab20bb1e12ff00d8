// A run and a trigger name the stored token that they began with, and last only as long as it does.

import type { Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { prepared } from "./prepared.ts";
import type { Db, Tables } from "./schema.ts";

export type TokenRow = Tables["tokens"];

/** A name is free again once its token is revoked, so the id has the time of its making too. */
export function tokenIdOf(name: string, createdAt: number): string {
  return `${name} ${createdAt}`;
}

const selectToken = prepared((db, { name }: { name: string }) =>
  db.selectFrom("tokens").selectAll().where("name", "=", name),
);

function nameIn(tokenId: string): string {
  return tokenId.slice(0, tokenId.indexOf(" "));
}

/** `undefined`: it is revoked. One that has expired is still found. */
export async function tokenById(db: Db, tokenId: string): Promise<TokenRow | undefined> {
  const [row] = (await selectToken(db, { name: nameIn(tokenId) })).rows;
  return row && tokenIdOf(row.name, row.created_at) === tokenId ? row : undefined;
}

export function revokedText(tokenId: string): string {
  return `The token "${nameIn(tokenId)}" was revoked.`;
}

/**
 * The token of a scope, if it has one. A revocation has the store to itself, so a write that calls this either comes
 * before it and is found by it, or comes after it and throws.
 */
export async function requireToken(db: Db, { tokenId }: { tokenId?: Json }): Promise<TokenRow | undefined> {
  if (typeof tokenId !== "string") return undefined;
  const row = await tokenById(db, tokenId);
  if (row) return row;
  throw new AnyrtError("token_revoked", `${revokedText(tokenId)} Nothing more starts in its name.`);
}

/** The context values that a token fixes, and the names of those that it leaves to its requests. */
export function contextOf(row: TokenRow | undefined): { fixed: Record<string, string>; open: string[] } {
  return { fixed: JSON.parse(row?.context ?? "{}"), open: JSON.parse(row?.open_context ?? "[]") };
}

/** Whom a bound token stands for: its agent and its context. */
export function identityOf(row: TokenRow): string {
  return JSON.stringify([row.agent, Object.entries(contextOf(row).fixed).sort()]);
}

export function hasExpired({ expires_at }: TokenRow): boolean {
  return expires_at !== null && expires_at <= Date.now();
}

export function tokensIn(db: Db, space: string): Promise<TokenRow[]> {
  return db.selectFrom("tokens").selectAll().where("space", "=", space).orderBy("name").execute();
}
