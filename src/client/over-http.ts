// The client's link: each operation is a request.

import { copied } from "../api/portable/copied.ts";
import type { CallOptions, Link, Listening, Route } from "../api/portable/link.ts";
import { randomKey } from "../api/portable/timing.ts";
import { ApiError } from "./error.ts";
import { remoteCells } from "./remote-cells.ts";
import { follow } from "./streams.ts";
import { type Sending, TOO_MANY, type Transport } from "./transport.ts";
import { tagged, Uploaded } from "./values.ts";

/** A run that ends in this time takes one request. */
const FIRST_WAIT_MS = 250;

type Fields = Record<string, unknown>;

interface Request extends Sending {
  method: string;
  path: string;
}

export function linkOver(http: Transport): Link {
  async function prepare(route: Route, input: object): Promise<Request> {
    const request = requestFor(route, input);
    return route.hasValues ? { ...request, json: await tagged(http, request.json) } : request;
  }

  async function call(
    route: Route,
    input: object,
    { signal, retryUntil }: CallOptions = {},
  ): Promise<unknown> {
    if (retryUntil) {
      const attempt = async (): Promise<unknown> => {
        retryUntil.throwIfAborted();
        const { method, path, ...sending } = await prepare(route, input);
        return http.jsonOnce(method, path, { ...sending, signal });
      };
      return http.retrying(attempt, retryUntil, [TOO_MANY]);
    }
    const { method, path, ...sending } = await prepare(route, input);
    if (route.gives === "blob") return http.blob(path);
    if (route.gives === "text") return (await http.blob(path)).text();
    const reply = await http.json<Fields>(method, path, { ...sending, signal });
    return route.envelope ? reply[route.envelope] : reply;
  }

  async function begin(route: Route, input: object, { signal, onEvent, tools }: Listening): Promise<unknown> {
    const fields = { ...input, waitMs: onEvent || tools ? 0 : FIRST_WAIT_MS };
    if (route.waits !== "start") {
      if (signal?.aborted) throw new ApiError("cancelled", "The signal has aborted, so nothing was sent.");
      return call(route, fields);
    }
    // The key makes it safe to send again, and stands for the run until its id is known.
    const headers = { "Idempotency-Key": randomKey() };
    const { method, path, json } = await prepare(route, fields);
    return http.json(method, path, { json, headers, signal }).catch((error: unknown) => {
      if (!signal?.aborted) throw error;
      // The request may have arrived, or be on its way. Whichever of the two comes first, the run is cancelled.
      const cancel = { ...headers, "Idempotency-Cancel": "true" };
      return http.json(method, path, { json, headers: cancel, alsoOn: [TOO_MANY] });
    });
  }

  const link: Link = {
    isLocal: false,
    call: call as Link["call"],
    wait: async (route, input, listening, finish) => finish(await begin(route, input, listening), listening),
    follow(route, input, signal) {
      const { path, query = {} } = requestFor(route, input);
      return follow(http, path, query, signal);
    },
    cells: async (kernel) => remoteCells(link, kernel),
    reference: (file) => new Uploaded(file),
    error: (code, message) => new ApiError(code, message),
  };
  return link;
}

function requestFor(route: Route, input: object): Request {
  const [method, pattern] = route.http.split(" ") as [string, string];
  const fields: Fields = copied({ ...input });
  const take = (name: string): unknown => {
    const value = fields[name];
    delete fields[name];
    return value;
  };
  const local = route.local?.find((name) => take(name) !== undefined);
  if (local)
    throw new ApiError("invalid_argument", `"${local}" names a folder, so only the library takes it.`);
  const path = pattern.replace(/:(\w+)(\{.*?\})?/g, (_, name: string) => segmentOf(name, take(name)));
  if (route.takes) return { method, path, body: take("content") as Blob, query: fields };
  if (method === "GET" || method === "DELETE") return { method, path, query: fields };
  const query = Object.fromEntries((route.query ?? []).map((name) => [name, take(name)]));
  return { method, path, query, json: fields };
}

function segmentOf(name: string, value: unknown): string {
  if (typeof value !== "string")
    throw new ApiError("invalid_argument", `Wrong arguments. ${name}: expected text.`);
  // A URL cannot hold these: they are resolved, encoded or not.
  if (!/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
  throw new ApiError("invalid_argument", `"${value}" cannot be part of an address. Choose another name.`);
}
