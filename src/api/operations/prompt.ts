import { z } from "zod";
import { type Context, givenContext, resolveContext } from "../../agents/context.ts";
import { strict } from "../../base/strict.ts";
import { joinParts, type PromptPart } from "../../catalog/prompt.ts";
import { estimateTokens } from "../../effects/llm/usage.ts";
import { type Call, defineOperation } from "../operation.ts";

function tokensOf(text: string): number {
  return estimateTokens([{ type: "text", text }]);
}

async function partsOf(
  name: string | undefined,
  context: Context,
  { system, space, caller: { isConfined } }: Call,
): Promise<PromptPart[]> {
  if (name === undefined) return system.catalog.promptParts(space, { isConfined });
  const agent = await system.agents.load(name);
  // A required variable that is not given is listed all the same.
  const fields = agent.definition.context.map((field) =>
    field.required ? { default: "…", ...field } : field,
  );
  return agent.promptParts(space, { context: resolveContext(name, fields, context), isConfined });
}

export const prompt = defineOperation({
  name: "prompt",
  summary: "Get the system prompt, whole and in parts, with estimates of their tokens",
  // The values of a context do not belong in an address.
  http: "POST /prompt",
  access: "read",
  isInner: true,
  input: strict({ agent: z.string().optional(), context: givenContext.optional() }),
  output: z.object({
    prompt: z.string(),
    tokens: z.int(),
    parts: z.array(z.object({ name: z.string(), text: z.string(), tokens: z.int() })),
  }),
  async run({ agent, context = {} }, call) {
    const parts = await partsOf(agent, context, call);
    const prompt = joinParts(parts);
    return {
      prompt,
      tokens: tokensOf(prompt),
      parts: parts.map((part) => ({ ...part, tokens: tokensOf(part.text) })),
    };
  },
});

export const help = defineOperation({
  name: "help",
  summary: "Get what help() gives a cell: a program's listing, a method, or a search",
  http: "GET /help",
  access: "read",
  envelope: "text",
  args: ["topic"],
  input: strict({ topic: z.string().max(1000).optional() }),
  output: z.string(),
  run: (query, { system, space }) => system.catalog.help(space, query),
});
