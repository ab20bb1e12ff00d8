// A sub-agent's turn, as a child of the run that asks for it, in a chat and a kernel of its own.

import { AnyrtError } from "../base/errors.ts";
import { FileReference } from "../base/file-reference.ts";
import { derivedId } from "../base/ids.ts";
import type { EffectContext } from "../effects/effect.ts";
import { usageOf } from "../effects/llm/usage.ts";
import type { Waiting } from "../runs/effects/declaration.ts";
import type { Agents } from "./agents.ts";
import { bindChat } from "./binding.ts";
import { givenContext } from "./context.ts";
import { readScope } from "./scope.ts";
import type { Delegation, Report } from "./tools/tool.ts";
import { turnRequest } from "./turn-request.ts";

/** What it says and runs is not the parent chat's to show. */
const RELAYED = ["interrupt", "interrupt_end", "progress", "status"];

/** Of the time that the calling run has left. In the rest it takes the report. */
const TIME_SHARE = 0.9;

/** What a sub-agent calls with its data, if it was given a schema. */
export const FINISH = 'use("agent:subagent@v1")._finish';

export async function delegate(
  live: Agents,
  context: EffectContext,
  delegation: Delegation,
): Promise<Report | Waiting> {
  const { store, config } = live.parts;
  const scope = readScope(context);
  const agents = await live.at(scope.trial);
  if ((scope.depth ?? config.turn.depth) <= 0) {
    throw new AnyrtError("too_deep", "Sub-agents may go no deeper than this one. Do the task yourself.");
  }
  const { agent = scope.agent, text, steps, tier, schema } = delegation;
  const variables = givenContext.safeParse(delegation.context ?? scope.context);
  if (variables.error)
    throw new AnyrtError("invalid_input", `Wrong variables: ${variables.error.issues[0]?.message}.`);

  // The name is the same each time that this call is gone over.
  const chat = { space: context.space, name: derivedId("sub", context.idempotencyKey) };
  const binding = await bindChat(
    agents,
    chat,
    { agent, context: variables.data },
    { parent: scope.topChat ?? scope.chat ?? "" },
  );
  const { inputTokens, outputTokens } = await usageOf(store.db, context.rootId);
  const request = turnRequest(config, {
    ...binding,
    chat,
    text,
    definition: agent === undefined ? undefined : (await agents.load(agent)).definition,
    args: schema === undefined ? undefined : { mustFinish: schema !== null, finishWith: FINISH },
    parent: { scope, steps, tier, schema: schema ?? undefined, usedTokens: inputTokens + outputTokens },
  });
  const spareMs = Math.max(1, Math.floor(context.left().timeoutMs * TIME_SHARE));
  const limits = { ...request.limits, timeoutMs: Math.min(request.limits?.timeoutMs ?? spareMs, spareMs) };
  const result = await context.runChild({ ...request, limits, hasSiblings: true, relays: RELAYED });
  if (result.status === "waiting") return result;
  if (result.status === "ok") {
    const usage = await usageOf(store.db, context.rootId, String(request.scope?.branch));
    const { files = [], ...report } = result.value as unknown as Report;
    if (files.length === 0) return { ...report, usage };
    context.note("The sub-agent's result has files. The user gets only those that you pass to show().");
    return { ...report, files: files.map((file) => new FileReference(file)), usage };
  }
  const { code, thrownCode, message } = result.error;
  throw new AnyrtError(thrownCode ?? code, `The sub-agent failed: ${message}`);
}
