import { z } from "zod";
import { defineEffect, type Effect, type EffectContext } from "../../runs/effect.ts";
import type { HostFiles } from "../files/host-files.ts";
import { webSearchEffect } from "../web-search/effect.ts";
import { type Caller, callModel } from "./call.ts";
import { choose, type Owner, toModel } from "./choice.ts";
import { replyWithin } from "./deadline.ts";
import { replyScrubber } from "./echoes.ts";
import { ChatImages, withContents } from "./file-parts.ts";
import { type ModelRequest, messageSchema, type Reply, toolSchema } from "./messages.ts";
import type { Model } from "./providers.ts";
import { estimateInputTokens, type MeterParts, TokenMeter } from "./usage.ts";

const tier = z.enum(["codegen", "classify", "vision"]).default("codegen");

// Callers put `messages` last: the trace stores long text in fixed chunks, so a shared start is stored once.
const requestSchema = z.strictObject({
  tier,
  system: z.string().optional(),
  tools: z.array(toolSchema).optional(),
  messages: z.array(messageSchema),
  maxTokens: z.int().positive().optional(),
});

export function llmEffects(parts: Owner & MeterParts & { files: HostFiles }): Effect[] {
  const { store, files, quotas, monitor, ...owner } = parts;
  const meter = new TokenMeter({ store, quotas, monitor }, owner.config.turn.tokens);
  const images = new ChatImages();

  async function modelFor(wanted: z.output<typeof tier>, context: EffectContext): Promise<Model> {
    return toModel(await choose(store.db, owner, context, wanted), owner);
  }

  async function call(
    model: Model,
    request: ModelRequest,
    context: EffectContext,
    listeners: Pick<Caller, "emit" | "observe"> = {},
  ): Promise<Reply> {
    const scrubber = replyScrubber(await owner.secrets.scrubber(), model, request);
    const reply = await callModel(model, request, {
      signal: context.signal,
      ...listeners,
      async keep(file) {
        const bytes = scrubber.bytes(new Uint8Array(await file.arrayBuffer())) as Uint8Array<ArrayBuffer>;
        return files.keep(context.space, new Blob([bytes], { type: file.type }));
      },
      spend: (usage) => meter.spend(context, usage),
    });
    return scrubber.value(reply) as Reply;
  }

  function metered(...[model, request, context, listeners]: Parameters<typeof call>): Promise<Reply> {
    const most = estimateInputTokens(request) + (request.maxTokens ?? model.maxOutputTokens);
    return meter.admit(context, most, () => call(model, request, context, listeners));
  }

  function loaded(request: ModelRequest, { space }: EffectContext): Promise<ModelRequest> {
    return withContents(request, (file) => files.read(space, file));
  }

  const chat = defineEffect({
    name: "llm.chat",
    class: "read",
    cost: "outside",
    input: requestSchema.extend({ schema: toolSchema.shape.inputSchema.optional() }),
    label: ({ tier, messages }) => `llm.chat(${tier}, ${count(messages)})`,
    async run({ tier, schema, ...request }, context) {
      const model = await modelFor(tier, context);
      // It tells no events, so that nobody takes its text for the turn's answer.
      const ask = async (asked: ModelRequest): Promise<Reply> =>
        metered(model, await loaded(asked, context), context);
      return schema ? (await import("./structured.ts")).callForData(request, schema, ask) : ask(request);
    },
  });

  const step = defineEffect({
    name: "llm.step",
    class: "read",
    cost: "outside",
    grant: "loop",
    input: requestSchema.extend({
      wrapUp: z.boolean().default(false),
      timeoutMs: z.int().positive().optional(),
    }),
    label: ({ tier, messages }) => `llm.step(${tier}, ${count(messages)})`,
    async run({ tier, wrapUp, timeoutMs, ...rest }, context) {
      const model = await modelFor(tier, context);
      // A cell may have picked a smaller model since the loop set its budgets.
      const maxTokens = Math.min(rest.maxTokens ?? Infinity, model.maxOutputTokens);
      const toolChoice = wrapUp ? "none" : "auto";
      const request: ModelRequest = { ...rest, maxTokens, toolChoice, ongoing: true };
      // A cell can use up all the tokens, and the user is still owed an answer.
      const send = wrapUp ? call : metered;
      const reply = await replyWithin(timeoutMs, context, ({ signal, emit }) =>
        images.send(model.name, request, async (sent) =>
          send(model, await loaded(sent, context), { ...context, signal }, { emit }),
        ),
      );
      const usage = await meter.used(context.rootId);
      context.emit({ type: "step_end", model: model.name, stop: reply.stop, usage });
      return reply;
    },
  });

  const describe = defineEffect({
    name: "llm.model",
    class: "read",
    cost: "fixed",
    input: z.strictObject({ tier }),
    async run({ tier }, context) {
      const { name, contextWindow, maxOutputTokens } = await modelFor(tier, context);
      return { name, contextWindow, maxOutputTokens };
    },
  });

  const usage = defineEffect({
    name: "llm.usage",
    class: "read",
    cost: "fixed",
    input: z.unknown(),
    run: (_input, { rootId }) => meter.used(rootId),
  });

  return [chat, step, describe, usage, webSearchEffect(store.db, owner, metered)];
}

function count(messages: unknown[]): string {
  return messages.length === 1 ? "1 message" : `${messages.length} messages`;
}
