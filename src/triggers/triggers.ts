// What the command line and the server do with triggers. It loads Yjs and croner, so import it lazily.

import { type Binding, findBinding } from "../agents/binding.ts";
import { resolveContext } from "../agents/context.ts";
import { type Principal, principalOf } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import type { Listeners } from "../runs/request.ts";
import type { RunResult } from "../runs/results/result.ts";
import { findRun } from "../runs/table.ts";
import type { Tx } from "../store/schema.ts";
import { type Caller, isSameIdentity, parseScope, reachOf } from "./authority.ts";
import type { Request } from "./definition.ts";
import { type Firing, findFiring, openFirings, queueFiring } from "./firings.ts";
import { isServerRunning } from "./heartbeat.ts";
import { type FiringSummary, listFirings, listTriggers, summaryOf, type TriggerSummary } from "./listing.ts";
import { TriggerLoop, type Warn } from "./loop.ts";
import type { TriggerParts } from "./parts.ts";
import { register } from "./register.ts";
import { deleteTrigger, getTrigger, setState, unknownTrigger } from "./registry.ts";
import { findTrigger, putRow, type Trigger, triggerId } from "./rows.ts";
import { settleRun } from "./settle.ts";
import type { Delivery } from "./signatures.ts";
import { disableAllOf, isOrphan } from "./sponsors.ts";
import { startFiring } from "./start.ts";
import { type Editor, updateTrigger } from "./update.ts";
import { newHookPath, type Receipt, receive, rowOfHookKey, webhookOf } from "./webhooks.ts";

/** If the process that asked for a firing has not started it by then, a server does. */
const MANUAL_MS = 60_000;

const warnProcess: Warn = (message) => process.emitWarning(message, "AnyrtWarning");

function callerOf(space: string, by: Principal): Caller {
  return { space, scope: { ...by, context: {} } };
}

/** `space` is the name of a working space. The caller has all authority in it, unless `by` names a bound token. */
export class Triggers {
  private readonly parts: TriggerParts;
  private loop: TriggerLoop | undefined;

  constructor(parts: TriggerParts) {
    this.parts = parts;
  }

  /** Fires this home's triggers from now on. Those that were cut off go on only if the runtime resumes runs. */
  async serve(warn: Warn = warnProcess): Promise<void> {
    this.loop ??= new TriggerLoop(this.parts, warn);
    await this.loop.start();
  }

  /** Fires what is due now, and returns when that has ended or is suspended. */
  async fireDue(warn: Warn = warnProcess): Promise<void> {
    this.loop ??= new TriggerLoop(this.parts, warn);
    await this.loop.drain();
  }

  async close(): Promise<void> {
    await this.loop?.close();
  }

  /** Whether this process fires the triggers. */
  get isFiring(): boolean {
    return this.loop !== undefined;
  }

  isServed(): Promise<boolean> {
    return isServerRunning(this.parts.store.db);
  }

  list(space: string): Promise<TriggerSummary[]> {
    return listTriggers(this.parts, this.parts.store.db, { space });
  }

  async get(space: string, name: string): Promise<TriggerSummary> {
    const { db } = this.parts.store;
    const [summary] = await listTriggers(this.parts, db, { space }, { only: name });
    if (summary) return summary;
    throw await unknownTrigger(this.parts, db, { space }, name);
  }

  /** Newest first. */
  firings(space: string, name: string, limit: number): Promise<FiringSummary[]> {
    return listFirings(this.parts.store.db, triggerId(space, name), limit);
  }

  /** Its firings have the authority of `given`, else of the agent that its chat has, else of the default agent. */
  async create(
    space: string,
    request: Request,
    given: Partial<Binding> & Principal & { isAdmin?: boolean } = {},
  ): Promise<TriggerSummary> {
    const { parts } = this;
    const scope = { ...(await this.bindingOf(space, request, given)), ...principalOf(given) };
    const caller = {
      space,
      scope,
      reach: await reachOf(parts.agents, scope),
      timezone: parts.config.timezone,
      isAdmin: given.isAdmin,
    };
    return parts.store.write(async (tx) =>
      summaryOf(parts, tx, await register(parts, tx, caller, request, randomId("own"))),
    );
  }

  async update(space: string, request: Request & { name: string }, editor: Editor): Promise<TriggerSummary> {
    await updateTrigger(this.parts, callerOf(space, principalOf(editor)), request, editor);
    return this.get(space, request.name);
  }

  /** Whose authority its firings have. `undefined`: the default agent's. */
  async agentOf(space: string, name: string): Promise<string | undefined> {
    const found = await findTrigger(this.parts, this.parts.store.db, triggerId(space, name));
    return found && parseScope(found.row.scope).agent;
  }

  async setState(
    space: string,
    name: string,
    state: "active" | "paused",
    by: Principal = {},
  ): Promise<TriggerSummary> {
    await this.parts.store.write((tx) => setState(this.parts, tx, callerOf(space, by), name, state));
    return this.get(space, name);
  }

  delete(space: string, name: string, by: Principal = {}): Promise<void> {
    return this.parts.store.write((tx) => deleteTrigger(this.parts, tx, callerOf(space, by), name));
  }

  /** In the write that revokes their token. */
  disableAllOf(tx: Tx, tokenId: string): Promise<void> {
    return disableAllOf(this.parts, tx, tokenId);
  }

  /** Queues a firing for a server, whatever the trigger's state. Its schedule stays as it is. */
  async queue(space: string, name: string, by: Principal = {}): Promise<string> {
    const { firing } = await this.queueByHand(space, name, 0, by);
    this.loop?.nudge();
    return firing.id;
  }

  /** The same, and runs it in this process. */
  async run(space: string, name: string, listeners: Listeners = {}): Promise<RunResult> {
    const { parts } = this;
    const { store } = parts;
    const { trigger, firing } = await this.queueByHand(space, name, parts.now() + MANUAL_MS);
    const result = await startFiring(parts, trigger, firing, listeners).catch(async (error: unknown) => {
      if (!(await findRun(store.db, firing.id)))
        await store.write((tx) => tx.deleteFrom("firings").where("id", "=", firing.id).execute());
      throw error;
    });
    await settleRun(parts, firing.id);
    return result;
  }

  newHookPath(space: string, name: string, by: Principal = {}): Promise<string> {
    const { parts } = this;
    return parts.store.write(async (tx) =>
      newHookPath(tx, await getTrigger(parts, tx, callerOf(space, by), name)),
    );
  }

  /** The trigger that a webhook's key stands for. */
  async ofHookKey(key: string): Promise<{ space: string; name: string } | undefined> {
    const row = await rowOfHookKey(this.parts.store.db, key);
    return row && { space: row.space, name: row.name };
  }

  /** A webhook's body is only data, so a bound token may deliver one to any trigger of the default agent. */
  async checkSender(space: string, name: string, { token }: Principal): Promise<void> {
    const found =
      token !== undefined && (await findTrigger(this.parts, this.parts.store.db, triggerId(space, name)));
    if (!found || isSameIdentity(found.row.scope, "{}")) return;
    const fix = 'Deliver to the address that "anyrt triggers url" makes.';
    throw new AnyrtError(
      "forbidden",
      `The trigger "${name}" starts an agent that this token is not for. ${fix}`,
    );
  }

  async receive(space: string, name: string, delivery: Delivery): Promise<Receipt> {
    const { parts } = this;
    const webhook = await webhookOf(parts, triggerId(space, name), delivery);
    const receipt = await parts.store.write(async (tx) =>
      receive(tx, await getTrigger(parts, tx, { space }, name), webhook, parts.now()),
    );
    this.loop?.nudge();
    return receipt;
  }

  private async bindingOf(
    space: string,
    { chat: name, prompt }: Request,
    { agent, context = {}, token }: Partial<Binding> & Principal,
  ): Promise<Binding> {
    if (token !== undefined) return { agent, context };
    const { agents, store } = this.parts;
    const hasContext = Object.keys(context).length > 0;
    const bound = name && prompt && !hasContext ? await findBinding(store.db, { space, name }) : undefined;
    if (bound && (agent ?? bound.agent) === bound.agent) return bound;
    if (agent !== undefined)
      return {
        agent,
        context: resolveContext(agent, (await agents.load(agent)).definition.context, context),
      };
    if (!hasContext) return { context };
    throw new AnyrtError("invalid_argument", "Context is for an agent's tools. Name the agent too.");
  }

  private async queueByHand(
    space: string,
    name: string,
    manualUntil: number,
    by: Principal = {},
  ): Promise<{ trigger: Trigger; firing: Firing }> {
    const { parts } = this;
    const id = triggerId(space, name);
    // With no server, nobody else notes that a firing has ended since it was suspended.
    for (const firing of await openFirings(parts.store.db, id))
      if (firing.state === "started") await settleRun(parts, firing.id);
    return parts.store.write(async (tx) => {
      const trigger = await getTrigger(parts, tx, callerOf(space, by), name);
      if (await isOrphan(tx, trigger))
        throw new AnyrtError("trigger_paused", `The token that made "${name}" was revoked. Resume it first.`);
      const open = (await openFirings(tx, id)).find(
        ({ state, is_manual }) => state === "started" || is_manual,
      );
      if (open) {
        const fix =
          open.state === "started" ? `Wait for it, or end it: anyrt cancel ${open.id}` : "Wait for it.";
        throw new AnyrtError("trigger_busy", `A firing of "${name}" has not ended. ${fix}`);
      }
      if (trigger.builtIn) await putRow(tx, trigger.row);
      const runId = await queueFiring(tx, trigger, {
        key: randomId("manual"),
        dueAt: parts.now(),
        manualUntil,
      });
      return { trigger, firing: (await findFiring(tx, runId)) as Firing };
    });
  }
}
