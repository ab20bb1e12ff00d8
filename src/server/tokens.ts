// A token has 256 random bits, so a plain hash of it cannot be turned back, and can be looked up.

import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Agents } from "../agents/agents.ts";
import { givenContext } from "../agents/context.ts";
import { agentName } from "../agents/names.ts";
import { parseArgument } from "../api/arguments.ts";
import { AnyrtError } from "../base/errors.ts";
import { sha256 } from "../base/ids.ts";
import { DAY_MS } from "../base/local-time.ts";
import { choices, shown, strict } from "../base/strict.ts";
import type { NewToken, Scope, TokenSummary } from "../client/types.ts";
import { ensureWorkingSpace } from "../spaces/working.ts";
import type { Tables } from "../store/schema.ts";
import type { Store } from "../store/store.ts";

export const SCOPES = ["read", "run", "admin"] as const satisfies Scope[];
const OWNER = "owner";

export const newTokenSchema = strict({
  name: z
    .string()
    .regex(/^\w[\w.@-]{0,99}$/, "expected up to 100 letters, digits and the signs _ . @ -")
    .refine((name) => name !== OWNER, `"${OWNER}" is the name of ANYRT_TOKEN; choose another`),
  scope: z.enum(SCOPES),
  workspace: z.string().optional(),
  agent: agentName.optional(),
  context: givenContext.optional(),
  expiresInDays: z.number().positive().max(36_500).optional(),
})
  .refine(
    ({ agent, workspace }) => agent === undefined || workspace !== undefined,
    "a token for an agent needs a workspace, since it reads all the chats there",
  )
  .refine(
    ({ agent, scope }) => agent === undefined || scope !== "admin",
    'a token for an agent has the scope "read" or "run"',
  )
  .refine(
    ({ agent, context }) => agent !== undefined || context === undefined,
    "context is for an agent's tools, so name the agent too",
  ) satisfies z.ZodType<NewToken>;

export function newSecret(): string {
  return `anyrt_${randomBytes(32).toString("base64url")}`;
}

export class Tokens {
  private readonly store: Store;
  private readonly agents: Agents;
  private readonly ownerHash: string | undefined;
  private readonly owner: TokenSummary = { name: OWNER, scope: "admin", createdAt: new Date().toISOString() };

  /** The owner's token lasts as long as this process, and is never stored. */
  constructor({ store, agents }: { store: Store; agents: Agents }, ownerToken?: string) {
    this.store = store;
    this.agents = agents;
    this.ownerHash = ownerToken && sha256(ownerToken);
  }

  /** `undefined` for one that is unknown, revoked or expired. Nothing is cached, so a revocation counts at once. */
  async find(secret: string): Promise<TokenSummary | undefined> {
    const hash = sha256(secret);
    if (hash === this.ownerHash) return this.owner;
    const row = await this.store.db
      .selectFrom("tokens")
      .selectAll()
      .where("hash", "=", hash)
      .executeTakeFirst();
    return row && (row.expires_at ?? Infinity) > Date.now() ? summaryOf(row) : undefined;
  }

  async create(given: NewToken): Promise<TokenSummary & { token: string }> {
    const {
      name,
      scope,
      workspace,
      agent = null,
      context,
      expiresInDays,
    } = parseArgument("token", newTokenSchema, given);
    if (agent !== null) await this.agents.stored(agent);
    if (workspace !== undefined) await ensureWorkingSpace(this.store, workspace);
    const token = newSecret();
    const created_at = Date.now();
    const expires_at = expiresInDays === undefined ? null : Math.round(created_at + expiresInDays * DAY_MS);
    const row = {
      name,
      hash: sha256(token),
      scope,
      space: workspace ?? null,
      agent,
      context: context ? JSON.stringify(context) : null,
      created_at,
      expires_at,
    };
    const { numInsertedOrUpdatedRows } = await this.store.write((tx) =>
      tx
        .insertInto("tokens")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doNothing())
        .executeTakeFirstOrThrow(),
    );
    if (numInsertedOrUpdatedRows) return { ...summaryOf(row), token };
    throw new AnyrtError(
      "token_exists",
      `A token "${name}" exists. Revoke it first, or choose another name.`,
    );
  }

  async list(): Promise<TokenSummary[]> {
    return (await this.store.db.selectFrom("tokens").selectAll().orderBy("name").execute()).map(summaryOf);
  }

  async revoke(name: string): Promise<void> {
    const { numDeletedRows } = await this.store.write((tx) =>
      tx.deleteFrom("tokens").where("name", "=", name).executeTakeFirstOrThrow(),
    );
    if (numDeletedRows) return;
    const names = (await this.list()).map((token) => token.name);
    throw new AnyrtError("unknown_token", `No token ${shown(name)}. There are: ${choices(name, names)}.`);
  }
}

function summaryOf({
  name,
  scope,
  space,
  agent,
  context,
  created_at,
  expires_at,
}: Tables["tokens"]): TokenSummary {
  return {
    name,
    scope,
    ...(space !== null && { workspace: space }),
    ...(agent !== null && { agent }),
    ...(context !== null && { context: JSON.parse(context) as Record<string, string> }),
    createdAt: new Date(created_at).toISOString(),
    ...(expires_at !== null && { expiresAt: new Date(expires_at).toISOString() }),
  };
}
