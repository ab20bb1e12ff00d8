// A firing has the authority of the run that registered its trigger, and never more.

import type { Agents } from "../agents/agents.ts";
import { findBinding } from "../agents/binding.ts";
import { ALL } from "../agents/names.ts";
import { readScope, type Scope, storedScope } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { shortName } from "../spaces/access.ts";
import type { Space } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";
import type { TriggerRow } from "./rows.ts";

/** Who asks for a change to a trigger. */
export interface Caller {
  /** The name of the working space. */
  space: string;
  /** Of the run that asks. Absent: a person does. */
  scope?: Scope;
  rootId?: string;
}

/** What a scope's triggers may name. */
export interface Reach {
  catalog: Catalog;
  spaces: string[];
}

/** It reads the store, so call it before a transaction. */
export async function reachOf(agents: Agents, scope: Scope | undefined): Promise<Reach> {
  if (scope?.agent === undefined) return { catalog: agents.parts.catalog, spaces: [ALL] };
  return (await agents.load(scope.agent)).authorityOf(scope);
}

export function checkSpace({ spaces }: Reach, space: Space): void {
  const name = shortName(space);
  if (space.role === "working" || [ALL, name, space.id].some((each) => spaces.includes(each))) return;
  const declared = `It may watch its working space, and: ${choices(name, spaces)}.`;
  throw new AnyrtError("forbidden", `This agent may not reach the space ${shown(name)}. ${declared}`);
}

/** As JSON. A firing is in no chat of its creator's, and has the configured models and the live releases. */
export function firingScope({ scope = { context: {} } }: Caller): string {
  const {
    chat: _chat,
    topChat: _topChat,
    model: _model,
    trustsAllHosts: _trusts,
    trial: _trial,
    versions: _versions,
    ...kept
  } = scope;
  return JSON.stringify(storedScope(kept));
}

export function parseScope(json: string): Scope {
  return readScope({ scope: JSON.parse(json) });
}

/** Of two scopes as JSON: whether they have the same agent, app and context. */
export function isSameIdentity(...scopes: [string, string]): boolean {
  const [one, other] = scopes
    .map(parseScope)
    .map(({ agent, app, context }) => JSON.stringify([agent, app, Object.entries(context).sort()]));
  return one === other;
}

/** An agent reaches only the triggers that it registered with the same context. Anyone else reaches all. */
export function mayReach({ scope }: Caller, stored: string): boolean {
  return scope?.agent === undefined || isSameIdentity(JSON.stringify(scope), stored);
}

/**
 * A bound token changes and fires only what such a token made, for the same agent and context. An agent may also
 * stop or replace the others that it reaches.
 */
export function checkChange(
  { scope }: Caller,
  { name, scope: stored }: TriggerRow,
  change: "stop" | "start",
): void {
  if (scope?.token === undefined) return;
  const mayChange =
    parseScope(stored).token !== undefined || (change === "stop" && scope.agent !== undefined);
  if (mayChange && isSameIdentity(JSON.stringify(scope), stored)) return;
  throw new AnyrtError(
    "forbidden",
    `The trigger "${name}" is not this token's. The owner can change or fire it.`,
  );
}

/** The chat that a person sees, unless that is another agent's and so cannot take this one's prompt. */
export function chatOf({ scope }: Caller, isPrompt: boolean): string | undefined {
  const { chat, topChat = chat } = scope ?? {};
  return !isPrompt || topChat === chat ? topChat : undefined;
}

/** A turn has the tools and the context of its chat, so a prompt may only go to a chat whose own they are. */
export async function checkPrompt(db: Db, { space, scope }: Caller, name: string): Promise<void> {
  if (scope?.app !== undefined)
    throw new AnyrtError("forbidden", 'An app cannot prompt an agent. Give its trigger a "program".');
  const binding = await findBinding(db, { space, name });
  if (!binding || isSameIdentity(JSON.stringify(scope ?? {}), JSON.stringify(binding))) return;
  const message = `The chat ${shown(name)} has another agent or another context. Give the trigger another "chat".`;
  throw new AnyrtError("chat_bound", message);
}
