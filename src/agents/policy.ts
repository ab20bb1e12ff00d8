// Decides, for each effect of each run, whether the run may have it and on which terms.

import { z } from "zod";
import { type Config, TIERS } from "../base/config.ts";
import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import { defineEffect, type Effect, type EffectContext } from "../effects/effect.ts";
import { storedPick } from "../effects/llm/choice.ts";
import { isModelKey } from "../effects/llm/keys.ts";
import type { Policy } from "../runs/effects/declaration.ts";
import type { Quotas } from "../runs/scheduling/quotas.ts";
import { ownedName } from "../spaces/access.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Agent, Authority } from "./agent.ts";
import type { Agents } from "./agents.ts";
import { ruledChatOf, ruledFetch, ruledSearch } from "./hosts/rule.ts";
import { ALL } from "./names.ts";
import { readScope, type Scope } from "./scope.ts";

export function policyOf(live: Agents, config: Config, quotas: Quotas): Policy<Effect> {
  return async (name, given, run) => {
    const scope = readScope(run);
    const agents = await live.at(scope.trial);
    const usual = given && (agents.effects.get(name) ?? given);
    // The loop is ours, and no code of the model's runs in its kernel.
    if (run.grants.includes("loop")) {
      if (scope.agent === undefined) return usual;
      if (name === "catalog.systemPrompt") return promptEffect(await agents.load(scope.agent));
      if (!name.startsWith("shell.")) return usual;
      // The loop asks at every turn, and a refusal would stand in each trace as a failure.
      if (name === "shell.enabled" && !(await agents.load(scope.agent)).definition.shell)
        return defineEffect({ name, class: "read", cost: "fixed", input: z.unknown(), run: () => false });
    }
    const isDefault = (scope.agent ?? scope.only) === undefined;
    const authority = isDefault ? undefined : await (await agents.of(scope))?.authorityOf(scope, run.space);
    if (
      scope.only &&
      !name.startsWith("tools.") &&
      (name.startsWith("http.") || !authority?.programs.hasEffect(name))
    )
      throw new AnyrtError(
        "forbidden",
        `Cells here have no ${shown(name)}. They reach only the methods of tools@v1.`,
      );
    // Whatever passes through an effect is stored, in the trace if nowhere else.
    if (!run.grants.includes("loop") && usual?.cost !== "idle") await quotas.checkStorage(run);
    let effect = authority ? confined(name, usual, authority) : usual;
    if (effect && name === "http.fetch") effect = guardedFetch(effect, agents, authority, scope);
    const chat = ruledChatOf(run.space, scope);
    if (effect && chat && name === "http.fetch")
      effect = ruledFetch(effect, agents, chat, authority?.hosts ?? [ALL]);
    if (effect && chat && name === "web.search") effect = ruledSearch(effect, chat);
    return effect && (scope.approveWrites ?? config.approveWrites) ? withApproval(effect) : effect;
  };
}

function promptEffect(agent: Agent): Effect {
  return defineEffect({
    name: "catalog.systemPrompt",
    class: "read",
    cost: "metered",
    input: z.object({ maxChars: z.number().nonnegative().optional() }).default({}),
    run: (options, context) =>
      agent.systemPrompt(context.space, readScope(context), { ...options, store: context.store }),
  });
}

function forbidden(what: string, key: string): AnyrtError {
  return new AnyrtError(
    "forbidden",
    `This agent may not ${what}. Its owner can declare that under "${key}".`,
  );
}

function confined(name: string, usual: Effect | undefined, authority: Authority): Effect | undefined {
  const own = authority.effects.get(name);
  if (name.startsWith("tools.")) {
    if (own) return own;
    throw forbidden(`call ${shown(name)}`, "tools");
  }
  const effect = own ?? usual;
  if (!effect) return undefined;
  if (name.startsWith("shell.")) {
    if (authority.shell) return effect;
    throw forbidden("use the shell", "shell");
  }
  if (!authority.programs.hasEffect(name)) throw forbidden(`use ${shown(name)}`, "programs");
  return authority.spaces.includes(ALL) ? effect : withinSpaces(effect, authority.spaces);
}

/** Every effect on a space names it as `space` in its input. */
function withinSpaces(effect: Effect, declared: string[]): Effect {
  const isDeclared = (given: string, working: string): boolean =>
    [working, ...declared].some((name) =>
      [name, spaceId(name), spaceId(ownedName(working, name))].includes(given),
    );
  if (effect.name === "space.list" && "run" in effect) {
    const run = async (input: unknown, context: EffectContext): Promise<unknown> =>
      ((await effect.run(input, context)) as { id: string }[]).filter(({ id }) =>
        isDeclared(id, context.space),
      );
    return { ...effect, run };
  }
  return after(effect, (input, { space: working }) => {
    const { space, name } = Object(input) as Record<string, unknown>;
    const given = effect.name === "space.create" ? name : space;
    if (typeof given !== "string" || isDeclared(given, working)) return input;
    throw forbidden(
      `reach the space ${shown(given)}, only ${choices(given, [working, ...declared])}`,
      "spaces",
    );
  });
}

/** A secret that some tool uses works only there, unless an agent or an app declares it by name. */
function guardedFetch(
  effect: Effect,
  agents: Agents,
  authority: Authority | undefined,
  { app }: Scope,
): Effect {
  const { hosts = [ALL], secrets = [ALL] } = authority ?? {};
  return after(effect, async (input, { space }) => {
    const secret = (input as { auth?: { secret: string } }).auth?.secret;
    const isAppsOwn = secret !== undefined && app !== undefined && secrets.includes(secret);
    if (secret !== undefined && !isAppsOwn && (await paysForModels(secret, space, agents))) {
      const message = `The secret ${shown(secret)} is a model's key, which fetch cannot use. Call the model with llm@v1.`;
      throw new AnyrtError("secret_forbidden", message);
    }
    if (secret !== undefined && !secrets.includes(secret)) {
      if (!secrets.includes(ALL)) throw forbidden(`use the secret ${shown(secret)}`, "secrets");
      if ((await agents.toolSecrets()).has(secret)) {
        const message = `The secret ${shown(secret)} belongs to an agent's tool, and works only inside that tool.`;
        throw new AnyrtError("secret_forbidden", message);
      }
    }
    return hosts.includes(ALL) ? input : { ...(input as object), hosts };
  });
}

async function paysForModels(
  secret: string,
  space: string,
  { parts: { config, store } }: Agents,
): Promise<boolean> {
  if (isModelKey(secret, config)) return true;
  const picks = await Promise.all(TIERS.map((tier) => storedPick(store.db, space, tier)));
  return picks.some(({ pick }) => pick?.apiKeySecret === secret);
}

/** Adds a step after the effect's own completion of its input. */
function after(effect: Effect, step: NonNullable<Effect["complete"]>): Effect {
  const { complete } = effect;
  return {
    ...effect,
    complete: async (input, run) => step(complete ? await complete(input, run) : input, run),
  };
}

function withApproval(effect: Effect): Effect {
  if (effect.isBookkeeping || effect.class === "read") return effect;
  const approval: Effect["approval"] = async (input, context) => {
    const own = await effect.approval?.(input, context);
    const isWrite = (typeof effect.class === "function" ? effect.class(input) : effect.class) === "mutate";
    if (own !== undefined || !isWrite) return own;
    // "Always" is then an answer about one host.
    return effect.name === "http.fetch"
      ? `fetch ${(input as { url: URL }).url.host}`
      : effect.name.replace(/^tools\./, "");
  };
  // Staff approve every write but that of a client tool, which is the one tool that has another approver.
  return { ...effect, approval, approver: effect.name.startsWith("tools.") ? effect.approver : "staff" };
}
