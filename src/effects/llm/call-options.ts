// Puts a fit history into the AI SDK's terms, with what each provider needs on top.

import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import { PDF } from "../files/media.ts";
import type { Message, ModelRequest, Part } from "./messages.ts";
import type { Model } from "./providers.ts";

type SdkPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

const CACHE_BREAKPOINT: SharedV3ProviderOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** Each provider reads only what is under its own name. */
const PROVIDER_OPTIONS: SharedV3ProviderOptions = {
  // With nothing stored at OpenAI, reasoning comes back encrypted, and the history here is the whole truth.
  // Strict mode would refuse any schema with an optional property.
  openai: { store: false, strictJsonSchema: false },
  compatible: { strictJsonSchema: false },
};

export function toCallOptions(request: ModelRequest, model: Model): LanguageModelV3CallOptions {
  const { system, tools = [], toolChoice = "auto", format } = request;
  const prompt = request.messages.map((message, index) =>
    toSdkMessage(message, request.messages[index - 1], request),
  );
  if (request.ongoing) {
    // The end of this request, to write the cache, and the end of the one before, to read it.
    const ends = prompt.filter(
      ({ role }, index) => role !== "assistant" && (prompt[index + 1]?.role ?? "assistant") === "assistant",
    );
    for (const message of ends.slice(-2)) message.providerOptions = CACHE_BREAKPOINT;
  }
  if (system?.trim()) prompt.unshift({ role: "system", content: system, providerOptions: CACHE_BREAKPOINT });
  return {
    prompt,
    maxOutputTokens: request.maxTokens ?? model.maxOutputTokens,
    providerOptions: PROVIDER_OPTIONS,
    ...(format && { responseFormat: { type: "json", schema: format } }),
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: "function", ...tool })),
      toolChoice: { type: toolChoice },
    }),
    ...request.providerTool,
  };
}

function toSdkMessage(
  { role, parts }: Message,
  previous: Message | undefined,
  request: ModelRequest,
): LanguageModelV3Message {
  const calls = role === "tool" ? (previous?.parts.filter((part) => part.type === "tool_call") ?? []) : [];
  const toolNames = new Map(calls.map(({ id, name }) => [id, name]));
  // `fitHistory` has left each role only the parts that it may have.
  return {
    role,
    content: parts.map((part) => toSdkPart(part, toolNames, request)),
  } as LanguageModelV3Message;
}

function toSdkPart(part: Part, toolNames: Map<string, string>, { contents }: ModelRequest): SdkPart {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { type: part.type, text: part.text, providerOptions: part.metadata };
    case "file": {
      const { hash, name, type: mediaType } = part.file;
      // OpenAI goes by the name's ending too.
      const filename = mediaType === PDF ? name.replace(/(\.pdf)?$/i, ".pdf") : name;
      const data = contents?.get(hash) as string;
      return { type: "file", data, mediaType, filename, providerOptions: part.metadata };
    }
    case "tool_call": {
      const { id: toolCallId, name: toolName, input, metadata } = part;
      // From Gemini behind a compatible server, the SDK stores a signature under one name and reads another.
      const providerOptions = metadata?.compatible ? { google: metadata.compatible } : metadata;
      return { type: "tool-call", toolCallId, toolName, input, providerOptions };
    }
    case "tool_result":
      return {
        type: "tool-result",
        toolCallId: part.id,
        toolName: toolNames.get(part.id) ?? "",
        output: { type: part.isError ? "error-text" : "text", value: part.text },
      };
  }
}
