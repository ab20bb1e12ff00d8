// The one message shape, for all providers. `programs/llm@v1.ts` states it again for guest code.

import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { z } from "zod";
import { fileSchema } from "../../base/file-reference.ts";

/** What a provider attached to a part, such as a signature, under the provider's name. It is never edited. */
const metadata = z.record(z.string(), z.record(z.string(), z.json())).optional();

const partSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("text"),
    text: z.string(),
    /** Written by the loop, and not by the user. */
    note: z.boolean().optional(),
    /** Names what a note is about, so that a later turn can tell that it is in the window, or out of date. */
    key: z.string().optional(),
    metadata,
  }),
  z.object({ type: z.literal("reasoning"), text: z.string(), metadata }),
  z.object({ type: z.literal("file"), file: fileSchema, metadata }),
  z.object({
    type: z.literal("tool_call"),
    id: z.string(),
    name: z.string(),
    input: z.unknown().optional(),
    /** The arguments as the model wrote them, when they are not a JSON object. */
    invalidInput: z.string().optional(),
    metadata,
  }),
  z.object({
    type: z.literal("tool_result"),
    id: z.string(),
    text: z.string(),
    isError: z.boolean().optional(),
    /** What the cell gave to the user. No model is sent these. */
    files: z.array(fileSchema).optional(),
  }),
]);

export const messageSchema = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  parts: z.array(partSchema),
  /** The model that wrote a reply, and a hash of all that it had been sent. Signatures are bound to them. */
  origin: z.object({ model: z.string(), prefix: z.string() }).optional(),
});

const jsonSchema = z.record(z.string(), z.unknown());

export const toolSchema = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/),
  description: z.string().optional(),
  inputSchema: jsonSchema,
});

export type Message = z.output<typeof messageSchema>;
export type Part = Message["parts"][number];
export type PartOf<Type extends Part["type"]> = Extract<Part, { type: Type }>;
export type JsonSchema = z.output<typeof jsonSchema>;

export interface ModelRequest {
  system?: string;
  tools?: z.output<typeof toolSchema>[];
  toolChoice?: "auto" | "none";
  /** A tool that the provider runs itself, in place of `tools`. */
  providerTool?: Pick<LanguageModelV3CallOptions, "tools" | "toolChoice">;
  /** Asks the provider to keep to this schema. The reply still has to be checked. */
  format?: JsonSchema;
  maxTokens?: number;
  /** The messages will be sent again with more after them, so caching them pays. */
  ongoing?: boolean;
  /** Of the files in `messages`, by hash, as base64. See `withContents`. */
  contents?: Map<string, string>;
  messages: Message[];
}

export interface Usage {
  /** Cached tokens included. */
  inputTokens: number;
  /** Reasoning included. */
  outputTokens: number;
  /** The input that was read from the provider's cache. */
  cachedTokens: number;
}

/** A reply is a message too, so it can be added to a history as it is. */
export interface Reply extends Message {
  text: string;
  stop: "end" | "tool_calls" | "length" | "refused" | "malformed_call" | "other";
  usage: Usage;
  data?: unknown;
}

export function textMessage(role: Message["role"], text: string): Message {
  return { role, parts: [{ type: "text", text }] };
}

export function textOf(parts: Part[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}
