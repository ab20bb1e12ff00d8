import { Hono, type MiddlewareHandler } from "hono";
import { checkStorage } from "../api/perform.ts";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import { syncApp } from "../sync/app.ts";
import { limitBody } from "./body.ts";
import { Callers, invalidToken } from "./callers.ts";
import { failureResponse, stoppingError } from "./failures.ts";
import { readBody, readQuery } from "./input.ts";
import { type HttpContext, type HttpEnv, placesOf, type Route, type Service } from "./route.ts";
import { checkSite } from "./site.ts";

/** Every route comes through here, so none can be added without saying who may call it. */
export function createApp(
  service: Service,
  routes: Route[],
  { ownerToken, isWorker }: { ownerToken: string; isWorker: boolean },
): Hono<HttpEnv> {
  const { system, log, stopping } = service;
  const callers = new Callers(service, ownerToken);

  async function limit({ method, maxBodyBytes }: Route, context: HttpContext): Promise<void> {
    const settings = system.config.server;
    const maxBytes = maxBodyBytes === "upload" ? settings.maxUploadBytes : maxBodyBytes;
    if (method !== "GET") await limitBody(context, maxBytes ?? settings.maxBodyBytes);
  }

  async function answer(route: Route, context: HttpContext): Promise<Response> {
    stopping.throwIfAborted();
    switch (route.access) {
      // A browser, a monitor or the sender of a webhook chooses the query here, so anything may be in it.
      case "open":
      case "signed":
        if (route.access === "signed") callers.countStranger(context);
        await limit(route, context);
        return route.handle(context);
      default: {
        const admitted = await callers.admit(context, route);
        const query = readQuery(route, context);
        // `perform` checks this too, but by then a large body would have been read.
        if (route.stores) await checkStorage({ system, caller: admitted.caller });
        await limit(route, context);
        const fields = { ...(await readBody(route, context)), ...query, ...context.req.param() };
        // The sender decides how long its body takes to arrive.
        if (route.method !== "GET" && !(await admitted.isStillValid())) throw invalidToken();
        return route.handle(context, { ...admitted, fields });
      }
    }
  }

  const app = new Hono<HttpEnv>();
  app.use(logRequests(service), safeHeaders, checkSite(system.config.server));
  // The first match answers, so /programs/deleted must come before /programs/:spec.
  for (const route of routes.toSorted((a, b) => placesOf(a).path.length - placesOf(b).path.length))
    app.on(route.method, route.path, (context) => answer(route, context));
  // Its tokens are its own, one for each space.
  if (!isWorker) app.route("/sync", syncApp(system));
  app.notFound(async (context) => {
    await callers.admit(context, { access: "read", isForChats: true });
    const { method, path } = context.req;
    const fix = isWorker ? 'This is a worker. Call an "anyrt serve".' : "GET /openapi.json lists them.";
    throw new AnyrtError("unknown_route", `No route ${method} ${shown(path)}. ${fix}`);
  });
  app.onError((error, context) =>
    failureResponse(system.closing.aborted ? stoppingError() : error, context, log),
  );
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
