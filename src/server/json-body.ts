import type { Context } from "hono";
import { isDeeperThan } from "../base/codec.ts";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { parseExactly } from "../base/exact-json.ts";
import { decodeUtf8 } from "../base/text.ts";
import { MAX_DEPTH } from "../base/wire.ts";

/** Whatever its `Content-Type`, so that `curl -d` works. No page can send a token unasked, so that is safe. */
export async function readJson({ req }: Context): Promise<unknown> {
  const text = decodeUtf8(new Uint8Array(await req.arrayBuffer()));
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
