import type { Context } from "hono";
import { isDeeperThan } from "../base/codec.ts";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { parseExactly } from "../base/exact-json.ts";
import { grouped } from "../base/measure.ts";
import { decodeUtf8 } from "../base/text.ts";
import { MAX_DEPTH } from "../base/wire.ts";

/** Whatever its `Content-Type`, so that `curl -d` works. No page can send a token unasked, so that is safe. */
export async function readJson(context: Context): Promise<unknown> {
  const text = decodeUtf8(await bytesOf(context));
  if (text === undefined)
    throw new AnyrtError("invalid_argument", "The body is not UTF-8. Send JSON in UTF-8.");
  let body: unknown;
  try {
    body = parseExactly(text.trim() || "{}");
  } catch (error) {
    throw new AnyrtError("invalid_argument", `The body is not JSON: ${messageOf(error)}.`);
  }
  if (!isDeeperThan(MAX_DEPTH, body)) return body;
  throw new AnyrtError("too_large", `The body is nested more than ${MAX_DEPTH} levels deep.`);
}

/** A stated length is refused before any of the body is read, and a stream when it passes the limit. */
export async function limitBody({ req }: Context, maxBytes: number): Promise<void> {
  const check = (size: number): void => {
    if (size <= maxBytes) return;
    throw new AnyrtError(
      "too_large",
      `The body of this request may have ${grouped(maxBytes)} bytes. Send less.`,
    );
  };
  if (req.header("transfer-encoding") === undefined) return check(Number(req.header("content-length") ?? 0));
  // Hono's own limit copies the request in a way that needs the global `Request` to be replaced.
  const { url, method, headers, signal, body } = req.raw;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    check(size);
    chunks.push(chunk);
  }
  req.raw = new Request(url, { method, headers, signal, body: Buffer.concat(chunks) });
}

export async function bytesOf({ req }: Context): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await req.arrayBuffer());
}
