import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { parseExactly } from "../../base/exact-json.ts";
import type { FileReference } from "../../base/file-reference.ts";
import type { Part, PartOf, Reply } from "./messages.ts";

export type Delta = { type: "text" | "reasoning"; delta: string };
type Block = PartOf<"text" | "reasoning">;

export interface Receiver {
  emit?(delta: Delta): void;
  /** Sees all that the SDK tells. Each attempt begins with "stream-start". */
  observe?(event: LanguageModelV3StreamPart): void;
  /** Stores a file that the model made. */
  keep(content: Uint8Array, type: string): Promise<FileReference>;
}

const STOPS: Record<LanguageModelV3FinishReason["unified"], Reply["stop"]> = {
  stop: "end",
  "tool-calls": "tool_calls",
  length: "length",
  "content-filter": "refused",
  error: "other",
  other: "other",
};

/** Reads a reply into `parts`, so that the caller still has what came if the stream breaks. */
export async function readStream(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  parts: Part[],
  { emit, observe, keep }: Receiver,
): Promise<{ stop: Reply["stop"]; usage: LanguageModelV3Usage }> {
  const open = new Map<string, Block>();
  let finish: Extract<LanguageModelV3StreamPart, { type: "finish" }> | undefined;

  for await (const event of stream) {
    observe?.(event);
    switch (event.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = event.type.startsWith("text") ? "text" : "reasoning";
        const key = `${type} ${event.id}`;
        const block: Block = open.get(key) ?? { type, text: "" };
        if (!open.has(key)) parts.push(block);
        open.set(key, block);
        addMetadata(block, event.providerMetadata);
        if ("delta" in event && event.delta !== "") {
          block.text += event.delta;
          emit?.({ type, delta: event.delta });
        }
        if (event.type.endsWith("end")) open.delete(key);
        break;
      }
      case "tool-call":
        if (!event.providerExecuted) parts.push(toToolCall(event));
        break;
      case "file": {
        const data = typeof event.data === "string" ? Buffer.from(event.data, "base64") : event.data;
        const file: PartOf<"file"> = {
          type: "file",
          file: await keep(data, event.mediaType),
        };
        addMetadata(file, event.providerMetadata);
        parts.push(file);
        break;
      }
      case "error":
        throw event.error;
      case "finish":
        finish = event;
    }
  }
  // When a connection is closed early, some providers' packages make up a finish with no reason.
  if (!finish || (finish.finishReason.unified === "other" && finish.finishReason.raw === undefined)) {
    throw new Error("The reply broke off before its end.");
  }
  return { stop: STOPS[finish.finishReason.unified], usage: finish.usage };
}

/** A block's metadata can come in pieces, with its start, a delta or its end. */
function addMetadata(part: Pick<Block, "metadata">, added: SharedV3ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(added ?? {})) {
    const known = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
    if (known.length === 0) continue;
    const merged = { ...part.metadata?.[provider], ...Object.fromEntries(known) };
    part.metadata = { ...part.metadata, [provider]: merged } as Block["metadata"];
  }
}

function toToolCall({ toolCallId, toolName, input, providerMetadata }: LanguageModelV3ToolCall): Part {
  const parsed = parseArguments(input);
  const call: PartOf<"tool_call"> = {
    type: "tool_call",
    id: toolCallId,
    name: toolName,
    input: parsed ?? {},
  };
  if (!parsed) call.invalidInput = input;
  addMetadata(call, providerMetadata);
  return call;
}

function parseArguments(text: string): object | undefined {
  try {
    const value: unknown = parseExactly(text.trim() || "{}");
    // Some servers encode the arguments twice.
    if (typeof value === "string") return parseArguments(value);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
