import { z } from "zod";
import { deliverCallback } from "../../api/callbacks.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import { decodeUtf8, NOT_UTF8 } from "../../base/text.ts";
import { bytesOf } from "../input.ts";
import { defineRoute, type Route, type Service } from "../route.ts";

export function callbackRoutes({ system }: Service): Route[] {
  return [
    defineRoute({
      method: "POST",
      path: "/callbacks/:key",
      summary: "Answer a webhook tool's request with { result } or { error }, once",
      access: "signed",
      params: z.object({ key: z.string() }),
      takes: "application/json",
      reply: z.object({ runId: z.string() }),
      async handle({ params: { key }, context }) {
        await system.agents.parts.callbacks.interruptOf(key);
        return deliverCallback(system, key, parsed(await bytesOf(context)));
      },
    }),
  ];
}

function parsed(bytes: Uint8Array): unknown {
  const text = decodeUtf8(bytes);
  if (text === undefined) throw new AnyrtError("invalid_argument", `The body ${NOT_UTF8}`);
  try {
    return parseExactly(text);
  } catch (error) {
    throw new AnyrtError("invalid_argument", `The body is not JSON: ${messageOf(error)}`);
  }
}
