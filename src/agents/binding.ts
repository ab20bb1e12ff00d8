// A chat's first turn fixes its agent and its context for good.

import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import type { Db } from "../store/schema.ts";
import { contextOf, requireToken } from "../store/tokens.ts";
import type { Agents } from "./agents.ts";
import { type Chat, chatId, touchChat } from "./chats.ts";
import { type Context, type ContextField, resolveContext } from "./context.ts";
import type { Principal } from "./scope.ts";

export interface Binding {
  /** Absent: the default agent. */
  agent?: string;
  context: Context;
}

/** `undefined` until the chat has had a turn. */
export async function findBinding(db: Db, chat: Chat): Promise<Binding | undefined> {
  const id = chatId(chat);
  const row = await db
    .selectFrom("chats")
    .select(["agent", "context"])
    .where("id", "=", id)
    .executeTakeFirst();
  if (!row) return undefined;
  if (row.context !== null)
    return { agent: row.agent ?? undefined, context: JSON.parse(row.context) as Context };
  const message = await db
    .selectFrom("messages")
    .select("seq")
    .where("chat_id", "=", id)
    .limit(1)
    .executeTakeFirst();
  return message && { context: {} };
}

interface Opener {
  /** For a sub-agent's chat: the name of the chat at the top. */
  parent?: string;
  principal?: Principal;
}

/** A later turn may repeat what the first one gave, or leave it out. A bound token's can leave out nothing. */
export async function bindChat(
  agents: Agents,
  chat: Chat,
  given: Binding,
  { parent, principal = {} }: Opener = {},
): Promise<Binding> {
  const isBound = principal.token !== undefined;
  const binding = agreed(chat, await settled(agents, chat, given, { parent, isBound }), given);
  if (isBound) await checkOwn(agents, chat, binding, given, principal);
  return binding;
}

/** The binding that the chat has, or else the one that it gets now. */
async function settled(
  agents: Agents,
  chat: Chat,
  given: Binding,
  { parent, isBound }: { parent?: string; isBound: boolean },
): Promise<Binding> {
  const { store } = agents.parts;
  const found = await findBinding(store.db, chat);
  if (found) return found;
  const { agent } = given;
  if (agent === undefined && Object.keys(given.context).length > 0) {
    throw new AnyrtError("invalid_argument", "Context is for an agent's tools. Name the agent too.");
  }
  if (agent === undefined && parent === undefined && !isBound) return given;
  const context = resolveContext(agent ?? "", await fieldsOf(agents, agent), given.context);
  const defaulted = Object.keys(context).filter((name) => !Object.hasOwn(given.context, name));
  return store.write(
    async (tx) => {
      const raced = await findBinding(tx, chat);
      if (raced) return raced;
      await touchChat(tx, chat, Date.now());
      const row = { agent, parent, context: JSON.stringify(context), defaulted: JSON.stringify(defaulted) };
      await tx.updateTable("chats").set(row).where("id", "=", chatId(chat)).execute();
      return { agent, context };
    },
    [`space ${chat.space}`],
  );
}

async function fieldsOf(agents: Agents, agent: string | undefined): Promise<ContextField[]> {
  return agent === undefined ? [] : (await agents.load(agent)).definition.context;
}

/** Beside what the token gave, its chat may have only the agent's defaults and what the token was free to give. */
async function checkOwn(
  agents: Agents,
  chat: Chat,
  { agent, context }: Binding,
  given: Binding,
  principal: Principal,
): Promise<void> {
  const { db } = agents.parts.store;
  const query = db.selectFrom("chats").select(["parent", "defaulted"]).where("id", "=", chatId(chat));
  const row = await query.executeTakeFirst();
  const { open } = contextOf(await requireToken(db, principal));
  const defaults = (await fieldsOf(agents, given.agent)).filter(
    (field) => field.default === context[field.name],
  );
  const allowed = [
    ...Object.keys(given.context),
    ...open,
    ...defaults.map(({ name }) => name),
    ...(JSON.parse(row?.defaulted ?? "[]") as string[]),
  ];
  const isOwn = agent === given.agent && Object.keys(context).every((name) => allowed.includes(name));
  if (isOwn && row?.parent === null) return;
  const cause = `The chat ${shown(chat.name)} has an agent or a context that this token is not for`;
  throw new AnyrtError("chat_forbidden", `${cause}. Start another chat.`);
}

function agreed({ name }: Chat, fixed: Binding, given: Binding): Binding {
  if (given.agent !== undefined && given.agent !== fixed.agent) {
    const owner = fixed.agent === undefined ? "the default agent" : fixed.agent;
    throw new AnyrtError(
      "chat_bound",
      `The chat ${shown(name)} is with ${owner}. Start another for ${given.agent}.`,
    );
  }
  const changed = Object.keys(given.context).filter((key) => given.context[key] !== fixed.context[key]);
  if (changed.length === 0) return fixed;
  const message = `The context of the chat ${shown(name)} cannot change (${changed.join(", ")}). Start another chat.`;
  throw new AnyrtError("chat_bound", message);
}
