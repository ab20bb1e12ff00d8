// The run that one turn is.

import { decode } from "../base/codec.ts";
import type { Config } from "../base/config.ts";
import { type Limits, limitsSchema, type TurnLimits } from "../base/limits.ts";
import { startOnOneLine } from "../base/text.ts";
import type { Part } from "../effects/llm/messages.ts";
import { TURN_KERNEL } from "../runs/kernel-id.ts";
import type { ChildRequest } from "../runs/request.ts";
import type { Plan } from "../runs/trace/records.ts";
import type { Binding } from "./binding.ts";
import type { Chat } from "./chats.ts";
import type { Definition } from "./definition.ts";
import { turnKernelId } from "./inbox.ts";
import { type Principal, principalOf, type Scope, storedScope } from "./scope.ts";

export const MAX_TITLE_CHARS = 80;
const EFFECTS_PER_STEP = 1000;

interface TurnPlan extends Binding {
  chat: Chat;
  text: string;
  /** Absent for the default agent. */
  definition?: Definition;
  /** The caller's choice, which wins over the agent's. */
  model?: Scope["model"];
  /** A sub-agent has its parent's. */
  principal?: Principal;
  trial?: Scope["trial"];
  versions?: string[];
  /** For the loop, beside the text. */
  args?: object;
  /** For a sub-agent. Nothing that it declares lets it pass the limits of the run above it. */
  parent?: { scope: Scope; usedTokens: number; steps?: number } & Pick<Scope, "tier" | "schema">;
}

export function turnRequest(config: Config, plan: TurnPlan): ChildRequest {
  const { chat, text, definition, parent } = plan;
  const { cell_fuel, cell_timeout_ms, timeout_ms, ...declared } = definition?.limits ?? {};
  const turn = { ...config.turn, ...declared, ...(timeout_ms && { timeoutMs: timeout_ms }) };
  const above = parent?.scope;
  const treeTokens = above ? (above.tokens ?? config.turn.tokens) : turn.tokens;
  const limits = {
    steps: Math.min(turn.steps, parent?.steps ?? Infinity),
    // Tokens are counted for the whole tree.
    tokens: Math.min(treeTokens, (parent?.usedTokens ?? 0) + turn.tokens),
  };
  const scope: Scope = {
    ...principalOf(above ?? plan.principal ?? {}),
    chat: chat.name,
    topChat: above && (above.topChat ?? above.chat ?? chat.name),
    branch: above && `${above.branch ?? ""}${chat.name}/`,
    tier: parent?.tier,
    schema: parent?.schema,
    model: plan.model ?? definition?.model ?? above?.model,
    agent: plan.agent,
    context: plan.context,
    depth: above ? Math.min(turn.depth, (above.depth ?? config.turn.depth) - 1) : turn.depth,
    tokens: limits.tokens,
    cell: { fuel: cell_fuel, timeoutMs: cell_timeout_ms },
    approveWrites: above && (above.approveWrites ?? config.approveWrites) ? true : definition?.approve_writes,
    writtenIn: above?.writtenIn ?? chat.name,
    trustsAllHosts: above?.trustsAllHosts,
    trial: above ? above.trial : plan.trial,
    versions: plan.versions,
  };
  const mustFinish = definition?.output_schema !== undefined;
  return {
    kind: "turn",
    title: startOnOneLine(text, MAX_TITLE_CHARS),
    task: {
      kind: "program",
      spec: "toolcaller@v1",
      asksForArgs: true,
      args: { chat: chat.name, limits, mustFinish, ...plan.args, text },
    },
    kernel: { id: turnKernelId(chat), name: TURN_KERNEL + chat.name, fresh: true },
    grants: ["loop"],
    limits: loopLimits(turn),
    scope: storedScope(scope),
  };
}

/** The user's message that a turn was started with. */
export function questionOf({ task }: Plan): Part[] {
  const args = task.kind === "program" ? decode(task.args) : undefined;
  const { text, attached = [] } = args as { text: string; attached?: Part[] };
  return [...attached, { type: "text", text }];
}

/** The configured limits are a cell's: tightening them must not stop the loop. What it needs grows with its steps. */
function loopLimits({ steps, fuel, timeoutMs }: TurnLimits): Limits {
  const usual = limitsSchema.parse({});
  return {
    ...usual,
    fuel,
    timeoutMs,
    effects: steps * EFFECTS_PER_STEP,
    traceBytes: steps * usual.valueBytes,
  };
}
