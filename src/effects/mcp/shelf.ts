// The MCP client parses, checks and writes each message in one go, which takes seconds for a large one. So what is
// large waits here, and the client sees a token in its place.

import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { withBareIntegers } from "../../base/bare-integers.ts";
import { AnyrtError } from "../../base/errors.ts";
import { quoteLongIntegers } from "../../base/exact-json.ts";
import { joined } from "../../work/bytes.ts";
import { defineTask, type Task } from "../../work/task.ts";
import type { Work } from "../../work/work.ts";

const MAX_LIGHT_CHARS = 64 * 1024;
/** Base64 of whole triples can be joined. */
const BYTES_PER_PIECE = 3 * 64 * 1024;
/** Nobody takes the answer to a call that was given up. */
const UNCLAIMED_MS = 10_000;
/** Random, so that no data has it. */
const MARK = randomUUID();
const TOKEN = new RegExp(`(${MARK}-\\d+)`);

/** The message with `token` for its content, if it is the result of a tool. */
export const withoutContent: Task<{ message: string; token: string }, string | undefined> = defineTask({
  file: "effects/mcp/shelf",
  name: "withoutContent",
  run({ message, token }) {
    try {
      const { result, ...envelope } = JSON.parse(message);
      const { content, structuredContent, ...rest } = result;
      if (!Array.isArray(content) && structuredContent === undefined) return undefined;
      return JSON.stringify({ ...envelope, result: { ...rest, content: [{ type: "text", text: token }] } });
    } catch {
      return undefined;
    }
  },
});

export class Shelf {
  private readonly work: Work;
  private readonly answers = new LRUCache<string, string>({ ttl: UNCLAIMED_MS, ttlAutopurge: true });
  private readonly files = new Map<string, Uint8Array>();
  private count = 0;

  constructor(work: Work) {
    this.work = work;
  }

  /** What the client is to see of a message, with long integers kept exact. */
  async incoming(message: string): Promise<string> {
    if (message.length <= MAX_LIGHT_CHARS) return quoteLongIntegers(message);
    const token = this.newToken();
    const light = await this.work.run(withoutContent, { message, token });
    if (light === undefined) return quoteLongIntegers(message);
    this.answers.set(token, message);
    return light;
  }

  /** The JSON of the message that this result came in, or of one like it. */
  messageOf(result: { content: object[] }): string {
    const { text = "" } = (result.content[0] ?? {}) as { text?: string };
    if (!text.startsWith(MARK)) return JSON.stringify({ result });
    const message = this.answers.get(text);
    this.answers.delete(text);
    if (message === undefined) throw new AnyrtError("timeout", "The host was too busy to take the answer.");
    return message;
  }

  /** `send` is given what turns bytes into a value for a message, in which they then go out as base64. */
  async lending<Result>(send: (asValue: (bytes: Uint8Array) => string) => Promise<Result>): Promise<Result> {
    const tokens: string[] = [];
    try {
      return await send((bytes) => {
        if (bytes.length <= MAX_LIGHT_CHARS) return Buffer.from(bytes).toString("base64");
        const token = this.newToken();
        this.files.set(token, bytes);
        tokens.push(token);
        return token;
      });
    } finally {
      for (const token of tokens) this.files.delete(token);
    }
  }

  /** What is sent for a message that the client has written. */
  async outgoing(message: string): Promise<string | Buffer<ArrayBuffer>> {
    const parts = withBareIntegers(message).split(TOKEN);
    if (parts.length === 1) return parts[0] as string;
    const pieces: Uint8Array[] = [];
    for (const [index, part] of parts.entries()) {
      const bytes = this.files.get(part);
      if (index % 2 === 0) pieces.push(Buffer.from(part));
      else if (!bytes) throw new AnyrtError("aborted", "The call was aborted.");
      else pieces.push(...(await this.asBase64(bytes)));
    }
    return joined(pieces, this.work);
  }

  private async asBase64(bytes: Uint8Array): Promise<Uint8Array[]> {
    const pieces: Uint8Array[] = [];
    for (let start = 0; start < bytes.length; start += BYTES_PER_PIECE) {
      await this.work.pause();
      pieces.push(
        Buffer.from(Buffer.from(bytes.subarray(start, start + BYTES_PER_PIECE)).toString("base64")),
      );
    }
    return pieces;
  }

  private newToken(): string {
    return `${MARK}-${++this.count}`;
  }
}
