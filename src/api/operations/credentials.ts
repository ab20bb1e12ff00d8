// No operation gives back a token that is stored.

import { z } from "zod";
import { contextField, givenContext } from "../../agents/context.ts";
import { agentName } from "../../agents/names.ts";
import { AnyrtError } from "../../base/errors.ts";
import { sha256 } from "../../base/ids.ts";
import { DAY_MS } from "../../base/local-time.ts";
import { strict } from "../../base/strict.ts";
import { ensureWorkingSpace } from "../../spaces/working.ts";
import type { TokenRow } from "../../store/tokens.ts";
import { defineOperation } from "../operation.ts";
import { revoke } from "../revoke.ts";
import { checkAlone, forgetRevoked, isLeftEmpty, ownSpaceFor } from "../token-spaces.ts";
import { newSecret, OWNER, SCOPES, type TokenSummary, tokenOf } from "../tokens.ts";

const newTokenSchema = strict({
  name: z
    .string()
    .regex(/^\w[\w.@-]{0,99}$/, "expected up to 100 letters, digits and the signs _ . @ -")
    .refine((name) => name !== OWNER, `"${OWNER}" is the name of ANYRT_TOKEN; choose another`),
  scope: z.enum(SCOPES),
  workspace: z
    .string()
    .optional()
    .describe("The one working space that it reaches. Absent: all, or for an agent a new one of its own."),
  agent: agentName.optional().describe("It can then only chat with this agent."),
  context: givenContext.optional().describe("Values that its chats always have, whatever a request says."),
  openContext: z
    .array(contextField.shape.name)
    .max(100)
    .optional()
    .describe("The context variables that its requests may give. They can give no other."),
  share: z
    .boolean()
    .optional()
    .describe(
      "It may join tokens for another agent or context in its working space, and all read each other's chats.",
    ),
  staff: z
    .boolean()
    .optional()
    .describe("Although it is bound, it may answer the approvals that are for staff."),
  expiresInDays: z.number().positive().max(36_500).optional().describe("Absent: it does not expire."),
})
  .refine(
    ({ share, workspace }) => !share || workspace !== undefined,
    "share is for a working space that you name",
  )
  .refine(
    ({ context = {}, openContext = [] }) => !openContext.some((name) => Object.hasOwn(context, name)),
    "a context variable is either fixed or open",
  )
  .refine(
    ({ agent, scope }) => agent === undefined || scope !== "admin",
    'a token for an agent has the scope "read" or "run"',
  )
  .refine(
    ({ agent, context, openContext }) => agent !== undefined || (context ?? openContext) === undefined,
    "context is for an agent's tools, so name the agent too",
  );

const tokenSchema = z.object({
  name: z.string(),
  scope: z.enum(SCOPES),
  workspace: z.string().optional(),
  agent: z.string().optional(),
  context: z.record(z.string(), z.string()).optional(),
  openContext: z.array(z.string()).optional(),
  staff: z.boolean().optional(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().optional(),
}) satisfies z.ZodType<TokenSummary>;

function rowOf(given: z.output<typeof newTokenSchema>, secret: string): TokenRow {
  const { name, scope, workspace, agent, context, openContext, staff, expiresInDays } = given;
  const created_at = Date.now();
  return {
    name,
    hash: sha256(secret),
    scope,
    space: workspace ?? null,
    agent: agent ?? null,
    context: context ? JSON.stringify(context) : null,
    open_context: openContext ? JSON.stringify(openContext) : null,
    is_staff: staff ? 1 : 0,
    created_at,
    expires_at: expiresInDays === undefined ? null : Math.round(created_at + expiresInDays * DAY_MS),
  };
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
  run: async (_, { system }) =>
    (await system.store.db.selectFrom("tokens").selectAll().orderBy("name").execute()).map(tokenOf),
});

export const createToken = defineOperation({
  name: "tokens.create",
  summary: "Make a token, which only this reply shows",
  http: "POST /tokens",
  access: "owner",
  input: newTokenSchema,
  output: tokenSchema.extend({ token: z.string() }),
  async run(given, { system: { store, agents } }) {
    const { name, workspace, agent, share } = given;
    if (agent !== undefined) await agents.stored(agent);
    if (workspace !== undefined) await ensureWorkingSpace(store, workspace);
    const isVacated = workspace !== undefined && (await isLeftEmpty(store, workspace));
    const token = newSecret();
    // This write has the store to itself, so of two tokens that are made at once the second meets the first.
    return store.write(async (tx) => {
      if (await tx.selectFrom("tokens").select("name").where("name", "=", name).executeTakeFirst())
        throw new AnyrtError(
          "token_exists",
          `A token "${name}" exists. Revoke it first, or choose another name.`,
        );
      const row = rowOf(given, token);
      if (isVacated) await forgetRevoked(tx, workspace);
      if (workspace !== undefined && !share) await checkAlone(tx, workspace, row);
      if (workspace === undefined && agent !== undefined) row.space = await ownSpaceFor(tx, row);
      await tx.insertInto("tokens").values(row).execute();
      return { ...tokenOf(row), token };
    });
  },
});

export const revokeToken = defineOperation({
  name: "tokens.revoke",
  summary: "Revoke a token, cancel its runs and disable its triggers",
  http: "DELETE /tokens/:name",
  access: "owner",
  args: ["name"],
  input: strict({ name: z.string() }),
  run: ({ name }, { system }) => revoke(system, name),
});
