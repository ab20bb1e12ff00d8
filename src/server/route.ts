// A route is made from an operation, or is written by hand where HTTP is the point. `app.ts` does the rest for both:
// the token, the limits, the input and the errors.

import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type { Logger } from "pino";
import type { Caller, Needs } from "../api/access.ts";
import type { Declaration } from "../api/operation.ts";
import type { RunWatch } from "../api/run-watch.ts";
import type { System } from "../runtime.ts";
import type { Quota } from "./quotas.ts";

export type HttpEnv = { Bindings: HttpBindings; Variables: { token?: string } };
export type HttpContext = Context<HttpEnv>;

/** What the routes of one server share. */
export interface Service {
  system: System;
  log: Logger;
  watch: RunWatch;
  /** Take a place here, under the token's name, for as long as a run that a request started is under way. */
  runQuota: Quota;
  /** The same, for as long as a response is held open. */
  streamQuota: Quota;
  /** Aborts when the server stops. Whatever holds a response open must end it then. */
  stopping: AbortSignal;
  /** Of the owner's token, if that was made for this process and printed. */
  printedHash?: string;
}

/** A request whose token has been admitted. */
export interface Admitted {
  caller: Caller;
  /** From the path, the query and the body, and not yet checked. */
  fields: Record<string, unknown>;
  /** For a response that stays open: whether the token has been neither revoked nor outlived. */
  isStillValid(): Promise<boolean>;
}

type Reply = Response | Promise<Response>;

export type Route = Omit<Partial<Declaration>, "http" | "access" | "run"> & {
  method: string;
  /** As in `/runs/:id`. */
  path: string;
  summary: string;
  /** The media type of a reply that is no JSON. */
  replyType?: string;
} & (
    | { access: Needs["access"]; handle(context: HttpContext, request: Admitted): Reply }
    /** "signed": the handler checks a credential of its own, and throws `unauthorized` first of all without one. */
    | { access: "signed" | "open"; handle(context: HttpContext): Reply }
  );

export function bearerOf(context: HttpContext): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(context.req.header("authorization") ?? "")?.[1];
}

/** Where a request has each field of the input. */
export function placesOf(route: Route): Record<"path" | "query" | "body", string[]> {
  const { method, takes, input, local = [] } = route;
  const path = Array.from(route.path.matchAll(/:(\w+)/g), ([, name]) => name as string);
  const elsewhere = [...path, ...local, ...(takes ? ["content"] : [])];
  const others = Object.keys(input?.shape ?? {}).filter((name) => !elsewhere.includes(name));
  const hasJsonBody = !takes && (method === "POST" || method === "PUT");
  const query = hasJsonBody ? (route.query ?? []) : others;
  return { path, query, body: others.filter((name) => !query.includes(name)) };
}
