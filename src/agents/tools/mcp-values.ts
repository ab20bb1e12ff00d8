// What an MCP server gets of a cell's arguments, and what the cell gets of its result.

import { markedInteger } from "../../base/bare-integers.ts";
import { Encoded } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { FileReference } from "../../base/file-reference.ts";
import type { EffectContext } from "../../effects/effect.ts";
import { HostFiles } from "../../effects/files/host-files.ts";
import { bodyTooLarge } from "../../effects/http/exchange.ts";
import type { McpTool } from "../../effects/mcp/lists.ts";
import { secretsOf } from "../../effects/secrets.ts";
import { undeliverable } from "../../effects/undeliverable.ts";
import { scrubBytes } from "../../store/scrubbing.ts";
import { noteImages } from "../client-images.ts";
import { readMcpResult } from "./mcp-result.ts";
import type { Input, ToolParts } from "./tool.ts";

/** A file is in memory as bytes, as pieces of base64, and as part of the request. */
const COPIES = 4;

export type AsValue = (bytes: Uint8Array) => string;

interface Origin {
  server: string;
  tool: McpTool;
  context: EffectContext;
  /** Counts bytes as in memory. */
  take(bytes: number): void;
}

/** MCP has only JSON, so bytes and files go as base64. */
export async function argumentsOf(
  input: Input,
  { space, store, work }: EffectContext,
  { take, asValue, maxBytes }: Pick<Origin, "take"> & { asValue: AsValue; maxBytes: number },
): Promise<Input> {
  let loadedBytes = 0;
  async function plain(value: unknown): Promise<unknown> {
    await work.pause();
    // In an object, because the client may copy a string, mark and all, into a header.
    if (typeof value === "bigint") return { toJSON: () => markedInteger(value) };
    if (value instanceof Uint8Array) return asValue(value);
    if (value instanceof FileReference) {
      loadedBytes += value.size;
      if (loadedBytes > maxBytes) throw bodyTooLarge("request", maxBytes);
      take(value.size * COPIES);
      return asValue(await new HostFiles(store).read(space, value));
    }
    if (typeof value !== "object" || value === null) return value;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) entries.push([key, await plain(item)]);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  return (await plain(input)) as Input;
}

/** The structured result, or else the text, as data if it is JSON. Other text, files and links join it as keys. */
export async function resultOf(message: string, origin: Origin, parts: ToolParts): Promise<Encoded> {
  const read = await readAndStore(message, origin, parts).catch(undeliverable);
  if ("failure" in read) throw new AnyrtError("tool_failed", `${origin.tool.name} failed: ${read.failure}`);
  return new Encoded(read.wire);
}

async function readAndStore(
  message: string,
  { server, tool, context, take }: Origin,
  { mcp, secrets }: ToolParts,
): Promise<{ failure: string } | { wire?: string }> {
  const { space, store, work } = context;
  take(message.length);
  const scrubber = await mcp.scrubber(server, secretsOf(secrets, context));
  const { rules } = scrubber;
  const read = await work.run(readMcpResult, { message, rules });
  if (!("media" in read)) return read;
  const { extension } = await import("mime-types");
  const attachments: FileReference[] = [];
  for (const { bytes, type, uri = "" } of read.media) {
    const own = scrubber.text(uri).split("/").at(-1);
    const name = own || `${tool.name}-${attachments.length + 1}.${extension(type) || "bin"}`;
    const content = await scrubBytes(scrubber, bytes, work);
    attachments.push(await new HostFiles(store).put(space, content, { name, type: scrubber.text(type) }));
  }
  await noteImages(store, context, attachments);
  return (await work.run(readMcpResult, { message, rules, attachments })) as { wire?: string };
}
