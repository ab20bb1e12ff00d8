// Serves an operation over HTTP. Its runs are in the background, and take their places under the token's name.

import { inBackground } from "../api/background.ts";
import type { Operation } from "../api/operation.ts";
import { perform } from "../api/perform.ts";
import type { Feed } from "../api/portable/link.ts";
import { untilAny } from "../base/until-any.ts";
import { lastEventId, sendEvents } from "./event-stream.ts";
import { readKey } from "./request-key.ts";
import type { Admitted, HttpContext, Route, Service } from "./route.ts";

const BYTES = "application/octet-stream";
const REPLY_TYPES = { text: BYTES, blob: BYTES, events: "text/event-stream" };

export function routeOf(operation: Operation, service: Service): Route {
  const { system, watch, runQuota, streamQuota, stopping } = service;
  const { gives, waits, envelope } = operation;
  const [method, path] = operation.http.split(" ") as [string, string];

  async function outputFor(context: HttpContext, { caller, fields }: Admitted): Promise<unknown> {
    const { space, token } = caller;
    const { signal } = context.req.raw;
    const background = inBackground(system, watch, {
      signal,
      key: waits === "start" ? await readKey(context, space) : undefined,
      takeRunPlace: () => runQuota.take(token.name),
      takeWaitPlace: () => streamQuota.take(token.name),
    });
    const input = gives === "events" ? { ...fields, after: lastEventId(context) ?? fields.after } : fields;
    const call = { system, caller, space, signal, driver: background, background };
    if (!operation.countsAsRun) return perform(operation, input, call, "request");
    const release = runQuota.take(token.name);
    return untilAny([signal, stopping], undefined, ({ signal }) =>
      perform(operation, input, { ...call, signal }, "request"),
    ).finally(release);
  }

  async function handle(context: HttpContext, request: Admitted): Promise<Response> {
    const output = await outputFor(context, request);
    if (gives === "events") return sendEvents(output as Feed, context, request, service);
    if (gives) return download(new Blob([output as Blob | string]));
    if (!operation.output) return context.body(null, 204);
    const isAccepted = waits && Object(output).status === "running";
    return context.json(envelope ? { [envelope]: output } : output, isAccepted ? 202 : 200);
  }

  return { ...operation, method, path, replyType: gives && REPLY_TYPES[gives], handle };
}

/** Never under its own type: a page among the files must not run as this site. */
function download(content: Blob): Response {
  const headers = {
    "Content-Type": BYTES,
    "Content-Length": `${content.size}`,
    "Content-Disposition": "attachment",
  };
  return new Response(content, { headers });
}
