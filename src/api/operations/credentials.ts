// No operation gives back a token that is stored.

import { z } from "zod";
import { givenContext } from "../../agents/context.ts";
import { agentName } from "../../agents/names.ts";
import { AnyrtError } from "../../base/errors.ts";
import { sha256 } from "../../base/ids.ts";
import { DAY_MS } from "../../base/local-time.ts";
import { choices, shown, strict } from "../../base/strict.ts";
import { ensureWorkingSpace } from "../../spaces/working.ts";
import type { Db } from "../../store/schema.ts";
import { defineOperation } from "../operation.ts";
import { newSecret, OWNER, SCOPES, type TokenSummary, tokenOf } from "../tokens.ts";

const newTokenSchema = strict({
  name: z
    .string()
    .regex(/^\w[\w.@-]{0,99}$/, "expected up to 100 letters, digits and the signs _ . @ -")
    .refine((name) => name !== OWNER, `"${OWNER}" is the name of ANYRT_TOKEN; choose another`),
  scope: z.enum(SCOPES),
  workspace: z.string().optional().describe("The one working space that it reaches. Absent: all."),
  agent: agentName.optional().describe("It can then only chat with this agent. It needs a workspace."),
  context: givenContext.optional().describe("Values that its chats always have, whatever a request says."),
  staff: z
    .boolean()
    .optional()
    .describe("Although it is bound, it may answer the approvals that are for staff."),
  expiresInDays: z.number().positive().max(36_500).optional().describe("Absent: it does not expire."),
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
  );

const tokenSchema = z.object({
  name: z.string(),
  scope: z.enum(SCOPES),
  workspace: z.string().optional(),
  agent: z.string().optional(),
  context: z.record(z.string(), z.string()).optional(),
  staff: z.boolean().optional(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().optional(),
}) satisfies z.ZodType<TokenSummary>;

async function readTokens(db: Db): Promise<TokenSummary[]> {
  return (await db.selectFrom("tokens").selectAll().orderBy("name").execute()).map(tokenOf);
}

export const me = defineOperation({
  name: "me",
  summary: "Get the caller's token",
  http: "GET /me",
  access: "read",
  isForChats: true,
  output: tokenSchema,
  run: (_, { caller }) => caller.token,
});

export const listTokens = defineOperation({
  name: "tokens.list",
  summary: "List the stored tokens",
  http: "GET /tokens",
  access: "owner",
  output: z.array(tokenSchema),
  run: (_, { system }) => readTokens(system.store.db),
});

export const createToken = defineOperation({
  name: "tokens.create",
  summary: "Make a token, which only this reply shows",
  http: "POST /tokens",
  access: "owner",
  input: newTokenSchema,
  output: tokenSchema.extend({ token: z.string() }),
  async run(
    { name, scope, workspace, agent = null, context, staff, expiresInDays },
    { system: { store, agents } },
  ) {
    if (agent !== null) await agents.stored(agent);
    if (workspace !== undefined) await ensureWorkingSpace(store, workspace);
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
      is_staff: staff ? 1 : 0,
      created_at,
      expires_at,
    };
    const { numInsertedOrUpdatedRows } = await store.write((tx) =>
      tx
        .insertInto("tokens")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doNothing())
        .executeTakeFirstOrThrow(),
    );
    if (numInsertedOrUpdatedRows) return { ...tokenOf(row), token };
    throw new AnyrtError(
      "token_exists",
      `A token "${name}" exists. Revoke it first, or choose another name.`,
    );
  },
});

export const revokeToken = defineOperation({
  name: "tokens.revoke",
  summary: "Revoke a token",
  http: "DELETE /tokens/:name",
  access: "owner",
  args: ["name"],
  input: strict({ name: z.string() }),
  async run({ name }, { system: { store } }) {
    const { numDeletedRows } = await store.write((tx) =>
      tx.deleteFrom("tokens").where("name", "=", name).executeTakeFirstOrThrow(),
    );
    if (numDeletedRows) return;
    const names = (await readTokens(store.db)).map((token) => token.name);
    throw new AnyrtError("unknown_token", `No token ${shown(name)}. There are: ${choices(name, names)}.`);
  },
});
