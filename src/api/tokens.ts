// A token has 256 random bits, so a plain hash of it cannot be turned back, and can be looked up.

import { randomBytes } from "node:crypto";
import { sha256 } from "../base/ids.ts";
import type { Db, Tables } from "../store/schema.ts";
import { hasExpired } from "../store/tokens.ts";

/** Each scope includes those before it. */
export const SCOPES = ["read", "run", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

export const OWNER = "owner";

export interface TokenSummary {
  name: string;
  scope: Scope;
  /** The one working space that it reaches. Absent: all. */
  workspace?: string;
  /** It can only chat, and only with this agent. */
  agent?: string;
  /** Its chats always have these values. */
  context?: Record<string, string>;
  /** The context variables that its requests may give. They can give no other. */
  openContext?: string[];
  /** Although it is bound, it may answer the approvals that are for staff. */
  staff?: boolean;
  createdAt: string;
  expiresAt?: string;
}

export function newSecret(): string {
  return `anyrt_${randomBytes(32).toString("base64url")}`;
}

/** It lasts as long as this process, and is never stored. */
export function ownerToken(): TokenSummary {
  return { name: OWNER, scope: "admin", createdAt: new Date(performance.timeOrigin).toISOString() };
}

/** `undefined` for one that is unknown, revoked or expired. Nothing is cached, so a revocation counts at once. */
export async function findToken(db: Db, secret: string): Promise<TokenSummary | undefined> {
  const row = await db.selectFrom("tokens").selectAll().where("hash", "=", sha256(secret)).executeTakeFirst();
  return row && !hasExpired(row) ? tokenOf(row) : undefined;
}

export function tokenOf(row: Tables["tokens"]): TokenSummary {
  const { name, scope, space, agent, context, open_context, is_staff, created_at, expires_at } = row;
  return {
    name,
    scope,
    ...(space !== null && { workspace: space }),
    ...(agent !== null && { agent }),
    ...(context !== null && { context: JSON.parse(context) as Record<string, string> }),
    ...(open_context !== null && { openContext: JSON.parse(open_context) as string[] }),
    ...(is_staff === 1 && { staff: true }),
    createdAt: new Date(created_at).toISOString(),
    ...(expires_at !== null && { expiresAt: new Date(expires_at).toISOString() }),
  };
}
