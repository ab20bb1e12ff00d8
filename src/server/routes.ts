import { z } from "zod";
import { requireAllSpaces } from "../api/access.ts";
import { allOperations } from "../api/operations.ts";
import { isDiskFull } from "../store/disk-space.ts";
import { metricsOf } from "../telemetry/metrics.ts";
import { clientDocumentRoute } from "./client-document.ts";
import { consoleRoutes } from "./console.ts";
import { deliveryRoutes } from "./deliveries.ts";
import { mcpRoutes } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";
import { routeOf } from "./operation-route.ts";
import type { Route, Service } from "./route.ts";
import { sessionRoutes } from "./sessions.ts";
import { signInRoute } from "./sign-in-page.ts";
import { uiChatRoutes } from "./ui-chat/routes.ts";

export async function allRoutes(service: Service): Promise<Route[]> {
  let document: object | undefined;
  const described: Route[] = [
    ...monitoringRoutes(service),
    {
      method: "GET",
      path: "/openapi.json",
      summary: "This document",
      access: "read",
      output: z.looseObject({}),
      handle(context) {
        document ??= openApiDocument(described);
        return context.json(document);
      },
    },
    ...(await allOperations()).map((operation) => routeOf(operation, service)),
    ...sessionRoutes(service),
    ...deliveryRoutes(service),
    signInRoute(service),
    clientDocumentRoute(service),
    ...mcpRoutes(service),
    ...uiChatRoutes(service),
  ];
  return [...described, ...consoleRoutes()];
}

export function monitoringRoutes({ system }: Service): Route[] {
  const metrics = metricsOf(system.monitor, system.store.db);
  return [
    {
      method: "GET",
      path: "/health",
      summary: "Whether the server takes requests. It answers 503 while the disk is full",
      access: "open",
      output: z.object({ status: z.literal("ok") }),
      async handle(context) {
        // An outage of the database is no reason to restart this process, so no other fault counts.
        const fault = await system.store.diskSpace.require().catch((error: unknown) => error);
        if (!isDiskFull(fault)) return context.json({ status: "ok" });
        const { code, message } = fault;
        return context.json({ status: code, error: { code, message } }, 503);
      },
    },
    {
      method: "GET",
      path: "/metrics",
      summary: "The metrics of this process, for Prometheus",
      access: "read",
      replyType: "text/plain",
      async handle(context, { caller }) {
        requireAllSpaces(caller);
        return context.body(await metrics.metrics(), 200, { "Content-Type": metrics.contentType });
      },
    },
  ];
}
