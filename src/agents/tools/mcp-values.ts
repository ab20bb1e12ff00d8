// What an MCP server gets of a cell's arguments, and what the cell gets of its result.

import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { markedInteger } from "../../base/bare-integers.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import { FileReference } from "../../base/file-reference.ts";
import { bodyTooLarge } from "../../effects/http/exchange.ts";
import type { McpTool } from "../../effects/mcp/servers.ts";
import type { EffectContext } from "../../runs/effect.ts";
import { OUTPUT_UNDELIVERABLE } from "../../runs/progress.ts";
import { noteImages } from "../client-images.ts";
import { isRecord } from "./call-values.ts";
import type { Input, ToolParts } from "./tool.ts";

interface Origin {
  server: string;
  tool: McpTool;
  context: EffectContext;
}

interface Media {
  base64: string;
  type: string;
  uri?: string;
}

/** MCP has only JSON, so bytes and files go as base64. */
export async function argumentsOf(input: Input, space: string, { files, config }: ToolParts): Promise<Input> {
  const { maxBodyBytes } = config.network;
  let loadedBytes = 0;
  async function plain(value: unknown): Promise<unknown> {
    // In an object, because the client may copy a string, mark and all, into a header.
    if (typeof value === "bigint") return { toJSON: () => markedInteger(value) };
    if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
    if (value instanceof FileReference) {
      loadedBytes += value.size;
      if (loadedBytes > maxBodyBytes) throw bodyTooLarge("request", maxBodyBytes);
      return (await files.read(space, value)).toString("base64");
    }
    if (typeof value !== "object" || value === null) return value;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) entries.push([key, await plain(item)]);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  return (await plain(input)) as Input;
}

/** The structured result, or else the text, as data if it is JSON. Other text, files and links join it as keys. */
export async function resultOf(result: CallToolResult, origin: Origin, parts: ToolParts): Promise<unknown> {
  const { content, structuredContent: data, isError } = result;
  const texts = content.flatMap(textOf);
  if (isError) {
    const cause = texts.join("\n") || JSON.stringify(data) || "It gave no reason.";
    throw new AnyrtError("tool_failed", `${origin.tool.name} failed: ${cause}`);
  }
  const links = content.flatMap((block) => {
    if (block.type !== "resource_link") return [];
    const { uri, name, description, mimeType } = block;
    return [{ uri, name, description, mimeType }];
  });
  const attachments = await stored(content.flatMap(mediaOf), origin, parts);
  await noteImages(parts.store, origin.context, attachments);
  const extras = { ...(attachments.length > 0 && { attachments }), ...(links.length > 0 && { links }) };
  const hasExtras = Object.keys(extras).length > 0;
  if (data === undefined && hasExtras) return { text: texts.join("\n"), ...extras };
  // JSON can spell a secret in escapes that only its parse undoes.
  if (data === undefined) return (await parts.mcp.scrubber(origin.server)).value(dataIn(texts));
  const text = withoutRepeats(texts, data).join("\n");
  if (text === "" && !hasExtras) return data;
  if (!isRecord(data) || Object.keys(extras).some((key) => key in data)) {
    return { data, ...(text && { text }), ...extras };
  }
  return { ...data, ...(text && { [freeKey("text", data)]: text }), ...extras };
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

async function stored(
  media: Media[],
  { server, tool, context }: Origin,
  { mcp, files }: ToolParts,
): Promise<FileReference[]> {
  if (media.length === 0) return [];
  const [scrubber, { extension }] = await Promise.all([mcp.scrubber(server), import("mime-types")]);
  const kept: FileReference[] = [];
  for (const { base64, type, uri } of media) {
    const name = uri?.split("/").at(-1) || `${tool.name}-${kept.length + 1}.${extension(type) || "bin"}`;
    const bytes = scrubber.bytes(Buffer.from(base64, "base64")) as Uint8Array<ArrayBuffer>;
    const file = await files
      .keep(context.space, new File([bytes], name, { type }))
      .catch((error: unknown) => {
        const message = `The call succeeded, but a file in its result cannot be stored. ${messageOf(error)}`;
        throw new AnyrtError(OUTPUT_UNDELIVERABLE, message);
      });
    kept.push(file);
  }
  return kept;
}
