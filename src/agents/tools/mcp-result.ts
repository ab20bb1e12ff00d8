// Reads the result of an MCP tool, which may have tens of megabytes.

import { z } from "zod";
import { encode } from "../../base/codec.ts";
import { parseExactly } from "../../base/exact-json.ts";
import { FileReference, type StoredFile } from "../../base/file-reference.ts";
import { type Rule, scrubbedJson } from "../../base/scrubber.ts";
import { priceOfReading } from "../../store/scrubbing.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import { defineTask, type Task } from "../../work/task.ts";
import { isRecord } from "./call-values.ts";

const MAX_QUICK_FUEL = 300_000;

/** Far past what the broker shows, since a value that is cut in two would not be masked. */
const MAX_FAILURE_CHARS = 200_000;

const maybe = z.string().optional();

/** The client has not seen the content of a large result, so it is checked here. */
const blockSchema = z.union([
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.enum(["image", "audio"]), data: z.string(), mimeType: z.string() }),
  z.object({
    type: z.literal("resource_link"),
    uri: z.string(),
    name: z.string(),
    description: maybe,
    mimeType: maybe,
  }),
  z.object({
    type: z.literal("resource"),
    resource: z.union([
      z.object({ text: z.string() }),
      z.object({ blob: z.string(), uri: z.string(), mimeType: maybe }),
    ]),
  }),
]);

const resultSchema = z.object({
  content: z.array(blockSchema).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().optional(),
});

type ContentBlock = z.output<typeof blockSchema>;

interface Media {
  base64: string;
  type: string;
  uri?: string;
}

interface Reading {
  /** The JSON of the server's message. */
  message: string;
  rules: Rule[];
  /** Its files, once they are stored. */
  attachments?: StoredFile[];
}

/** `media`: store these, and read it again with them. They may hold secrets. */
type Read =
  { failure: string } | { media: { bytes: Uint8Array; type: string; uri?: string }[] } | { wire?: string };

export const readMcpResult: Task<Reading, Read> = defineTask({
  file: "agents/tools/mcp-result",
  name: "readMcpResult",
  isQuick: ({ message, rules }) => priceOfReading(message.length, rules) <= MAX_QUICK_FUEL,
  run({ message, rules, attachments }, meter): Read {
    meter.charge(message.length * CONTENT_PRICES.decodedByte);
    const parsed = resultSchema.safeParse((parseExactly(message) as { result: unknown }).result);
    if (parsed.error) return { failure: `Its result is not one of MCP. ${z.prettifyError(parsed.error)}` };
    const { content, structuredContent, isError } = parsed.data;
    const media = content.flatMap(mediaOf);
    if (media.length > 0 && !attachments && !isError) {
      const bytesOf = (base64: string): Uint8Array => new Uint8Array(Buffer.from(base64, "base64"));
      return { media: media.map(({ base64, ...about }) => ({ ...about, bytes: bytesOf(base64) })) };
    }
    meter.charge(
      priceOfReading(message.length - media.reduce((sum, { base64 }) => sum + base64.length, 0), rules),
    );
    const given = [content.flatMap(textOf), content.flatMap(linkOf), structuredContent];
    const [texts, links, data] = scrubbedJson(rules, given) as [string[], object[], unknown];
    if (isError) {
      const cause = texts.join("\n") || JSON.stringify(data) || "It gave no reason.";
      return { failure: cause.slice(0, MAX_FAILURE_CHARS) };
    }
    const extras = {
      ...(attachments && { attachments: attachments.map((file) => new FileReference(file)) }),
      ...(links.length > 0 && { links }),
    };
    // JSON can spell a secret in escapes that only its parse undoes.
    if (data === undefined && Object.keys(extras).length === 0)
      return { wire: encode(scrubbedJson(rules, dataIn(texts))) };
    return { wire: encode(together(data, texts, extras)) };
  },
});

/** The structured result. Other text, files and links join it as keys. */
function together(data: unknown, texts: string[], extras: object): unknown {
  if (data === undefined) return { text: texts.join("\n"), ...extras };
  const text = withoutRepeats(texts, data).join("\n");
  if (text === "" && Object.keys(extras).length === 0) return data;
  if (!isRecord(data) || Object.keys(extras).some((key) => key in data)) {
    return { data, ...(text && { text }), ...extras };
  }
  return { ...data, ...(text && { [freeKey("text", data)]: text }), ...extras };
}

function linkOf(block: ContentBlock): object[] {
  if (block.type !== "resource_link") return [];
  const { uri, name, description, mimeType } = block;
  return [{ uri, name, description, mimeType }];
}

function freeKey(key: string, data: object): string {
  return key in data ? freeKey(`_${key}`, data) : key;
}

/** Servers repeat the data as text for older clients: all of it, the one value that it wraps, or each item of that. */
function withoutRepeats(texts: string[], data: unknown): string[] {
  if (texts.length === 0) return [];
  const fields = isRecord(data) ? Object.values(data) : [];
  const parts = [data, ...fields].flatMap((part) => (Array.isArray(part) ? [part, ...part] : [part]));
  const said = new Set(parts.map(withSortedKeys));
  return texts.filter((text) => {
    if (text.trim() === "" || said.has(JSON.stringify(text))) return false;
    try {
      return !said.has(withSortedKeys(parseExactly(text)));
    } catch {
      return true;
    }
  });
}

function withSortedKeys(data: unknown): string {
  return JSON.stringify(data, (_key, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

function textOf(block: ContentBlock): string[] {
  if (block.type === "text") return [block.text];
  return block.type === "resource" && "text" in block.resource ? [block.resource.text] : [];
}

function mediaOf(block: ContentBlock): Media[] {
  if (block.type === "image" || block.type === "audio") return [{ base64: block.data, type: block.mimeType }];
  if (block.type !== "resource" || !("blob" in block.resource)) return [];
  const { blob, mimeType = "", uri } = block.resource;
  return [{ base64: blob, type: mimeType, uri }];
}

/** Python's SDK gives a list as one block for each item. */
function dataIn(texts: string[]): unknown {
  if (texts.length === 0) return null;
  if (!texts.every((text) => /^\s*[[{]/.test(text))) return texts.join("\n");
  try {
    const items = texts.map(parseExactly);
    return items.length === 1 ? items[0] : items;
  } catch {
    return texts.join("\n");
  }
}
