import { createMcpHandler, type McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { Lender, type LentKernel, lentKernel } from "../adapters/lender.ts";
import { createMcpServer, type McpTerms } from "../adapters/mcp/server.ts";
import { checkKernel } from "../api/access.ts";
import { kernelName } from "../api/arguments.ts";
import { parseArgument } from "../base/arguments.ts";
import type { Route, Service } from "./route.ts";

const input = z.strictObject({ kernel: kernelName.optional() });

export function mcpRoutes({ system, log, runQuota, stopping }: Service): Route[] {
  const lender = new Lender(system);
  const underWay = new Map<AbortController, string>();

  async function serverFor(token: string, kernel: LentKernel): Promise<McpServer> {
    const keyOf = (requestId: unknown): string => JSON.stringify([token, kernel.id, requestId]);

    /** A client that goes away cancels its cell. A server that stops parks it. */
    const around: McpTerms["around"] = async ({ id, signal }, work) => {
      const release = runQuota.take(token);
      const controller = new AbortController();
      const cancel = (): void => {
        if (!stopping.aborted) controller.abort();
      };
      if (signal.aborted) cancel();
      signal.addEventListener("abort", cancel);
      underWay.set(controller, keyOf(id));
      return work({ signal: controller.signal, isBackground: true }).finally(() => {
        underWay.delete(controller);
        release();
      });
    };

    const mcp = await createMcpServer({ system, lender, kernel, around });
    // Clients from before 2026 cancel in a request of its own, which meets another instance.
    mcp.server.setNotificationHandler("notifications/cancelled", ({ params }) => {
      const cancelled = keyOf(params.requestId);
      for (const [controller, key] of underWay) if (key === cancelled) controller.abort();
    });
    return mcp;
  }

  const post: Route = {
    method: "POST",
    path: "/mcp",
    summary: "MCP over streamable HTTP, with the tool run_cell",
    access: "run",
    input,
    takes: "application/json",
    replyType: "text/event-stream",
    async handle(context, { caller, fields }) {
      const { token } = caller;
      const query = parseArgument("query", input, fields);
      await checkKernel(system.store.db, caller, query.kernel);
      // The protocol has no sessions any more, so the token is what tells one client from another.
      const kernel = lentKernel(caller, query.kernel ?? `mcp:${token.name}`);
      const handler = createMcpHandler(() => serverFor(token.name, kernel), {
        maxRequestBodySize: system.config.server.maxBodyBytes,
        // The list of tools never changes, so there is nothing to hold a stream open for.
        maxSubscriptions: 0,
        onerror: (error) => log.debug({ err: error }, "MCP request refused"),
      });
      return handler.fetch(context.req.raw);
    },
  };

  const get: Route = {
    method: "GET",
    path: "/mcp",
    summary: "Answers 405, which tells an MCP client that there is no stream of notifications",
    access: "read",
    input,
    handle: () => new Response(null, { status: 405, headers: { Allow: "POST" } }),
  };

  return [post, get];
}
