import { z } from "zod";
import { isDiskFull } from "../../store/disk-space.ts";
import { openApiDocument } from "../openapi.ts";
import { defineRoute, type Route, type Service } from "../route.ts";

export function aboutRoutes({ system }: Service, others: Route[]): Route[] {
  let document: object | undefined;
  const routes: Route[] = [
    defineRoute({
      method: "GET",
      path: "/health",
      summary: "Whether the server takes requests. It answers 503 while the disk is full",
      access: "open",
      reply: z.object({ status: z.literal("ok") }),
      async handle({ context }) {
        // An outage of the database is no reason to restart this process, so no other fault counts.
        const fault = await system.store.diskSpace.require().catch((error: unknown) => error);
        if (!isDiskFull(fault)) return { status: "ok" as const };
        const { code, message } = fault;
        return context.json({ status: code, error: { code, message } }, 503);
      },
    }),
    defineRoute({
      method: "GET",
      path: "/openapi.json",
      summary: "This document",
      access: "read",
      reply: z.looseObject({}) as z.ZodType<object>,
      handle: () => (document ??= openApiDocument([...routes, ...others])),
    }),
  ];
  return routes;
}
