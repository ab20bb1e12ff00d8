// A person's change to a trigger. It keeps its authority, so that editing a customer's or a model's trigger gives
// that one no more than it had.

import type { Binding } from "../agents/binding.ts";
import { resolveContext } from "../agents/context.ts";
import type { Principal, Scope } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { type Caller, firingScope, parseScope, reachOf } from "./authority.ts";
import type { Request } from "./definition.ts";
import { inState, saveTrigger } from "./objects.ts";
import type { TriggerParts } from "./parts.ts";
import { register } from "./register.ts";
import { getTrigger } from "./registry.ts";
import { changeRow, type Trigger, zoneOf } from "./rows.ts";
import { isOrphan, takenOver } from "./sponsors.ts";

export interface Editor extends Principal {
  /** Absent: it keeps its agent and its context. */
  binding?: Binding;
  isAdmin?: boolean;
}

/** One that is paused or disabled stays so. One that has had its time begins again. */
export async function updateTrigger(
  parts: TriggerParts,
  caller: Caller,
  request: Request & { name: string },
  editor: Editor,
): Promise<void> {
  const { name } = request;
  const old = await parts.store.write((tx) => getTrigger(parts, tx, caller, name));
  if (old.builtIn) throw new AnyrtError("read_only", `"${name}" is built in. It can only be paused.`);
  const scope = await scopeAfter(parts, old, editor);
  const reach = await reachOf(parts.agents, scope);
  const timezone = zoneOf(parts, old.definition);
  const registrant = { space: caller.space, scope, reach, timezone, isAdmin: editor.isAdmin };
  await parts.store.write(async (tx) => {
    const { row, definition } = await getTrigger(parts, tx, caller, name);
    if (row.scope !== old.row.scope)
      throw new AnyrtError("conflict", `"${name}" was replaced meanwhile. Nothing was saved.`);
    await changeRow(tx, row.id, { scope: firingScope(registrant) });
    const whole = { ...request, chat: request.chat ?? definition.chat, replace: true };
    const made = await register(parts, tx, registrant, whole, randomId("own"));
    if (row.state === "active" || row.state === "done") return;
    const stopped = { state: row.state, reason: row.reason ?? undefined };
    await saveTrigger(tx, await inState(tx, made, stopped, parts.now()));
  });
}

/** A stored token answers for what it has changed, and so does whoever changes a revoked token's trigger. */
async function scopeAfter({ store, agents }: TriggerParts, old: Trigger, editor: Editor): Promise<Scope> {
  const isTaken = editor.tokenId !== undefined || (await isOrphan(store.db, old));
  const scope = parseScope((isTaken ? takenOver(old, editor) : old).row.scope);
  if (!editor.binding) return scope;
  if (scope.token !== undefined || scope.app !== undefined) {
    const message = "A customer's or an app's trigger keeps its agent and its context. Create another.";
    throw new AnyrtError("forbidden", message);
  }
  const { agent, context } = editor.binding;
  if (agent !== undefined) {
    const fields = (await agents.load(agent)).definition.context;
    return { ...scope, agent, context: resolveContext(agent, fields, context) };
  }
  if (Object.keys(context).length === 0) return { ...scope, agent, context };
  throw new AnyrtError("invalid_argument", "Context is for an agent's tools. Name the agent too.");
}
