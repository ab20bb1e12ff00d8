// What makes a request that starts a run safe to send again.

import type { Context } from "hono";
import { z } from "zod";
import type { RequestKey } from "../api/background.ts";
import { parseArgument } from "../base/arguments.ts";
import { derivedId, sha256 } from "../base/ids.ts";
import { readJson } from "./body.ts";

const headersSchema = z
  .object({
    "Idempotency-Key": z.string().min(1).max(200).optional(),
    "Idempotency-Cancel": z.literal("true").optional(),
  })
  .refine(
    (headers) => !headers["Idempotency-Cancel"] || headers["Idempotency-Key"],
    "a cancel needs the Idempotency-Key",
  );

export async function readKey(context: Context, space: string): Promise<RequestKey | undefined> {
  const { req } = context;
  const given = Object.fromEntries(Object.keys(headersSchema.shape).map((name) => [name, req.header(name)]));
  const { "Idempotency-Key": key, "Idempotency-Cancel": cancel } = parseArgument(
    "header",
    headersSchema,
    given,
  );
  if (key === undefined) return undefined;
  // How long to wait is no part of what is asked for.
  const { waitMs: _, ...asked } = (await readJson(context)) as Record<string, unknown>;
  return {
    id: derivedId("run", "http", space, req.path, key),
    // With the key in it, the hash in an exported run gives nothing of the body away.
    requestHash: sha256(JSON.stringify([key, asked], inKeyOrder)),
    isCancel: cancel !== undefined,
  };
}

/** Some languages write a map's keys in another order each time. */
function inKeyOrder(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
