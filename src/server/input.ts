import { parseArgument } from "../api/arguments.ts";
import { AnyrtError } from "../base/errors.ts";
import { grouped } from "../base/measure.ts";
import { readJson } from "./json-body.ts";
import type { Call, HttpContext, Route } from "./route.ts";

/** Checks all that a request brings against its route. */
export async function readCall(
  route: Route,
  context: HttpContext,
  maxBytes: number,
): Promise<Call<unknown, unknown, unknown>> {
  const { workspace: _workspace, ...query } = context.req.query();
  if (route.method !== "GET") await limitBody(context, maxBytes);
  return {
    params: route.params && parseArgument("path", route.params, context.req.param()),
    query: route.query && parseArgument("query", route.query, query),
    body: route.body && parseArgument("body", route.body, await readJson(context)),
    signal: context.req.raw.signal,
    context,
  };
}

/** A stated length is refused before any of the body is read, and a stream when it passes the limit. */
async function limitBody({ req }: HttpContext, maxBytes: number): Promise<void> {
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

export async function bytesOf({ req }: HttpContext): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await req.arrayBuffer());
}
