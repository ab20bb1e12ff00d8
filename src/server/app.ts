import { Hono, type MiddlewareHandler } from "hono";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { syncApp } from "../sync/app.ts";
import { Callers } from "./callers.ts";
import { failureResponse, stoppingError } from "./failures.ts";
import { readCall } from "./input.ts";
import { checkQueryNames } from "./query.ts";
import type { Caller, HttpContext, HttpEnv, Route, Service } from "./route.ts";
import { checkSite } from "./site.ts";

/** Every route comes through here, so none can be added without saying who may call it. */
export function createApp(service: Service, routes: Route[], isWorker: boolean): Hono<HttpEnv> {
  const { system, log, stopping } = service;
  const callers = new Callers(service);

  async function answer(route: Route, context: HttpContext): Promise<Response> {
    const { access, maxBodyBytes = system.config.server.maxBodyBytes } = route;
    if (stopping.aborted) throw stoppingError();
    if (access === "signed") callers.countStranger(context);
    const caller: Partial<Caller> =
      access === "open" || access === "signed" ? {} : await callers.admit(context, access, route.isForChats);
    checkQueryNames(route, context);
    if (route.stores && caller.space) await system.quotas.checkStorage({ space: caller.space });
    const reply = await route.handle({ ...caller, ...(await readCall(route, context, maxBodyBytes)) });
    if (reply instanceof Response) return reply;
    return route.reply ? context.json(reply) : context.body(null, 204);
  }

  const app = new Hono<HttpEnv>();
  app.use(logRequests(service), safeHeaders, checkSite(system.config.server));
  for (const route of routes) app.on(route.method, route.path, (context) => answer(route, context));
  // Its tokens are its own, one for each space.
  if (!isWorker) app.route("/sync", syncApp(system));
  app.notFound(async (context) => {
    await callers.admit(context, "read", true);
    const { method, path } = context.req;
    const fix = isWorker ? 'This is a worker. Call an "anyrt serve".' : "GET /openapi.json lists them.";
    throw new AnyrtError("unknown_route", `No route ${method} ${shown(path)}. ${fix}`);
  });
  app.onError((error, context) => failureResponse(system.isClosed() ? stoppingError() : error, context, log));
  return app;
}

/** It logs the route and not the address, whose path or query may hold a credential or a user's text. */
function logRequests({ log, system }: Service): MiddlewareHandler<HttpEnv> {
  return async (context, next) => {
    const startedAt = performance.now();
    await next();
    const { method, routePath: route } = context.req;
    const request = { method, route, status: context.res.status, ms: performance.now() - startedAt };
    system.monitor.emit("request", request);
    const entry = { ...request, ms: Math.round(request.ms), token: context.get("token") };
    log[route === "/health" ? "debug" : "info"](entry, "request");
  };
}

const safeHeaders: MiddlewareHandler = async (context, next) => {
  await next();
  const { headers } = context.res;
  if (!headers.has("Cache-Control")) headers.set("Cache-Control", "no-store");
  headers.set("X-Content-Type-Options", "nosniff");
};
