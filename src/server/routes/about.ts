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
        try {
          await system.store.diskSpace.require();
          return { status: "ok" as const };
        } catch (error) {
          if (!isDiskFull(error)) throw error;
          const { code, message } = error;
          return context.json({ status: code, error: { code, message } }, 503);
        }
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
